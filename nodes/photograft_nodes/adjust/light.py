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
def white_balance(image: Image, temperature: Shift = 0.0, tint: Shift = 0.0) -> Image:
    """Warm or cool the light, and tint it magenta or green. Greys keep their luminance.

    A temperature of 1 is one stop more red and one less blue. A tint of 1 is one less green.
    """
    if not (temperature or tint):
        return image
    gains = np.exp2([temperature, -tint, -temperature])
    return _amplified(image, gains / (gains @ LUMA))


def _amplified(image: Image, gains: Array) -> Image:
    def amplify(pixels: Array) -> Array:
        return from_linear(scaled(to_linear(pixels), gains))

    return image.in_working_space().mapped(amplify, channelwise=True, any_gamut=True)
