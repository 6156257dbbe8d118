"""Groups: a graph used as one node. A node inside is addressed by its path, "group/node"."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from photograft.engine.declare import RESULT, FunctionType, NodeType
from photograft.engine.graph import Graph, Node, Socket, check_name, unused_name
from photograft.engine.ports import REQUIRED, THROUGH, Port
from photograft.errors import GraphError


class Include(NamedTuple):
    """The file that a group is taken from each time that its graph is opened."""

    name: str
    """As the graph names it."""
    path: Path


@dataclass(frozen=True, eq=False)
class GroupType(NodeType):
    """An input that is neither wired nor set leaves the sockets inside as they are."""

    graph: Graph
    include: Include | None = None
    """An edit inside the group makes it a copy."""

    @classmethod
    def of(cls, graph: Graph) -> "GroupType":
        """Unless it names ports, it takes an `image` in its photo's place and gives its output."""
        if not graph.outputs:
            if graph.output is None:
                raise GraphError("A graph needs an output before it can be used as a node.")
            graph = replace(graph, outputs={RESULT: graph.output})
            readers = [name for name, node in graph.nodes.items() if _reads_photo(node.type)]
            if fed := tuple(socket for name in readers for socket in graph.consumers(name)):
                graph = replace(graph, inputs={"image": fed, **graph.inputs})
        inputs = {name: _outer_port(graph, name, fed[0]) for name, fed in graph.inputs.items()}
        outputs = {name: graph.output_type(socket) for name, socket in graph.outputs.items()}
        return cls("group", graph.description or "A group of nodes.", inputs, outputs, graph)


def group(graph: Graph, members: Collection[str], name: str) -> Graph:
    """Make nodes into one. Each wire that enters or leaves them becomes a port."""
    inside = {member: graph[member] for member in graph.nodes if member in members}
    if not inside or len(inside) < len(set(members)):
        raise GraphError("Choose nodes of this graph to group.")
    entering: dict[Socket, str] = {}
    leaving: dict[Socket, str] = {}
    inputs: dict[str, tuple[Socket, ...]] = {}
    for member, node in inside.items():
        for port, source in node.wires.items():
            if source.node not in inside:
                outer = entering.setdefault(source, unused_name(port, inputs))
                inputs[outer] = (*inputs.get(outer, ()), Socket(member, port))

    def as_output(source: Socket) -> Socket:
        if source.node not in inside:
            return source
        return Socket(name, leaving.setdefault(source, unused_name(source.node, leaving.values())))

    def as_input(target: Socket) -> Socket:
        if target.node not in inside:
            return target
        inputs[outer := unused_name(target.port, inputs)] = (target,)
        return Socket(name, outer)

    rest = replace(graph, nodes={n: node for n, node in graph.nodes.items() if n not in inside})
    rest = _with_sources(rest, as_output)
    rest = replace(rest, inputs={n: tuple(map(as_input, fed)) for n, fed in rest.inputs.items()})
    if not leaving:
        as_output(Socket(next(n for n in reversed(inside) if not graph.consumers(n))))
    inner = Graph(inside).renamed(dict.fromkeys(source.node for source in entering))
    outputs = {port: source for source, port in leaving.items()}
    kind = GroupType.of(replace(inner, inputs=inputs, outputs=outputs))
    wires = {port: source for source, port in entering.items()}
    return rest.add(name, kind).changed(name, wires=wires, position=_middle(inside)).checked()


def ungroup(graph: Graph, name: str) -> tuple[Graph, dict[str, str]]:
    """Put a group's nodes in its place. Also returns the name that each of them got."""
    outer, inner = graph[name], inner_graph(graph, name)
    names: dict[str, str] = {}
    for member in inner.nodes:
        names[member] = unused_name(member, {*graph.nodes, *names.values()} - {name})
    inner = inner.renamed(names)
    (x, y), (x0, y0) = outer.position or (0, 0), _middle(inner.nodes) or (0, 0)
    members = {
        member: replace(
            node, position=node.position and (node.position[0] + x - x0, node.position[1] + y - y0)
        )
        for member, node in _fed(inner, inner.nodes, outer).items()
    }
    rest = replace(graph, nodes={n: node for n, node in graph.nodes.items() if n != name})
    main = outer.type.main_output
    rest = _with_sources(rest, lambda s: inner.outputs[s.port or main] if s.node == name else s)
    inputs = {
        port: tuple(t for s in fed for t in (inner.inputs[s.port] if s.node == name else [s]))
        for port, fed in rest.inputs.items()
    }
    return replace(rest, nodes={**rest.nodes, **members}, inputs=inputs).checked(), names


