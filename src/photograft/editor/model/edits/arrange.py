"""Moving nodes, and finding room for one more."""

from collections.abc import Mapping
from dataclasses import replace

from photograft.engine.graph import Graph
from photograft.io.graphs.layout import GAP, WIDTH, height_of, laid_out
from photograft.values import Point


def placed(graph: Graph) -> Graph:
    """The graph with a position for every node."""
    return graph if all(node.position for node in graph.nodes.values()) else laid_out(graph)


def moved(graph: Graph, positions: Mapping[str, Point]) -> Graph:
    nodes = {name: replace(graph[name], position=at) for name, at in positions.items()}
    return replace(graph, nodes={**graph.nodes, **nodes})


def free_place(graph: Graph, name: str, near: Point) -> Point:
    """The first place at or below a point where a node covers no other."""
    x, y = near
    others = [
        (node.position[1], height_of(graph, other))
        for other, node in graph.nodes.items()
        if other != name and node.position and abs(node.position[0] - x) < WIDTH + GAP
    ]
    for top, height in sorted(others):
        if top - height_of(graph, name) - GAP < y < top + height + GAP:
            y = top + height + GAP
    return x, y
