"""The default stroke learner: carry strokes over to the next photo, and snap them to it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from photograft.sdk import Prediction, SavedNode, learner
from photograft.values import Features, Image, Labels, Strokes
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.strokes.base import StrokeLearner
from photograft_nodes.strokes.canvas import Canvas, Painted, Placements
from photograft_nodes.strokes.confidence import (
    MIN_CONFIDENCE,
    MinConfidence,
    held_out,
    judged,
    miss_factor,
    skipped_flag,
)
from photograft_nodes.strokes.guides import Guided, credited, credits
from photograft_nodes.strokes.inputs import FeatureKinds, Inputs, StoredLesson
from photograft_nodes.strokes.judging import Trial, confidence_in_scene, confidences, trials_on
from photograft_nodes.strokes.traces import consensus


def _retire_switches(saved: SavedNode) -> None:
    for name in ("keep_length", "snap_to_features", "guides"):
        saved.retire(name)


@learner("strokes.transfer", version=3, migrations={2: _retire_switches})
class Transfer(StrokeLearner):
    """Learn brush strokes from a few photos, and fit them to the next.

    A stroke on a face follows the landmarks, on every face. One near a guessed stroke keeps its
    offset from that. Any other is found again by `features`, as a horizon is, at about its taught
    length, or keeps to the frame or to an edge of a label if that explains the lessons better.
    Unwired, the features are those of the `backbone`. Each stroke then snaps to the edges that it
    followed in the lessons, and to wired features or those of any backbone but the default.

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
    ) -> tuple[Placements, StoredLesson]:
        canvas = Canvas(Inputs(image, labels, guess, features), backbone)
        placements = canvas.study(answer)
        seen = Inputs(image, _without_outlines(labels), guess, canvas.features_for(placements))
        return placements, StoredLesson.of(seen, answer, lossless=False)

    @staticmethod
    def fit(examples: Sequence[tuple[Placements, StoredLesson]]) -> Placements:
        taught = [(each, lesson) for each, lesson in examples if not each.is_empty]
        trials, scene_misses = list[Trial](), list[dict[str, float]]()
        for index in held_out(len(taught)):
            others = _merged([each for i, (each, _) in enumerate(taught) if i != index])
            own, misses = trials_on(others, taught[index][1])
            trials += own
            scene_misses += [misses] if misses else []
        merged = _merged([placements for placements, _ in taught])
        return replace(
            merged,
            guided=credited(merged.guided, scene_misses),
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
        hidden_parts: bool = False,
        min_confidence: MinConfidence = MIN_CONFIDENCE,
    ) -> Prediction[Strokes]:
        if model.is_empty:
            return Prediction(Strokes(), 1.0, reason="its lessons have no strokes")
        canvas = Canvas(Inputs(image, labels, guess, features), backbone)
        used = canvas.features_for(model)
        if model.features and (used or model.snaps_to_features):
            model.features.require(used)
        rivals, credit = canvas.place_in_scene(model), credits(model.guided)
        chosen = max(credit, key=credit.__getitem__)
        placed = canvas.place(model, hidden_parts)
        estimates = confidences(placed, model)
        if in_scene := rivals[chosen]:
            estimates.append(confidence_in_scene(in_scene, rivals, model, image.shape))
        placed = sorted([*placed, *in_scene], key=lambda each: each.trace.rank)
        wanted = model.guided[chosen].traces if chosen in model.guided else model.in_scene
        lost = "a stroke found no place" if placed and len(in_scene) < len(wanted) else ""
        skipped = skipped_flag(labels, {p.subject for p in placed}) if model.on_subjects else ""
        return judged(
            Strokes(tuple(each.stroke for each in placed)),
            min(estimates, default=0),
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
    in_scene = [lesson for lesson in lessons if lesson.in_scene]
    if not usual(in_scene):
        return Placements(on_subjects, tuple(on_guesses), ())
    guided = {
        name: Guided(consensus([lesson.guided[name].traces for lesson in in_scene], 1.0))
        for name in in_scene[0].guided
        if all(name in lesson.guided for lesson in in_scene)
    }
    by_features = consensus([lesson.in_scene for lesson in in_scene], 1.0)
    return Placements(on_subjects, tuple(on_guesses), by_features, guided=guided)


def _mean_subject(subjects: Sequence[Painted]) -> Painted:
    mean = Landmarks.mean([subject.landmarks for subject in subjects])
    drawings = [
        [trace.moved(subject.landmarks.warp(trace.path, mean)) for trace in subject.traces]
        for subject in subjects
        if subject.landmarks.is_like(mean)
    ]
    return Painted(mean, consensus(drawings, 0.3))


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
