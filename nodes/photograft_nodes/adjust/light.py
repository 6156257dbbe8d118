"""Changes of the light itself, which are gains on linear values."""

from typing import Annotated, TypeAlias

import numpy as np

from photograft.imaging.arithmetic import scaled
from photograft.imaging.colour_space import LUMA, from_linear, to_linear
from photograft.sdk import Range, node
from photograft.values import Array, Image

Shift: TypeAlias = Annotated[float, Range(-3, 3, slider=(-1, 1))]


@node("adjust.exposure")
def exposure(image: Image, stops: Annotated[float, Range(-20, 20, slider=(-3, 3))] = 0.0) -> Image:
    """Double the light for each stop. Highlights go beyond white, and can be brought back."""
    return _amplified(image, np.full(3, 2.0**stops)) if stops else image


@node("adjust.white_balance")
def white_balance(
    image: Image, temperature: Shift = 0.0, tint: Shift = 0.0, keep_white: bool = False
) -> Image:
    """Warm or cool the light, and tint it magenta or green. Greys keep their luminance.

    A temperature of 1 is one stop more red and one less blue. A tint of 1 is one less green. With
    `keep_white`, blown highlights such as lamps stay white, where they would take on the new tint.
    """
    if not (temperature or tint):
        return image
    gains = np.exp2([temperature, -tint, -temperature])
    gains /= gains @ LUMA
    return _keeping_white(image, gains) if keep_white else _amplified(image, gains)


def _keeping_white(image: Image, gains: Array) -> Image:
    """Each gain fades out towards white, as it would have behind a camera's tone curve."""

    def balance(pixels: Array) -> Array:
        light = to_linear(pixels)
        balanced = scaled(light, gains) / (1 + scaled(light.clip(0, 1) ** 4, gains - 1))
        return from_linear(np.minimum(balanced, np.maximum(light, 1)))

    return image.in_working_space().mapped(balance, channelwise=True, any_gamut=True)


def _amplified(image: Image, gains: Array) -> Image:
    def amplify(pixels: Array) -> Array:
        return from_linear(scaled(to_linear(pixels), gains))

    return image.in_working_space().mapped(amplify, channelwise=True, any_gamut=True)
