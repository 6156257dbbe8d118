"""The default stroke learner: carry strokes over to the next photo, and snap them to it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from photograft.sdk import Prediction, SavedNode, learner
from photograft.values import Array, Features, Image, Labels, Shape, Stroke, Strokes
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.strokes.base import StrokeLearner
from photograft_nodes.strokes.canvas import BY_FEATURES, Canvas, Painted, Placed, Placements
from photograft_nodes.strokes.confidence import (
    MIN_CONFIDENCE,
    MinConfidence,
    chance_in_place,
    confidence_from,
    held_out,
    judged,
    miss_between,
    miss_factor,
    points_along,
    skipped_flag,
)
from photograft_nodes.strokes.inputs import FeatureKinds, Inputs, StoredLesson
from photograft_nodes.strokes.landmarks import Landmarks, owner
from photograft_nodes.strokes.traces import consensus


def _as_in_version_1(saved: SavedNode) -> None:
    saved.settings |= {"keep_length": False, "snap_to_features": False, "hidden_parts": True}


@learner("strokes.transfer", version=2, migrations={1: _as_in_version_1})
class Transfer(StrokeLearner):
    """Learn brush strokes from a few photos, and fit them to the next.

    A stroke on a face follows the landmarks, on every face. One near a guessed stroke keeps its
    offset from that. Any other is found again by `features`, as a horizon is, and with
    `keep_length` it stays about as long as it was taught. Unwired, the features are those of the
    `backbone`. Each stroke then snaps to the edges that it followed in the lessons and, with
    `snap_to_features`, to wired features or those of any backbone but the default.

    `hidden_parts` paints even a face whose parts could not be placed, such as a profile. A result
    with a confidence below `min_confidence` is flagged.
    """

    @staticmethod
    def examples(
        answer: Strokes,
        image: Image,
        labels: Labels = Labels(),
        guess: Strokes = Strokes(),
        features: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        snap_to_features: bool = True,
    ) -> tuple[Placements, StoredLesson]:
        canvas = Canvas(Inputs(image, labels, guess, features), backbone, snap_to_features)
        placements = canvas.study(answer)
        seen = Inputs(image, _without_outlines(labels), guess, canvas.features_for(placements))
        return placements, StoredLesson.of(seen, answer, lossless=False)

    @staticmethod
    def fit(
        examples: Sequence[tuple[Placements, StoredLesson]], keep_length: bool = True
    ) -> Placements:
        taught = [(each, lesson) for each, lesson in examples if not each.is_empty]
        trials = list[_Trial]()
        for index in held_out(len(taught)):
            others = _merged([each for i, (each, _) in enumerate(taught) if i != index])
            trials += _trials(others, taught[index][1], keep_length)
        return replace(
            _merged([placements for placements, _ in taught]),
            features=FeatureKinds.of(*(lesson.features for _, lesson in taught)),
            miss_factor=miss_factor([(trial.estimated, trial.real) for trial in trials]),
            matches=tuple(trial.match for trial in trials if trial.match is not None),
        )

    @staticmethod
    def predict(
        model: Placements,
        image: Image,
        labels: Labels = Labels(),
        guess: Strokes = Strokes(),
        features: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        keep_length: bool = True,
        snap_to_features: bool = True,
        hidden_parts: bool = False,
        min_confidence: MinConfidence = MIN_CONFIDENCE,
    ) -> Prediction[Strokes]:
        if model.is_empty:
            return Prediction(Strokes(), 1.0, reason="its lessons have no strokes")
        canvas = Canvas(Inputs(image, labels, guess, features), backbone, snap_to_features)
        if (used := canvas.features_for(model)) or model.snaps_to_features:
            model.features.require(used)
        placed = canvas.place(model, keep_length, hidden_parts)
        confidences = [
            confidence_from(
                fmean(each.miss for each in own) * model.miss_factor, number is not None
            )
            * chance_in_place(_match_on_subject(own), model.matches)
            for number, own in _by_subject(placed).items()
        ]
        in_scene = sum(each.by == BY_FEATURES for each in placed)
        lost = "a stroke found no place" if placed and in_scene < len(model.in_scene) else ""
        skipped = skipped_flag(labels, {p.subject for p in placed}) if model.on_subjects else ""
        return judged(
            Strokes(tuple(each.stroke for each in placed)),
            min(confidences, default=0),
            "placed by " + " and ".join(sorted({each.by for each in placed}) or ["nothing"]),
            skipped or lost,
            min_confidence,
        )


def _merged(lessons: Sequence[Placements]) -> Placements:
    """What the lessons agree on, of each kind of stroke that over a third of them have."""

    def usual(drawings: Sequence[object], among: int = len(lessons)) -> bool:
        return 3 * sum(map(bool, drawings)) > among

    on_subjects: tuple[Painted, ...] = ()
    if usual([lesson.on_subjects for lesson in lessons]):
        on_subjects = (_mean_subject([s for lesson in lessons for s in lesson.on_subjects]),)
    on_guesses = []
    for index in range(max((len(lesson.on_guesses) for lesson in lessons), default=0)):
        offered = [each.on_guesses[index] for each in lessons if index < len(each.on_guesses)]
        taken = [drawing for drawing in offered if drawing]
        on_guesses.append(consensus(taken, 0.4) if usual(offered, len(offered)) else ())
    in_scene = [lesson.in_scene for lesson in lessons if lesson.in_scene]
    return Placements(
        on_subjects, tuple(on_guesses), consensus(in_scene, 1.0) if usual(in_scene) else ()
    )


def _mean_subject(subjects: Sequence[Painted]) -> Painted:
    mean = Landmarks.mean([subject.landmarks for subject in subjects])
    drawings = [
        [trace.moved(subject.landmarks.warp(trace.path, mean)) for trace in subject.traces]
        for subject in subjects
        if subject.landmarks.is_like(mean)
    ]
    return Painted(mean, consensus(drawings, 0.3))


class _Trial(NamedTuple):
    """A lesson's subject or scene, painted from the other lessons. Misses are in brush widths."""

    estimated: float
    real: float
    match: float | None


