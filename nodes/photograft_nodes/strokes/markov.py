"""The stroke generator of the macros paper (Berthouzoz et al., 2011), section 4.3."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from photograft.imaging.resample import blur, shape_within
from photograft.sdk import Prediction, learner
from photograft.values import (
    Array,
    Features,
    Image,
    Labels,
    Mask,
    Region,
    Shape,
    Stroke,
    Strokes,
    Value,
)
from photograft_nodes.features.pixel import pixel_features
from photograft_nodes.features.region import region_features
from photograft_nodes.parameters.linear import Lars, LinearModel
from photograft_nodes.select.bayes import (
    NaiveBayes,
    PixelSamples,
    fit_naive_bayes,
    posterior,
    sample_pixels,
    tidy,
)
from photograft_nodes.strokes.base import StrokeLearner, found
from photograft_nodes.strokes.chain import Chain, Walk, Walker
from photograft_nodes.strokes.landmarks import REACH, Landmarks, owner

_SIDE = 512
_THRESHOLD = 0.27
_LEAST_AREA = 0.1
_MOST_WALKS = 40


@dataclass(frozen=True, eq=False)
class Demonstration(Value, tag="photograft.strokes.demonstration", formerly="Demonstration"):
    """The strokes on one subject, or on the scene."""

    on_subject: bool
    region: PixelSamples
    walks: tuple[Walk, ...]
    diameter: float
    region_features: Features
    smallest_area: int


@dataclass(frozen=True, eq=False)
class Generator(Value, tag="photograft.strokes.generator", formerly="Generator"):
    on_subject: bool
    region: NaiveBayes
    chain: Chain
    diameter: LinearModel
    smallest_area: int


@learner("strokes.markov")
class Markov(StrokeLearner):
    """Learn brush strokes as the macros paper does, with a Markov chain. It needs ten lessons.

    Naive Bayes finds the brushed region and LARS the diameter, and strokes are then walked through
    the region until little of it is left. `use` names the groups of features that it sees.
    """

    @staticmethod
    def examples(
        answer: Strokes, image: Image, labels: Labels = Labels(), use: str = ""
    ) -> tuple[Demonstration, ...]:
        subjects = Landmarks.of(labels, image.shape)
        painted = [stroke for stroke in answer.strokes if not stroke.erases]
        owners = [owner(stroke.in_pixels(image.shape)[0], subjects) for stroke in painted]
        return tuple(
            Sheet(image, labels, subject).demonstration(
                [stroke for stroke, on in zip(painted, owners, strict=True) if on == subject], use
            )
            for subject in dict.fromkeys(owners)
        )

    @staticmethod
    def fit(examples: Sequence[tuple[Demonstration, ...]]) -> tuple[Generator, ...]:
        """One generator for subjects and one for the scene, if over a third of lessons need it."""
        lessons, generators = [lesson for lesson in examples if lesson], []
        for on_subject in (True, False):
            kind = [[d for d in lesson if d.on_subject == on_subject] for lesson in lessons]
            if 3 * sum(map(bool, kind)) > len(lessons):
                generators.append(_generator([each for lesson in kind for each in lesson]))
        return tuple(generators)

    @staticmethod
    def predict(
        model: tuple[Generator, ...], image: Image, labels: Labels = Labels()
    ) -> Prediction[Strokes]:
        strokes = [
            stroke
            for generator in model
            for subject in (labels.subjects if generator.on_subject else [None])
            for stroke in Sheet(image, labels, subject).strokes(generator)
        ]
        return found(Strokes(tuple(strokes)), 0.5, "walked by a Markov chain")


def _generator(shown: Sequence[Demonstration]) -> Generator:
    sliders = [Lars.examples(each.diameter, each.region_features) for each in shown]
    return Generator(
        shown[0].on_subject,
        _tempered(fit_naive_bayes([each.region for each in shown], bins=64)),
        Chain.fitted([walk for each in shown for walk in each.walks]),
        Lars.fit(sliders),
        min(each.smallest_area for each in shown),
    )


def _tempered(model: NaiveBayes) -> NaiveBayes:
    """Offsets from a hundred landmarks say much the same, so they count as those from one.

    Counted in full they outweigh the prior, and the region of a thin line becomes a wide band.
    """
    offsets = {n: r for n, r in model.log_ratios.items() if n.startswith("offset/")}
    weight = min(2 / max(sum(map(len, offsets.values())), 1), 1)
    return replace(
        model, log_ratios={**model.log_ratios, **{n: r * weight for n, r in offsets.items()}}
    )


class Sheet:
    """The scene, or one subject upright, at a fixed size: so a step is the same in every photo."""

    def __init__(self, image: Image, labels: Labels, subject: int | None) -> None:
        self.photo, self.on_subject = image.shape, subject is not None
        if subject is None:
            self.shape: Shape = shape_within(
                (image.shape[0] * _SIDE, image.shape[1] * _SIDE), _SIDE
            )
            self.step, centre = max(image.shape) / _SIDE, (np.array(image.shape[::-1]) - 1) / 2
            axes = np.eye(2)
        else:
            marks = Landmarks.of(labels, image.shape)[subject]
            self.shape, self.step = (_SIDE, _SIDE), 2 * REACH * marks.size / _SIDE
            centre, axes = marks.centre, marks.axes
        self.axes = self.step * axes
        self.origin = centre - (np.array(self.shape[::-1]) - 1) / 2 @ self.axes
        self.image = Image(self._seen(image.srgb(), cv2.BORDER_REPLICATE))
        self.labels = Labels(tuple(map(self._region, labels.of(subject).regions)))
        self.features = pixel_features(self.image, self.labels, size=_SIDE)

    def demonstration(self, strokes: Sequence[Stroke], use: str) -> Demonstration:
        drawn = [stroke.in_pixels(self.photo) for stroke in strokes]
        paths = [self._from_photo(points) for points, _ in drawn]
        diameter = float(np.median([diameter for _, diameter in drawn])) / self.step
        areas = [self._brushed(path, diameter) for path in paths]
        region, features = Mask(np.any(areas, axis=0)), self._under_brush(diameter).chosen(use)
        return Demonstration(
            self.on_subject,
            sample_pixels(self.features.chosen(use), region),
            tuple(Walk.along(path, features) for path in paths),
            diameter,
            region_features(self.image, region, self.labels),
            min(int(area.sum()) for area in areas),
        )

    def strokes(self, generator: Generator) -> Iterator[Stroke]:
        """Step 3: take each stroke, widened by the diameter, from the region, while any is left."""
        region = tidy(posterior(generator.region, self.features) > _THRESHOLD)
        described = region_features(self.image, Mask(region), self.labels)
        diameter = float(Lars.predict(generator.diameter, described).answer)
        walker = Walker(generator.chain, self._under_brush(diameter))
        left = np.argwhere(region)[:, ::-1]
        scores = walker.start_scores(left)
        remaining = region > 0
        for _ in range(_MOST_WALKS):
            if len(left) < max(_LEAST_AREA * generator.smallest_area, 1):
                break
            path = walker.walk(left[scores.argmax()], self.shape)
            # A walk from a scrap of the region leaves it, joins an earlier one or ends at once.
            new = remaining[path[:, 1], path[:, 0]].sum()
            if 2 * new >= max(len(path), generator.chain.shortest):
                points = self.origin + path @ self.axes
                yield Stroke.from_pixels(points, diameter * self.step, self.photo)
            remaining &= ~self._brushed(path, 2 * diameter)
            remains = remaining[left[:, 1], left[:, 0]]
            left, scores = left[remains], scores[remains]

    def _under_brush(self, diameter: float) -> Features:
        """Landmark offsets, and the median colour and contrast under the brush."""
        maps = dict(self.features.chosen("offset").maps)
        side = min(int(diameter) | 1, 255)
        for name, shift, scale in (("colour", (0, 128, 128), 1), ("contrast", 0, 10)):
            levels = ((self.features.maps[name] + shift) * scale).clip(0, 255).astype(np.uint8)
            planes = [cv2.medianBlur(plane, side) for plane in cv2.split(levels)]
            maps[name] = np.dstack(planes).astype(np.float32)
        return Features(maps)

    def _brushed(self, path: Array, diameter: float) -> Array:
        canvas = np.zeros(self.shape, np.uint8)
        vertices = np.round(np.vstack([path[0], path])).astype(np.int32)
        cv2.polylines(canvas, [vertices], False, 1, int(np.clip(round(diameter), 1, 4 * _SIDE)))
        return canvas > 0

    def _from_photo(self, points: Array) -> Array:
        moved: Array = (points - self.origin) @ np.linalg.inv(self.axes)
        return moved

    def _seen(self, array: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
        seen: Array = cv2.warpAffine(
            blur(array, (self.step - 1) / 2),
            np.c_[self.axes.T, self.origin],
            self.shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=border,
        )
        return seen

    def _region(self, region: Region) -> Region:
        points = region.points
        if points is not None:
            points = (self._from_photo(points * self.photo[::-1] - 0.5) + 0.5) / self.shape[::-1]
        return Region(region.name, self._seen(region.at(self.photo)), points=points)
