"""Filters on large pictures, drawn in strips with a margin, and only where they are read."""

import math
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.deferred import STRIP_ROWS, Deferred
from photograft.imaging.resample import blur, resize, resize_part
from photograft.imaging.window import Window

_SIGMA_WHEN_REDUCED = 2.4
"""In pixels. A blur so wide is interpolated to within 1/200 of the strongest edge."""
_GRID = 8
"""Strips are read from multiples of this, so that all are reduced on the same grid."""
WIDE = 2 * _GRID * _SIGMA_WHEN_REDUCED
"""From this sigma on, margins would cost more than drawing the picture a second time."""


def in_strips(source: Array | Deferred, change: Callable[[Array], Array], reach: float) -> Deferred:
    """A filter's result. It must keep the shape, and read no further than `reach` pixels."""
    shape, margin = (source.shape[0], source.shape[1]), math.ceil(reach)
    rows = STRIP_ROWS * max(1, math.ceil(2 * margin / STRIP_ROWS))

    def draw(window: Window) -> Array:
        spans = (
            slice((s.start - margin) // _GRID * _GRID, -(-(s.stop + margin) // _GRID) * _GRID)
            for s in window
        )
        around = Window(*spans) & Window.whole(shape)
        return change(source[around])[window.inside(around)]

    if isinstance(source, Deferred):
        source.keep(2 * (rows + margin + _GRID))
    result = Deferred(shape, draw, source.shape[2:])
    result.keep(0, rows)
    return result


def blurred(source: Array | Deferred, sigma: float, wide: float = WIDE) -> Deferred:
    """A Gaussian blur. From a sigma of `wide`, it is made whole at a small size and enlarged."""
    if sigma >= max(wide, 2 * _SIGMA_WHEN_REDUCED):
        return _from_small(source, sigma)
    step = 2 ** int(math.log2(max(sigma / _SIGMA_WHEN_REDUCED, 1)))
    if step == 1:
        return in_strips(source, lambda strip: blur(strip, sigma), 4 * sigma + 1)

    margin = step * math.ceil(4 * sigma / step + 1)

    def reduced(strip: Array) -> Array:
        rows, columns = strip.shape[:2]
        if rows % step or columns % step:
            # At the picture's end. It is mirrored there, and not where its last cell ends.
            below, right = (n % step and margin - n % step for n in (rows, columns))
            strip = cv2.copyMakeBorder(strip, 0, below, 0, right, cv2.BORDER_REFLECT)
        small = resize(strip, (strip.shape[0] // step, strip.shape[1] // step))
        return resize(_blur_between(small, sigma, step, step), strip.shape[:2])[:rows, :columns]

    return in_strips(source, reduced, margin)


def _from_small(source: Array | Deferred, sigma: float) -> Deferred:
    shape = source.shape[0], source.shape[1]
    # So small a picture costs nothing, and fewer pixels would make a wide blur less exact.
    step = min(sigma / _SIGMA_WHEN_REDUCED, max(max(shape) / 256, 1))
    size = max(1, round(shape[0] / step)), max(1, round(shape[1] / step))
    small = source.shrunk(size) if isinstance(source, Deferred) else resize(source, size)
    soft = _blur_between(small, sigma, shape[0] / size[0], shape[1] / size[1])
    return Deferred(
        shape, partial(resize_part, soft, shape), source.shape[2:], partial(resize, soft)
    )


def _blur_between(small: Array, sigma: float, down: float, across: float) -> Array:
    """Less the blur of shrinking by those factors, and of enlarging again."""
    x, y = (np.sqrt(max((sigma / step) ** 2 - 0.25, 0.01)) for step in (across, down))
    soft: Array = cv2.GaussianBlur(small, (0, 0), x, sigmaY=y, borderType=cv2.BORDER_REFLECT)
    return soft.reshape(small.shape)
