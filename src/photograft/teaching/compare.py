"""Scoring alternatives of a graph on the same photos: its lessons in folds, or a test set."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import stdev
from typing import Any, TypeAlias

from photograft.engine.context import WORKING_SIZE, Context, Photo
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.errors import GraphError, PhotograftError
from photograft.teaching.alternatives import Alternative
from photograft.teaching.check import Fold, folds_of
from photograft.teaching.document import Document
from photograft.teaching.measure import Measure, Score, measure_for
from photograft.teaching.planner import DocumentPlanner

AVERAGED = "averaged macro"
_FOLDS = 5
_SIZES = (1, 3, 5, 10, 20, 50, 100)
_NO_DIFFERENCE = (
    "'%s' and '%s' differ only in nodes that do not lead to the result. "
    "Those that fill an index take part only with --library."
)

Advance: TypeAlias = Callable[..., object]
"""Called after each trial, and with `(0, more=N)` when N more trials have been planned."""


@dataclass(frozen=True)
class PhotoScore:
    """How one alternative did on one photo, when it had been taught so many lessons."""

    alternative: str
    lessons: int
    photo: str
    score: Score


@dataclass(frozen=True)
class Comparison:
    """What `Macro.compare` found.

    Attributes
    ----------
    measure
        Its `name` says what the scores' `value` is, such as "IoU".
    rows
        A `PhotoScore` for each alternative, number of lessons and photo.
    choices
        For each alternative, the type of each swapped node and the value of each swept setting.

    Examples
    --------
    >>> from photograft.values import Mask
    >>> rows = [PhotoScore("a", 3, name, Score(iou, 0)) for name, iou in (("x", 0.5), ("y", 1))]
    >>> found = Comparison(measure_for(Mask), rows)
    >>> found.curves["a"][3].value, round(found.spreads["a"][3], 2)
    (0.75, 0.35)
    """

    measure: Measure
    rows: Sequence[PhotoScore]
    choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @cached_property
    def scores(self) -> Mapping[str, Mapping[int, Sequence[Score]]]:
        """For each alternative and number of lessons, the photos' scores in one common order."""
        grouped: dict[str, dict[int, list[Score]]] = defaultdict(dict)
        for row in self.rows:
            grouped[row.alternative].setdefault(row.lessons, []).append(row.score)
        return dict(grouped)

    @property
    def curves(self) -> Mapping[str, Mapping[int, Score]]:
        """For each alternative, its mean score by the number of lessons that it was taught."""
        return self._summarised(Score.mean)

    @property
    def spreads(self) -> Mapping[str, Mapping[int, float]]:
        """Like `curves`, the sample standard deviation of `value` over the photos."""
        return self._summarised(lambda s: stdev(each.value for each in s) if len(s) > 1 else 0.0)

    def _summarised(self, summary: Callable[[Sequence[Score]], Any]) -> dict[str, dict[int, Any]]:
        return {
            name: {lessons: summary(scores) for lessons, scores in curve.items()}
            for name, curve in self.scores.items()
        }


@dataclass(frozen=True)
class Case:
    """A photo of a test set."""

    name: str
    photo: Photo
    score: Callable[[Any], Score]
    """Judges a result against the photo's truth."""


