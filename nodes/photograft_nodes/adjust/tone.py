"""Levels and curves."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeAlias

import numpy as np

from photograft.sdk import Range, node
from photograft.values import Array, Curve, Image

Channel: TypeAlias = Literal["rgb", "red", "green", "blue"]
Level: TypeAlias = Annotated[float, Range(0, 1)]

_CURVE_STEPS = 4096


@node("adjust.levels")
def levels(
    image: Image,
    black: Annotated[float, Range(0, 1, slider=(0, 0.5))] = 0.0,
    white: Annotated[float, Range(0, 1, slider=(0.5, 1))] = 1.0,
    gamma: Annotated[float, Range(0.1, 10, slider=(0.3, 3))] = 1.0,
    output_black: Level = 0.0,
    output_white: Level = 1.0,
    channel: Channel = "rgb",
) -> Image:
    """Stretch the tones between black and white. A gamma above 1 lightens the midtones."""
    if (black, white, gamma, output_black, output_white) == (0, 1, 1, 0, 1):
        return image

    def remap(tones: Array) -> Array:
        tones = tones - black
        tones /= max(white - black, 1e-4)
        np.clip(tones, 0, None if image.depth == 32 else 1, out=tones)
        tones **= 1 / gamma
        tones *= output_white - output_black
        tones += output_black
        return tones

    return _on_channel(image, channel, remap)


@node("adjust.curves")
def curves(image: Image, curve: Curve = Curve(), channel: Channel = "rgb") -> Image:
    """Map the tones through a smooth curve."""
    if curve == Curve():
        return image
    table = curve(np.linspace(0, 1, _CURVE_STEPS + 1)).astype(np.float32)
    slopes = np.diff(table, append=table[-1])

    def remap(tones: Array) -> Array:
        place = np.clip(tones, 0, 1) * _CURVE_STEPS
        step = place.astype(np.uint16)
        mapped: Array = table[step] + slopes[step] * (place - step)
        return mapped

    return _on_channel(image, channel, remap)


def _on_channel(image: Image, channel: Channel, remap: Callable[[Array], Array]) -> Image:
    if channel == "rgb":
        return image.with_pixels(remap(image.pixels))
    pixels, index = image.pixels.copy(), ("red", "green", "blue").index(channel)
    pixels[..., index] = remap(pixels[..., index])
    return image.with_pixels(pixels)
