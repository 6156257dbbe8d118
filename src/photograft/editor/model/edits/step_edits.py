"""Hiding, deleting and reordering the steps of a macro, each with the nodes that serve it."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise

import networkx as nx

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
    """Put a step in the place of another. One that would leave its layer takes the layer along."""
    old, edits = document.graph, [_edits(document, each)[0] for each in (path, to)]
    links, start, end = _row_of(old, *edits)
    span = slice(min(start, end), max(start, end) + 1)
    moving, passed, first = links[start], links[span], links[0].source.node
    for other in passed:
        for a, b in (moving, other), (other, moving):
            if a is not b and _reframes(old, a) and _is_tied_to_frame(document, b):
                raise NotYetError(f"'{b.end}' was drawn for its side of '{a.end}', and must stay.")
    for link, following in pairwise(passed):
        if others := {user.node for user in _picture_users(old, link)} - following.members:
            raise NotYetError(f"'{min(others)}' also uses the picture of '{link.end}' as it is.")
    links.insert(end, links.pop(start))
    graph = _relinked(old, passed, links[span])
    if any(_reframes(old, link) for link in passed):
        graph = _with_helpers_reframed(old, graph, first, links)
    if not nx.is_directed_acyclic_graph(graph.dag):
        raise NotYetError("One of these steps has a mask or a setting that is made from the other.")
    return document.edit(lambda _: laid_out(graph.checked()))


def _row_of(graph: Graph, *edits: str) -> tuple[list[_Link], int, int]:
    """The outermost row of links that has two edits in different ones, and their places in it."""
    rows = [_links(graph, Document(graph).output().node)]
    for links in rows:
        start, end = (_index(links, edit) for edit in edits)
        if start is None or end is None:
            continue
        if start != end:
            return links, start, end
        layer = links[start]
        branches = (s.node for s in graph[layer.end].wires.values() if s.node in layer.members)
        rows += [[k for k in _links(graph, name) if k.end in layer.members] for name in branches]
    if len({edit.partition("/")[0] for edit in edits}) == 1:
        raise NotYetError("These belong to one edit, and move together.")
    raise NotYetError(
        "These lie in different layers or branches. Rewire them in the Graph workspace."
    )


def _relinked(old: Graph, before: list[_Link], after: list[_Link]) -> Graph:
    """With some successive links in another order, between the same neighbours."""
    graph, source = old, before[0].source
    for link in after:
        for name in link.members:
            wires = {p: source if s == link.source else s for p, s in old[name].wires.items()}
            graph = graph.changed(name, wires=wires)
        source = Socket(link.end)
    for name, port in _picture_users(old, before[-1]):
        graph = graph.changed(name, wires={**graph[name].wires, port: source})
    is_last = Document(old).output().node == before[-1].end
    return replace(graph, output=source) if is_last else graph


def _picture_users(graph: Graph, link: _Link) -> list[Socket]:
    """The inputs at which a link's picture is edited further."""

    def is_edit(user: Socket) -> bool:
        ends = graph[user.node].wires[user.port], Socket(user.node)
        return all(graph.output_type(each) is Image for each in ends)

    return [user for user in graph.consumers(link.end) if is_edit(user)]


def _with_helpers_reframed(old: Graph, graph: Graph, start: str, links: list[_Link]) -> Graph:
    """Each step's selections, labelers and sliders look at the picture on its side of the crop."""
    frames = dict[str, str]()
    path, frame = {start, *(link.end for link in links)}, frame_of(old, start)
    for link in links:
        for name in (name for name in _helpers(old, link) if name not in path):
            if frames.setdefault(name, frame) != frame:
                raise NotYetError(f"'{name}' would serve steps on both sides of a crop or a turn.")
            for port, source in old[name].wires.items():
                is_picture = source.node in path and old.output_type(source) is Image
                if is_picture and frame_of(old, link.source.node) != frame:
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


def _links(graph: Graph, name: str) -> list[_Link]:
    """The edits from the photo to a node."""
    links: list[_Link] = []
    while (source := source_of_type(graph[name], Image) or picture_source(graph, name)) is not None:
        own = set(graph.upstream(name)) - set(graph.upstream(source.node))
        images = frozenset(n for n in own if graph.output_type(Socket(n)) is Image)
        links.insert(0, _Link(name, source, images))
        name = source.node
    return links


def _index(links: list[_Link], path: str) -> int | None:
    name = path.partition("/")[0]
    return next((index for index, link in enumerate(links) if name in link.members), None)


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
