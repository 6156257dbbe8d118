"""What a choice in the Adjust menu is for: a composite's selected part, or the picture."""

from functools import partial

from photograft.editor.model.display.wording import type_title
from photograft.editor.model.edits import grading, wiring
from photograft.editor.model.edits.adjustments import is_grade
from photograft.editor.model.edits.building import built, rewired, with_photo
from photograft.editor.model.edits.node_types import DEVELOPING
from photograft.editor.model.edits.parts import Part
from photograft.editor.model.state.session import Session
from photograft.editor.model.workflows import recording
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph
from photograft.io.graphs.layout import laid_out
from photograft.values import Image


def selected_part(session: Session) -> Part | None:
    is_sketching = session.workspace == "Sketch"
    return grading.part_to_grade(session.document, session.selected) if is_sketching else None


def adjust(session: Session, kind: NodeType) -> None:
    """Add a step, and inspect it."""
    part, label = selected_part(session), f"Add {type_title(kind).lower()}"
    if kind.name.startswith(DEVELOPING):
        recording.add(session, label, partial(_developed, session, kind))
    elif part and is_grade(kind):
        graded, path = grading.with_grade(session.document, part, kind)
        session.apply(label, lambda _: graded)
        session.select(path)
    else:
        recording.adjust(session, kind)


def _developed(session: Session, kind: NodeType, graph: Graph) -> tuple[Graph, str]:
    """With a step right after the photo, unless this photo already gets one of the type."""
    for name, node in graph.nodes.items():
        if node.type is kind and session.document.owners.get(name) in (None, session.identity):
            return graph, name
    graph, photo = with_photo(graph)
    graph, step = built(graph, kind.name, kind, **{wiring.inputs_for(kind, Image)[0]: photo})
    return laid_out(rewired(graph, photo, step)), step.node
