"""The stroke learner of the macros paper (Berthouzoz et al., 2011), section 4.3."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from photograft.sdk import Prediction, SavedNode, checkpoint, learner
from photograft.values import Features, Image, Labels, Stroke, Strokes
from photograft_nodes.label.landmarks import Landmarks, owner
from photograft_nodes.ranges import Fraction
from photograft_nodes.strokes.base import StrokeLearner
from photograft_nodes.strokes.confidence import (
    MIN_CONFIDENCE,
    MinConfidence,
    held_out,
    judged,
    miss_between,
    miss_factor,
    skipped_flag,
)
from photograft_nodes.strokes.frames import Drawn, MeanShape
from photograft_nodes.strokes.generator import Demonstration, Generator, Walked
from photograft_nodes.strokes.inputs import FeatureKinds, Inputs, StoredLesson
from photograft_nodes.strokes.sheet import Alignment, Sheet

_THRESHOLD = 0.27  # The paper's.


def _unwire_features(saved: SavedNode) -> None:
    """Version 1 ignored that wire, so its exports were fitted without."""
    saved.retire("features")


def _align_by_landmarks(saved: SavedNode) -> None:
    if saved.settings.get("align") == "upright":
        saved.settings["align"] = "landmarks"


@learner(
    "strokes.markov",
    version=3,
    migrations={1: _unwire_features, 2: _align_by_landmarks},
    advanced=True,
)
class Markov(StrokeLearner):
    """Learn brush strokes as the macros paper does, with a Markov chain. It needs ten lessons.

    Naive Bayes finds the brushed region, above `threshold`, and LARS the diameter. Strokes are then
    walked through the region until little of it is left. It sees the paper's features and the way
    to the `guess`. Wired `features` join those, and replace any group of the same name. `use` names
    the groups to see. A result with a confidence below `min_confidence` is flagged.

    The other settings depart from the paper, which has `align` at none, `hidden_parts` on and the
    rest off. `align` warps each face onto the lessons' mean landmarks.
    `relative_colour` evens out complexion and light. `temper` counts all offsets as one.
    `drop_scraps` drops walks that add little. `neaten` smooths strokes and trims their ends.
    `erasers` learns erasing strokes too. `hidden_parts` paints even a face whose parts could not
    be placed, such as a profile.
    """

    @staticmethod
    def examples(
        answer: Strokes,
        image: Image,
        labels: Labels = Labels(),
        guess: Strokes = Strokes(),
        features: Features | None = None,
    ) -> StoredLesson:
        """The whole lesson, since a face can be aligned only when all lessons' faces are known."""
        return StoredLesson.of(Inputs(image, labels, guess, features), answer, lossless=True)

    @staticmethod
    def fit(
        examples: Sequence[StoredLesson],
        use: str = "",
        align: Literal["landmarks", "none"] = "landmarks",
        relative_colour: bool = True,
        temper: bool = True,
        erasers: bool = True,
        threshold: Fraction = _THRESHOLD,
        drop_scraps: bool = True,
    ) -> tuple[Generator, ...]:
        """A generator for each kind of stroke that over a third of the lessons have."""
        kinds = defaultdict[tuple[bool, bool], list[_Shown]](list)
        for number, lesson in enumerate(examples):
            for shown in _sorted_out(number, lesson):
                if erasers or not shown.strokes[0].erases:
                    kinds[shown.subject is not None, shown.strokes[0].erases].append(shown)
        lessons = {shown.number for kind in kinds.values() for shown in kind}
        usual = [k for k in kinds.values() if 3 * len({shown.number for shown in k}) > len(lessons)]
        # An eraser takes away only what was painted before it, so the order of painting matters.
        if any(kind[0].strokes[0].erases for kind in usual):
            usual.sort(key=lambda kind: fmean(shown.rank for shown in kind))
        else:
            usual.sort(key=lambda kind: kind[0].subject is None)
        walk = partial(Generator.walk, threshold=threshold, drop_scraps=drop_scraps, neaten=False)
        return tuple(_generator(kind, use, align, relative_colour, temper, walk) for kind in usual)

    @staticmethod
    def predict(
        model: tuple[Generator, ...],
        image: Image,
        labels: Labels = Labels(),
        guess: Strokes = Strokes(),
        features: Features | None = None,
        threshold: Fraction = _THRESHOLD,
        drop_scraps: bool = True,
        neaten: bool = True,
        hidden_parts: bool = False,
        min_confidence: MinConfidence = MIN_CONFIDENCE,
    ) -> Prediction[Strokes]:
        if not model:
            return Prediction(Strokes(), 1.0, reason="its lessons have no strokes")
        inputs = Inputs(image, labels, guess, features)
        strokes, confidences, painted = list[Stroke](), [], set()
        for generator in model:
            view = generator.align, generator.mean, generator.relative_colour
            for subject in _subjects_for(generator, inputs, hidden_parts):
                generator.wired.require(features)
                sheet = Sheet(inputs, subject, *view)
                paths, diameter, miss = generator.walk(sheet, threshold, drop_scraps, neaten)
                strokes += [sheet.stroke(path, diameter, generator.erases) for path in paths]
                confidences.append(generator.confidence(sheet, miss))
                if paths:
                    painted.add(subject)
        return judged(
            Strokes(tuple(strokes)),
            min(confidences, default=0),
            "walked by a Markov chain",
            skipped_flag(labels, painted) if any(each.on_subject for each in model) else "",
            min_confidence,
        )


