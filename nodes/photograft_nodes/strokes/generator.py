"""The stroke generator of the macros paper (Berthouzoz et al., 2011), section 4.3, on one sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from photograft.imaging.regions import iou
from photograft.imaging.resample import resize
from photograft.values import Array, Features, Mask, Stroke, Value
from photograft.values.vectors import normalised
from photograft_nodes.features.region import region_features
from photograft_nodes.parameters.linear import Lars, LinearModel
from photograft_nodes.paths import brushed, eased
from photograft_nodes.select.bayes import (
    NaiveBayes,
    PixelSamples,
    fit_naive_bayes,
    posterior,
    sample_pixels,
    tidy,
    weighed,
)
from photograft_nodes.strokes.chain import Chain, Walk, Walker
from photograft_nodes.strokes.confidence import (
    chance_in_place,
    confidence_from,
    miss_between,
    points_along,
)
from photograft_nodes.strokes.frames import MeanShape
from photograft_nodes.strokes.inputs import FeatureKinds, group_of
from photograft_nodes.strokes.sheet import Alignment, Sheet

_LEAST_AREA = 0.1
_MOST_WALKS = 40
_MOST_DRAWINGS = 20
_PAPER_GROUPS = {"colour", "contrast", "label", "offset"}
"""With any other group, such as wired features, tempering fits a weight for each."""
_EASING = 2.0  # Pixels.


class Demonstration(NamedTuple):
    """The painting strokes, or the erasing ones, of one sheet."""

    region: PixelSamples
    walks: tuple[Walk, ...]
    diameter: float
    region_features: Features
    smallest_area: int
    drawing: Array
    """Points on the strokes."""
    look: Array | None

    @classmethod
    def of(cls, sheet: Sheet, strokes: Sequence[Stroke], use: str) -> Self:
        paths = sheet.paths(strokes)
        diameters = [stroke.in_pixels(sheet.photo)[1] for stroke in strokes]
        diameter = float(np.median(diameters)) / sheet.frame.step
        areas = [brushed([path], max(diameter, sheet.thinnest), sheet.shape) for path in paths]
        region, features = Mask(np.any(areas, axis=0)), sheet.under_brush(diameter).chosen(use)
        return cls(
            sample_pixels(sheet.features.chosen(use), region),
            tuple(Walk.along(path, features, sheet.shape) for path in paths),
            diameter,
            region_features(sheet.image, region, sheet.labels),
            min(int(area.sum()) for area in areas),
            points_along(paths, max(diameter / 2, 1)),
            sheet.look(),
        )


class Walked(NamedTuple):
    """What a generator makes of a sheet."""

    paths: list[Array]
    diameter: float
    miss: float
    """As estimated before calibration, in brush widths."""

    @property
    def drawing(self) -> Array:
        return points_along(self.paths, max(self.diameter / 2, 1))


@dataclass(frozen=True, eq=False)
class Generator(Value, tag="photograft.strokes.generator", formerly="Generator"):
    """The model of one kind of stroke: on subjects or in the scene, painting or erasing."""

    on_subject: bool
    region: NaiveBayes
    chain: Chain
    diameter: LinearModel
    smallest_area: int
    erases: bool = False
    align: Alignment = "upright"
    mean: MeanShape | None = None
    relative_colour: bool = False
    parts: tuple[str, ...] = ()
    """The labels that a subject needs, since the strokes lie on them."""
    drawings: tuple[Array, ...] = ()
    """Some lessons' strokes as points, if sheets are so alike that these say what to expect."""
    look: Array | None = None
    """The mean of the lessons' `Sheet.look`."""
    matches: tuple[float, ...] = ()
    """The correlation of each lesson's look with that of the others."""
    miss_factor: float = 1.0
    wired: FeatureKinds = field(default_factory=FeatureKinds)

    @classmethod
    def fitted(cls, shown: Sequence[Demonstration], temper: bool, *, share_a_frame: bool) -> Self:
        """For the scene. Replace the fields that say otherwise."""
        samples = [each.region for each in shown]
        region = fit_naive_bayes(samples, bins=64)
        if temper:
            is_plain = {*map(group_of, region.edges)} <= _PAPER_GROUPS
            region = _tempered(region) if is_plain else weighed(_varying(region, samples), samples)
        looks = [each.look for each in shown if each.look is not None]
        total = np.sum(looks, axis=0)
        return cls(
            False,
            region,
            Chain.fitted([walk for each in shown for walk in each.walks]),
            Lars.fit([Lars.examples(each.diameter, each.region_features) for each in shown]),
            min(each.smallest_area for each in shown),
            drawings=tuple(each.drawing for each in shown[:_MOST_DRAWINGS] if share_a_frame),
            look=normalised(total) if looks else None,
            matches=tuple(float(own @ normalised(total - own)) for own in looks if len(looks) > 1),
        )

    def confidence(self, sheet: Sheet, miss: float) -> float:
        """In the strokes walked on a sheet, from their miss as estimated before calibration."""
        look = sheet.look()
        match = None if look is None or self.look is None else float(look @ self.look)
        in_place = chance_in_place(match, self.matches)
        return in_place * confidence_from(miss * self.miss_factor, bool(self.drawings))

    def walk(self, sheet: Sheet, threshold: float, drop_scraps: bool, neaten: bool) -> Walked:
        """Step 3: take each stroke, widened by the diameter, from the region, while any is left."""
        region = tidy(resize(posterior(self.region, sheet.features), sheet.shape) > threshold)
        described = region_features(sheet.image, Mask(region), sheet.labels)
        diameter = float(Lars.predict(self.diameter, described).answer)
        walker = Walker(self.chain, sheet.under_brush(diameter), sheet.shape)
        left = np.argwhere(region)[:, ::-1]
        scores = walker.start_scores(left)
        remaining, paths = region > 0, []
        for _ in range(_MOST_WALKS):
            if len(left) < max(_LEAST_AREA * self.smallest_area, 1):
                break
            path = walker.walk(left[scores.argmax()])
            # A walk from a scrap of the region leaves it, joins an earlier one or ends at once.
            new = remaining[path[:, 1], path[:, 0]].sum()
            if not drop_scraps or 2 * new >= max(len(path), self.chain.shortest):
                paths.append(_neatened(path, region, diameter) if neaten else path)
            remaining &= ~brushed([path], 2 * max(diameter, sheet.thinnest), sheet.shape)
            remains = remaining[left[:, 1], left[:, 0]]
            left, scores = left[remains], scores[remains]
        walked = Walked(paths, diameter, 0.0)
        return walked._replace(miss=self._likely_miss(sheet, walked, region > 0))

    def _likely_miss(self, sheet: Sheet, walked: Walked, region: Array) -> float:
        """How far the strokes are from the lessons', or else from covering just the region."""
        if self.drawings:
            misses = [miss_between(walked.drawing, each, walked.diameter) for each in self.drawings]
            return float(np.hypot(np.median(misses), 0.2))
        overlap = iou(brushed(walked.paths, walked.diameter, sheet.shape), region)
        return float(0.2 / max(overlap, 0.05) ** 1.5)


