"""Moving nodes, finding room for one more, and folding slider learners away."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from photograft.editor.model.state.paths import layout_entry, with_layout_entry
from photograft.engine.graph import Graph
from photograft.io.graphs.layout import (
    COLUMN,
    GAP,
    OPENED,
    WIDTH,
    folded,
    height_of,
    is_foldable,
    laid_out,
)
from photograft.values import Point


def placed(graph: Graph) -> Graph:
    """The graph with a position for every node."""
    return graph if all(node.position for node in graph.nodes.values()) else laid_out(graph)


def moved(graph: Graph, positions: Mapping[str, Point]) -> Graph:
    nodes = {name: replace(graph[name], position=at) for name, at in positions.items()}
    return replace(graph, nodes={**graph.nodes, **nodes})


def free_place(graph: Graph, name: str, near: Point) -> Point:
    """The first place at or below a point where a node covers no other."""
    (x, y), hidden = near, {name, *folded(graph)}
    others = [
        (node.position[1], height_of(graph, other))
        for other, node in graph.nodes.items()
        if other not in hidden and node.position and abs(node.position[0] - x) < WIDTH + GAP
    ]
    for top, height in sorted(others):
        if top - height_of(graph, name) - GAP < y < top + height + GAP:
            y = top + height + GAP
    return x, y


def learners_in(graph: Graph, names: Iterable[str]) -> list[str]:
    """The slider learners that drive some nodes, whether they are folded or opened."""
    sources = dict.fromkeys(source for name in names for source in graph[name].sources)
    return [source for source in sources if is_foldable(graph, source)]


def with_folded(graph: Graph, names: Collection[str]) -> list[str]:
    """Nodes, and the learners that are folded into them and into no other."""
    own = (n for n in folded(graph) if all(t.node in names for t in graph.consumers(n)))
    return [*names, *own]


def unfolded(graph: Graph, learners: Collection[str], opens: bool = True) -> Graph:
    """With slider learners shown as nodes of their own, or folded away again."""
    graph = placed(graph)
    for name in learners:
        others = [each for each in layout_entry(graph, OPENED, list[str], []) if each != name]
        if opens and name in folded(graph):
            x, y = graph[graph.consumers(name)[0].node].position or (0, 0)
            graph = moved(graph, {name: free_place(graph, name, (x - COLUMN, y))})
        graph = with_layout_entry(graph, OPENED, [*others, name] if opens else others)
    return graph
