"""The graph: an immutable DAG. Each edit checks itself and returns a new graph."""

import itertools
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from photograft.engine.declare import NodeType, UnknownType
from photograft.engine.ports import REQUIRED, Port, fits, type_name
from photograft.errors import GraphError, suggestion
from photograft.values import Setting

if TYPE_CHECKING:
    import networkx as nx

MAX_NODES = 10_000


class Socket(NamedTuple):
    """One input or output of a node. Written "node.port", or "node" for its main output.

    Examples
    --------
    >>> Socket.of("selection.confidence")
    Socket(node='selection', port='confidence')
    """

    node: str
    port: str = ""

    @classmethod
    def of(cls, given: "str | Socket") -> "Socket":
        return given if isinstance(given, Socket) else cls(*given.split(".", 1))

    def __str__(self) -> str:
        return f"{self.node}.{self.port}" if self.port else self.node


@dataclass(frozen=True)
class Node:
    """One use of a type in a graph, with its settings and the sources of its wires."""

    type: NodeType
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The inputs set by hand. A wire to the same input takes precedence."""
    wires: Mapping[str, Socket] = field(default_factory=dict)
    bypassed: bool = False
    position: tuple[float, float] | None = None

    @property
    def sources(self) -> list[str]:
        """The nodes that feed it."""
        return [source.node for source in self.wires.values()]

    def setting(self, name: str) -> Any:
        """The value set by hand, or else the default, which may be REQUIRED."""
        return self.settings.get(name, self.type.inputs[name].default)


@dataclass(frozen=True)
class Graph:
    """Nodes by name, and the wires between them. It is immutable: an edit returns a new graph.

    Examples
    --------
    >>> from photograft.sdk import installed
    >>> graph = Graph().add("photo", installed()["load.photo"])
    >>> graph = graph.add("negative", installed()["adjust.invert"])
    >>> list(graph.connect("photo", "negative.image").dag.edges)
    [('photo', 'negative')]
    """

    nodes: Mapping[str, Node] = field(default_factory=dict)
    output: Socket | None = None
    """What a run writes."""
    description: str = ""
    inputs: Mapping[str, tuple[Socket, ...]] = field(default_factory=dict)
    """Used as a group, its inputs and the sockets inside that each one feeds."""
    outputs: Mapping[str, Socket] = field(default_factory=dict)
    """Used as a group, its outputs."""
    layout: Mapping[str, Any] = field(default_factory=dict)
    """JSON that only the editor reads, such as backdrops."""
    category: str = ""
    """Where lists of graphs show it, such as "portrait"."""

    def __getitem__(self, name: str) -> Node:
        if name not in self.nodes:
            raise GraphError(f"There is no node '{name}'.{suggestion(name, self.nodes)}")
        return self.nodes[name]

    @cached_property
    def dag(self) -> "nx.DiGraph":
        """The nodes' names as a networkx graph, with an edge from each to those that it feeds."""
        import networkx as nx  # It is slow to import, and a run does without it.

        dag = nx.DiGraph()
        dag.add_nodes_from(self.nodes)
        dag.add_edges_from((s, name) for name, node in self.nodes.items() for s in node.sources)
        return nx.freeze(dag)

    def port(self, socket: Socket) -> Port:
        kind = self[socket.node].type
        if isinstance(kind, UnknownType):
            return Port(socket.port, Any)
        if socket.port not in kind.inputs:
            hint = suggestion(socket.port, kind.inputs)
            raise GraphError(f"'{socket.node}' has no input '{socket.port}'.{hint}")
        return kind.inputs[socket.port]

    def output_type(self, socket: Socket) -> Any:
        """A generic output, such as a learned slider's, has the type of its like-typed input."""
        while True:
            node = self[socket.node]
            if isinstance(node.type, UnknownType):
                return Any
            output = socket.port or node.type.main_output
            if output not in node.type.outputs:
                hint = suggestion(output, node.type.outputs)
                raise GraphError(f"'{socket.node}' has no output '{output}'.{hint}")
            kind = node.type.outputs[output]
            like = next((n for n, port in node.type.inputs.items() if port.type is kind), None)
            if not isinstance(kind, TypeVar) or like is None:
                return kind
            if like not in node.wires:
                value = node.setting(like)
                return kind if value is REQUIRED or value is None else type(value)
            socket = node.wires[like]

    def consumers(self, name: str) -> list[Socket]:
        """The inputs that a node's outputs are wired to."""
        return [*self._consumers.get(name, ())]

    @cached_property
    def _consumers(self) -> dict[str, list[Socket]]:
        fed: dict[str, list[Socket]] = {}
        for name, node in self.nodes.items():
            for port, source in node.wires.items():
                fed.setdefault(source.node, []).append(Socket(name, port))
        return fed

    def files(self) -> Iterator[Path]:
        """The files and folders that its settings name. Some may have `{stem}` in them."""
        for node in self.nodes.values():
            for value in node.settings.values():
                if isinstance(value, Setting):
                    yield from map(Path, value.files())
                elif isinstance(value, Path):
                    yield value

    def upstream(self, name: str, known: Container[str] = ()) -> list[str]:
        """A node and all that it is wired from, short of the `known`, each after its sources."""
        if self[name] and name in known:
            return []
        return postorder(name, lambda each: [s for s in self[each].sources if s not in known])

    def checked(self, only: Iterable[str] | None = None) -> Self:
        """The graph itself if it is sound: valid names, no cycle, and wires of fitting types."""
        if len(self.nodes) > MAX_NODES:
            raise GraphError(f"A graph may have {MAX_NODES:,} nodes, not {len(self.nodes):,}.")
        try:
            TopologicalSorter({name: node.sources for name, node in self.nodes.items()}).prepare()
        except CycleError as cycle:
            loop = " -> ".join(cycle.args[1])
            raise GraphError(f"The wires would form a cycle: {loop}.") from None
        for name in self.nodes if only is None else only:
            check_name(name)
            for port, source in self[name].wires.items():
                target = Socket(name, port)
                given, wanted = self.output_type(source), self.port(target).type
                if self.port(target).when and isinstance(wanted, TypeVar):
                    wanted = self.output_type(Socket(name))  # Branches must give the same type.
                if not fits(given, wanted):
                    raise GraphError(
                        f"Cannot wire '{source}' to '{target}': "
                        f"it gives {type_name(given)}, and {type_name(wanted)} is needed."
                    )
        for socket in filter(None, [self.output, *self.outputs.values()]):
            self.output_type(socket)
        for socket in itertools.chain(*self.inputs.values()):
            self.port(socket)
        return self

    def add(self, name: str, kind: NodeType, /, **settings: Any) -> Self:
        check_name(name)
        if name in self.nodes:
            raise GraphError(f"There is already a node '{name}'.")
        graph = replace(self, nodes={**self.nodes, name: Node(kind)})
        for port, value in settings.items():
            graph = graph.set(Socket(name, port), value)
        return graph

    def remove(self, *names: str) -> Self:
        gone = {name for name in names if self[name]}
        return self.renamed(dict.fromkeys(gone))

    def rename(self, old: str, new: str) -> Self:
        check_name(new)
        if self[old] and new != old and new in self.nodes:
            raise GraphError(f"There is already a node '{new}'.")
        return self.renamed({old: new})

    def set(self, target: str | Socket, value: Any) -> Self:
        """Set an input by hand. A wire to it is cut, since it would hide the value."""
        target = Socket.of(target)
        node, parsed = self[target.node], parse_setting(target, self.port(target), value)
        graph = self.changed(
            target.node,
            settings={**node.settings, target.port: parsed},
            wires=_without(node.wires, target.port),
        )
        generic = isinstance(self.port(target).type, TypeVar)
        return graph.checked() if generic else graph

    def reset(self, target: str | Socket) -> Self:
        """Give an input its default value again."""
        name, port = Socket.of(target)
        return self.changed(name, settings=_without(self[name].settings, port)).checked()

    def connect(self, source: str | Socket, target: str | Socket) -> Self:
        source, target = Socket.of(source), Socket.of(target)
        if source.port == self[source.node].type.main_output:
            source = Socket(source.node)
        wires = {**self[target.node].wires, target.port: source}
        return self.changed(target.node, wires=wires).checked()

    def disconnect(self, target: str | Socket) -> Self:
        name, port = Socket.of(target)
        return self.changed(name, wires=_without(self[name].wires, port)).checked()

    def bypass(self, name: str, bypassed: bool = True) -> Self:
        return self.changed(name, bypassed=bypassed)

    def with_output(self, source: str | Socket) -> Self:
        return replace(self, output=Socket.of(source)).checked(only=())

    def swap(self, name: str, kind: NodeType) -> Self:
        """Give a node another type, keeping the wires and settings that the new one can take."""
        node, graph = self[name], self.changed(name, type=kind, settings={}, wires={})
        for port, value in node.settings.items():
            try:
                graph = graph.set(Socket(name, port), value)
            except GraphError:
                continue
        wires = {port: source for port, source in node.wires.items() if port in kind.inputs}
        return graph.changed(name, wires=wires).checked()

    def changed(self, name: str, /, **fields: Any) -> Self:
        """With some of a node's fields replaced, unchecked."""
        return replace(self, nodes={**self.nodes, name: replace(self[name], **fields)})

    def renamed(self, names: Mapping[str, str | None]) -> Self:
        """With nodes renamed wherever they are mentioned, or removed if mapped to None."""

        def moved(socket: Socket | None) -> Socket | None:
            name = socket and names.get(socket.node, socket.node)
            return socket._replace(node=name) if socket and name else None

        def all_moved(sockets: Mapping[str, Socket]) -> dict[str, Socket]:
            return {key: new for key, socket in sockets.items() if (new := moved(socket))}

        nodes = {
            new: replace(node, wires=all_moved(node.wires))
            for name, node in self.nodes.items()
            if (new := names.get(name, name))
        }
        inputs = {name: tuple(filter(None, map(moved, fed))) for name, fed in self.inputs.items()}
        return replace(
            self,
            nodes=nodes,
            output=moved(self.output),
            inputs={name: fed for name, fed in inputs.items() if fed},
            outputs=all_moved(self.outputs),
        )


