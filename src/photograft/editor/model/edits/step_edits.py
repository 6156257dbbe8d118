"""Hiding, deleting and reordering the steps of a macro, each with the nodes that serve it."""

from dataclasses import dataclass
from functools import partial

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.steps import edits_of
from photograft.editor.model.state.paths import split
from photograft.editor.model.state.ports import source_of_type, sources_in_order
from photograft.editor.model.state.session import NotYetError
from photograft.engine.graph import Graph, Socket
from photograft.engine.splice import remove_with_feeders
from photograft.io.graphs.layout import laid_out
from photograft.teaching.document import Document
from photograft.values import Image, Mask, Strokes


@dataclass(frozen=True)
class _Link:
    """One edit on the image's path, with the branches that only it uses."""

    end: str
    source: Socket
    members: frozenset[str]


def hide(document: Document, path: str, hidden: bool) -> Document:
    for edit in _edits(document, path):
        inside, name = split(edit)
        document = document.edit(partial(Graph.bypass, name=name, bypassed=hidden), inside)
    return document


def delete(document: Document, path: str) -> Document:
    """A selection or strokes take the edits that use them along, or those would spread."""
    is_filter = source_of_type(document.flat[path], Mask) and path not in document.learners
    if is_filter and document.flat.output_type(Socket(path)) is Mask:
        paths = [path]  # Such as a feather: the selection before it takes its place.
    else:
        paths = edits_of(document, path) or [path]
    for each in paths:
        inside, name = split(each)
        document = document.edit(partial(remove_with_feeders, names=[name]), inside)
    return document


def move(document: Document, path: str, to: str) -> Document:
    """Put a step in the place of another, which moves over."""
    graph, links = document.graph, _links(document.graph)
    start, end = (_index(links, _edits(document, each)[0]) for each in (path, to))
    if start == end:
        raise NotYetError("These belong to one edit, and move together.")
    moving, passed = links[start], links[min(start, end) : max(start, end) + 1]
    for other in passed:
        for a, b in (moving, other), (other, moving):
            if a is not b and _reframes(graph, a) and _is_drawn(graph, b):
                raise NotYetError(f"'{b.end}' was drawn for its side of '{a.end}', and must stay.")
    source = links[0].source
    links.insert(end, links.pop(start))
    for link in links:
        for name in link.members:
            wires = {p: source if s == link.source else s for p, s in graph[name].wires.items()}
            graph = graph.changed(name, wires=wires)
        source = Socket(link.end)
    return document.edit(lambda _: laid_out(graph.checked().with_output(source)))


def _edits(document: Document, path: str) -> list[str]:
    if edits := edits_of(document, path):
        return edits
    raise NotYetError("This step does not edit the picture yet.")


def _links(graph: Graph) -> list[_Link]:
    """The edits from the photo to the result."""
    links: list[_Link] = []
    name = Document(graph).output().node
    while (source := source_of_type(graph[name], Image) or _picture_input(graph, name)) is not None:
        own = set(graph.upstream(name)) - set(graph.upstream(source.node))
        images = frozenset(n for n in own if graph.output_type(Socket(n)) is Image)
        links.insert(0, _Link(name, source, images))
        name = source.node
    return links


def _picture_input(graph: Graph, name: str) -> Socket | None:
    """For a node that takes an image or a mask alike."""
    return next((s for s in sources_in_order(graph[name]) if graph.output_type(s) is Image), None)


def _index(links: list[_Link], path: str) -> int:
    for index, link in enumerate(links):
        if path.partition("/")[0] in link.members:
            return index
    raise NotYetError("This step is not on the image's path. Rewire it in the Graph workspace.")


def _reframes(graph: Graph, link: _Link) -> bool:
    return graph[link.end].type.name.startswith(node_types.REFRAMING)


def _is_drawn(graph: Graph, link: _Link) -> bool:
    """Whether an edit has a mask or strokes, which lie at certain places of its picture."""
    nodes = [graph[name] for name in link.members]
    wired = {graph.output_type(source) for node in nodes for source in node.wires.values()}
    kinds = wired | {type(value) for node in nodes for value in node.settings.values()}
    return not kinds.isdisjoint((Mask, Strokes))
