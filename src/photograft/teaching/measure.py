"""How near a predicted value is to the accepted one, in terms that a person can read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

import cv2
import numpy as np

from photograft.imaging.arithmetic import channel_max, channel_sum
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
        return 1 - self.value / self.untouched if self.untouched else float(not self.value)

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


class _Colours(NamedTuple):
    srgb: Array
    lab: Array

    @classmethod
    def of(cls, image: Image) -> "_Colours":
        return cls(srgb := image.srgb(), Image(srgb).lab())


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
        return Score(value, _squared_error(found, truth, photo))
    ours, theirs, before = (
        _Colours.of(image.resized(truth.shape)) for image in (found, truth, photo)
    )
    change = np.maximum(*(np.abs(each.srgb - before.srgb) for each in (ours, theirs)))
    return _picture_score(ours, theirs, before, channel_max(change) > _VISIBLE)


def score_against_edit(found: Image, edited: Image, photo: Image) -> Score:
    """How near a result is to the photo as it was edited elsewhere, where either visibly differs
    from the original. What is transparent in `edited` was cropped away, and does not count.
    """
    return _prepared(edited, photo, max(found.shape)).score(found)


class _Pair:
    """A photo and its edited version, with all that the scores of several results share."""

    def __init__(self, edited: Image, photo: Image, side: int) -> None:
        edited = edited.within(side)
        self._shape = edited.shape
        self._known = np.full(edited.shape, True) if edited.alpha is None else edited.alpha > 0.99
        self._before, self._after = self._colours(photo), self._colours(edited)
        self._soft_before = blur(self._before.lab, 1)
        self._edited = self._differs(self._after)

    def score(self, found: Image) -> Score:
        ours = self._colours(found)
        changed = self._known & (self._edited | self._differs(ours))
        is_faint = changed.sum() < 1e-3 * self._known.sum()  # Or this photo was left alone.
        return _picture_score(ours, self._after, self._before, self._known if is_faint else changed)

    def _colours(self, image: Image) -> _Colours:
        return _Colours.of(image.changed(alpha=None).resized(self._shape))

    def _differs(self, colours: _Colours) -> Array:
        """Where they visibly differ from the original's."""
        return _distances(blur(colours.lab, 1), self._soft_before) > _VISIBLE_IN_A_FILE


_prepared = lru_cache(1)(_Pair)
"""A check scores two results in a row for each of a style's many sliders."""


def _squared_error(found: Any, truth: Any, photo: Image) -> float:
    a, b = footprint(found, photo.shape), footprint(truth, photo.shape)
    errors = (a - b)[np.maximum(a, b) > _VISIBLE]
    return float((errors**2).mean()) if errors.size else 0.0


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
    return score_against_answer(found, truth, photo).value


def _picture_score(found: _Colours, truth: _Colours, before: _Colours, where: Array) -> Score:
    """By the mean CIE76 distance on some of the pixels. About 2 is just noticeable."""

    def mean(plane: Array) -> float:
        return float(cv2.mean(plane, where.view(np.uint8))[0])

    error, untouched = (mean(_distances(each.lab, truth.lab)) for each in (found, before))
    return Score(error, mean(channel_sum(np.square(found.srgb - truth.srgb))) / 3, untouched)


def _distances(colours: Array, others: Array) -> Array:
    distances: Array = np.sqrt(channel_sum(np.square(colours - others)))
    return distances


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
