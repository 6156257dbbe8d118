"""How large the editor draws nodes, and placing them so that their wires cross little."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from photograft.engine.graph import Graph, Socket
from photograft.engine.ports import REQUIRED, Port
from photograft.teaching.learner import LearnerType
from photograft.values import Strokes

WIDTH, HEADER, ROW, THUMBNAIL, FOOTER = 184, 42, 17, 88, 22
COLUMN, GAP = WIDTH + 64, 22


def shown_inputs(graph: Graph, name: str) -> list[str]:
    """To save room, settings and a learner's optional inputs get a port only once wired."""
    node = graph[name]
    needs_only = isinstance(node.type, LearnerType)

    def is_shown(port: Port) -> bool:
        optional = port.default is not REQUIRED
        return not (port.is_setting or port.derived_by or (needs_only and optional))

    ports = [n for n, port in node.type.inputs.items() if n in node.wires or is_shown(port)]
    return list(dict.fromkeys([*ports, *node.wires]))


def shown_outputs(graph: Graph, name: str) -> list[str]:
    """An unknown type of node has those outputs that its wires name."""
    kind = graph[name].type
    if kind.outputs:
        return list(kind.outputs)
    used = (graph[target.node].wires[target.port].port for target in graph.consumers(name))
    return list(dict.fromkeys([kind.main_output, *filter(None, used)]))


def has_thumbnail(graph: Graph, name: str) -> bool:
    kind = graph.output_type(Socket(name))
    return kind is Strokes or not Port(name, kind).is_setting


def height_of(graph: Graph, name: str) -> int:
    rows = max(len(shown_inputs(graph, name)), len(shown_outputs(graph, name)))
    return HEADER + ROW * rows + 6 + THUMBNAIL * has_thumbnail(graph, name) + FOOTER


def laid_out(graph: Graph) -> Graph:
    import networkx as nx

    # Counted from the end, so that a node stands just before the first one that needs it.
    columns = [sorted(c) for c in nx.topological_generations(graph.dag.reverse(copy=False))][::-1]
    heights = {name: height_of(graph, name) for name in graph.nodes}
    middles = dict.fromkeys(graph.nodes, 0.0)
    for neighbours, order in [(graph.dag.succ, columns[::-1]), (graph.dag.pred, columns)] * 2:
        for column in order:
            wanted = {n: fmean([middles[m] for m in neighbours[n]] or [middles[n]]) for n in column}
            middles |= _stacked(wanted, heights)
    places = {
        name: (index * COLUMN, round(middles[name] - heights[name] / 2))
        for index, column in enumerate(columns)
        for name in column
    }
    nodes = {name: replace(node, position=places[name]) for name, node in graph.nodes.items()}
    return replace(graph, nodes=nodes)


def _stacked(wanted: Mapping[str, float], heights: Mapping[str, int]) -> dict[str, float]:
    """The middles of a column's nodes: in the wanted order, and centred near the wanted place."""
    middles, bottom = {}, 0.0
    for name in sorted(wanted, key=wanted.__getitem__):
        middles[name] = bottom + heights[name] / 2
        bottom += heights[name] + GAP
    shift = fmean(wanted.values()) / 2 - (bottom - GAP) / 2  # Halved, to keep the whole graph low.
    return {name: middle + shift for name, middle in middles.items()}
