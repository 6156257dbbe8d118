"""Local tone mapping."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least, exp
from photograft.imaging.arrays import read_only
from photograft.imaging.resample import resize_part
from photograft.sdk import Range, checkpoint, node
from photograft.values import Array, Image, Window
from photograft_nodes.composite.modes import luminosity
from photograft_nodes.ranges import Signed

_ANALYSIS_SIZE = 768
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

    from photograft_nodes.adjust import _tone_kernels as kernels

    [brightest] = kernels.logs_of(np.array([white], np.float32))
    squeeze = (brightest - kernels.WHITE) / kernels.above_middle(brightest) if white > 1 else 0
    curve = np.array([squeeze, dark, bright], np.float32)
    logs = kernels.logs_of(small.ravel()).reshape(small.shape)
    missing = _missing_detail(logs, lambda tones: kernels.curved(tones, curve), 1 + detail)
    model = _local_lines(logs, missing)

    def remap(window: Window, pixels: Array) -> Array:
        lines = (resize_part(plane, image.shape, window) for plane in model)
        flat = (read_only(each.ravel()) for each in (pixels, luminosity(pixels), *lines))
        mapped: Array = kernels.remapped(*flat, curve)
        return mapped.reshape(pixels.shape)

    return image.redrawn(lambda window: image.recoloured(window, partial(remap, window)))


def _missing_detail(logs: Array, curve: Callable[[Array], Array], contrast: float) -> Array:
    """What to add to the curve's output, by the fast filter of Aubry and others (2014)."""
    guides, step = _pyramid(logs), _DETAIL / 1.5
    bands = [np.zeros_like(level) for level in guides]
    for index in range(int(logs.min() // step), int(logs.max() // step) + 2):
        checkpoint()
        tone = index * step
        below, above = curve(np.array([tone - step, tone + step], np.float32)).tolist()
        slope = (above - below) / (2 * step)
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