def _trials(model: Placements, lesson: StoredLesson, keep_length: bool) -> Iterator[_Trial]:
    """One for each painted subject of a lesson and its scene."""
    if model.in_scene and not lesson.features:
        model = replace(model, in_scene=())
    canvas = Canvas(lesson.inputs(), DINOV2_SMALL, model.snaps_to_features)
    answers = lesson.answer.strokes
    owners = [owner(stroke.in_pixels(lesson.shape)[0], canvas.subjects) for stroke in answers]
    for subject, placed in _by_subject(canvas.place(model, keep_length, False)).items():
        if wanted := [s for s, on in zip(answers, owners, strict=True) if on == subject]:
            width = fmean(stroke.diameter for stroke in wanted) * canvas.image.diagonal
            found, truth = (
                _points(strokes, lesson.shape, width)
                for strokes in ([each.stroke for each in placed], wanted)
            )
            estimated, real = fmean(each.miss for each in placed), miss_between(found, truth, width)
            yield _Trial(estimated, real, _match_on_subject(placed))


def _match_on_subject(placed: Sequence[Placed]) -> float | None:
    matches = [each.match for each in placed if each.subject is not None and each.match is not None]
    return fmean(matches) if matches else None


def _points(strokes: Iterable[Stroke], shape: Shape, width: float) -> Array:
    return points_along((stroke.in_pixels(shape)[0] for stroke in strokes), width / 8)


def _by_subject(placed: Sequence[Placed]) -> dict[int | None, list[Placed]]:
    subjects = dict.fromkeys(each.subject for each in placed)
    return {subject: [each for each in placed if each.subject == subject] for subject in subjects}


def _without_outlines(labels: Labels) -> Labels:
    """Of a subject's parts only the landmarks are read, and their outlines are large."""
    return Labels(
        tuple(
            region
            if region.subject is None or region.points is None
            else replace(region, coverage=np.ones((1, 1), np.float32))
            for region in labels.regions
        )
    )
