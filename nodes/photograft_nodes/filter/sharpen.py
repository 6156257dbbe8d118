"""Sharpening as photo editors do it."""

import math
from typing import Annotated

import numpy as np

from photograft.imaging.resample import blur
from photograft.sdk import Length, Range, node
from photograft.values import Array, Image
from photograft_nodes.composite.modes import as_rgb, luminosity
from photograft_nodes.filter._nonlinear import filtered_colours


@node("filter.sharpen")
def sharpen(
    image: Image,
    amount: Annotated[float, Range(0, 5, slider=(0, 2))] = 0.8,
    radius: Annotated[float, Length(0, 0.01, slider=(0, 0.002))] = 0.0003,
    masking: Annotated[float, Range(0, 0.2, slider=(0, 0.04))] = 0.005,
    limit: Annotated[float, Range(0.01, 1, slider=(0.01, 0.3))] = 0.08,
) -> Image:
    """Sharpen fine detail, without coloured fringes, louder noise or halos.

    Detail fainter than `masking` is left alone, as in a sky or on skin. So are edges stronger than
    `limit`, which are sharp already. Both are fractions of white.
    """
    sigma = radius * image.diagonal
    if not (amount and sigma):
        return image

    def sharpened(pixels: Array) -> Array:
        tones = luminosity(pixels)
        detail = tones - blur(tones, sigma)
        energy = blur(detail * detail, 2 * sigma) + 1e-12
        detail *= amount * energy / ((energy + masking**2) * (1 + (energy / limit**2) ** 2))
        sharp: Array = np.maximum(pixels + as_rgb(detail), pixels.clip(-np.inf, 0))
        return sharp

    return filtered_colours(image, sharpened, math.ceil(12 * sigma) + 2)
