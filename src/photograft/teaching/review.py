"""How far a photo's result can be trusted."""

import math
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.engine.task import Task, key_of
from photograft.imaging.resample import same_proportions
from photograft.teaching.at_work import AtWork, Use
from photograft.teaching.learner import Prediction
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.turning import is_anchored, may_not_follow
from photograft.teaching.verdicts import verdict_flags
from photograft.values import Assessment, Image, Mask, Strokes

_TURNED = Assessment(flag="a sidecar has turned or mirrored the photo since you gave this answer")
_STEP_TURNED = Assessment(flag="a sidecar has turned or mirrored the photo since you set this step")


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
    document, at_work = planner.document, AtWork(planner, output, photo, evaluator, cancel)
    tasks = _assessing(planner, output, photo, at_work)
    found = evaluator.values([task for _, task in tasks], cancel=cancel)
    said = [(use, each) for (use, t), each in zip(tasks, found, strict=True) if t.stage != "given"]
    estimates = [each.confidence for _, each in said if each.confidence is not None]
    learning = {path for path, kind in document.learners.items() if kind.learns}
    predicting = (use.node for use, each in said if isinstance(each, Prediction))
    is_all_given = len(said) < len(tasks) and learning.isdisjoint(predicting)
    confidence = min(estimates, default=1.0 if is_all_given else None)
    flags = verdict_flags(planner, photo, evaluator, cancel) if document.own_output else []
    if flags or document.record_of(photo).verdict != "approved":
        flags = [*(f"{use}: {each.flag}" for use, each in said if each.flag), *flags]
    return Review(confidence, tuple(flags))


def review_key(planner: DocumentPlanner, output: Socket, photo: Photo | None) -> str:
    """Changes whenever the review might, even if the result stays the same."""
    record, at_work = planner.document.record_of(photo), AtWork(planner, output, photo)
    approval = record.signature.digest if record.signature else record.edit
    tasks = (f"{use} {task.key}" for use, task in _assessing(planner, output, photo, at_work))
    return key_of(record.verdict, approval, *at_work.deciding, *tasks)


def _assessing(
    planner: DocumentPlanner, output: Socket, photo: Photo | None, at_work: AtWork
) -> list[tuple[Use, Task]]:
    """The tasks that give a Prediction or an Assessment for a result."""
    context, learners = Context(photo, WORKING_SIZE), {*planner.learners_for(output)}
    predicting = (use for use in at_work.uses if use.node in learners)
    tasks = [(use, planner.prediction(use.node, context)) for use in predicting]
    for use, task in [*tasks]:
        if planner.document.is_turned(photo, use.node):
            tasks.append((use, _assessing_turn(planner, use.node, task, context)))
        if (
            task.stage == "given"
            and _selects(planner, use.node)
            and (image := planner.picture_of(use.node, context))
        ):
            inputs = {"given": task, "image": image}
            tasks.append(
                (use, Task(key_of("fits", task.key, image.key), use.node, _assess_fit, inputs))
            )
    for use in at_work.uses:
        name, kind = use.node, planner.graph[use.node].type
        ports = (port for port, value_type in kind.outputs.items() if value_type is Assessment)
        tasks += [(use, planner.task(Socket(name, port), context)) for port in ports]
        if planner.turn_of(name, context) and may_not_follow(planner.graph[name]):
            tasks.append((use, Task(key_of("step turned"), name, lambda: _STEP_TURNED)))
        from_file = any(port.type is Path for port in kind.inputs.values())
        if from_file and kind.outputs.get(kind.main_output) is Mask:
            tasks.append((use, planner.task(name, context).then(_assess_mask)))
    return [(use, use.of(task)) for use, task in tasks]


def _assessing_turn(planner: DocumentPlanner, learner: str, given: Task, context: Context) -> Task:
    """Faces and things are numbered anew in a turned photo, so no answer in a loop is sure."""
    if learner in planner.loops or not (image := planner.picture_of(learner, context)):
        return Task(key_of("turned"), learner, lambda: _TURNED)
    inputs = {"given": given, "image": image}
    return Task(key_of("turned", given.key, image.key), learner, _assess_turn, inputs)


def _assess_turn(given: Prediction[object], image: Image) -> Assessment:
    """Marks with no anchor turn with their picture, but a crop now shows another part."""
    marks = given.answer
    follows = isinstance(marks, Mask | Strokes) and (
        marks.is_empty or is_anchored(marks) or image.photo_map.is_identity
    )
    return Assessment() if follows else _TURNED


def _selects(planner: DocumentPlanner, learner: str) -> bool:
    return planner.document.learners[learner].answer_type is Mask


def _assess_fit(given: Prediction[object], image: Image) -> Assessment:
    """A mask with no anchor is stretched over its picture, although that was cropped or turned."""
    mask = given.answer
    if not isinstance(mask, Mask) or mask.made_on or mask.is_empty:
        return Assessment()
    fits = same_proportions(mask.shape, image.shape)
    return Assessment(flag="" if fits else "your selection was made for a frame of another shape")


def _assess_mask(mask: Mask) -> Assessment:
    return Assessment(flag="the mask is empty" if mask.is_empty else "")
