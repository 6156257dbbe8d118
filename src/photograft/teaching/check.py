"""How robust a macro is: cross-validation, as in section 5.3 of the macros paper."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from threading import Event

import numpy as np

from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.engine.task import Task, key_of
from photograft.errors import GraphError
from photograft.imaging.resample import nearest_shape
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.lessons import Lesson, Packed, PerTurn
from photograft.teaching.measure import (
    Measure,
    Score,
    measure_for,
    score_against_answer,
    score_against_edit,
)
from photograft.teaching.planner import DocumentPlanner, recall
from photograft.values import Image, Shape
from photograft.values.vectors import from_row, to_rows

WHOLE_MACRO = "(whole macro)"
_RENDER_SIZE = 512
_MOST_FOLDS = 10
"""Up to this many lessons are left out one at a time. A fit for each of many takes too long."""


@dataclass(frozen=True)
class Trial:
    """One lesson, predicted from the others."""

    lesson: Lesson
    learned: Score
    averaged: Score
    """The score of the averaged macro, which is the paper's baseline."""
    pictures: tuple[Task, ...]
    """The tasks for the answer or edited photo, the prediction, and the baseline's result."""
    reason: str = ""


@dataclass(frozen=True)
class Step:
    """How well one learner, or the whole macro, predicts each lesson from the others.

    Attributes
    ----------
    name
        The learner's path, or "(whole macro)".
    measure
        Its `name` says what the scores' `value` is, such as "IoU".
    trials
        One for each lesson. `learned` and `averaged` are their mean scores, and `verdict`
        puts the first in words.
    """

    name: str
    measure: Measure
    trials: Sequence[Trial]

    @property
    def learned(self) -> Score:
        return Score.mean([trial.learned for trial in self.trials])

    @property
    def averaged(self) -> Score:
        return Score.mean([trial.averaged for trial in self.trials])

    @property
    def verdict(self) -> str:
        return self.measure.verdict(self.learned)

    @property
    def worst_first(self) -> list[Trial]:
        return sorted(self.trials, key=lambda trial: self.measure.badness(trial.learned.value))[
            ::-1
        ]


def check(
    document: Document,
    evaluator: Evaluator,
    cancel: Event | None = None,
    after_each_lesson: Callable[[], object] = lambda: None,
) -> list[Step]:
    """A step for each learner with two lessons or more, and last the whole macro.

    A step is judged with the accepted answers of all other steps, so that its errors are its own.
    Where a lesson has an edited photo, results are scored against that, not against our fit to it.
    """
    require_undamaged(document)
    output = document.output()
    taught = taught_learners(document)
    shown = {path: _showing(document, path, output) for path in taught} | {WHOLE_MACRO: output}
    trials: dict[str, list[Trial]] = {name: [] for name in shown}
    shapes = {d: lesson.photo.load().shape for d, lesson in document.lessons.items()}
    for held_out in folds_of(document.lessons, _MOST_FOLDS):
        fold = Fold(document, shapes.keys() - set(held_out), shapes, evaluator, cancel)
        for digest in held_out:
            paths = [path for path in taught if path in document.lessons[digest].answers]
            for path in paths:
                trials[path].append(fold.trial(digest, [path], shown[path]))
            if paths:
                trials[WHOLE_MACRO].append(fold.trial(digest, paths, output))
            after_each_lesson()
    kinds = {name: document.flat.output_type(socket) for name, socket in shown.items()}
    return [Step(name, measure_for(kinds[name]), trials[name]) for name in shown]


def folds_of(lessons: Mapping[str, Lesson], most: int) -> list[list[str]]:
    """The lessons' keys, dealt out so that those of each learner are spread over the folds."""
    keys = sorted(
        lessons, key=lambda key: (sorted(lessons[key].answers), lessons[key].photo.digest)
    )
    return [keys[start::most] for start in range(min(most, len(keys)))]


def fit_to_edit(document: Document, lesson: Lesson, evaluator: Evaluator) -> Score | None:
    """How near a lesson's own answers bring its photo to its edited photo, if it has one."""
    if lesson.after is None:
        return None
    result = evaluator.value(result_of(DocumentPlanner(document), lesson))
    return score_against_edit(result, lesson.edited(), lesson.photo.load(_RENDER_SIZE))


def result_of(planner: DocumentPlanner, lesson: Lesson) -> Task:
    """The graph's output with a lesson's own answers, at the size at which results are judged."""
    return planner.task(planner.document.output(), replace(recall(lesson), size=_RENDER_SIZE))