def postorder(start: str, sources: Callable[[str], Sequence[str]]) -> list[str]:
    """A node and all behind it, depth first, each after its sources."""
    found, seen, pending = list[str](), set[str](), [(start, False)]
    while pending:
        name, sources_found = pending.pop()
        if sources_found:
            found.append(name)
        elif name not in seen:
            seen.add(name)
            pending += [(name, True), *((source, False) for source in reversed(sources(name)))]
    return found


def parse_setting(target: Socket, port: Port, value: Any) -> Any:
    try:
        return port.parse(value)
    except ValueError as error:
        shown = repr(value) if len(repr(value)) <= 60 else f"{repr(value)[:57]}..."
        raise GraphError(f"Cannot set '{target}' to {shown}: {str(error).rstrip('.')}.") from error


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w([\w :-]{0,98}[\w-])?", name):
        raise GraphError(
            f"'{name}' cannot name a node: use up to 100 letters, digits, spaces, ':', '_' and '-'."
        )


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    """The name, numbered if it is taken.

    Parameters
    ----------
    wanted
        The name to start from.
    taken
        Those in use.

    Examples
    --------
    >>> unused_name("blur", ["blur"])
    'blur_2'
    """
    taken = set(taken)
    numbered = (f"{wanted}_{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if name not in taken)


def _without(mapping: Mapping[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if name != key}
