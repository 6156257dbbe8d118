"""Edits of a graph as a user means them: nodes arrive wired, and leave no gap behind."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any

import msgspec

from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.arrange import free_place, moved, placed
from photograft.editor.model.state.paths import (
    BACKDROPS,
    layout_entry,
    nearest_upstream,
    with_layout_entry,
)
from photograft.engine.declare import NodeType
from photograft.engine.graph import Graph, Socket, unused_name
from photograft.engine.groups import expose, promote
from photograft.engine.ports import REQUIRED, fits
from photograft.engine.splice import passed_on
from photograft.errors import GraphError
from photograft.io.graphs.layout import COLUMN, DOT
from photograft.teaching.learner import LearnerType
from photograft.values import Point


class Backdrop(msgspec.Struct, frozen=True, omit_defaults=True):
    """A titled rectangle behind some nodes, or with a `text` a note."""

    title: str
    position: Point
    size: Point
    text: str = ""


def backdrops(graph: Graph) -> list[Backdrop]:
    return layout_entry(graph, BACKDROPS, list[Backdrop], [])


def with_backdrops(graph: Graph, all_of_them: Iterable[Backdrop]) -> Graph:
    return with_layout_entry(graph, BACKDROPS, list(all_of_them))


def new_name(graph: Graph, wanted: str) -> str:
    """A free and valid name from any text, such as a type's name."""
    wanted = wanted.replace(".", "_") if wanted.startswith(node_types.VERBS) else wanted
    plain = re.sub(r"[^\w -]+", " ", wanted.rpartition(".")[2])[:80].strip(" -")
    return unused_name(plain or "node", graph.nodes)


def inputs_for(kind: NodeType, given: Any) -> list[str]:
    """The inputs that take a type of value. Those that take anything come last."""
    fitting = [port for port in kind.inputs.values() if fits(given, port.type)]
    return [port.name for port in sorted(fitting, key=lambda port: fits(object, port.type))]


def outputs_for(kind: NodeType, wanted: Any) -> list[str]:
    return [name for name, given in kind.outputs.items() if fits(given, wanted)]


def add(
    graph: Graph,
    name: str,
    kind: NodeType,
    at: Point,
    source: Socket | None = None,
    target: Socket | None = None,
) -> Graph:
    """Add a node that is fed by `source`, or feeds `target`, and wire what else it must have."""
    graph = placed(graph).add(name, kind)
    if source and (ports := inputs_for(kind, graph.output_type(source))):
        graph = graph.connect(source, Socket(name, ports[0]))
    if target and (outputs := outputs_for(kind, graph.port(target).type)):
        graph = graph.connect(Socket(name, outputs[0]), target)
    for port in kind.inputs.values():
        needed = port.default is REQUIRED and not (port.is_setting or port.derived_by)
        neighbour = target.node if target else name
        if needed and port.name not in graph[name].wires:
            found = nearest_upstream(graph, neighbour, port.type)
            if found and found.node != name and found not in graph[name].wires.values():
                graph = graph.connect(found, Socket(name, port.name))
    if graph.output is None or (source == graph.output and passed_on(graph, name) == source):
        graph = graph.with_output(name)
    return moved(graph, {name: free_place(graph, name, at)})


def insert_after(graph: Graph, name: str, kind: NodeType, source: Socket) -> Graph:
    """Add a node after another. If it gives the type that it takes, it goes into the stream."""
    graph = placed(graph)
    x, y = graph[source.node].position or (0, 0)
    fed = [t for t in graph.consumers(source.node) if graph[t.node].wires[t.port] == source]
    joins = bool(inputs_for(kind, given := graph.output_type(source)))
    in_stream = joins and fits(kind.outputs.get(kind.main_output), given)
    if fed and in_stream:
        graph = with_room_after(graph, x)
    graph = add(graph, name, kind, (x + COLUMN, y), source)
    for target in fed if in_stream else ():
        graph = graph.connect(name, target)
    return graph


def with_dot(graph: Graph, name: str, kind: NodeType, target: Socket, at: Point) -> Graph:
    """With a reroute dot about a point, on the wire that leads to an input."""
    graph = moved(placed(graph).add(name, kind), {name: (at[0] - DOT[0] / 2, at[1] - DOT[1] / 2)})
    return splice(graph, name, target)


def with_room_after(graph: Graph, x: float) -> Graph:
    """With everything to the right of a place moved on by one column."""
    places = {name: node.position for name, node in graph.nodes.items() if node.position}
    return moved(graph, {n: (p[0] + COLUMN, p[1]) for n, p in places.items() if p[0] > x + 1})


def splice(graph: Graph, name: str, target: Socket) -> Graph:
    """Put a node on the wire that leads to an input."""
    source = graph[target.node].wires[target.port]
    ports = inputs_for(graph[name].type, graph.output_type(source))
    if not ports:
        raise GraphError(f"'{name}' has no input for what '{source}' gives.")
    return graph.connect(source, Socket(name, ports[0])).connect(name, target)


def fits_on(graph: Graph, name: str, target: Socket) -> bool:
    """Whether a node can be put on the wire that leads to an input."""
    kind, source = graph[name].type, graph[target.node].wires[target.port]
    gives = fits(kind.outputs.get(kind.main_output), graph.port(target).type)
    return gives and bool(inputs_for(kind, graph.output_type(source)))


def promoted(inner: Graph, target: Socket) -> Graph:
    """A group's graph with one of the inputs inside it offered by the group itself."""
    if any(target in fed for fed in inner.inputs.values()):
        return inner
    wanted = f"{target.node} {target.port}" if target.port in inner.inputs else target.port
    return promote(inner.disconnect(target), target, unused_name(wanted, inner.inputs))


def demoted(inner: Graph, target: Socket) -> Graph:
    rest = {name: tuple(s for s in fed if s != target) for name, fed in inner.inputs.items()}
    return replace(inner, inputs={name: fed for name, fed in rest.items() if fed})


def exposed(inner: Graph, source: Socket) -> Graph:
    """A group's graph with one of the outputs inside it offered by the group itself."""
    if source in inner.outputs.values():
        return inner
    return expose(inner, source, unused_name(source.port or source.node, inner.outputs))


def disconnect(graph: Graph, targets: Iterable[Socket]) -> Graph:
    return reduce(Graph.disconnect, targets, graph)


def alternatives(graph: Graph, name: str, types: Iterable[NodeType]) -> list[NodeType]:
    """The types that can take a node's place and keep its wires, and a learner's lessons."""
    node, found = graph[name], []
    gives = node.type.outputs.get(node.type.main_output)
    for kind in types:
        if kind is node.type or kind.outputs.get(kind.main_output) != gives:
            continue
        if isinstance(node.type, LearnerType):
            alike = isinstance(kind, LearnerType) and kind.answer_type == node.type.answer_type
        else:
            alike = _category(kind) == _category(node.type) and set(node.wires) <= set(kind.inputs)
        with suppress(GraphError):
            if alike and graph.swap(name, kind):
                found.append(kind)
    return sorted(found, key=lambda kind: kind.name)


def _category(kind: NodeType) -> str:
    return kind.name.partition(".")[0]
