"""Which nodes make one photo's results: none that is bypassed, or in a branch that is not taken."""

from collections.abc import Iterator
from threading import Event
from typing import Any, NamedTuple

from photograft.engine import flow
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.engine.groups import origin
from photograft.engine.planner import is_unneeded
from photograft.engine.splice import passed_on
from photograft.engine.task import Task
from photograft.teaching.planner import DocumentPlanner


class Use(NamedTuple):
    """A node at work. In a loop, it has a use for each turn."""

    node: str
    turns: tuple[tuple[str, int], ...] = ()

    def of(self, task: Task) -> Task:
        """One of the node's tasks, in these turns."""
        for loop, number in self.turns:
            task = flow.in_turn(task, loop, number)
        return task

    def __str__(self) -> str:
        numbers = ", ".join(str(number) for _, number in self.turns)
        return f"{self.node} (number {numbers})" if numbers else self.node


class AtWork:
    """With no evaluator it computes nothing: every branch then counts, and each loop once."""

    def __init__(
        self,
        planner: DocumentPlanner,
        output: Socket,
        photo: Photo | None,
        evaluator: Evaluator | None = None,
        cancel: Event | None = None,
    ) -> None:
        self._planner, self._context = planner, Context(photo, WORKING_SIZE)
        self._evaluator, self._cancel = evaluator, cancel
        self.deciding: list[str] = []
        """Keys for all that chooses branches and counts turns."""
        graph, found = planner.graph, set[Use]()
        ends = planner.document.ends(output)
        pending = [Use(origin(graph, end).node) for end in ends]
        while pending:
            if (use := pending.pop()) not in found:
                found.add(use)
                pending += self._sources(use)
        order = {name: index for index, name in enumerate(planner.document.upstream(output))}
        working = (use for use in found if not planner.is_bypassed(use.node, self._context))
        self.uses = sorted(working, key=lambda use: (order[use.node], use.turns))
        """Each after those that feed it."""
        self.nodes = {use.node for use in self.uses}

    def _sources(self, use: Use) -> Iterator[Use]:
        planner, node = self._planner, self._planner.graph[use.node]
        if planner.is_bypassed(use.node, self._context):
            if through := passed_on(planner.graph, use.node):
                yield self._use(through, dict(use.turns))
            return
        for name, source in node.wires.items():
            port = node.type.inputs.get(name)
            if port and port.for_each and (loop := flow.loop_ended_by(node, planner.loops)):
                count = self._decided(use.of(planner.count_of(loop, self._context)), 1)
                yield from (
                    self._use(source, {**dict(use.turns), loop: n + 1}) for n in range(count)
                )
            elif not (port and port.when) or self._is_taken(use, name):
                yield self._use(source, dict(use.turns))

    def _is_taken(self, use: Use, name: str) -> bool:
        node = self._planner.graph[use.node]
        port = node.type.inputs[name]
        assert port.when
        if condition := self._planner.condition_of(use.node, port, self._context):
            return bool(self._decided(use.of(condition), port.when.wanted)) is port.when.wanted
        self.deciding.append(f"{use.node}.{name} {is_unneeded(port, node)}")
        return not (self._evaluator and is_unneeded(port, node))

    def _decided(self, task: Task, assumed: Any) -> Any:
        self.deciding.append(task.key)
        return (
            self._evaluator.values([task], cancel=self._cancel)[0] if self._evaluator else assumed
        )

    def _use(self, source: Socket, turns: dict[str, int]) -> Use:
        name = origin(self._planner.graph, source).node
        loops = self._planner.loops.get(name, ())
        return Use(name, tuple((loop, turns[loop]) for loop in loops if loop in turns))


def idle_nodes(
    planner: DocumentPlanner,
    output: Socket | None,
    photo: Photo | None,
    evaluator: Evaluator,
    cancel: Event | None = None,
) -> set[str]:
    """Those that lie only in branches which this photo does not take, or in loops with no turn."""
    if output is None or not (possible := AtWork(planner, output, photo)).deciding:
        return set()
    return possible.nodes - AtWork(planner, output, photo, evaluator, cancel).nodes
