"""Where in a photo a taught thing probably is, with a second look at small things."""

from typing import NamedTuple

import cv2
import numpy as np

from photograft.imaging.resample import resize, shape_within
from photograft.values import Array, Box, Shape, Window, patch_grid
from photograft.values.vectors import normalised
from photograft_nodes.select.objects import Outlined, blobs
from photograft_nodes.select.prototype import Prototype, peak
from photograft_nodes.select.views import Inputs

GRID_SIDE = 192
"""The long side of the maps on which things are found and their outlines are compared."""

SOFTNESS = 2
"""The odds are as steep as suits an outline. Divided by this, they are honest chances."""

_SHARE_OF_PEAK, _LEAST_LEVEL = 0.43, 0.25
_ODDS_PER_LEVEL = 7
_USUAL_CLARITY = 0.55
_WORTH_A_LOOK = 0.12
_SMALL = 1 / 15
"""Of the photo's area. At the default of 900 patches, such a thing is about 8 patches across."""
_CLOSER_PATCHES, _CLOSER_WEIGHT = 500, 0.7
_CELLS = 16
_TAPER = np.array([0.3, 0.8, 1, 1.05, 1.05, 1, 0.8, 0.3])
_TOWARDS_THE_MIDDLE = np.outer(_TAPER, _TAPER)


class Recognised(NamedTuple):
    odds: Array
    """The log odds that each place is on the thing."""
    peak: float
    """The prototype's score of the best places: 1 is as like the thing as the lessons are."""

    def expected_iou(self, outlined: Outlined | None = None) -> float:
        """The IoU that things like this one reached, by a linear fit on half of the tested classes.

        A result is good when its patches are much like the lessons', few of them are in doubt, the
        segmenter sees a clear outline, and it is one piece rather than scraps.
        """
        sharpness = (self.odds > 2).sum() / max((self.odds > -2).sum(), 1)
        areas = outlined.areas if outlined else np.array([b.sum() for b in blobs(self.odds > 0)])
        wholeness = areas.max(initial=0) / max(areas.sum(), 1e-9)
        clarity = outlined.clarity if outlined else _USUAL_CLARITY
        fitted = 0.25 * self.peak + 0.41 * sharpness + 0.22 * clarity + 0.27 * wholeness - 0.19
        return float(np.clip(fitted, 0.05, 0.95))


def recognise(prototype: Prototype, inputs: Inputs) -> Recognised:
    """Score the photo's patches, and then those of a close-up if what they show is small."""
    scores = prototype.scores(normalised(inputs.features.maps["deep"]))
    fine = np.array(resize(scores, shape_within(inputs.image.shape, GRID_SIDE)))
    candidates = np.maximum(as_odds(scores, peak(scores), _WORTH_A_LOOK), 0)
    if closer := _closer_look(inputs, candidates):
        box, vectors = closer
        part = fine[_window(box, fine.shape)]
        part += _CLOSER_WEIGHT * (resize(prototype.scores(vectors), part.shape) - part)
        scores = resize(fine, scores.shape)
    return Recognised(as_odds(fine, peak(scores)), peak(scores))


def as_odds(scores: Array, top: float, least_level: float = _LEAST_LEVEL) -> Array:
    """Log odds from a prototype's scores, the best of which are `top`.

    Another pose or light lowers all of a thing's scores together, so its outline lies at a share
    of the photo's own peak.
    """
    level = max(_SHARE_OF_PEAK * top, least_level)
    odds: Array = _ODDS_PER_LEVEL * (scores / level - 1)
    return odds


def _closer_look(inputs: Inputs, candidates: Array) -> tuple[Box, Array] | None:
    """The quarter of the photo that holds most of the small candidates, and its unit vectors."""
    marked = candidates > 0
    _, blobs = cv2.connectedComponents(marked.astype(np.uint8))
    small = marked & (np.bincount(blobs.ravel()) < _SMALL * blobs.size)[blobs]
    if inputs.backbone is None or small.sum() <= 0.3 * marked.sum():
        return None
    weight = resize((candidates * small).astype(np.float32), (_CELLS, _CELLS))
    quarters = np.lib.stride_tricks.sliding_window_view(weight, _TOWARDS_THE_MIDDLE.shape)
    held = (quarters * _TOWARDS_THE_MIDDLE).sum(axis=(2, 3))
    top, left = (int(cell) / _CELLS for cell in np.unravel_index(held.argmax(), held.shape))
    box = Box(left, top, left + 0.5, top + 0.5)
    close = inputs.image.cropped(_window(box, inputs.image.shape))
    seen = inputs.backbone.embed(close.srgb(), patch_grid(close.shape, _CLOSER_PATCHES))
    return box, normalised(seen.patches)


def _window(box: Box, shape: Shape) -> Window:
    def span(start: float, stop: float, size: int) -> slice:
        return slice(int(start * size), max(int(stop * size), int(start * size) + 1))

    return Window(span(box.top, box.bottom, shape[0]), span(box.left, box.right, shape[1]))
