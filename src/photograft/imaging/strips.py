"""Filters on large pictures, drawn in strips with a margin, and only where they are read."""

import math
from collections.abc import Callable
from functools import partial

import cv2

from photograft.imaging.arrays import Array
from photograft.imaging.deferred import STRIP_ROWS, Deferred
from photograft.imaging.resample import blur, resize, resize_part
from photograft.imaging.window import Window, band_rows

_SIGMA_WHEN_REDUCED = 2.4
"""In pixels. A blur so wide is interpolated to within 1/200 of the strongest edge."""
_GRID = 8
"""Strips are read from multiples of this, so that all are reduced on the same grid."""
WIDE = 2 * _GRID * _SIGMA_WHEN_REDUCED
"""From this sigma on, margins would cost more than drawing the picture a second time."""


def in_strips(source: Array | Deferred, change: Callable[[Array], Array], reach: float) -> Deferred:
    """A filter's result. It must keep the shape, and read no further than `reach` pixels."""
    shape, margin = source.shape[:2], math.ceil(reach)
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
    return _from_reduced(source, sigma, step)


def _from_reduced(source: Array | Deferred, sigma: float, step: int) -> Deferred:
    """Each band is shrunk by `step` and blurred across once, and only those small rows are kept."""
    shape, channels = source.shape[:2], source.shape[2:]
    rest = _rest(sigma, step)
    margin = math.ceil(3 * rest)
    weights = cv2.getGaussianKernel(2 * margin + 1, rest, cv2.CV_32F)
    # The picture is mirrored where it ends, and not where its last cell does.
    rows, columns = (n // step + (margin + 2 if n % step else 0) for n in shape)

    def across(window: Window) -> Array:
        around = Window(window.rows, window.grown(margin, (rows, columns)).columns)
        small = _mirrored(source, Window(*(slice(s.start * step, s.stop * step) for s in around)))
        while small.shape[:2] != around.shape:
            small = resize(small, (small.shape[0] // 2, small.shape[1] // 2))
        return _convolved(small, weights.T)[window.inside(around)]

    smeared = Deferred((rows, columns), across, channels)
    band = max(band_rows(shape[1]), step)
    smeared.keep(2 * (margin + 1) + band // step, band // step)
    if isinstance(source, Deferred):
        source.keep(2 * (step * (margin + 1) + band))

    def draw(window: Window) -> Array:
        cells = Window(*(slice(s.start // step, -(-s.stop // step)) for s in window))
        tall, wide = (cells.grown(by, (rows, columns)) for by in (margin + 1, 1))
        around = Window(tall.rows, wide.columns)
        soft = _convolved(smeared[around], weights)
        size = soft.shape[0] * step, soft.shape[1] * step
        return resize_part(soft, size, window.moved(*(-step * at for at in around.origin)))

    return Deferred(shape, draw, channels)


def _mirrored(source: Array | Deferred, window: Window) -> Array:
    """A window that may reach beyond the right and the bottom."""
    spans = zip(window, source.shape[:2], strict=True)
    held = Window(*(slice(max(min(s.start, 2 * n - s.stop), 0), min(s.stop, n)) for s, n in spans))
    if held == window:
        return source[window]
    below, right = (wanted.stop - own.stop for wanted, own in zip(window, held, strict=True))
    padded: Array = cv2.copyMakeBorder(source[held], 0, below, 0, right, cv2.BORDER_REFLECT)
    return padded[window.inside(held)]


def _convolved(array: Array, kernel: Array) -> Array:
    soft: Array = cv2.filter2D(array, -1, kernel, borderType=cv2.BORDER_REFLECT)
    return soft.reshape(array.shape)


def _from_small(source: Array | Deferred, sigma: float) -> Deferred:
    shape = source.shape[:2]
    # So small a picture costs nothing, and fewer pixels would make a wide blur less exact.
    step = min(sigma / _SIGMA_WHEN_REDUCED, max(max(shape) / 256, 1))
    size = max(1, round(shape[0] / step)), max(1, round(shape[1] / step))
    small = source.shrunk(size) if isinstance(source, Deferred) else resize(source, size)
    y, x = (_rest(sigma, full / own) for full, own in zip(shape, size, strict=True))
    soft = cv2.GaussianBlur(small, (0, 0), x, sigmaY=y, borderType=cv2.BORDER_REFLECT)
    soft = soft.reshape(small.shape)
    return Deferred(
        shape, partial(resize_part, soft, shape), source.shape[2:], partial(resize, soft)
    )


def _rest(sigma: float, step: float) -> float:
    """In pixels of a picture shrunk by `step`, less the blur of shrinking and enlarging again."""
    return math.sqrt(max((sigma / step) ** 2 - 0.25, 0.01))
