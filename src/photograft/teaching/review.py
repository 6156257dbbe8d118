"""How far a photo's result can be trusted."""

import math
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.engine.groups import GroupType
from photograft.engine.splice import passed_on
from photograft.engine.task import Task, key_of
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.verdicts import verdict_flags
from photograft.values import Assessment, Mask


@dataclass(frozen=True)
class Review:
    """How far one result can be trusted, and why a person should look at it."""

    confidence: float | None = None
    """The lowest that a node estimated, or 1 if the user gave every answer.

    None if nothing was estimated.
    """
    flags: tuple[str, ...] = ()

    @property
    def rank(self) -> float:
        """Sorted by this, estimates come first, then results without one, then the user's own."""
        return math.nextafter(1, 0) if self.confidence is None else self.confidence


def review(
    planner: DocumentPlanner,
    output: Socket,
    photo: Photo | None,
    evaluator: Evaluator,
    cancel: Event | None = None,
) -> Review:
    """An approved result that has not changed needs no look, whatever its nodes doubt."""
    document, tasks = planner.document, _assessing(planner, output, photo)
    found = evaluator.values(tasks, cancel=cancel)
    said = [(task, each) for task, each in zip(tasks, found, strict=True) if task.stage != "given"]
    estimates = [each.confidence for _, each in said if each.confidence is not None]
    learning = {path for path, kind in document.learners.items() if kind.learns}
    is_all_given = len(said) < len(tasks) and learning.isdisjoint(task.node for task, _ in said)
    confidence = min(estimates, default=1.0 if is_all_given else None)
    flags = verdict_flags(planner, photo, evaluator, cancel) if document.graph.output else []
    if flags or document.record_of(photo).verdict != "approved":
        flags = [*(f"{task.node}: {each.flag}" for task, each in said if each.flag), *flags]
    return Review(confidence, tuple(flags))


def review_key(planner: DocumentPlanner, output: Socket, photo: Photo | None) -> str:
    """Changes whenever the review might, even if the result stays the same."""
    record = planner.document.record_of(photo)
    approval = record.signature.digest if record.signature else record.edit
    tasks = (f"{task.node} {task.key}" for task in _assessing(planner, output, photo))
    return key_of(record.verdict, approval, *tasks)


def _assessing(planner: DocumentPlanner, output: Socket, photo: Photo | None) -> list[Task]:
    """The tasks that give a Prediction or an Assessment for a result."""
    context, graph = Context(photo, WORKING_SIZE), planner.graph
    tasks = [planner.prediction(name, context) for name in planner.learners_for(output)]
    for name in _at_work(planner, output, context):
        kind = graph[name].type
        ports = (port for port, value_type in kind.outputs.items() if value_type is Assessment)
        tasks += [planner.task(Socket(name, port), context) for port in ports]
        from_file = any(port.type is Path for port in kind.inputs.values())
        if from_file and kind.outputs.get(kind.main_output) is Mask:
            mask = planner.task(name, context)
            tasks.append(Task(key_of("is empty", mask.key), name, _assess_mask, {"mask": mask}))
    return tasks


def _at_work(planner: DocumentPlanner, output: Socket, context: Context) -> list[str]:
    """The nodes that make a result: none that is bypassed, or that only feeds such a one."""
    graph, needed, working = planner.graph, {output.node}, []
    for name in reversed(graph.upstream(output.node)):
        if name not in needed:
            continue
        if not planner.is_bypassed(name, context):
            needed.update(graph[name].sources)
            working.append(name)
        elif through := passed_on(graph, name):
            needed.add(through.node)
    return [name for name in reversed(working) if not isinstance(graph[name].type, GroupType)]


def _assess_mask(mask: Mask) -> Assessment:
    return Assessment(flag="the mask is empty" if mask.is_empty else "")
