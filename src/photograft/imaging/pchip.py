"""Monotone cubic interpolation. SciPy has it too, but takes a fifth of a second to import."""

import numpy as np

from photograft.imaging.arrays import Array


def pchip(x: Array, y: Array, at: Array) -> Array:
    """The curve through points of rising `x`, which never overshoots and is flat beyond the ends.

    Its slopes are those of Fritsch and Butland (1984).
    """
    widths = np.diff(x)
    secants = np.diff(y) / widths
    slopes = _slopes(widths, secants)
    at = np.clip(at, x[0], x[-1])
    piece = np.searchsorted(x[1:-1], at, side="right")
    cubic = (slopes[:-1] + slopes[1:] - 2 * secants) / widths**2
    square = (secants - slopes[:-1]) / widths - cubic * widths
    step = at - x[piece]
    curve: Array = y[piece] + step * (slopes[piece] + step * (square[piece] + step * cubic[piece]))
    return curve


def _slopes(widths: Array, secants: Array) -> Array:
    """At each point: a weighted harmonic mean of the secants beside it, or 0 at a turn."""
    if len(secants) == 1:
        return secants.repeat(2)
    before, after = secants[:-1], secants[1:]
    weight = (widths[:-1] + 2 * widths[1:]) / (3 * (widths[:-1] + widths[1:]))
    product, mixed = before * after, weight * after + (1 - weight) * before
    inner = np.divide(product, mixed, out=np.zeros_like(product), where=product > 0)
    return np.hstack([_at_start(widths, secants), inner, _at_start(widths[::-1], secants[::-1])])


def _at_start(widths: Array, secants: Array) -> float:
    """That of the parabola through three points, as far as the first piece stays monotone."""
    slope = secants[0] + (secants[0] - secants[1]) * widths[0] / (widths[0] + widths[1])
    return float(sorted((0, slope, 3 * secants[0]))[1])
