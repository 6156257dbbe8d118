"""The parts of a composite, as they stand in a graph.

A part is four ordinary nodes: its sketch, the search, the pick, and the group that blends it in.
Which of them exist says how far the user has come, so undo and reopening need nothing more.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.adjustments import is_grade
from photograft.editor.model.edits.building import built, frame_of
from photograft.editor.model.state.paths import nearest_upstream
from photograft.editor.model.state.ports import (
    OUTLINE,
    PROMPTS,
    SCRIBBLES,
    input_of_type,
    picture_source,
    source_of_type,
    sources_in_order,
)
from photograft.engine.graph import Graph, Node, Socket
from photograft.engine.groups import GroupType
from photograft.io.graphs.layout import laid_out
from photograft.io.graphs.reader import load_document
from photograft.teaching.document import Document
from photograft.values import Image, Match, Matches, Sketch
from photograft.values.placement import Placement

_SIZE_WITHOUT_A_SKETCH = 0.35
"""A length."""
PLACING = "x", "y", "scale", "angle", "flip", "pivot_x", "pivot_y"
"""The roles of the inputs that place a part. A `Placement` has fields of these names."""


@dataclass(frozen=True)
class Part:
    """Names of nodes. Those of steps not yet taken are empty."""

    sketch: str = ""
    search: str = ""
    pick: str = ""
    blend: str = ""


def parts_of(graph: Graph) -> list[Part]:
    """Those that are blended in, bottom first, then backgrounds, then searches without a pick."""

    def part(search: str, pick: str = "", blend: str = "") -> Part:
        sketch = nearest_upstream(graph, search, Sketch) if search else None
        return Part(sketch.node if sketch else "", search, pick, blend)

    def picked(pick: str, blend: str = "") -> Part:
        return part((source_of_type(graph[pick], Matches) or Socket("")).node, pick, blend)

    blends, backgrounds, searches = [], [], []
    order = [*(graph.upstream(graph.output.node) if graph.output else ()), *graph.nodes]
    for name, node in {name: graph[name] for name in order}.items():
        images = [s for s in sources_in_order(node) if graph.output_type(s) is Image]
        if node.type.input_for(OUTLINE) and node.type.input_for("pivot_x") and len(images) > 1:
            blends.append(picked(frame_of(graph, images[1].node), name))
        elif node.type.name == node_types.PICK:
            backgrounds.append(picked(name))
        elif graph.output_type(Socket(name)) is Matches and not graph.consumers(name):
            searches.append(part(name))
    cut_out = {part.pick for part in blends}
    backgrounds = [part for part in backgrounds if part.pick not in cut_out]
    drawn = (p for p in searches if p.sketch and graph[p.sketch].type.name == node_types.SKETCH)
    return [*blends, *backgrounds, *drawn]


def grades_on_top(graph: Graph) -> list[str]:
    """The adjustments of the whole picture, in the order in which they are applied."""
    found, source = list[str](), graph.output
    while source and is_grade(graph[source.node].type):
        found.insert(0, source.node)
        source = picture_source(graph, source.node)
    return found


def with_search(graph: Graph, index: Path | None) -> tuple[Graph, Part]:
    """The search that awaits its pick, which is begun if there is none."""
    if waiting := next((part for part in parts_of(graph) if not part.pick), None):
        return graph, waiting
    canvas = Socket(frame_of(graph, _bottom(graph))) if graph.output else None
    graph, sketch = built(graph, "sketch", node_types.SKETCH, image=canvas)
    graph, search = built(graph, "search", node_types.SEARCH, sketch=sketch, index=index)
    return graph, Part(sketch.node, search.node)


def with_pick(graph: Graph, part: Part, match: Match) -> Graph:
    """On an empty canvas the photo becomes the background. Otherwise its thing is cut out."""
    if part.pick:
        graph = graph.set(Socket(part.pick, "chosen"), match)
        if part.blend and (port := input_of_type(graph[part.blend].type, Match)):
            graph = graph.set(Socket(part.blend, port), match)
        return unfitted(graph, part.blend) if part.blend else graph
    inputs = {"matches": Socket(part.search), "chosen": match}
    graph, top = built(graph, "pick" if graph.output else "background", node_types.PICK, **inputs)
    if graph.output:
        result, grades = graph.output, grades_on_top(graph)
        below = picture_source(graph, grades[0]) if grades else None
        if not (below and any(below.node == each.blend for each in parts_of(graph))):
            below = result  # Grades that lie on no part are the background's.
        group = GroupType.of(load_document(node_types.PART).graph)
        is_drawn = not graph[part.sketch].setting("strokes").is_empty
        graph, top = built(
            graph,
            _words(graph, part) or "part",
            group,
            image=below,
            part=top,
            sketch=Socket(part.sketch),
            match=match,
            text=graph[part.search].settings.get("text") or None,
            size=None if is_drawn else _SIZE_WITHOUT_A_SKETCH,
        )
        if below != result:
            wires = {p: top if s == below else s for p, s in graph[grades[0]].wires.items()}
            graph, top = graph.changed(grades[0], wires=wires), result
    return laid_out(graph.with_output(top))


def unfitted(graph: Graph, blend: str) -> Graph:
    """Without what only suited the part's old outline. It keeps its place on the canvas."""
    for role in (OUTLINE, SCRIBBLES, PROMPTS, "scale", "pivot_x", "pivot_y"):
        if port := graph[blend].type.input_for(role):
            graph = graph.reset(Socket(blend, port))
    return graph


def with_placement(graph: Graph, blend: str, placement: Placement) -> Graph:
    """With the place that was worked out as settings, so that handles can change it."""
    node = graph[blend]
    for role in ("x", "y", "scale", "pivot_x", "pivot_y"):
        if (port := node.type.input_for(role)) and port not in {*node.settings, *node.wires}:
            value = node.type.inputs[port].clamp(round(getattr(placement, role), 5))
            graph = graph.set(Socket(blend, port), value)
    return graph


def placement_of(node: Node, known: Placement) -> Placement:
    """A part's placement by its settings, which may be newer than the one that is known."""
    ports = {role: node.type.input_for(role) or "" for role in PLACING}
    return replace(known, **{r: node.settings[p] for r, p in ports.items() if p in node.settings})


def output_of_type(graph: Graph, name: str, kind: type) -> Socket | None:
    outputs = graph[name].type.outputs.items()
    return next((Socket(name, port) for port, given in outputs if given is kind), None)


def _bottom(graph: Graph) -> str:
    """The picture that all parts lie on."""
    name, blends = Document(graph).output().node, {part.blend for part in parts_of(graph)}
    while name in blends and (below := source_of_type(graph[name], Image)):
        name = below.node
    return name


def _words(graph: Graph, part: Part) -> str:
    return str(graph[part.search].settings.get("text", "")).replace(".", " ")
