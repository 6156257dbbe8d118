"""Mapping each tone to another."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Literal, TypeAlias

import numpy as np

from photograft.imaging.arithmetic import at_least
from photograft.imaging.colour_space import power
from photograft.sdk import Range, node
from photograft.values import Array, Curve, Image
from photograft_nodes.composite.modes import as_rgb, ceiling, is_bounded, luminosity
from photograft_nodes.ranges import Fraction, Signed, ramp

Channel: TypeAlias = Literal["rgb", "red", "green", "blue"]

_CURVE_STEPS = 4096


@node("adjust.levels")
def levels(
    image: Image,
    black: Annotated[float, Range(0, 1, slider=(0, 0.5))] = 0.0,
    white: Annotated[float, Range(0, 1, slider=(0.5, 1))] = 1.0,
    gamma: Annotated[float, Range(0.1, 10, slider=(0.3, 3))] = 1.0,
    output_black: Fraction = 0.0,
    output_white: Fraction = 1.0,
    channel: Channel = "rgb",
) -> Image:
    """Stretch the tones between black and white. A gamma above 1 lightens the midtones."""
    if (black, white, gamma, output_black, output_white) == (0, 1, 1, 0, 1):
        return image
    top = ceiling(image)

    def remap(tones: Array) -> Array:
        tones = tones - black
        tones /= max(white - black, 1e-4)
        np.clip(tones, 0, top, out=tones)
        tones = power(tones, 1 / gamma)
        tones *= output_white - output_black
        tones += output_black
        return tones

    return _on_channel(image, channel, remap)


@node("adjust.curves")
def curves(image: Image, curve: Curve = Curve(), channel: Channel = "rgb") -> Image:
    """Map the tones through a smooth curve."""
    if curve == Curve():
        return image
    (table, slopes), top = _tabulated(curve), ceiling(image)

    def remap(tones: Array) -> Array:
        place = tones.clip(0, 1) * _CURVE_STEPS
        floor = np.floor(place)
        step = floor.astype(np.intp)
        mapped: Array = table.take(step) + slopes.take(step) * (place - floor)
        return mapped if top == 1 else mapped + np.maximum(tones - 1, 0)

    return _on_channel(image, channel, remap)


@node("adjust.brightness_contrast")
def brightness_contrast(
    image: Image,
    brightness: Annotated[float, Range(-1.5, 1.5, slider=(-1, 1))] = 0.0,
    contrast: Signed = 0.0,
) -> Image:
    """Lift or lower the midtones, and steepen or flatten them. Black and white stay."""
    if not (brightness or contrast):
        return image
    odds, turn = 3.0**brightness, 2 * np.pi

    def remap(tones: Array) -> Array:
        lifted = tones * odds / (1 + (odds - 1) * tones)
        steepened: Array = lifted - np.sin(turn * lifted) * (contrast / turn)
        return steepened

    return image.mapped(between_black_and_white(remap), channelwise=True)


@node("adjust.whites_blacks")
def whites_blacks(image: Image, whites: Signed = 0.0, blacks: Signed = 0.0) -> Image:
    """Lighten or darken the two ends of the tones, and hardly move the middle."""
    if not (whites or blacks):
        return image

    def remap(tones: Array) -> Array:
        rest = 1 - tones
        lighter, darker = tones * tones * tones, rest * rest * rest
        return at_least(tones + 0.25 * whites * lighter + 0.15 * blacks * darker, 0)

    return image.mapped(between_black_and_white(remap), channelwise=True)


@node("adjust.invert")
def invert(image: Image) -> Image:
    """Make a negative."""
    return image.mapped(lambda pixels: 1 - pixels.clip(0, 1), channelwise=True)


@node("adjust.threshold")
def threshold(image: Image, level: Fraction = 0.5, softness: Fraction = 0.0) -> Image:
    """White where the luminosity reaches a level, and black elsewhere."""
    low, high = level - softness / 2, level + softness / 2
    return image.mapped(lambda pixels: as_rgb(ramp(luminosity(pixels), low, high)))


def between_black_and_white(remap: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """Extends a function on values from 0 to 1: what lies beyond them is passed on."""

    def extended(tones: Array) -> Array:
        if is_bounded(tones):
            return remap(tones)
        bounded = tones.clip(0, 1)
        result: Array = remap(bounded) + (tones - bounded)
        return result

    return extended


@lru_cache(128)
def _tabulated(curve: Curve) -> tuple[Array, Array]:
    """Its values and slopes. `learn` applies the same few curves thousands of times."""
    table = curve(np.linspace(0, 1, _CURVE_STEPS + 1)).astype(np.float32)
    return table, np.diff(table, append=table[-1])


def _on_channel(image: Image, channel: Channel, remap: Callable[[Array], Array]) -> Image:
    def remap_one(pixels: Array) -> Array:
        pixels, index = pixels.copy(), ("red", "green", "blue").index(channel)
        pixels[..., index] = remap(pixels[..., index])
        return pixels

    return image.mapped(remap if channel == "rgb" else remap_one, channelwise=True)
