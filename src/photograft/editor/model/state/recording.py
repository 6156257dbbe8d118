"""Whether a macro is being recorded, and how far it has come."""

import msgspec

from photograft.editor.model.state.paths import RECORDING, layout_entry
from photograft.engine.graph import Graph


class Recording(msgspec.Struct, frozen=True):
    """It lies in the graph, so that undo, saving and recovery all include it."""

    before: tuple[str, ...] = ()
    """The nodes that are not a part of it."""
    selection: str = ""
    """The node of the selection that limits the next step."""


def recording_of(graph: Graph) -> Recording | None:
    found = layout_entry(graph, RECORDING, Recording, None)
    return found and (found if found.selection in graph.nodes else Recording(found.before))