def _neatened(path: Array, region: Array, diameter: float) -> Array:
    """Without the steps between pixels, and cut where the brush's round end leaves the region."""
    inside = np.flatnonzero(region[path[:, 1], path[:, 0]])
    if inside[-1] < len(path) - 1:
        path = path[: max(inside[-1] + 1 - int(diameter / 2), 1)]
    return eased(path, _EASING)


def _varying(model: NaiveBayes, samples: Sequence[PixelSamples]) -> NaiveBayes:
    """Without the features that are the same everywhere, for which no weight can be fitted."""
    sides = [side for each in samples for side in (each.inside, each.outside)]
    names = [n for n in model.edges if np.ptp(np.vstack([s[n] for s in sides if n in s]), 0).any()]
    return replace(
        model,
        edges={name: model.edges[name] for name in names},
        log_ratios={name: model.log_ratios[name] for name in names},
    )


def _tempered(model: NaiveBayes) -> NaiveBayes:
    """Offsets from a hundred landmarks say much the same, so they count as those from one.

    Counted in full they outweigh the prior, and the region of a thin line becomes a wide band.
    """
    offsets = {n: r for n, r in model.log_ratios.items() if group_of(n) == "offset"}
    weight = min(2 / max(sum(map(len, offsets.values())), 1), 1)
    return replace(
        model, log_ratios={**model.log_ratios, **{n: r * weight for n, r in offsets.items()}}
    )
