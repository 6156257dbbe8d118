"""What recording, "Learn this" and sketching share: adding nodes that are wired and placed."""

from dataclasses import replace
from typing import Any

import networkx as nx

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.arrange import free_place, moved, placed
from photograft.editor.model.edits.wiring import new_name
from photograft.editor.model.state.paths import nearest_upstream, origin
from photograft.editor.model.state.session import NotYetError
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket
from photograft.engine.groups import flatten
from photograft.io.graphs.layout import COLUMN
from photograft.teaching.document import Document
from photograft.values import Image


def built(
    graph: Graph, wanted: str, kind: str | NodeType, /, **inputs: Any
) -> tuple[Graph, Socket]:
    """Add a node after its sources. An input is a Socket to wire, a value to set, or None."""
    graph, name = placed(graph), new_name(graph, wanted)
    graph = graph.add(name, node_types.kind(kind) if isinstance(kind, str) else kind)
    for port, given in inputs.items():
        if isinstance(given, Socket):
            graph = graph.connect(given, Socket(name, port))
        elif given is not None:
            graph = graph.set(Socket(name, port), given)
    sources = [graph[source.node].position or (0, 0) for source in graph[name].wires.values()]
    x, y = max(sources, default=(-COLUMN, 0))
    return moved(graph, {name: free_place(graph, name, (x + COLUMN, y))}), Socket(name)


def with_photo(graph: Graph) -> tuple[Graph, Socket]:
    """The graph's node for the photo, which is added if there is none."""
    for name, node in graph.nodes.items():
        if node.type.name == node_types.PHOTO:
            return graph, Socket(name)
    return built(graph, "photo", node_types.PHOTO)


def takes_photo(graph: Graph) -> bool:
    return any(node.type.name == node_types.PHOTO for node in flatten(graph).nodes.values())


def is_composite(graph: Graph) -> bool:
    """Whether it makes its picture from no photo, and so has none to keep corrections with."""
    return graph.output is not None and not takes_photo(graph)


def require_teachable(graph: Graph) -> None:
    if is_composite(graph):
        raise NotYetError("A composite has no photos to learn from. Just select and adjust it.")


def selected_in(graph: Graph) -> Socket:
    """The picture that a new selection looks at: the unedited photo, or a whole composite."""
    result = Document(graph).output()
    return result if is_composite(graph) else Socket(frame_of(graph, result.node))


def frame_of(graph: Graph, name: str) -> str:
    """The node whose picture a node's positions refer to: a photo, or the last to reframe it."""
    while not graph[name].type.name.startswith(node_types.REFRAMING):
        source = nearest_upstream(graph, name, Image)
        is_image = graph.output_type(Socket(name)) is Image
        if source is None or (is_image and source not in graph[name].wires.values()):
            break
        name = source.node
    return name


def same_frame(document: Document, a: Socket, b: Socket) -> bool:
    """Whether what is drawn on one output's picture lands in the same place on the other's."""
    flat = document.flat
    frames = {frame_of(flat, origin(document, source).node) for source in (a, b)}
    return len(frames) == 1 or all(flat[name].type.name == node_types.PHOTO for name in frames)


def same_photo(document: Document, a: Socket, b: Socket) -> bool:
    """Whether two outputs show one photo, however it is framed. An anchored stroke suits both."""
    flat = document.flat

    def unframed(source: Socket) -> Socket:
        frame = frame_of(flat, origin(document, source).node)
        reframes = flat[frame].type.name.startswith(node_types.REFRAMING)
        before = nearest_upstream(flat, frame, Image) if reframes else None
        return unframed(before) if before else Socket(frame)

    return same_frame(document, unframed(a), unframed(b))


def last_of_type(graph: Graph, kind: Any) -> Socket | None:
    """The node furthest downstream that gives a type of value."""
    order = reversed(list(nx.topological_sort(graph.dag)))
    return next((Socket(n) for n in order if graph.output_type(Socket(n)) is kind), None)


def rewired(graph: Graph, old: Socket, new: Socket) -> Graph:
    """With all that used one node's main output using another's, except that node itself."""
    for target in graph.consumers(old.node):
        if target.node != new.node and graph[target.node].wires[target.port] == old:
            graph = graph.connect(new, target)
    outputs = {port: new if source == old else source for port, source in graph.outputs.items()}
    return replace(graph, outputs=outputs, output=new if graph.output == old else graph.output)
