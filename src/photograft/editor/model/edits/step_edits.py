"""Hiding, deleting and reordering the steps of a macro, each with the nodes that serve it."""

from dataclasses import dataclass
from functools import partial
from itertools import chain

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import frame_of
from photograft.editor.model.edits.steps import edits_of
from photograft.editor.model.state.paths import split
from photograft.editor.model.state.ports import picture_source, source_of_type
from photograft.editor.model.state.session import NotYetError
from photograft.engine.graph import Graph, Socket
from photograft.engine.splice import remove_with_feeders
from photograft.io.graphs.layout import laid_out
from photograft.teaching.document import Document
from photograft.teaching.turning import is_anchored, is_tied_to_frame
from photograft.values import Image, Mask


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
            if a is not b and _reframes(graph, a) and _is_tied_to_frame(document, b):
                raise NotYetError(f"'{b.end}' was drawn for its side of '{a.end}', and must stay.")
    source = links[0].source
    links.insert(end, links.pop(start))
    for link in links:
        for name in link.members:
            wires = {p: source if s == link.source else s for p, s in graph[name].wires.items()}
            graph = graph.changed(name, wires=wires)
        source = Socket(link.end)
    if any(_reframes(graph, link) for link in passed):
        graph = _with_helpers_reframed(document.graph, graph, links)
    return document.edit(lambda _: laid_out(graph.checked().with_output(source)))


def _with_helpers_reframed(old: Graph, graph: Graph, links: list[_Link]) -> Graph:
    """Each step's selections, labelers and sliders look at the picture on its side of the crop."""
    frames, start = dict[str, str](), _links(old)[0].source.node
    path, frame = {start, *(link.end for link in links)}, frame_of(old, start)
    for link in links:
        for name in _helpers(old, link):
            if frames.setdefault(name, frame) != frame:
                raise NotYetError(f"'{name}' would serve steps on both sides of a crop or a turn.")
            for port, source in old[name].wires.items():
                if source.node in path and frame_of(old, link.source.node) != frame:
                    graph = graph.changed(name, wires={**graph[name].wires, port: Socket(frame)})
        frame = link.end if _reframes(old, link) else frame
    return graph


def _helpers(graph: Graph, link: _Link) -> list[str]:
    """The nodes that feed an edit and give no image, such as its selection and what finds that."""
    pending = sorted(link.members)
    for name in pending:
        sources = (s.node for s in graph[name].wires.values() if graph.output_type(s) is not Image)
        pending += [source for source in dict.fromkeys(sources) if source not in pending]
    return [name for name in pending if name not in link.members]


def _edits(document: Document, path: str) -> list[str]:
    if edits := edits_of(document, path):
        return edits
    raise NotYetError("This step does not edit the picture yet.")


def _links(graph: Graph) -> list[_Link]:
    """The edits from the photo to the result."""
    links: list[_Link] = []
    name = Document(graph).output().node
    while (source := source_of_type(graph[name], Image) or picture_source(graph, name)) is not None:
        own = set(graph.upstream(name)) - set(graph.upstream(source.node))
        images = frozenset(n for n in own if graph.output_type(Socket(n)) is Image)
        links.insert(0, _Link(name, source, images))
        name = source.node
    return links


def _index(links: list[_Link], path: str) -> int:
    for index, link in enumerate(links):
        if path.partition("/")[0] in link.members:
            return index
    raise NotYetError("This step is not on the image's path. Rewire it in the Graph workspace.")


def _reframes(graph: Graph, link: _Link) -> bool:
    return graph[link.end].type.name.startswith(node_types.REFRAMING)


def _is_tied_to_frame(document: Document, link: _Link) -> bool:
    """Whether an edit has strokes, shapes or answers that lie on its picture, not its photo."""
    graph = document.graph
    names = {*link.members, *_helpers(graph, link)}
    if any(is_tied_to_frame(graph[name]) for name in names):
        return True
    answers = (each.answers.items() for _, each in document.shown)
    given = [answer.unpack() for path, answer in chain(*answers) if path.split("/")[0] in names]
    return not all(map(is_anchored, given))
