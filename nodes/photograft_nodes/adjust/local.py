"""Local tone mapping."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least, exp, log
from photograft.imaging.resample import resize_part
from photograft.sdk import Range, checkpoint, node
from photograft.values import Array, Image, Window
from photograft_nodes.composite.modes import luminosity, spread, with_luminosity
from photograft_nodes.ranges import Signed

_ANALYSIS_SIZE = 768
_FLOOR = 0.03
"""Added to tones before the logarithm, so that noise in the blacks does not count as detail."""
_WHITE = float(np.log2(1 + _FLOOR))
_DETAIL = 0.35
"""Differences of the log2 of tones up to about this are detail. Greater ones are edges."""


@node("adjust.tone_map")
def tone_map(
    image: Image,
    shadows: Signed = 0.5,
    highlights: Signed = -0.5,
    detail: Annotated[float, Range(-1, 2)] = 0.2,
) -> Image:
    """Lighten or darken shadows and highlights while keeping their detail, without halos.

    Light beyond white is brought within it. A global curve moves the tones, and a local Laplacian
    filter (Paris, Hasinoff and Kautz 2011) gives small differences the contrast that they had.
    """
    small = luminosity(image.within(_ANALYSIS_SIZE).pixels)
    white = max(1.0, float(np.quantile(small, 0.999))) ** 1.15  # With room for its detail.
    if white == 1 and not (shadows or highlights or detail):
        return image

    # With these factors the curve still rises everywhere at the sliders' ends.
    dark = shadows * (1.6 if shadows > 0 else 0.8)
    bright = highlights * (1.6 if highlights < 0 else 0.8)

    brightest = _log(np.array(white))
    squeeze = float((brightest - _WHITE) / _above_middle(brightest))

    def curve(logs: Array) -> Array:
        logs = logs - squeeze * _above_middle(logs) if white > 1 else logs
        tone = (_exp2(logs) - _FLOOR).clip(0, 1)
        rest = 1 - tone
        return _log(tone + tone * rest * (dark * rest**2 + bright * tone**2))

    logs = _log(small)
    model = _local_lines(logs, _missing_detail(logs, curve, 1 + detail))

    def remap(window: Window, pixels: Array) -> Array:
        logs = _log(luminosity(pixels))
        slope, offset = (resize_part(plane, image.shape, window) for plane in model)
        mapped, extra = curve(logs), slope * logs + offset
        room = at_least(_WHITE - mapped, 1e-4)
        tanh = 1 - 2 / (exp((2 * extra / room).clip(0, 30)) + 1)
        mapped += np.minimum(extra, room * tanh)  # Detail never clips to white.
        tone = (_exp2(mapped) - _FLOOR).clip(0, 1)
        return with_luminosity(pixels * spread(_exp2(mapped - logs)), tone)

    return image.redrawn(lambda window: image.recoloured(window, partial(remap, window)))


def _log(tones: Array) -> Array:
    logs: Array = log(at_least(tones, 0) + _FLOOR) * (1 / math.log(2))
    return logs


def _exp2(logs: Array) -> Array:
    return exp(logs * math.log(2))


def _above_middle(logs: Array) -> Array:
    """How far tones lie above middle grey, and smoothly 0 below it."""
    above: Array = np.logaddexp2(0, 4 * (logs + 1)) / 4
    return above


def _missing_detail(logs: Array, curve: Callable[[Array], Array], contrast: float) -> Array:
    """What to add to the curve's output, by the fast filter of Aubry and others (2014)."""
    guides, step = _pyramid(logs), _DETAIL / 1.5
    bands = [np.zeros_like(level) for level in guides]
    for index in range(int(logs.min() // step), int(logs.max() // step) + 2):
        checkpoint()
        tone = index * step
        slope = float(np.diff(curve(tone + np.array([-step, step])))[0]) / (2 * step)
        away, gain = logs - tone, contrast * max(slope, 1) - slope
        remapped = _pyramid(gain * away * exp(at_least(away**2 / (-2 * _DETAIL**2), -30)))
        for band, guide, (fine, coarse) in zip(bands, guides, pairwise(remapped), strict=False):
            nearness = at_least(1 - np.abs(guide - tone) / step, 0)
            band += nearness * (fine - cv2.pyrUp(coarse, dstsize=fine.shape[::-1]))
    variances = [squares - mean**2 for squares, mean in zip(_pyramid(logs**2), guides, strict=True)]
    total = bands.pop()
    for band in reversed(bands):
        total, variance = (cv2.pyrUp(a, dstsize=band.shape[::-1]) for a in (total, variances.pop()))
        # Coefficients that straddle a strong edge would leave a faint glow beside it.
        total += band / (1 + (variance / (2 * _DETAIL**2)) ** 2)
    return total


def _pyramid(plane: Array) -> list[Array]:
    levels = [plane]
    while max(levels[-1].shape) > 12:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def _local_lines(x: Array, y: Array) -> tuple[Array, Array]:
    """Slope and offset of y against x around each pixel, so that y can follow sharper edges."""

    def mean(plane: Array) -> Array:
        averaged: Array = cv2.blur(plane, (3, 3))
        return averaged

    slope = (mean(x * y) - mean(x) * mean(y)) / (mean(x * x) - mean(x) ** 2 + 1e-3)
    return mean(slope), mean(mean(y) - slope * mean(x))
