"""Local tone mapping."""

import math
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
from photograft_nodes.composite.modes import luminosity, with_luminosity
from photograft_nodes.ranges import Signed

_ANALYSIS_SIZE = 768
_DETAIL = 0.35
"""Differences of the log2 of tones up to about this are detail. Greater ones are edges."""
_CLARITY_RANGE = 0.2
"""The same for clarity, of the tones themselves."""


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
    white = _white(small)
    if white == 1 and not (shadows or highlights or detail):
        return image
    return _mapped(image, small, white, shadows, highlights, detail)


@node("adjust.shadows_highlights")
def shadows_highlights(image: Image, shadows: Signed = 0.4, highlights: Signed = 0.0) -> Image:
    """Lighten or darken the shadows and the highlights. They keep their detail, and get no halo.

    Darkening the highlights also brings back light that lies beyond white.
    """
    if not (shadows or highlights):
        return image
    small = luminosity(image.within(_ANALYSIS_SIZE).pixels)
    return _mapped(image, small, _white(small) ** max(-highlights, 0), shadows, highlights, 0)


@node("adjust.clarity")
def clarity(image: Image, amount: Annotated[float, Range(-1, 2, slider=(-1, 1))] = 0.3) -> Image:
    """Strengthen or soften local contrast. Strong edges stay as they are, and so get no halo."""
    if not amount:
        return image
    small = luminosity(image.within(_ANALYSIS_SIZE).srgb())
    bands = _amplified_bands(small, _CLARITY_RANGE, lambda tone, step: amount, 3)
    total = bands.pop()
    for band in reversed(bands):
        total = cv2.pyrUp(total, dstsize=band.shape[::-1]) + band
    model = guided_coefficients(small, total, 1, 1e-5)

    def clearer(window: Window, pixels: Array) -> Array:
        slope, offset = (resize_part(plane, image.shape, window) for plane in model)
        bounded = pixels.clip(0, 1)
        tones = luminosity(bounded)
        changed: Array = with_luminosity(bounded, (tones + slope * tones + offset).clip(0, 1))
        changed += pixels - bounded
        return changed

    return image.redrawn(lambda window: image.recoloured(window, partial(clearer, window)))


def _white(tones: Array) -> float:
    """The lightest tone that matters, with room for its detail. It is at least 1."""
    return math.pow(max(1.0, float(np.quantile(tones, 0.999))), 1.15)


def _mapped(
    image: Image, small: Array, white: float, shadows: float, highlights: float, detail: float
) -> Image:
    """`small` is the luminosity at the size of analysis, and `white` is brought down to 1."""
    # With these factors the curve still rises everywhere at the sliders' ends.
    dark = shadows * (1.6 if shadows > 0 else 0.8)
    bright = highlights * (1.6 if highlights < 0 else 0.8)

    from photograft_nodes.adjust import _tone_kernels as kernels

    [brightest] = kernels.logs_of(np.array([white], np.float32))
    squeeze = (brightest - kernels.WHITE) / kernels.above_middle(brightest) if white > 1 else 0
    curve = np.array([squeeze, dark, bright], np.float32)
    logs = kernels.logs_of(small.ravel()).reshape(small.shape)
    missing = _missing_detail(logs, lambda tones: kernels.curved(tones, curve), 1 + detail)
    model = guided_coefficients(logs, missing, 1, 1e-3)

    def remap(window: Window, pixels: Array) -> Array:
        coefficients = (resize_part(plane, image.shape, window) for plane in model)
        flat = (read_only(each.ravel()) for each in (pixels, luminosity(pixels), *coefficients))
        mapped: Array = kernels.remapped(*flat, curve)
        return mapped.reshape(pixels.shape)

    return image.redrawn(lambda window: image.recoloured(window, partial(remap, window)))


def _missing_detail(logs: Array, curve: Callable[[Array], Array], contrast: float) -> Array:
    """What to add to the curve's output."""

    def gain(tone: float, step: float) -> float:
        below, above = curve(np.array([tone - step, tone + step], np.float32)).tolist()
        slope = float(above - below) / (2 * step)
        return contrast * max(slope, 1) - slope

    guides, bands = _pyramid(logs), _amplified_bands(logs, _DETAIL, gain)
    variances = [squares - mean**2 for squares, mean in zip(_pyramid(logs**2), guides, strict=True)]
    total = bands.pop()
    for band in reversed(bands):
        total, variance = (cv2.pyrUp(a, dstsize=band.shape[::-1]) for a in (total, variances.pop()))
        # Coefficients that straddle a strong edge would leave a faint glow beside it.
        total += band / (1 + (variance / (2 * _DETAIL**2)) ** 2)
    return total


def _amplified_bands(
    tones: Array, detail: float, gain: Callable[[float, float], float], coarsest: int = 12
) -> list[Array]:
    """The Laplacian pyramid of a picture's detail, by the fast filter of Aubry and others (2014).

    Differences up to about `detail` count. `gain` gets a tone, and the step to the next.
    """
    guides, step = _pyramid(tones, coarsest), detail / 1.5
    bands, places = [np.zeros_like(level) for level in guides], [level / step for level in guides]
    for index in range(int(tones.min() // step), int(tones.max() // step) + 2):
        checkpoint()
        away = tones - (tone := index * step)
        bell = exp(at_least(cv2.multiply(away, away, scale=-0.5 / detail**2), -30))
        remapped = _pyramid(cv2.multiply(away, bell, scale=gain(tone, step)), coarsest)
        for band, place, (fine, coarse) in zip(bands, places, pairwise(remapped), strict=False):
            nearness = place - index
            np.subtract(1, np.abs(nearness, out=nearness), out=nearness)
            fine -= cv2.pyrUp(coarse, dstsize=fine.shape[::-1])
            cv2.accumulateProduct(nearness.clip(0, 1, out=nearness), fine, band)
    return bands


def _pyramid(plane: Array, coarsest: int = 12) -> list[Array]:
    levels = [plane]
    while max(levels[-1].shape) > coarsest:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def guided_coefficients(x: Array, y: Array, reach: int, noise: float) -> tuple[Array, Array]:
    """Slope and offset of y against x around each pixel, so that y can follow sharper edges.

    This is the guided filter of He, Sun and Tang (2010). `noise` is a variance of x to ignore.
    """

    def mean(plane: Array) -> Array:
        averaged: Array = cv2.blur(plane, (2 * reach + 1, 2 * reach + 1))
        return averaged

    slope = (mean(x * y) - mean(x) * mean(y)) / (mean(x * x) - mean(x) ** 2 + noise)
    return mean(slope), mean(mean(y) - slope * mean(x))