def taught_learners(document: Document) -> list[str]:
    """Those of the output's learners that have enough lessons to hold one out."""
    used = DocumentPlanner(document).learners_for(document.output())
    taught = [p for p in used if document.learners[p].learns and len(document.lessons_for(p)) > 1]
    if not taught:
        raise GraphError("To be checked, a learner needs at least two lessons.")
    return taught


class Fold:
    """The macro as some of its lessons teach it, to be tried on the rest.

    A `variant` of the macro predicts in its place. The truth and the baseline stay the macro's.
    """

    def __init__(
        self,
        document: Document,
        others: Collection[str],
        shapes: Mapping[str, tuple[int, int]],
        evaluator: Evaluator,
        cancel: Event | None = None,
        variant: Document | None = None,
    ) -> None:
        self.lessons, self.shapes = document.lessons, shapes
        self.rest = replace(
            document, lessons={d: document.lessons[d] for d in others}, corrections={}
        )
        self.planner, self.evaluator, self.cancel = DocumentPlanner(self.rest), evaluator, cancel
        self.pupil, self._baseline = self.planner, cache(self._baseline_for)
        # All the trials of a lesson come in a row.
        self._original = lru_cache(1)(lambda digest: self.lessons[digest].photo.load(_RENDER_SIZE))
        self._edited = lru_cache(1)(lambda digest: document.lessons[digest].edited())
        if variant:
            kept = {d: variant.lessons[d] for d in others if d in variant.lessons}
            self.pupil = DocumentPlanner(replace(variant, lessons=kept, corrections={}))

    def trial(self, digest: str, paths: Sequence[str], shown: Socket) -> Trial:
        """A lesson, with these learners predicting, each from the predictions before it."""
        lesson, shape = self.lessons[digest], self.shapes[digest]
        paths = [path for path in paths if path in lesson.answers]
        # The answers are taken away, so that a learner with no model is left with its guess.
        hidden, reason = lesson.renamed(dict.fromkeys(paths)), ""
        paths, predicted = [path for path in paths if self._baseline(path)], hidden
        for path in paths:
            if path not in self.pupil.document.learners or not self.pupil.model(path):
                continue
            task = self.pupil.prediction_in(path, predicted)
            whole = self.pupil.answer(path, task, recall(predicted))
            prediction, answer = self.evaluator.values([task, whole], cancel=self.cancel)
            predicted = _answering(predicted, {path: Packed.of(answer)})
            reason = prediction.reason if len(paths) == 1 else ""
        averaged = _answering(
            hidden, {path: _nearest(self._baseline(path), shape) for path in paths}
        )
        tasks = [
            planner.task(shown, replace(recall(each), size=_RENDER_SIZE))
            for planner, each in (
                (self.planner, lesson),
                (self.pupil, predicted),
                (self.planner, averaged),
            )
        ]
        score: Callable[..., Score] = score_against_answer
        after = lesson.after
        if after and shown == self.rest.output() and self.rest.flat.output_type(shown) is Image:
            key = key_of("edited", after.digest, str(lesson.after_turn.entries))
            score, tasks[0] = (
                score_against_edit,
                Task(key, shown.node, partial(self._edited, digest)),
            )
        truth, *found = self.evaluator.values(tasks, cancel=self.cancel)
        original = self._original(digest)
        learned, baseline = (score(each, truth, original) for each in found)
        return Trial(lesson, learned, baseline, tuple(tasks), reason)

    def _baseline_for(self, path: str) -> dict[Shape, Packed]:
        """What the averaged macro says for photos of each shape (section 7.1).

        Sliders are averaged, and the rest is copied from the lesson closest in size.
        """
        lessons = sorted(self.rest.lessons.items())
        given = [
            (self.shapes[d], each.answers[path]) for d, each in lessons if path in each.answers
        ]
        if given and self.rest.is_slider(path):
            rows, pattern = to_rows(
                [one for _, answer in given for one in PerTurn.all_in(answer.unpack())]
            )
            return {given[0][0]: Packed.of(from_row(np.mean(rows, axis=0), pattern))}
        by_shape: dict[Shape, Packed] = {}
        for shape, answer in given:
            by_shape.setdefault(shape, answer)
        return by_shape


def _nearest(answers: Mapping[Shape, Packed], shape: Shape) -> Packed:
    return [*answers.values()][nearest_shape(shape, [*answers])]


def _answering(lesson: Lesson, answers: Mapping[str, Packed]) -> Lesson:
    return replace(lesson, answers={**lesson.answers, **answers})


def _showing(document: Document, path: str, output: Socket) -> Socket:
    """Where a step's effect is judged: a slider in the result, and anything else as it is."""
    return output if document.is_slider(path) else Socket(path)
