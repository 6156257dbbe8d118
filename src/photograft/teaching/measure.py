"""How near a predicted value is to the accepted one, in terms that a person can read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from photograft.imaging.resample import blur
from photograft.values import Array, Image, Labels, Mask, Shape, Strokes, codec

NO_BETTER = "no better than untouched"
_VISIBLE = 0.5 / 255
_VISIBLE_IN_A_FILE = 3.0
"""A colour difference that an edited photo's compression and resampling do not reach."""
_ROBUST_SHARE, _USEFUL_SHARE = 0.5, 0.9
"""The most of the untouched photo's error that a result may leave."""


@dataclass(frozen=True)
class Score:
    """How near one result is to the right one."""

    value: float
    """In the step's own measure."""
    mse: float
    """The paper's: over the pixels that either version changes, on a scale from 0 to 1."""
    untouched: float | None = None
    """For a picture, the value that the unedited photo gets on the same pixels."""

    @property
    def reproduced(self) -> float | None:
        """For a picture, the share of the edit that it shows. Below 0, it does harm."""
        if self.untouched is None:
            return None
        return 1 - self.value / self.untouched if self.untouched else 0.0

    @classmethod
    def mean(cls, scores: Sequence["Score"]) -> "Score":
        untouched = [score.untouched for score in scores if score.untouched is not None]
        return cls(
            fmean(score.value for score in scores),
            fmean(score.mse for score in scores),
            fmean(untouched) if untouched else None,
        )


@dataclass(frozen=True)
class Measure:
    name: str
    compare: Callable[[Any, Any, Image], float]
    """Takes the predicted value, the accepted one, and the photo."""
    robust: float
    usable: float

    def badness(self, value: float) -> float:
        """0 at the limit of robust, and 1 at the limit of usable."""
        return (value - self.robust) / (self.usable - self.robust)

    def verdict(self, score: Score) -> str:
        """A faint edit has a small error even if it is left out, so that alone is not robust."""
        badness, left = (
            self.badness(score.value),
            0 if score.reproduced is None else 1 - score.reproduced,
        )
        if left > _USEFUL_SHARE:
            return NO_BETTER
        if badness <= 0 and left <= _ROBUST_SHARE:
            return "robust"
        return "usable" if badness <= 1 else "needs more lessons"


def measure_for(kind: Any) -> Measure:
    if kind is Image:
        return Measure("colour difference", _colour_difference, robust=3, usable=8)
    if kind is Strokes:
        return Measure("miss in brush widths", _stroke_miss, robust=0.5, usable=1.5)
    if kind in (Mask, Labels):
        return Measure("IoU", _overlap, robust=0.85, usable=0.65)
    return Measure(
        "share equal", lambda a, b, _: float(codec.digest(a) == codec.digest(b)), 0.9, 0.6
    )


def score_against_answer(found: Any, truth: Any, photo: Image) -> Score:
    """How near a value is to the one that the accepted answers give."""
    if not isinstance(truth, Image):
        value = measure_for(type(truth)).compare(found, truth, photo)
        return Score(value, squared_error(found, truth, photo))
    return _picture_score(*_changed_pixels(found, truth, photo))


def score_against_edit(found: Image, edited: Image, photo: Image) -> Score:
    """How near a result is to the photo as it was edited elsewhere, where either visibly differs
    from the original. What is transparent in `edited` was cropped away, and does not count.
    """
    edited = edited.within(max(found.shape))
    images = [image.changed(alpha=None).resized(edited.shape) for image in (found, edited, photo)]
    ours, theirs, before = (blur(image.lab(), 1) for image in images)
    change = np.maximum(*(np.linalg.norm(each - before, axis=2) for each in (ours, theirs)))
    known = np.full(edited.shape, True) if edited.alpha is None else edited.alpha > 0.99
    changed = known & (change > _VISIBLE_IN_A_FILE)
    if changed.sum() < 1e-3 * known.sum():  # The edit is faint, or this photo was left alone.
        changed = known
    return _picture_score(*(image.srgb()[changed] for image in images))


def squared_error(found: Any, truth: Any, photo: Image) -> float:
    if isinstance(truth, Image):
        a, b, _ = _changed_pixels(found, truth, photo)
    else:
        a, b = footprint(found, photo.shape), footprint(truth, photo.shape)
        a, b = (each[np.maximum(a, b) > _VISIBLE] for each in (a, b))
    return float(((a - b) ** 2).mean()) if a.size else 0.0


def footprint(value: Any, shape: Shape) -> Array:
    """What a mask, labels or strokes cover."""
    if isinstance(value, Labels):
        value = value.mask(shape, *value.names)
    if isinstance(value, Mask):
        return value.at(shape)
    return _drawn(value, shape, thin=False) if isinstance(value, Strokes) else np.zeros(shape)


def _overlap(found: Any, truth: Any, photo: Image) -> float:
    a, b = (footprint(each, photo.shape) > 0.5 for each in (found, truth))
    return float((a & b).sum() / (a | b).sum()) if (a | b).any() else 1.0


def _colour_difference(found: Image, truth: Image, photo: Image) -> float:
    return _picture_score(*_changed_pixels(found, truth, photo)).value


def _picture_score(found: Array, truth: Array, before: Array) -> Score:
    """By the mean CIE76 distance between sRGB pixels (n, 3). About 2 is just noticeable."""
    if not truth.size:
        return Score(0.0, 0.0, 0.0)
    wanted, *others = (Image(pixels[None]).lab() for pixels in (truth, found, before))
    error, untouched = (float(np.linalg.norm(each - wanted, axis=2).mean()) for each in others)
    return Score(error, float(((found - truth) ** 2).mean()), untouched)


def _changed_pixels(found: Image, truth: Image, photo: Image) -> tuple[Array, Array, Array]:
    a, b, before = (image.resized(truth.shape).srgb() for image in (found, truth, photo))
    changed = np.maximum(np.abs(a - before), np.abs(b - before)).max(axis=2) > _VISIBLE
    return a[changed], b[changed], before[changed]


def _stroke_miss(found: Strokes, truth: Strokes, photo: Image) -> float:
    """The mean distance both ways between the paths. It counts as 5 widths at most."""
    lines = [_drawn(each, photo.shape, thin=True) > 0 for each in (found, truth)]
    if not (lines[0].any() and lines[1].any()):
        return 5.0 if lines[0].any() or lines[1].any() else 0.0
    distances = [
        cv2.distanceTransform((~other).astype(np.uint8), cv2.DIST_L2, 5)[line].mean()
        for line, other in (lines, lines[::-1])
    ]
    width = fmean(stroke.diameter for stroke in truth.strokes) * photo.diagonal
    return float(min(fmean(distances) / max(width, 1), 5.0))


def _drawn(strokes: Strokes, shape: Shape, thin: bool) -> Array:
    canvas = np.zeros(shape, np.uint8)
    for stroke in strokes.strokes:
        points, diameter = stroke.in_pixels(shape)
        path = np.rint(np.r_[points[:1], points]).clip(-1e5, 1e5).astype(np.int32)
        cv2.polylines(
            canvas, [path], False, 1, 1 if thin else int(np.clip(diameter, 1, max(shape)))
        )
    return canvas.astype(np.float32)
