"""From a graph and a context to tasks. Planning computes keys, never values."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np

from photograft.engine import flow
from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.declare import RESULT, FunctionType, Stage, declared_type
from photograft.engine.graph import Graph, Node, Socket
from photograft.engine.groups import GroupType, flatten
from photograft.engine.patterns import STEM, fill_pattern
from photograft.engine.ports import REQUIRED, TURN, Port, fits, type_name
from photograft.engine.task import Keep, Task, content_digest, file_digest, key_of, reachable
from photograft.errors import FileError, GraphError, PhotograftError
from photograft.imaging.arrays import read_only, require_numbers
from photograft.values import Image, Mask, Strokes, Value, codec

Outputs = Mapping[str, Task]


class Planner:
    """Plans one snapshot of a graph. It remembers files' digests: make a new one to see changes."""

    def __init__(self, graph: Graph) -> None:
        self.graph = flatten(graph)
        self.loops = flow.loops_around(self.graph)
        self._plans: dict[Context, dict[str, Outputs | Task]] = {}
        self._file_digests: dict[Path, str] = {}

    def task(self, source: str | Socket, context: Context) -> Task:
        """The task that gives one output of a node."""
        name, output = Socket.of(source)
        plans = self._plans.setdefault(context, {})
        for each in self.graph.upstream(name, known=plans):
            make_plan = self.bypass if self.is_bypassed(each, context) else self.plan
            try:
                plans[each] = make_plan(each, context)
            except PhotograftError as error:
                plans[each] = Task.failing(each, error)
        plan = plans[name]
        if isinstance(plan, Task):
            return plan
        self.graph.output_type(Socket(name, output))
        return plan[output or self.graph[name].type.main_output]

    def is_bypassed(self, name: str, context: Context) -> bool:
        return self.graph[name].bypassed

    def plan(self, name: str, context: Context) -> Outputs:
        node = self.graph[name]
        if isinstance(node.type, GroupType):
            return {output: self.task(source, context) for output, source in node.wires.items()}
        if not isinstance(node.type, FunctionType):
            raise GraphError(node.type.doc)
        whole = self.whole(name, node.type.stage, context)
        if list(node.type.outputs) == [RESULT]:
            return {RESULT: whole}
        return {output: _item(whole, index) for index, output in enumerate(node.type.outputs)}

    def whole(self, name: str, stage: Stage, context: Context) -> Task:
        """All of a plain node's outputs together."""
        return self.call(name, stage, context)

    def call(
        self,
        name: str,
        stage: Stage,
        context: Context,
        given: Mapping[str, Task] | None = None,
        keep: Keep = Keep.IF_SLOW,
        label: str = "compute",
    ) -> Task:
        """A stage called on a node's inputs, and on `given` for those that are not its ports."""
        node, inputs = self.graph[name], dict(given or {})
        constants: dict[str, Any] = {}
        files: dict[Path, str] = {}
        parts = [stage.identity]
        for argument, port in stage.ports.items():
            if argument in inputs:
                pass
            elif port.from_context:
                constants[argument], key = _from_context(port.from_context.field, context)
                parts.append(key)
            elif step := stage.steps.get(argument):
                inputs[argument] = self.call(name, step, _sized(context, port), label=argument)
            elif is_unneeded(port, node):
                constants[argument] = None
            elif source := self.source_of(name, port, context):
                inputs[argument] = self._with_flow(name, port, source, context)
            else:
                value = constants[argument] = self.constant(name, port, context)
                if isinstance(value, Path):
                    parts.append(files.setdefault(value, self._file_digest(value)))
                else:
                    parts.append(codec.digest(value))
            if argument in inputs:
                parts.append(inputs[argument].key)

        def run(**values: Any) -> Any:
            for argument, value in values.items():
                if (port := stage.ports[argument]).type in (int, float) and not port.for_each:
                    values[argument] = _number_for(port, value)
            result = stage.function(**_in_one_frame(stage, {**constants, **values}))
            _check_result(result, stage.returns)
            for path, digest in files.items():
                if path.is_file() and file_digest(path) != digest:
                    raise FileError(f"{path} changed while it was being read. Try again.")
            return read_only(result)

        return Task(key_of(*parts), name, run, inputs, keep, label)

    def source_of(self, name: str, port: Port, context: Context) -> Task | None:
        """The task that feeds a node's input, by wire or by derivation. None for a setting."""
        sized = _sized(context, port)
        if wire := self.graph[name].wires.get(port.name):
            return self.task(wire, sized)
        if port.role == TURN.name and name in self.loops.get(name, ()):
            return flow.turn(self.graph, name)
        helper = declared_type(port.derived_by.node) if port.derived_by else None
        if isinstance(helper, FunctionType):
            return self.call(name, helper.stage, sized, None, Keep.ALWAYS, port.name)
        return None

    def condition_of(self, name: str, port: Port, context: Context) -> Task | None:
        """The task that decides whether an input is needed, if that depends on a wire."""
        inputs = self.graph[name].type.inputs
        return self.source_of(name, inputs[port.when.condition], context) if port.when else None

    def count_of(self, loop: str, context: Context) -> Task:
        """How many turns a loop has, which is the same at every size."""
        count = self.task(Socket(loop, flow.COUNT), replace(context, size=WORKING_SIZE))
        return flow.in_turn(count, loop, 1)

    def for_each(self, loop: str, body: Task, context: Context) -> Task:
        """A task's value in each turn of a loop, as a list."""
        return flow.for_each(body.node, loop, self.count_of(loop, context), body)

    def check_runnable(self, source: Socket, has_photo: bool) -> None:
        """Raise now what is wrong with the graph itself, rather than once for every photo."""
        start = self.task(source, Context(_AnyPhoto() if has_photo else None))
        for task in reachable([start]):
            if isinstance(task.fault, GraphError):
                raise GraphError(f"Node '{task.node}': {task.fault}")

    def planned_keys(self) -> set[str]:
        """Those of all that has been planned since `forget`."""
        plans = (plan for by_node in self._plans.values() for plan in by_node.values())
        tasks = (task for plan in plans if not isinstance(plan, Task) for task in plan.values())
        return {task.key for task in reachable(tasks)}

    def forget(self) -> None:
        """Drop what was planned for earlier photos, so that a long batch does not grow."""
        self._plans.clear()
        self._file_digests.clear()

    def files_are_unchanged(self) -> bool:
        """Whether what it has planned still holds."""
        try:
            return all(file_digest(path) == seen for path, seen in self._file_digests.items())
        except FileError:
            return False

    def bypass(self, name: str, context: Context) -> Outputs:
        """Each output is the first input of its type, under that input's own key."""
        node, outputs = self.graph[name], {}
        for output in node.type.outputs:
            kind = self.graph.output_type(Socket(name, output))
            wired = (node.wires[port] for port in node.type.inputs if port in node.wires)
            source = next((s for s in wired if fits(self.graph.output_type(s), kind)), None)
            problem = GraphError(f"It is bypassed, and has no {type_name(kind)} input to pass on.")
            outputs[output] = self.task(source, context) if source else Task.failing(name, problem)
        return outputs

    def _with_flow(self, name: str, port: Port, source: Task, context: Context) -> Task:
        if port.when and (condition := self.condition_of(name, port, context)):
            return flow.only_if(name, condition, port.when.wanted, source)
        if not port.for_each:
            return source
        if loop := flow.loop_ended_by(self.graph[name], self.loops):
            return self.for_each(loop, source, context)
        return Task.gathering(name, [source])

    def constant(self, name: str, port: Port, context: Context) -> Any:
        """The value of an input that has no wire."""
        value = self.graph[name].settings.get(port.name, port.default)
        if value is REQUIRED:
            needs = "a value" if port.is_setting else f"a wire of the type {type_name(port.type)}"
            raise GraphError(f"Its input '{port.name}' needs {needs}.")
        if port.checked:
            try:
                port.checked.check(value)
            except PhotograftError as error:
                raise GraphError(f"Its setting '{port.name}' is wrong. {error}") from error
        if isinstance(value, Path) and STEM in str(value):
            return fill_pattern(value, _from_context("photo", context)[0].path)
        return value

    def _file_digest(self, path: Path) -> str:
        if not self._file_digests.setdefault(path, ""):  # It stays empty if it cannot be read.
            self._file_digests[path] = file_digest(path)
        return self._file_digests[path]