class _Shown(NamedTuple):
    """A lesson's painting strokes, or its erasing ones, on one subject or in the scene."""

    number: int
    """Of the lesson."""
    lesson: StoredLesson
    subject: int | None
    landmarks: Landmarks | None
    strokes: list[Stroke]
    rank: float
    """How late in the lesson they were drawn, from 0 to 1."""

    def drawn(self) -> Drawn:
        assert self.landmarks
        paths, widths = zip(*(s.in_pixels(self.lesson.shape) for s in self.strokes), strict=True)
        return Drawn(self.landmarks, paths, float(np.median(widths)))


def _sorted_out(number: int, lesson: StoredLesson) -> list[_Shown]:
    subjects, strokes = Landmarks.of(lesson.labels, lesson.shape), lesson.answer.strokes
    ranks = defaultdict[tuple[int | None, bool], list[int]](list)
    for rank, stroke in enumerate(strokes):
        ranks[owner(stroke.in_pixels(lesson.shape)[0], subjects), stroke.erases].append(rank)
    return [
        _Shown(
            number,
            lesson,
            subject,
            None if subject is None else subjects[subject],
            [strokes[rank] for rank in own],
            fmean(own) / len(strokes),
        )
        for (subject, _), own in ranks.items()
    ]


def _generator(
    kind: Sequence[_Shown],
    use: str,
    align: Alignment,
    relative_colour: bool,
    temper: bool,
    walk: Callable[[Generator, Sheet], Walked],
) -> Generator:
    """Fit it, and calibrate it by walking a few of the lessons without their own strokes."""
    on_subject, mean = kind[0].subject is not None, None
    means: Sequence[MeanShape | None] = [None] * len(kind)
    if on_subject and align == "landmarks":
        marks = Landmarks.mean([each.drawn().subject for each in kind])
        kind = [each for each in kind if each.drawn().subject.is_like(marks)]
        mean, means = MeanShape.of(marks, [each.drawn() for each in kind])
    tried = held_out(len(kind)) if len({each.number for each in kind}) > 1 else []
    shown, sheets = [], {}
    for index, each in enumerate(kind):
        checkpoint()
        sheet = Sheet(each.lesson.inputs(), each.subject, align, means[index], relative_colour)
        shown.append(Demonstration.of(sheet, each.strokes, use))
        if index in tried:
            sheets[index] = sheet
    fitted = partial(Generator.fitted, temper=temper, share_a_frame=on_subject and align != "none")
    trials = []
    for index, sheet in sheets.items():
        rest = [d for d, each in zip(shown, kind, strict=True) if each.number != kind[index].number]
        walked, truth = walk(fitted(rest), sheet), shown[index]
        if walked.paths:  # An empty result is flagged whatever its confidence.
            real = miss_between(walked.drawing, truth.drawing, truth.diameter)
            trials.append((walked.miss, real))
    return replace(
        fitted(shown),
        on_subject=on_subject,
        erases=kind[0].strokes[0].erases,
        align=align,
        mean=mean,
        relative_colour=relative_colour,
        parts=_parts_under(kind),
        miss_factor=miss_factor(trials),
        wired=FeatureKinds.of(*(each.lesson.features for each in kind)),
    )


def _parts_under(kind: Sequence[_Shown]) -> tuple[str, ...]:
    """The parts that the strokes lie on in most lessons."""
    drawings = [each.drawn() for each in kind if each.landmarks]
    counts = Counter(n for each in drawings for n in {*map(each.subject.nearest_part, each.paths)})
    return tuple(sorted(part for part, count in counts.items() if 2 * count > len(kind)))


def _subjects_for(generator: Generator, inputs: Inputs, hidden_parts: bool) -> list[int | None]:
    """The subjects that a generator can paint, or just None for the scene."""
    if not generator.on_subject:
        return [None]
    mean = generator.mean
    return [
        number
        for number, subject in Landmarks.of(inputs.labels, inputs.image.shape).items()
        if mean is None or subject.is_like(mean.landmarks)
        if hidden_parts or set(generator.parts) <= subject.parts.keys()
    ]
