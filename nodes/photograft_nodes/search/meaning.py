"""What a sketch shows, as a deep vector that can be compared with those of photos."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from photograft.values import Array, Sketch
from photograft.values.vectors import normalised
from photograft_nodes.features.deep import PATCH, embed
from photograft_nodes.search.lines import centre_lines

MEAN = Path(__file__).with_name("sketch_mean.txt")
"""What all drawings have in common, from scripts/fit_sketch_mean.py."""

_PATCHES, _CANVAS, _DRAWING = 16, 448, 390
_NEIGHBOURS, _UNRELATED, _PULL = 10, 0.3, 10.0


def meaning(sketch: Sketch) -> Array:
    """A unit vector. Without the mean, every sketch would find the photos of drawings."""
    return normalised(appearance(sketch) - _mean())


def appearance(sketch: Sketch) -> Array:
    """DINOv2's view of the sketch as a grey cut-out, which it knows far better than bare lines."""
    from scipy.ndimage import binary_fill_holes

    lines, canvas = centre_lines(sketch, _DRAWING), np.zeros((_CANVAS, _CANVAS), np.uint8)
    top, left = (_CANVAS - np.array(lines.shape)) // 2
    canvas[top : top + lines.shape[0], left : left + lines.shape[1]] = lines
    pen, gap = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)) for side in (5, 15))
    body = cv2.erode(binary_fill_holes(cv2.dilate(canvas, gap)).astype(np.uint8), gap)
    tone = (1 - cv2.dilate(canvas, pen)) * (1 - np.float32(0.4) * body)
    tone = cv2.resize(tone, (_PATCHES * PATCH,) * 2, interpolation=cv2.INTER_AREA)
    return normalised(embed(np.dstack([tone] * 3), (_PATCHES, _PATCHES)).whole)


def evened_out(scores: Array, vectors: Array) -> Array:
    """Each photo's score pulled towards those of the photos most like it.

    A sketch tells elephants from the rest only roughly, but photos of elephants know each other
    well. A photo like no other keeps its score.
    """
    likeness = vectors @ vectors.T
    np.fill_diagonal(likeness, -1)
    least = np.sort(likeness, axis=1)[:, -_NEIGHBOURS:][:, :1]
    pulls = _PULL * np.maximum(likeness - _UNRELATED, 0) * (likeness >= least)
    evened: Array = np.linalg.solve(np.diag(1 + pulls.sum(axis=1)) - pulls, scores)
    return evened


@cache
def _mean() -> Array:
    return np.loadtxt(MEAN, np.float32)
