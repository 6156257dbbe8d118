"""Taking nodes out of a graph so that they leave no gap."""

from collections.abc import Collection
from dataclasses import replace

from photograft.engine.graph import Graph, Socket


def passed_on(graph: Graph, name: str) -> Socket | None:
    """The source of a node's first input of the type that it gives."""
    node, kind = graph[name], graph.output_type(Socket(name))
    wired = (node.wires[port] for port in node.type.inputs if port in node.wires)
    return next((source for source in wired if graph.output_type(source) is kind), None)


def splice_out(graph: Graph, names: Collection[str]) -> Graph:
    """Remove nodes, joining the wires that ran through them."""
    for name in names:
        if through := passed_on(graph, name):
            for target in graph.consumers(name):
                if not graph[target.node].wires[target.port].port:
                    graph = graph.connect(through, target)
            outputs = {p: through if s == Socket(name) else s for p, s in graph.outputs.items()}
            output = through if graph.output == Socket(name) else graph.output
            graph = replace(graph, output=output, outputs=outputs)
        graph = graph.remove(name)
    return graph


def remove_with_feeders(graph: Graph, names: Collection[str]) -> Graph:
    """Like `splice_out`, and also remove the nodes that served only these."""
    before = _used(graph)
    graph = splice_out(graph, [name for name in names if name in graph.nodes])
    unused = (before - _used(graph)) & graph.nodes.keys()
    for name in graph.nodes.keys() - before:  # A loose node keeps what it is wired from.
        unused -= set(graph.upstream(name))
    return graph.remove(*unused)


def _used(graph: Graph) -> set[str]:
    ends = filter(None, [graph.output, *graph.outputs.values()])
    return {name for end in ends for name in graph.upstream(end.node)}
