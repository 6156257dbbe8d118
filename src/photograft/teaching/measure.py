"""How near a predicted value is to the accepted one, in terms that a person can read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from photograft.values import Array, Image, Labels, Mask, Shape, Strokes, codec

_VISIBLE = 0.5 / 255


@dataclass(frozen=True)
class Score:
    value: float
    """In the step's own measure."""
    mse: float
    """The paper's: over the pixels that either version changes, on a scale from 0 to 1."""

    @classmethod
    def mean(cls, scores: Sequence["Score"]) -> "Score":
        return cls(fmean(s.value for s in scores), fmean(s.mse for s in scores))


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

    def verdict(self, value: float) -> str:
        badness = self.badness(value)
        return "robust" if badness <= 0 else "usable" if badness <= 1 else "needs more lessons"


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


def squared_error(found: Any, truth: Any, photo: Image) -> float:
    if isinstance(truth, Image):
        a, b = _changed_pixels(found, truth, photo)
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
    """The mean CIE76 distance, in which about 2 is just noticeable."""
    a, b = _changed_pixels(found, truth, photo)
    return (
        float(np.linalg.norm(Image(a[None]).lab() - Image(b[None]).lab(), axis=2).mean())
        if a.size
        else 0.0
    )


def _changed_pixels(found: Image, truth: Image, photo: Image) -> tuple[Array, Array]:
    a, b, before = (image.resized(truth.shape).srgb() for image in (found, truth, photo))
    changed = np.maximum(np.abs(a - before), np.abs(b - before)).max(axis=2) > _VISIBLE
    return a[changed], b[changed]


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
