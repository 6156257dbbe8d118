"""Tones that set themselves."""

import math

import numpy as np

from photograft.sdk import node
from photograft.values import Image, Mask
from photograft_nodes.adjust.tone import levels
from photograft_nodes.composite.glimpse import glimpse
from photograft_nodes.composite.modes import extremes, luminosity
from photograft_nodes.ranges import Fraction

_USUAL_MEANS = 0.35, 0.65


@node("adjust.auto_levels")
def auto_levels(image: Image, mask: Mask | None = None, amount: Fraction = 1.0) -> Image:
    """Spread a dull or dark photo over the whole range of tones, and hardly change a good one.

    A mask says where to measure. The whole picture is changed.
    """
    small = glimpse(image)
    counted = np.full(small.shape, True) if mask is None else mask.at(small.shape) > 0.5
    if small.alpha is not None:
        counted &= small.alpha > 0.5
    if not counted.any():
        return image
    low, high = (plane[counted] for plane in extremes(small.pixels))
    black = float(np.clip(np.quantile(low, 0.002) - 0.015, 0, 0.2))
    white = float(np.clip(np.quantile(high, 0.998) + 0.04, black + 0.45, 1))
    mean = (luminosity(small.pixels)[counted].mean() - black) / (white - black)
    mean = float(np.clip(mean, 0.2, 0.8))
    gamma = math.log(mean, float(np.clip(mean, *_USUAL_MEANS))) ** 0.45
    return levels(image, black * amount, 1 + (white - 1) * amount, gamma**amount)
