"""The guided upsampler: a small mask at a photo's size, following its edges."""

import math
from itertools import combinations_with_replacement
from typing import Any, Protocol, Self

import cv2
import numpy as np

from photograft.imaging.arithmetic import channel_sum
from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import Deferred, is_large, whole
from photograft.imaging.resample import resize, resize_part
from photograft.imaging.tiles import plainly_enlarged, standing_for
from photograft.imaging.window import Window


class Picture(Protocol):
    """What is needed here of `photograft.values.Image`, which is built on this package."""

    @property
    def shape(self) -> Shape: ...
    @property
    def pixels(self) -> Array: ...
    def changed(self, **fields: Any) -> Self: ...
    def cropped(self, window: Window) -> Self: ...
    def srgb(self) -> Array: ...
    def resized(self, shape: Shape) -> Self: ...
    def region(self, window: Window) -> Array: ...


def follow_edges(coverage: Array, image: Picture) -> Array:
    """A mask at the image's size. An enlarged one gains the detail of the edges that it lies on.

    Around each edge the mask is regressed on colour, as in the guided filter (He, Sun and Tang,
    2010), and the slope is applied to the detail that the small mask could not hold. So a flat
    or softly graded mask stays as it is, and shrinking the result gives the small mask back.
    """
    return whole(follow_edges_later(coverage, image))


def follow_edges_later(
    coverage: Array, image: Picture, small: Picture | None = None
) -> Array | Deferred:
    """`follow_edges` for a `Mask` to hold. A large one is worked out only where it is read.

    `small` is the image at the mask's size, if that is at hand.
    """
    if coverage.size >= math.prod(image.shape):
        return resize(coverage, image.shape)
    around = np.ones((3, 3), np.uint8)
    lowest, highest = cv2.erode(coverage, around), cv2.dilate(coverage, around)
    on_edge = cv2.dilate((highest - lowest > 0.02).view(np.uint8), around) > 0
    if not on_edge.any():
        return plainly_enlarged(coverage, image.shape)
    colours = (small or image).changed(alpha=None).resized(on_edge.shape).pixels
    slope, near = np.zeros_like(colours), Window.covering(on_edge).grown(2, on_edge.shape)
    slope[near] = _slope_on_colour(coverage[near], colours[near], on_edge[near])
    offset = coverage - channel_sum(slope * colours)

    shape, small_shape = image.shape, on_edge.shape

    def draw(window: Window) -> Array:
        fine = resize_part(offset, shape, window)
        under = window.scaled(shape, small_shape).grown(1, small_shape)
        edges = Window.covering(on_edge[under]).moved(*under.origin)
        part = window & edges.scaled(small_shape, shape)
        if not part.is_empty:
            gains, low, high = (resize_part(each, shape, part) for each in (slope, lowest, highest))
            gains *= image.region(part)
            own = fine[part.inside(window)]
            own += channel_sum(gains)
            np.minimum(np.maximum(own, low, out=own), high, out=own)
        return fine

    result = standing_for(coverage, shape, draw, (coverage > 0) | on_edge)
    return result if is_large(shape) else result.whole()


def _slope_on_colour(coverage: Array, pixels: Array, where: Array) -> Array:
    at = np.flatnonzero(where)

    def local_mean(plane: Array) -> Array:
        mean: Array = cv2.blur(plane, (5, 5)).take(at).astype(float)
        return mean

    planes = *cv2.split(pixels), coverage
    means = [*map(local_mean, planes)]
    moments = np.empty((4, 4, len(at)))
    for i, j in combinations_with_replacement(range(4), 2):
        moments[i, j] = moments[j, i] = local_mean(planes[i] * planes[j]) - means[i] * means[j]
    rows, with_mask = moments[:3, :3], moments[3, :3]
    rows[range(3), range(3)] += 3e-4
    # Cramer's rule, which for so many small systems is far quicker than LAPACK.
    adjugate = [np.cross(rows[i - 2], rows[i - 1], axis=0) for i in range(3)]
    solved = np.array([(row * with_mask).sum(0) for row in adjugate])
    slope = np.zeros_like(pixels)
    slope[where] = (solved / (adjugate[0] * rows[0]).sum(0)).T
    return slope
