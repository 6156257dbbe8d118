"""The part of a document that depends on its graph alone."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from photograft.engine import flow, groups
from photograft.engine.declare import FunctionType
from photograft.engine.graph import Graph, Socket, parse_setting
from photograft.engine.ports import SAVED, Port, type_name
from photograft.errors import GraphError, suggestion
from photograft.teaching.learner import LearnerType
from photograft.teaching.lessons import (
    PerTurn,
)
from photograft.values import Colour, Curve


@dataclass(frozen=True)
class Wiring:
    """What a graph says by itself: where its work ends, and what its learners may answer."""

    graph: Graph = field(default_factory=Graph)

    @cached_property
    def flat(self) -> Graph:
        return groups.flatten(self.graph)

    @cached_property
    def learners(self) -> dict[str, LearnerType]:
        kinds = {path: node.type for path, node in self.flat.nodes.items()}
        return {path: kind for path, kind in kinds.items() if isinstance(kind, LearnerType)}

    @cached_property
    def saves(self) -> list[str]:
        """The nodes that write a file of their own in a run."""
        bypassed = tuple(f"{path}/" for path, node in self.flat.nodes.items() if node.bypassed)
        return [
            path
            for path, node in self.flat.nodes.items()
            if isinstance(node.type, FunctionType) and node.type.input_for(SAVED.name)
            if not f"{path}/".startswith(bypassed)
        ]

    @cached_property
    def own_output(self) -> Socket | None:
        """The graph's output. If it has none, the first node that saves a file stands for it."""
        return self.graph.output or next(map(Socket, self._last_saves), None)

    def output(self, node: str | None = None) -> Socket:
        """The output that is named, or else the graph's own."""
        socket = Socket.of(node) if node else self.own_output
        if socket is None:
            raise GraphError("The graph has no output. Choose one, or name the node to save.")
        self.flat.output_type(socket)
        return socket

    def ends(self, output: Socket) -> list[Socket]:
        """Where the work for an output ends. For the graph's own, that is also where it saves."""
        if not self.saves or output != self.own_output:
            return [output]
        return [*dict.fromkeys([output, *map(Socket, self._last_saves)])]

    def upstream(self, output: Socket) -> list[str]:
        """All the nodes behind those ends, each after its sources."""
        names: dict[str, None] = {}
        for end in self.ends(output):
            names |= dict.fromkeys(self.flat.upstream(end.node, known=names))
        return [*names]

    def learner(self, path: str) -> LearnerType:
        if path not in self.learners:
            hint = suggestion(path, self.learners) if self.learners else " This graph has none."
            raise GraphError(f"There is no learner '{path}'.{hint}")
        return self.learners[path]

    def answer_port(self, path: str) -> Port:
        """What a learner's answers must be. A slider's lie within the limits of what it drives."""
        kind = self.learner(path)
        if kind.deliver:
            return Port(path, kind.answer_type)
        driven = [self.flat.port(socket) for socket in self.driven_by(path)]
        limits = next((port.limits for port in driven if port.limits), None)
        return Port(path, self.flat.output_type(Socket(path)), limits=limits)

    def is_slider(self, path: str) -> bool:
        return self.answer_port(path).type in (float, Colour, Curve)

    def driven_by(self, path: str) -> list[Socket]:
        """The inputs that a node's main output is wired to, seen through groups."""
        driven: list[Socket] = []
        sources = [Socket(path)]
        while sources:
            source = sources.pop()
            main = self.flat[source.node].type.main_output
            for target in self.flat.consumers(source.node):
                consumer = self.flat[target.node]
                if (consumer.wires[target.port].port or main) == (source.port or main):
                    leaves = isinstance(consumer.type, groups.GroupType) and not consumer.bypassed
                    (sources if leaves else driven).append(target)
        return driven

    def shown_turn(self, path: str) -> int | None:
        """For a node in a loop, the number of the face or thing that is looked at."""
        if not (loops := self._loops.get(path)):
            return None
        return flow.shown_turn(self.flat[loops[-1]])

    @cached_property
    def _loops(self) -> dict[str, tuple[str, ...]]:
        return flow.loops_around(self.flat)

    @cached_property
    def _last_saves(self) -> list[str]:
        """One that feeds another result is done only if that needs it, which a switch may not."""
        ends = [*self.saves, *([self.graph.output.node] if self.graph.output else [])]
        feeding = {name for end in ends for name in self.flat.upstream(end)[:-1]}
        return [path for path in self.saves if path not in feeding]

    def _first_setting(self, path: str) -> str:
        return next((n for n, port in self.flat[path].type.inputs.items() if port.is_setting), "")

    def _checked_answer(self, path: str, answer: Any) -> Any:
        """In a loop, a list gives each turn its own answer."""
        try:
            return self._checked_single_answer(path, answer)
        except GraphError:
            if path not in self._loops or not (each := PerTurn.listed(answer)):
                raise
        return PerTurn(tuple(self._checked_single_answer(path, one) for one in each))

    def _checked_single_answer(self, path: str, answer: Any) -> Any:
        port = self.answer_port(path)
        if port.is_setting:
            return parse_setting(Socket(path), port, answer)
        if not isinstance(answer, port.type):
            given, wanted = type(answer).__name__, type_name(port.type)
            raise GraphError(f"The answer for '{path}' must be {wanted}, not {given}.")
        return answer
