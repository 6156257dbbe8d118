"""One photo as `strokes.transfer` sees it: to take strokes from, or to put them on."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from photograft.sdk import checkpoint
from photograft.values import Array, Arrays, Backbone, Features, Stroke, Strokes, Value
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.features.deep import backbone_behind, deep_features
from photograft_nodes.label.landmarks import Landmarks, owner
from photograft_nodes.paths import as_stroke, eased, length, pressed_path, resampled
from photograft_nodes.strokes.correspondence import Found, Scene, comparable_maps
from photograft_nodes.strokes.guides import FEATURES, Guided, Guides
from photograft_nodes.strokes.inputs import FeatureKinds, Inputs
from photograft_nodes.strokes.rail import Rail
from photograft_nodes.strokes.snap import EdgeProfiles
from photograft_nodes.strokes.traces import Trace

_NEAR_A_GUESS = 0.08  # Of the diagonal.
_USUAL_MATCH = 0.65
_LEAST_LIKENESS = 0.5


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
class Placements(Value, tag="photograft.strokes.placements", version=2, formerly="Placements"):
    """Strokes, sorted by what they follow. One lesson makes one, and so do all together."""

    on_subjects: tuple[Painted, ...]
    on_guesses: tuple[tuple[Trace, ...], ...]
    """For each guessed stroke in turn, in the coordinates of its Rail."""
    in_scene: tuple[Trace, ...]
    """As positions."""
    features: FeatureKinds | None = None
    """Those that it was fitted on, where that is recorded."""
    miss_factor: float = 1.0
    matches: tuple[float, ...] = ()
    """How well the edges on some lessons' subjects match those of the other lessons."""
    guided: Mapping[str, Guided] = field(default_factory=dict)
    """The strokes of `in_scene` again, by each guide that they may be following."""

    @classmethod
    def migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Version 1 could ignore wired features, and at first did not record its backbone's."""
        model = cls(**fields)
        if not (model.in_scene or model.snaps_to_features):
            return fields | {"features": None}
        default = FeatureKinds({"deep": DINOV2_SMALL.width}, DINOV2_SMALL.identity)
        return fields | {"features": model.features or default}

    @property
    def is_empty(self) -> bool:
        return not (self.on_subjects or any(self.on_guesses) or self.in_scene)

    @property
    def snaps_to_features(self) -> bool:
        """Whether its strokes on subjects and guesses remember features, and not only edges."""
        drawings = (*(painted.traces for painted in self.on_subjects), *self.on_guesses)
        return any(len(trace.looks) > 1 for drawing in drawings for trace in drawing)


class Placed(NamedTuple):
    trace: Trace
    stroke: Stroke
    subject: int | None
    by: str
    miss: float
    """As estimated before calibration, in brush widths."""
    match: float | None
    """The correlation of the edges about it with the lessons', unless it is too small to tell."""


