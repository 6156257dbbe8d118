"""Masks from the picture's own colours and tones."""

from collections.abc import Callable
from typing import Literal

import cv2
import numpy as np

from photograft.imaging.arithmetic import channel_sum
from photograft.sdk import node
from photograft.values import Array, Colour, Image, Mask, Window
from photograft_nodes.composite.modes import luminosity
from photograft_nodes.ranges import Fraction, ramp


@node("mask.colour_range")
def colour_range(
    image: Image,
    colour: Colour = Colour(0.3, 0.5, 0.2),
    fuzziness: Fraction = 0.3,
    lightness_weight: Fraction = 0.5,
) -> Mask:
    """Colours near a given one, fading out at a CIE L*a*b* distance of 100 times the fuzziness.

    With less weight on lightness, the same colour is found in sun and shade alike.
    """
    wanted = Image(np.array([[colour.rgb]], np.float32)).lab().ravel()
    weights = np.array([lightness_weight, 1, 1]) / 100
    difference = np.c_[np.diag(weights), -weights * wanted]

    def nearness(pixels: Array) -> Array:
        lab = cv2.cvtColor(pixels.clip(0, 1), cv2.COLOR_RGB2Lab)
        squares = channel_sum(cv2.transform(lab, difference) ** 2)
        return 1 - ramp(np.sqrt(squares), fuzziness / 4, fuzziness + 0.002)

    return _measured(image.in_profile(None), nearness)


@node("mask.luminance_range")
def luminance_range(
    image: Image, low: Fraction = 0.6, high: Fraction = 1.0, softness: Fraction = 0.2
) -> Mask:
    """The tones from low to high, fading out beyond both over the softness."""

    def within(pixels: Array) -> Array:
        tones = luminosity(pixels).clip(0, 1)
        both: Array = ramp(-tones, -high - softness, -high)
        return both * ramp(tones, low - softness, low) if low else both

    return _measured(image, within)


@node("mask.channel")
def channel(
    image: Image, channel: Literal["luminosity", "red", "green", "blue", "alpha"] = "luminosity"
) -> Mask:
    """A picture as a mask: selected where it is bright, or where it is opaque."""
    if channel == "alpha":
        return Mask(np.ones(image.shape, np.float32) if image.alpha is None else image.alpha)
    if channel == "luminosity":
        return _measured(image, luminosity)
    return _measured(image, lambda pixels: pixels[..., ("red", "green", "blue").index(channel)])


def _measured(image: Image, measure: Callable[[Array], Array]) -> Mask:
    """What is transparent has no colour, and is never selected."""

    def draw(window: Window) -> Array:
        coverage = measure(image.region(window)).clip(0, 1)
        return coverage if image.alpha is None else coverage * image.alpha[window]

    return Mask.deferred(image.shape, draw)
