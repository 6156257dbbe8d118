"""How large the editor draws nodes, and placing them so that their wires cross little."""

from dataclasses import replace
from itertools import product
from statistics import fmean

from photograft.engine.graph import Graph, Socket
from photograft.engine.ports import REQUIRED, THROUGH, Port
from photograft.teaching.learner import LearnerType
from photograft.values import Colour, Curve, Image, Strokes

WIDTH, HEADER, ROW, THUMBNAIL, FOOTER = 184, 42, 17, 88, 22
COLUMN, GAP = WIDTH + 40, 28
DOT = 44, 18
"""The width and height of a reroute."""
OPENED = "opened"
"""The entry of a graph's layout that lists the slider learners shown as nodes of their own."""


def is_foldable(graph: Graph, name: str) -> bool:
    """Whether a node is a slider's learner, which can be drawn inside the nodes that it drives."""
    if not isinstance(graph[name].type, LearnerType):
        return False
    if graph.output_type(Socket(name)) not in (float, Colour, Curve):
        return False
    used = [graph[target.node].wires[target.port] for target in graph.consumers(name)]
    leaving = {source.node for source in (graph.output, *graph.outputs.values()) if source}
    return set(used) == {Socket(name)} and name not in leaving


def folded(graph: Graph) -> set[str]:
    """The slider learners that are drawn inside the nodes that they drive."""
    opened = graph.layout.get(OPENED)
    names = (name for name in graph.nodes if not (isinstance(opened, list) and name in opened))
    foldable = {name for name in names if is_foldable(graph, name)}
    # One that only gives another its guess has no node to be drawn in.
    return {n for n in foldable if not any(t.node in foldable for t in graph.consumers(n))}


def shown_inputs(graph: Graph, name: str) -> list[str]:
    """To save room, settings and a learner's optional inputs get a port only once wired."""
    node = graph[name]
    needs_only = isinstance(node.type, LearnerType)

    fed = {*node.wires, *(s.port for each in graph.inputs.values() for s in each if s.node == name)}
    fed |= {port.when.condition for port in node.type.inputs.values() if port.when}

    def is_shown(port: Port) -> bool:
        optional = port.default is not REQUIRED
        return not (port.is_setting or port.derived_by or (needs_only and optional))

    ports = [n for n, port in node.type.inputs.items() if n in fed or is_shown(port)]
    return list(dict.fromkeys([*ports, *node.wires]))


def shown_outputs(graph: Graph, name: str) -> list[str]:
    """An unknown type of node has those outputs that its wires name."""
    kind = graph[name].type
    if kind.outputs:
        return list(kind.outputs)
    used = (graph[target.node].wires[target.port].port for target in graph.consumers(name))
    return list(dict.fromkeys([kind.main_output, *filter(None, used)]))


def is_dot(graph: Graph, name: str) -> bool:
    return graph[name].type.input_for(THROUGH.name) is not None


def has_thumbnail(graph: Graph, name: str) -> bool:
    kind = graph.output_type(Socket(name))
    return kind is Strokes or not Port(name, kind).is_setting


def height_of(graph: Graph, name: str) -> int:
    if is_dot(graph, name):
        return DOT[1]
    rows = max(len(shown_inputs(graph, name)), len(shown_outputs(graph, name)))
    return HEADER + ROW * rows + 6 + THUMBNAIL * has_thumbnail(graph, name) + FOOTER


def laid_out(graph: Graph) -> Graph:
    """The graph with the image's path along the top, and what feeds each step below it.

    Parameters
    ----------
    graph
        Its present positions are not used.
    """
    import networkx as nx

    hidden, dag = folded(graph), nx.DiGraph(graph.dag)
    for name in hidden:
        dag.add_edges_from(product(list(dag.pred[name]), list(dag.succ[name])))
        dag.remove_node(name)
    # Counted from the end, so that a node stands just before the first one that needs it.
    columns = [sorted(c) for c in nx.topological_generations(dag.reverse(copy=False))]
    on_top = set(main_path(graph))
    places: dict[str, tuple[float, float]] = {}
    for index, column in enumerate(columns):
        ranks = {n: fmean([places[m][1] for m in dag.succ[n]] or [0]) for n in column}
        # Where the path only passes a column by, its wire keeps a free lane.
        y = 0 if on_top.intersection(column) else HEADER + ROW + 2 * GAP
        for name in sorted(column, key=lambda name: (name not in on_top, ranks[name])):
            y += (HEADER + 3) * is_dot(graph, name)  # Level with the first port of a node.
            places[name] = (len(columns) - 1 - index) * COLUMN, y
            y += height_of(graph, name) + GAP
    places |= {name: places[graph.consumers(name)[0].node] for name in hidden}
    nodes = {name: replace(node, position=places[name]) for name, node in graph.nodes.items()}
    return replace(graph, nodes=nodes)


def main_path(graph: Graph) -> list[str]:
    """The longest chain of images that leads to the result, or of any values where none does."""
    end = graph.output or next(iter(graph.outputs.values()), None)
    chains: dict[str, list[str]] = {}
    for name in graph.upstream(end.node) if end else ():
        sources = graph[name].wires.values()
        images = [source for source in sources if graph.output_type(source) is Image]
        longest = max((chains[source.node] for source in images or sources), key=len, default=[])
        chains[name] = [*longest, name]
    return chains[end.node] if end else []