class Canvas:
    """Features that the user chose help to snap every kind of stroke."""

    def __init__(self, inputs: Inputs, backbone: Backbone) -> None:
        self.image, self.labels, guess, self.wired = inputs
        if self.wired and backbone.identity != DINOV2_SMALL.identity:
            backbone_behind(self.wired, backbone)
        self.backbone = backbone
        self.snaps_to_features = (
            self.wired is not None or backbone.identity != DINOV2_SMALL.identity
        )
        self.size = np.array(self.image.shape[::-1])
        self.lab = self.image.lab()
        self.subjects = Landmarks.of(self.labels, self.image.shape)
        self.guides = Guides(self.labels.of(None), self.image.shape)
        self.rails = [Rail(stroke, self.image.shape) for stroke in guess.strokes]

    @cached_property
    def features(self) -> Features:
        """Landmarks and guesses can do without them, so the backbone runs only when asked."""
        return self.wired or deep_features(self.image, backbone=self.backbone)

    @cached_property
    def scene(self) -> Scene:
        return Scene(self.features, self.labels.of(None), self.image.shape)

    def features_for(self, placements: Placements) -> Features | None:
        """The features, if such strokes are placed with them."""
        return self.features if placements.in_scene or self.snaps_to_features else None

    def study(self, answer: Strokes) -> Placements:
        on_subjects, in_scene = defaultdict[int, list[Trace]](list), []
        on_guesses: list[list[Trace]] = [[] for _ in self.rails]
        diagonal = self.image.diagonal
        for rank, stroke in enumerate(answer.strokes):
            checkpoint()
            path = pressed_path(stroke, self.image.shape)
            trace = Trace(path, stroke.diameter * diagonal, stroke.erases, rank)
            gaps = [rail.distance(path) for rail in self.rails]
            if (subject := owner(path, self.subjects)) is not None:
                size = self.subjects[subject].size
                step, maps = size * _ON_SUBJECT.step, self._maps_of(subject)
                on_subjects[subject].append(self._seen(trace, size, step, maps))
            elif gaps and min(gaps) < _NEAR_A_GUESS:
                rail = self.rails[index := int(np.argmin(gaps))]
                step, maps = diagonal * _ON_GUESS.step, self._maps_of(None)
                trace = self._seen(trace, rail.diameter, step, maps)
                on_guesses[index].append(trace.moved(rail.coordinates(path)))
            else:
                trace = self._seen(trace, diagonal, diagonal * _IN_SCENE.step, {})
                trace = trace.moved((path[:, :2] + 0.5) / self.size)
                around = self.scene.surroundings(trace.path)
                in_scene.append(replace(trace, looks={**trace.looks, **around}))
        painted = (Painted(self.subjects[n], tuple(on_subjects[n])) for n in sorted(on_subjects))
        guided = self.guides.study(in_scene) if in_scene else {}
        on_rails = tuple(map(tuple, on_guesses))
        return Placements(tuple(painted), on_rails, tuple(in_scene), guided=guided)

    def place(self, model: Placements, hidden_parts: bool) -> list[Placed]:
        """Those of a model's strokes on subjects and guesses that have a place here."""
        return [*self._on_subjects(model, hidden_parts), *self._on_guesses(model)]

    def place_in_scene(self, model: Placements) -> dict[str, list[Placed]]:
        """Its other strokes, by each explanation of them. One that fails here gives too few."""
        placed = {FEATURES: [*self._by_features(model)]}
        for name, guided in model.guided.items():
            placed[name] = []
            for trace in self.guides.place(name, guided.traces):
                path = trace.moved(trace.path[:, :2] * self.size - 0.5).path
                stroke = self._stroke(path, trace, self.image.diagonal)
                placed[name].append(Placed(trace, stroke, None, name, guided.miss, None))
        return placed

    def _on_subjects(self, model: Placements, hidden_parts: bool) -> Iterator[Placed]:
        for painted in model.on_subjects:
            mean = painted.landmarks
            needed = {mean.nearest_part(trace.path) for trace in painted.traces}
            for number, subject in self.subjects.items():
                is_whole = needed <= subject.parts.keys()
                if not (subject.is_like(mean) and (is_whole or hidden_parts)):
                    continue
                sureness = min(region.confidence for region in self.labels.of(number).regions)
                size, maps = subject.size, self._maps_of(number)
                distortion = mean.distortion(subject)
                for trace in painted.traces:
                    moved = trace.moved(mean.warp(trace.path, subject))
                    path, match = self._snapped(moved, size, _ON_SUBJECT, maps)
                    miss = _miss_on_subject(trace, match, sureness, distortion, is_whole)
                    stroke = self._stroke(path, trace, size)
                    yield Placed(trace, stroke, number, "landmarks", miss / trace.diameter, match)

    def _on_guesses(self, model: Placements) -> Iterator[Placed]:
        """Guessed strokes beyond any that the lessons had are treated like the last of those."""
        diagonal = self.image.diagonal
        for index, rail in enumerate(self.rails if model.on_guesses else ()):
            for trace in model.on_guesses[min(index, len(model.on_guesses) - 1)]:
                moved = trace.moved(rail.place(trace.path))
                path, match = self._snapped(moved, diagonal, _ON_GUESS, self._maps_of(None))
                stroke = self._stroke(path, trace, rail.diameter)
                miss = _miss_on_guess(match) / stroke.diameter
                yield Placed(trace, stroke, None, "the guess", miss, match)

    def _by_features(self, model: Placements) -> Iterator[Placed]:
        diagonal = self.image.diagonal
        for trace in model.in_scene:
            found = self.scene.find(trace)
            if found.likeness >= _LEAST_LIKENESS:
                moved = trace.moved(found.path * self.size - 0.5)
                path, match = self._snapped(moved, diagonal, _IN_SCENE, {})
                # Bends finer than the brush come from the patches' grid.
                spacing = max(length(path) / len(path), 1e-6)
                path = eased(path, max(trace.diameter * diagonal / 2 / spacing, 0.1))
                stroke = self._stroke(path, trace, diagonal)
                miss = _miss_in_scene(trace, match, found)
                yield Placed(trace, stroke, None, FEATURES, miss / trace.diameter, match)

    def _maps_of(self, subject: int | None) -> Arrays:
        return comparable_maps(self.features, subject) if self.snaps_to_features else {}

    def _seen(self, trace: Trace, unit: float, step: float, maps: Arrays) -> Trace:
        """With what lies about it, and its diameter in another unit."""
        looks = EdgeProfiles(self.lab, trace.path, step, maps).looks()
        return replace(trace, diameter=trace.diameter / unit, looks=looks)

    def _snapped(
        self, trace: Trace, size: float, how: Snapping, maps: Arrays
    ) -> tuple[Array, float | None]:
        """The path, and how well the edges there match the lessons', from -1 to 1."""
        checkpoint()
        path, step = trace.path, size * how.step
        if step <= 0.5 or length(path) <= 4 * step:  # There are too few pixels to go by.
            return path, None
        path = resampled(path, len(path))
        edges = EdgeProfiles(self.lab, path, step, maps)
        path[:, :2], match = edges.snapped(trace.looks, how.reach, how.stiffness)
        return path, match

    def _stroke(self, path: Array, trace: Trace, unit: float) -> Stroke:
        return as_stroke(path, trace.diameter * unit, self.image.shape, trace.erases)


# The three estimates below are log-linear fits to the misses of eyeliner and of bands in
# landscapes. They rank photos. Their level is then set for each macro by its own lessons.


def _miss_on_subject(
    trace: Trace, match: float | None, sureness: float, distortion: float, is_whole: bool
) -> float:
    """In sizes of the subject. A turned face, or one that the labeler doubts, is missed by more."""
    exponent = (
        0.25 / trace.lessons - 0.3 * _known(match) - 0.7 * sureness + 2.3 * min(distortion, 1)
    )
    return 0.024 * math.exp(exponent) * (1 if is_whole else 10)


def _miss_on_guess(match: float | None) -> float:
    """As a share of the diagonal."""
    return 0.017 * math.exp(-0.7 * _known(match))


def _miss_in_scene(trace: Trace, match: float | None, found: Found) -> float:
    """As a share of the diagonal."""
    faintness = max(0.8 / found.likeness, 1) ** 2
    return float(
        1.85 * found.doubt**1.5 * math.exp(0.25 / trace.lessons - 1.3 * _known(match)) * faintness
    )


def _known(match: float | None) -> float:
    return _USUAL_MATCH if match is None else match
