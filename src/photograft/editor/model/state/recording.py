"""Whether a macro is being recorded, and how far it has come."""

import msgspec

from photograft.editor.model.state.paths import RECORDING, layout_entry, with_layout_entry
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


def with_renamed(graph: Graph, old: str, new: str) -> Graph:
    """With the recording, if there is one, told of a node's new name."""
    if (found := layout_entry(graph, RECORDING, Recording, None)) is None:
        return graph
    selection, *before = (new if name == old else name for name in (found.selection, *found.before))
    return with_layout_entry(graph, RECORDING, Recording(tuple(before), selection))
