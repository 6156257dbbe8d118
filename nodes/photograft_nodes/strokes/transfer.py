"""The default stroke learner: carry strokes over to the next photo, and snap them to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from photograft.sdk import Prediction, checkpoint, learner
from photograft.values import Array, Features, Image, Labels, Stroke, Strokes, Value
from photograft_nodes.features.deep import deep_features
from photograft_nodes.strokes.base import StrokeLearner, found
from photograft_nodes.strokes.correspondence import Scene
from photograft_nodes.strokes.landmarks import Landmarks, owner
from photograft_nodes.strokes.paths import as_stroke, length, pressed_path, resampled
from photograft_nodes.strokes.rail import Rail
from photograft_nodes.strokes.snap import Edges
from photograft_nodes.strokes.traces import Trace, consensus

_NEAR_A_GUESS = 0.08  # Of the diagonal.
_FAINTEST_LIKENESS = 0.6


class Snapping(NamedTuple):
    step: float
    """A share of the subject's size, or of the photo's diagonal."""
    reach: int
    stiffness: float


_ON_SUBJECT = Snapping(0.012, 3, 2.0)
_ON_GUESS = Snapping(0.002, 3, 1.0)
_IN_SCENE = Snapping(0.002, 16, 0.04)


@dataclass(frozen=True, eq=False)
class Painted(Value, tag="photograft.strokes.painted", formerly="Painted"):
    """The strokes on one subject, in the coordinates of its landmarks."""

    landmarks: Landmarks
    traces: tuple[Trace, ...]


@dataclass(frozen=True, eq=False)
class Placements(Value, tag="photograft.strokes.placements", formerly="Placements"):
    """Strokes, sorted by what they follow. One lesson makes one, and so do all together."""

    on_subjects: tuple[Painted, ...]
    on_guesses: tuple[tuple[Trace, ...], ...]
    """For each guessed stroke in turn, in the coordinates of its Rail."""
    in_scene: tuple[Trace, ...]
    """As positions."""

    @property
    def is_empty(self) -> bool:
        return not (self.on_subjects or any(self.on_guesses) or self.in_scene)


@learner("strokes.transfer")
class Transfer(StrokeLearner):
    """Learn brush strokes from a few photos, and fit them to the next.

    A stroke on a face follows the landmarks, on every face. One near a guessed stroke keeps its
    offset from that. Any other is found again by deep features, as a horizon is. Each then snaps to
    the edges that it followed in the lessons. Wire `features.deep` to share its work between nodes.
    """

    @staticmethod
    def examples(
        answer: Strokes,
        image: Image,
        labels: Labels = Labels(),
        guess: Strokes = Strokes(),
        features: Features | None = None,
    ) -> Placements:
        return _Canvas(image, labels, guess, features).study(answer)

    @staticmethod
    def fit(examples: list[Placements]) -> Placements:
        lessons = [lesson for lesson in examples if not lesson.is_empty]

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

    @staticmethod
    def predict(
        model: Placements,
        image: Image,
        labels: Labels = Labels(),
        guess: Strokes = Strokes(),
        features: Features | None = None,
    ) -> Prediction[Strokes]:
        if model.is_empty:
            return Prediction(Strokes(), 1.0, reason="its lessons have no strokes")
        canvas = _Canvas(image, labels, guess, features)
        placed = [*canvas.on_subjects(model), *canvas.on_guesses(model), *canvas.in_scene(model)]
        placed.sort(key=lambda each: each.trace.rank)
        return found(
            Strokes(tuple(each.stroke for each in placed)),
            min((p.fit * p.trace.lessons / (p.trace.lessons + 0.5) for p in placed), default=0),
            "placed by " + " and ".join(sorted({each.by for each in placed}) or ["nothing"]),
        )


def _mean_subject(subjects: Sequence[Painted]) -> Painted:
    mean = Landmarks.mean([subject.landmarks for subject in subjects])
    drawings = [
        [_moved(trace, subject.landmarks.warp(trace.path, mean)) for trace in subject.traces]
        for subject in subjects
        if subject.landmarks.is_like(mean)
    ]
    return Painted(mean, consensus(drawings, 0.3))


def _moved(trace: Trace, points: Array) -> Trace:
    return replace(trace, path=np.c_[points, trace.path[:, 2]])


class _Placed(NamedTuple):
    trace: Trace
    stroke: Stroke
    fit: float
    by: str


class _Canvas:
    """One photo, to take strokes from or to put them on."""

    def __init__(
        self, image: Image, labels: Labels, guess: Strokes, features: Features | None
    ) -> None:
        self.image, self.labels, self.features = image, labels, features
        self.size = np.array(image.shape[::-1])
        self.lab = image.lab()
        self.subjects = Landmarks.of(labels, image.shape)
        self.rails = [Rail(stroke, image.shape) for stroke in guess.strokes]

    @cached_property
    def scene(self) -> Scene:
        """Strokes on faces and guesses never need it, so an unwired network waits until now."""
        wired = self.features.maps.get("deep") if self.features else None
        patches = deep_features(self.image).maps["deep"] if wired is None else wired
        return Scene(patches, self.labels.of(None), self.image.shape)

    def study(self, answer: Strokes) -> Placements:
        on_subjects, in_scene = defaultdict[int, list[Trace]](list), []
        on_guesses: list[list[Trace]] = [[] for _ in self.rails]
        for rank, stroke in enumerate(answer.strokes):
            checkpoint()
            path, diameter = pressed_path(stroke, self.image.shape), stroke.diameter
            trace = Trace(path, diameter * self.image.diagonal, stroke.erases, rank)
            gaps = [rail.distance(path) for rail in self.rails]
            if (subject := owner(path, self.subjects)) is not None:
                size = self.subjects[subject].size
                on_subjects[subject].append(self._seen(trace, size, size * _ON_SUBJECT.step))
            elif gaps and min(gaps) < _NEAR_A_GUESS:
                rail = self.rails[index := int(np.argmin(gaps))]
                trace = self._seen(trace, rail.diameter, self.image.diagonal * _ON_GUESS.step)
                on_guesses[index].append(_moved(trace, rail.coordinates(path)))
            else:
                trace = self._seen(trace, self.image.diagonal, self.image.diagonal * _IN_SCENE.step)
                trace = _moved(trace, (path[:, :2] + 0.5) / self.size)
                around = self.scene.surroundings(trace.path)
                in_scene.append(replace(trace, looks={**trace.looks, **around}))
        painted = (Painted(self.subjects[n], tuple(on_subjects[n])) for n in sorted(on_subjects))
        return Placements(tuple(painted), tuple(map(tuple, on_guesses)), tuple(in_scene))

    def on_subjects(self, model: Placements) -> Iterator[_Placed]:
        for painted in model.on_subjects:
            for number, subject in self.subjects.items():
                if not subject.is_like(painted.landmarks):
                    continue
                sureness = min(region.confidence for region in self.labels.of(number).regions)
                for trace in painted.traces:
                    moved = _moved(trace, painted.landmarks.warp(trace.path, subject))
                    stroke = self._snapped(moved, subject.size, subject.size, _ON_SUBJECT)
                    yield _Placed(trace, stroke, sureness, "landmarks")

    def on_guesses(self, model: Placements) -> Iterator[_Placed]:
        """Guessed strokes beyond any that the lessons had are treated like the last of those."""
        for index, rail in enumerate(self.rails if model.on_guesses else ()):
            for trace in model.on_guesses[min(index, len(model.on_guesses) - 1)]:
                moved = _moved(trace, rail.place(trace.path))
                stroke = self._snapped(moved, rail.diameter, self.image.diagonal, _ON_GUESS)
                yield _Placed(trace, stroke, 1.0, "the guess")

    def in_scene(self, model: Placements) -> Iterator[_Placed]:
        for trace in model.in_scene:
            positions, likeness = self.scene.find(trace)
            if likeness >= _FAINTEST_LIKENESS:
                moved, diagonal = _moved(trace, positions * self.size - 0.5), self.image.diagonal
                stroke = self._snapped(moved, diagonal, diagonal, _IN_SCENE)
                yield _Placed(trace, stroke, min(likeness, 1) ** 2, "deep features")

    def _seen(self, trace: Trace, unit: float, step: float) -> Trace:
        """With the edges about it, and its diameter in another unit."""
        edges = Edges(self.lab, trace.path, step).profile()
        return replace(trace, diameter=trace.diameter / unit, looks={"edges": edges})

    def _snapped(self, trace: Trace, unit: float, size: float, how: Snapping) -> Stroke:
        checkpoint()
        path, step = trace.path, size * how.step
        if step > 0.5 and length(path) > 4 * step:  # Or else there are too few pixels to go by.
            path = resampled(path, len(path))
            edges = Edges(self.lab, path, step)
            path[:, :2] = edges.snapped(trace.looks["edges"], how.reach, how.stiffness)
        return as_stroke(path, trace.diameter * unit, self.image.shape, trace.erases)