def promote(inner: Graph, target: str | Socket, name: str) -> Graph:
    """Make an input inside a group an input of the group. Use it with `edit_inside`."""
    check_name(name)
    fed = (*inner.inputs.get(name, ()), Socket.of(target))
    return replace(inner, inputs={**inner.inputs, name: fed}).checked(only=())


def expose(inner: Graph, source: str | Socket, name: str) -> Graph:
    """Make an output inside a group an output of the group. Use it with `edit_inside`."""
    check_name(name)
    return replace(inner, outputs={**inner.outputs, name: Socket.of(source)}).checked(only=())


def inner_graph(graph: Graph, path: str) -> Graph:
    """The graph inside the group at a path. The empty path is the graph itself."""
    for name in filter(None, path.split("/")):
        kind = graph[name].type
        if not isinstance(kind, GroupType):
            raise GraphError(f"'{name}' is not a group.")
        graph = kind.graph
    return graph


def edit_inside(graph: Graph, path: str, edit: Callable[[Graph], Graph]) -> Graph:
    """Apply an edit to the graph inside the group at a path."""
    if not path:
        return edit(graph)
    name, _, deeper = path.partition("/")
    return graph.swap(name, GroupType.of(edit_inside(inner_graph(graph, name), deeper, edit)))


def flatten(graph: Graph) -> Graph:
    """Every node under its path. A group's own node is left wired from its outputs' sources.

    Wires lead past reroute dots, so that those change no key, and hide no wire's real source.
    """
    flat = Graph(dict(_flat_nodes(graph.nodes, "")), graph.output)
    dots = {
        name: node.wires[port]
        for name, node in flat.nodes.items()
        if (port := node.type.input_for(THROUGH.name)) and port in node.wires
    }

    def straightened(source: Socket) -> Socket:
        while source.node in dots:
            source = dots[source.node]
        return source

    return _with_sources(flat, straightened) if dots else flat


def origin(flat: Graph, source: Socket) -> Socket:
    """In a flattened graph, a group only passes on the outputs of the nodes that were in it."""
    while isinstance((node := flat[source.node]).type, GroupType) and not node.bypassed:
        source = node.wires[source.port or node.type.main_output]
    return Socket(source.node) if source.port == node.type.main_output else source


def _flat_nodes(nodes: Mapping[str, Node], prefix: str) -> Iterable[tuple[str, Node]]:
    """`nodes` have their own names, but wires that already hold whole paths."""
    for name, node in nodes.items():
        if not isinstance(node.type, GroupType):
            yield prefix + name, node
            continue
        inner, path = node.type.graph, f"{prefix}{name}/"
        placed = _with_sources(inner, partial(_below, path))
        yield from _flat_nodes(_fed(inner, placed.nodes, node), path)
        yield prefix + name, node if node.bypassed else replace(node, wires=placed.outputs)


def _below(prefix: str, socket: Socket) -> Socket:
    return socket._replace(node=prefix + socket.node)


def _fed(inner: Graph, nodes: Mapping[str, Node], outer: Node) -> dict[str, Node]:
    """A group's nodes, with the group's wires and settings passed on to them."""
    nodes = dict(nodes)
    for outer_port, targets in inner.inputs.items():
        for name, port in targets:
            wires, settings = dict(nodes[name].wires), dict(nodes[name].settings)
            if outer_port in outer.wires:
                wires[port] = outer.wires[outer_port]
            elif outer_port in outer.settings:
                settings[port] = outer.settings[outer_port]
                wires.pop(port, None)
            nodes[name] = replace(nodes[name], wires=wires, settings=settings)
    return nodes


def _with_sources(graph: Graph, moved: Callable[[Socket], Socket]) -> Graph:
    """The graph with every mention of an output replaced."""
    output = graph.output and moved(graph.output)
    nodes = {
        name: replace(node, wires={port: moved(source) for port, source in node.wires.items()})
        for name, node in graph.nodes.items()
    }
    outputs = {port: moved(source) for port, source in graph.outputs.items()}
    return replace(graph, nodes=nodes, output=output, outputs=outputs)


def _outer_port(inner: Graph, name: str, target: Socket) -> Port:
    port, node = inner.port(target), inner[target.node]
    default = node.settings.get(target.port, port.default)
    if default is REQUIRED and (target.port in node.wires or port.derived_by):
        default = None
    return Port(name, port.type, default, port.limits, role=port.role)


def _reads_photo(kind: NodeType) -> bool:
    ports = kind.stage.ports.values() if isinstance(kind, FunctionType) else ()
    return any(port.from_context and port.from_context.field == "photo" for port in ports)


def _middle(nodes: Mapping[str, Node]) -> tuple[float, float] | None:
    placed = [node.position for node in nodes.values() if node.position]
    return (fmean(x for x, _ in placed), fmean(y for _, y in placed)) if placed else None
