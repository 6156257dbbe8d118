"""Adjustments of one part of a composite.

A part's grades lie in its group, between the cut-out and the blend. So they never move its
outline, and they go wherever the part goes. The background's lie below the lowest part.
"""

from functools import partial

from photograft.editor.model.edits import wiring
from photograft.editor.model.edits.adjustments import is_grade
from photograft.editor.model.edits.building import built
from photograft.editor.model.edits.node_types import BLEND, BLEND_PART, BLEND_UNGRADED
from photograft.editor.model.edits.parts import Part, parts_of
from photograft.editor.model.state.paths import join, split
from photograft.editor.model.state.ports import input_of_type, source_of_type
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import inner_graph, promote
from photograft.io.graphs.layout import laid_out
from photograft.teaching.document import Document
from photograft.values import Image


def part_to_grade(document: Document, selected: str | None) -> Part | None:
    """The part that a node belongs to, if it can be graded by itself."""
    top = (selected or "").partition("/")[0]
    for part in parts_of(document.graph) if top else ():
        is_its = top in (part.blend, part.pick, *grades_of(document, part))
        if is_its and _graded_input(document, part):
            return part
    return None


def grades_of(document: Document, part: Part) -> list[str]:
    """Their paths, in the order in which they are applied."""
    if not (target := _graded_input(document, part)):
        return []
    inside, name = split(target.node)
    graph, found = inner_graph(document.graph, inside), list[str]()
    source = graph[name].wires.get(target.port)
    while source and is_grade(graph[source.node].type):
        found.insert(0, join(inside, source.node))
        source = source_of_type(graph[source.node], Image)
    return found


def with_grade(document: Document, part: Part, kind: NodeType) -> tuple[Document, str]:
    """Also gives the grade's path. If the last grade is of this type, it serves again."""
    earlier, target = grades_of(document, part), _graded_input(document, part)
    assert target
    if earlier and document.flat[earlier[-1]].type is kind:
        return document, earlier[-1]
    inside, name = split(target.node)
    graded = document.edit(partial(_before, Socket(name, target.port), kind), inside)
    return graded, grades_of(graded, part)[-1]


def _graded_input(document: Document, part: Part) -> Socket | None:
    """The input that takes a part's picture into the composite."""
    if part.blend:
        inside = (p for p in document.flat.nodes if p.startswith(join(part.blend, "")))
        blends = (path for path in inside if document.flat[path].type.name == BLEND)
        return next((Socket(path, BLEND_PART) for path in blends), None)
    graph = document.graph
    lowest = next((each.blend for each in parts_of(graph) if each.blend), "")
    if not (lowest and part.pick):
        return None
    return Socket(lowest, input_of_type(graph[lowest].type, Image) or "")


def _before(target: Socket, kind: NodeType, graph: Graph) -> Graph:
    ungraded = Socket(target.node, BLEND_UNGRADED)
    if graph[target.node].type.name == BLEND and not _is_fed(graph, ungraded):
        graph = _fed_as(graph, ungraded, target)
    graph, grade = built(graph, kind.name, kind)
    graph = _fed_as(graph, Socket(grade.node, wiring.inputs_for(kind, Image)[0]), target)
    return laid_out(wiring.demoted(graph, target).connect(grade, target))


def _is_fed(graph: Graph, target: Socket) -> bool:
    is_wired = target.port in graph[target.node].wires
    return is_wired or any(target in fed for fed in graph.inputs.values())


def _fed_as(graph: Graph, target: Socket, other: Socket) -> Graph:
    """With one input getting what another gets, by a wire or from its group."""
    outer = next((name for name, fed in graph.inputs.items() if other in fed), None)
    if outer:
        return promote(graph, target, outer)
    return graph.connect(graph[other.node].wires[other.port], target)