def cross_validate(
    document: Document,
    alternatives: Sequence[Alternative],
    output: Socket,
    evaluator: Evaluator,
    advance: Advance,
) -> Comparison:
    """Learning curves on the lessons, in five folds, and that of the averaged macro.

    All are scored against what `document` itself makes of a lesson's answers, so that no
    alternative can gain by changing the truth as well.
    """
    paths = [path for path in _learners(document, output) if len(document.lessons_for(path)) > 1]
    if not paths:
        raise GraphError(
            "To be compared on its lessons, a learner needs at least two. Or give photos to test "
            "on and their right results, with --test and --truth."
        )
    folds = _folds(document, paths)
    digests = [*itertools.chain(*folds)]
    sizes = _sizes(len(digests) - len(folds[0]))
    advance(0, more=len(alternatives) * len(sizes) * len(digests))
    shapes = {digest: document.lessons[digest].photo.load().shape for digest in digests}
    rows, baseline = [], {}
    for alternative, size, (index, fold) in itertools.product(
        alternatives, sizes, enumerate(folds)
    ):
        others = _starting_after(index, folds)[:size]
        taught = Fold(document, others, shapes, evaluator, variant=alternative.document)
        for digest in fold:
            with _naming(alternative, name := document.lessons[digest].name):
                trial = taught.trial(digest, paths, output)
            rows.append(PhotoScore(alternative.name, size, name, trial.learned))
            baseline[size, digest] = PhotoScore(AVERAGED, size, name, trial.averaged)
            advance()
    measure = measure_for(document.flat.output_type(output))
    return Comparison(measure, [*rows, *baseline.values()], _choices(alternatives))


def score_on_test_set(
    document: Document,
    alternatives: Sequence[Alternative],
    output: Socket,
    cases: Sequence[Case],
    measure: Measure,
    evaluator: Evaluator,
    advance: Advance,
    prepare: Callable[[Document], Document] = lambda document: document,
) -> Comparison:
    """Scores on photos that are no lessons: untaught, and with more and more of any lessons.

    `prepare` readies each alternative just before its turn, as by building its index.
    """
    if taught := [case.name for case in cases if document.key_for(case.photo) in document.lessons]:
        raise GraphError(f"{taught[0]} is a lesson, so it cannot be in the test set.")
    folds = _folds(document, _learners(document, output)) or [[]]
    sizes = sorted({0, *_sizes(sum(map(len, folds)))})
    advance(0, more=len(alternatives) * len(sizes) * len(cases))
    rows, first_with = [], dict[tuple[str, ...], str]()
    for alternative in alternatives:
        with _naming(alternative):
            ready, keys = prepare(alternative.document), []
        for size, (index, case) in itertools.product(sizes, enumerate(cases)):
            chosen = _starting_after(index % len(folds), folds)[:size]
            lessons = {digest: each for digest, each in ready.lessons.items() if digest in chosen}
            planner = DocumentPlanner(replace(ready, lessons=lessons, corrections={}))
            with _naming(alternative, case.name):
                task = planner.task(output, Context(case.photo, WORKING_SIZE))
                found = evaluator.value(task)
            keys.append(task.key)
            rows.append(PhotoScore(alternative.name, size, case.name, case.score(found)))
            advance()
        if (twin := first_with.setdefault((*keys,), alternative.name)) != alternative.name:
            logging.getLogger(__name__).warning(_NO_DIFFERENCE, twin, alternative.name)
    return Comparison(measure, rows, _choices(alternatives))


def _learners(document: Document, output: Socket) -> list[str]:
    used = DocumentPlanner(document).learners_for(output)
    return [path for path in used if document.learners[path].learns]


def _folds(document: Document, paths: Sequence[str]) -> list[list[str]]:
    lessons = {d: each for d, each in document.lessons.items() if set(paths) & set(each.answers)}
    return folds_of(lessons, _FOLDS)


def _starting_after(index: int, folds: Sequence[Sequence[str]]) -> list[str]:
    """All lessons, with this fold's last. So a small number of them is not always the same few."""
    return [*itertools.chain(*folds[index + 1 :], *folds[: index + 1])]


def _sizes(most: int) -> list[int]:
    return [*(size for size in _SIZES if size < most), most]


def _choices(alternatives: Sequence[Alternative]) -> dict[str, Mapping[str, str]]:
    return {alternative.name: alternative.choices for alternative in alternatives}


@contextmanager
def _naming(alternative: Alternative, photo: str = "") -> Iterator[None]:
    """A failure ends the comparison, since a mean over the other photos would flatter it."""
    try:
        yield
    except PhotograftError as error:
        place = f" on {photo}" if photo else ""
        raise PhotograftError(f"'{alternative.name}' failed{place}. {error}") from error
