"""Reducing a sensor's noise."""

from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least
from photograft.sdk import Length, Range, node
from photograft.values import Array, Image
from photograft_nodes.filter._nonlinear import filtered_colours

Noise = Annotated[float, Range(0, 0.5, slider=(0, 0.1))]


@node("filter.denoise")
def denoise(
    image: Image,
    luminance: Noise = 0.02,
    colour: Noise = 0.05,
    radius: Annotated[float, Length(0, 0.01, slider=(0, 0.003))] = 0.0008,
) -> Image:
    """Smooth away noise, and keep the edges that stand out from it.

    `luminance` and `colour` are the strongest variations to remove, as fractions of white.
    This is the guided filter of He, Sun and Tang (2010), with each channel as its own guide.
    """
    reach = round(radius * image.diagonal)
    if not (reach and (luminance or colour)):
        return image
    variances = np.array([luminance, colour, colour], np.float32) ** 2 + 1e-12

    def mean(array: Array) -> Array:
        averaged: Array = cv2.blur(array, (2 * reach + 1, 2 * reach + 1))
        return averaged

    def smoothed(pixels: Array) -> Array:
        channels = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)
        local = mean(channels)
        spread = at_least(mean(channels * channels) - local * local, 0)
        kept = spread / (spread + np.tile(variances, (spread.shape[1], 1)))
        smooth = mean(kept) * channels + mean((1 - kept) * local)
        denoised: Array = cv2.cvtColor(smooth, cv2.COLOR_YCrCb2RGB)
        return denoised

    return filtered_colours(image, smoothed, 2 * reach)