class _AnyPhoto:
    name = digest = identity = "photo"
    path = Path(name)

    def load(self, long_side: int | None = None) -> Image:
        raise NotImplementedError("it is planned with, never evaluated")


def _in_one_frame(stage: Stage, arguments: dict[str, Any]) -> dict[str, Any]:
    """With strokes and masks that belong to the photo laid on the stage's first image."""
    images = (arguments[name] for name in stage.ports if isinstance(arguments[name], Image))
    if (image := next(images, None)) is None:
        return arguments
    return {
        name: each.laid_on(image.photo_map, image.shape)
        if isinstance(each, Mask | Strokes)
        else each
        for name, each in arguments.items()
    }


def _number_for(port: Port, wired: float | None) -> Any:
    """A wire may carry no number, as when no confidence was estimated. The default then holds."""
    if wired is None and port.default is REQUIRED:
        raise GraphError(f"Its input '{port.name}' needs a number, and its wire has none.")
    return port.default if wired is None else port.clamp(wired)


def is_unneeded(port: Port, node: Node) -> bool:
    """Whether a node's settings alone leave an input unread."""
    if port.when and port.when.condition not in node.wires:
        return bool(node.setting(port.when.condition)) is not port.when.wanted
    if port.only_with and (other := port.only_with.other) not in node.wires:
        return bool(node.setting(other) == node.type.inputs[other].default)
    return port.unless is not None and node.settings.get(port.unless.setting) is not None


def _sized(context: Context, port: Port) -> Context:
    return replace(context, size=port.at_size.long_side) if port.at_size else context


def _from_context(field: str, context: Context) -> tuple[Any, str]:
    if field == "size":
        return context.size, str(context.size)
    if context.photo is None:
        raise GraphError("It needs a photo, and none was given.")
    return context.photo, photo_key(context.photo)


def photo_key(photo: Photo) -> str:
    """A file's sidecars count, which its digest leaves out: they can turn it, and hold metadata."""
    return " ".join([photo.digest, *map(content_digest, getattr(photo, "sidecars", ()))])


def _item(whole: Task, index: int) -> Task:
    return Task(key_of(whole.key, str(index)), whole.node, lambda row: row[index], {"row": whole})


def _check_result(result: Any, declared: Any) -> None:
    kind = get_origin(declared) or declared
    if isinstance(kind, type) and issubclass(kind, Value):
        if not isinstance(result, kind):
            raise TypeError(f"it returned {type(result).__name__}, but declares {kind.__name__}")
        if hasattr(result, "answer") and get_args(declared):  # A learner's prediction.
            _check_result(result.answer, get_args(declared)[0])
    for output in result if isinstance(result, tuple) else [result]:
        if isinstance(output, Image | Mask):  # A large one is checked as it is written.
            for field in vars(output).values():
                if isinstance(field, np.ndarray):
                    require_numbers(field)
