"""Finding one's way in a document, whose nodes have paths such as "group/name"."""

from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from photograft.editor.model.state.ports import CROP_EDGES, sources_in_order
from photograft.engine.graph import Graph, Node, Socket
from photograft.engine.groups import GroupType, inner_graph
from photograft.teaching.document import Document
from photograft.values import Image

T = TypeVar("T")
D = TypeVar("D")

BACKDROPS, RECORDING = "backdrops", "recording"
"""What the editor keeps in a graph's layout."""
_LOOSE_CROP = 0.25
"""The least share of the picture that it keeps."""


def split(path: str) -> tuple[str, str]:
    """The group that a node is in, and its own name."""
    inside, _, name = path.rpartition("/")
    return inside, name


def join(inside: str, name: str) -> str:
    return f"{inside}/{name}" if inside else name


def member_of(inside: str, path: str) -> str | None:
    """The node of a group that is, or holds, the one at a path."""
    prefix = join(inside, "")
    return path.removeprefix(prefix).partition("/")[0] if path.startswith(prefix) else None


def node_at(document: Document, path: str) -> Node:
    inside, name = split(path)
    return inner_graph(document.graph, inside)[name]


def origin(document: Document, source: Socket) -> Socket:
    """The node that really makes an output, seen through groups."""
    while isinstance((node := document.flat[source.node]).type, GroupType) and not node.bypassed:
        source = node.wires[source.port or node.type.main_output]
    return source


def innermost(document: Document, target: Socket) -> Socket:
    """The input that a group's input stands for."""
    while isinstance(kind := document.flat[target.node].type, GroupType):
        fed = kind.graph.inputs[target.port][0]
        target = Socket(join(target.node, fed.node), fed.port)
    return target


def outermost(document: Document, target: Socket) -> Socket:
    """The group's input that overrides this one, if there is such."""
    inside, name = split(target.node)
    if inside:
        for port, fed in inner_graph(document.graph, inside).inputs.items():
            if Socket(name, target.port) in fed:
                return outermost(document, Socket(inside, port))
    return target


def nearest_upstream(graph: Graph, name: str, kind: Any) -> Socket | None:
    """The closest output of a type that a node is wired from, however indirectly."""
    pending, seen = [name], {name}
    for current in pending:
        for source in sources_in_order(graph[current]):
            if graph.output_type(source) is kind:
                return source
            if source.node not in seen:
                seen.add(source.node)
                pending.append(source.node)
    return None


def picture_under(document: Document, source: Socket) -> Socket | None:
    """The image that a mask, strokes or labels belong to."""
    return nearest_upstream(document.flat, origin(document, source).node, Image)


def picture_of_marks(document: Document, node: str) -> Socket | None:
    """The picture in which clicks for a node look for things. An image is its own.

    It is taken before a loose crop, so that a clicked sky is still whole if the crop is widened.
    After a tight one, the thing would be too small there.
    """
    flat = document.flat
    is_image = flat.output_type(Socket(node)) is Image
    picture = Socket(node) if is_image else picture_under(document, Socket(node))
    if picture and all(ports := [*map(flat[picture.node].type.input_for, CROP_EDGES)]):
        left, top, right, bottom = (flat[picture.node].setting(str(port)) for port in ports)
        if abs((right - left) * (bottom - top)) >= _LOOSE_CROP:
            return sources_in_order(flat[picture.node])[0]
    return picture


def layout_entry(graph: Graph, key: str, kind: type[T], default: D) -> T | D:
    """What the editor keeps in a graph. A hand-edited entry that makes no sense is ignored."""
    try:
        return msgspec.convert(graph.layout[key], kind)
    except (KeyError, msgspec.ValidationError):
        return default


def with_layout_entry(graph: Graph, key: str, entry: object) -> Graph:
    layout = {name: kept for name, kept in graph.layout.items() if name != key}
    if entry:
        layout[key] = msgspec.to_builtins(entry)
    return replace(graph, layout=layout)
