"""Placing nodes so that wires run from left to right and cross little."""

from dataclasses import replace
from statistics import fmean

import networkx as nx

from photograft.engine.graph import Graph

COLUMN, ROW = 280, 250


def laid_out(graph: Graph) -> Graph:
    # Counted from the end, so that a node stands just before the first one that needs it.
    columns = [sorted(c) for c in nx.topological_generations(graph.dag.reverse(copy=False))][::-1]
    row = {name: index - (len(c) - 1) / 2 for c in columns for index, name in enumerate(c)}
    for neighbours, order in [(graph.dag.succ, columns[::-1]), (graph.dag.pred, columns)] * 2:
        for column in order:
            wanted = {n: fmean([row[other] for other in neighbours[n]] or [row[n]]) for n in column}
            column.sort(key=wanted.__getitem__)
            top = fmean(wanted.values()) - (len(column) - 1) / 2
            row |= {name: top + index for index, name in enumerate(column)}
    places = {
        n: (x * COLUMN, round(row[n] * 2 + 0.01) * ROW / 2)
        for x, c in enumerate(columns)
        for n in c
    }
    nodes = {name: replace(node, position=places[name]) for name, node in graph.nodes.items()}
    return replace(graph, nodes=nodes)
