"""Output sharpening: making up for the softness that scaling, a screen or paper adds."""

import math

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.colour_space import LUMA

_OVERSHOOT = 0.25


def reach(sigma: float) -> int:
    """How many pixels around a window `sharpened` must see to give what the whole picture would."""
    return math.ceil(3 * sigma)


def sharpened(pixels: Array, alpha: Array | None, sigma: float, amount: float) -> Array:
    """An unsharp mask of `sigma` pixels on the luma alone, so that edges gain no coloured fringe.

    Of what goes beyond a pixel's lightest or darkest neighbour, most is dropped: that is the halo.
    """
    side = 2 * reach(sigma) + 1
    luma = cv2.transform(pixels, LUMA[None])

    def blurred(plane: Array) -> Array:
        soft: Array = cv2.GaussianBlur(plane, (side, side), sigma)
        return soft

    if alpha is None:
        detail = luma - blurred(luma)
    else:  # What is transparent has no colour to contrast with.
        detail = luma * blurred(alpha) - blurred(luma * alpha)
    sharp = luma + amount * detail
    held = np.clip(sharp, cv2.erode(luma, None), cv2.dilate(luma, None))
    result: Array = pixels + (held + _OVERSHOOT * (sharp - held) - luma)[..., None]
    return result
