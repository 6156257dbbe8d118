"""Giving a surface another colour, whatever it had."""

from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least, exp, log
from photograft.imaging.resample import blur, resize_part
from photograft.sdk import Range, node
from photograft.values import Array, Colour, Image, Mask, Window
from photograft_nodes.composite.modes import luminosity
from photograft_nodes.ranges import Fraction, Radius

_SIZE = 256
_FLOOR = 0.04
"""Added to tones before they are compared, so that noise in the blacks is not taken for shading."""


@node("adjust.repaint")
def repaint(
    image: Image,
    mask: Mask | None = None,
    colour: Colour = Colour(0.1, 0.25, 0.7),
    texture: Annotated[float, Range(0, 2)] = 0.7,
    shadows: Fraction = 0.5,
    keep_dark: Fraction = 0.5,
    radius: Radius = 0.05,
) -> Image:
    """Give a surface a new colour and keep its shading: paint on a car, or snow on a field.

    The surface's usual tone, measured inside the mask over the radius, becomes the colour. Texture
    deepens the colour where the surface is darker than that, and `shadows` takes it to black.
    With `keep_dark`, a dark surface gets a darker colour. The whole picture is changed.
    """
    small = image.within(_SIZE)
    weight = np.ones(small.shape, np.float32) if mask is None else mask.at(small.shape)
    usual = surrounding_mean(_log_tone(small.pixels), weight, radius * small.diagonal)
    paint = image.native(colour).clip(0.01, 0.999)[None, None]
    dimming = np.exp(keep_dark * np.minimum(usual - _log_tone(paint), 0))
    depths = np.log(paint).ravel().tolist()

    def draw(window: Window) -> Array:
        shade = resize_part(usual, image.shape, window) - _log_tone(image.region(window))
        light = resize_part(dimming, image.shape, window) * exp(-shadows * at_least(shade, 0))
        thickness = exp(texture * shade)
        painted: Array = cv2.merge([exp(depth * thickness) * light for depth in depths])
        return painted

    return image.redrawn(draw)


def surrounding_mean(values: Array, weight: Array, sigma: float) -> Array:
    """The weighted mean around each pixel. Far from any weight it tends to the overall mean."""
    weight = weight + 1e-9
    near, wide = (blur(np.dstack([values * weight, weight]), s) for s in (sigma, 4 * sigma))
    sums = near + 0.01 * wide + 1e-4 * wide.mean(axis=(0, 1))
    mean: Array = sums[..., 0] / sums[..., 1]
    return mean


def _log_tone(pixels: Array) -> Array:
    return log(at_least(luminosity(pixels), 0) + _FLOOR)
