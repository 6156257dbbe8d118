"""Adding an adjustment to a composite's selected part or to the picture, and swapping its type."""

from functools import partial

from photograft.editor.model.display.wording import stem_of, type_title
from photograft.editor.model.edits import grading, wiring
from photograft.editor.model.edits.adjustments import is_grade
from photograft.editor.model.edits.building import built, rewired, with_photo
from photograft.editor.model.edits.node_types import DEVELOPING
from photograft.editor.model.edits.parts import Part
from photograft.editor.model.state.paths import split
from photograft.editor.model.state.session import Session
from photograft.editor.model.workflows import recording
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph
from photograft.engine.groups import inner_graph
from photograft.io.graphs.layout import laid_out
from photograft.teaching.document import Document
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


def swap(session: Session, path: str, kind: NodeType) -> None:
    """A node that is named after its type takes the new type's name."""
    inside, name = split(path)
    graph, label = inner_graph(session.document.graph, inside), f"Swap for {type_title(kind)}"
    old, new = (wiring.new_name(Graph(), each.name) for each in (graph[name].type, kind))
    edit = partial(Document.swap, path=path, kind=kind)
    if stem_of(name) == old != new:
        session.rename(path, wiring.new_name(graph, kind.name), label, edit)
    else:
        session.apply(label, edit)


def _developed(session: Session, kind: NodeType, graph: Graph) -> tuple[Graph, str]:
    """With a step right after the photo, unless this photo already gets one of the type."""
    for name, node in graph.nodes.items():
        if node.type is kind and session.document.owners.get(name) in (None, session.identity):
            return graph, name
    graph, photo = with_photo(graph)
    graph, step = built(graph, kind.name, kind, **{wiring.inputs_for(kind, Image)[0]: photo})
    return laid_out(rewired(graph, photo, step)), step.node
