"""Hue, saturation and the balance of colours, with Photoshop's meanings."""

from typing import Annotated, Literal, TypeAlias, get_args

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least
from photograft.sdk import Range, node
from photograft.values import Array, Image
from photograft_nodes.adjust.tone import between_black_and_white
from photograft_nodes.composite.modes import (
    as_rgb,
    away_from_grey,
    ceiling,
    clamped,
    extremes,
    luminosity,
    with_luminosity,
)
from photograft_nodes.ranges import Signed, Tones, smoothstep

Colours: TypeAlias = Literal["all", "reds", "yellows", "greens", "cyans", "blues", "magentas"]
Weight: TypeAlias = Annotated[float, Range(-2, 3, slider=(-0.5, 1.5))]

_TINY = 1e-6


@node("adjust.hue_saturation")
def hue_saturation(
    image: Image,
    hue: Annotated[float, Range(-180, 180)] = 0.0,
    saturation: Signed = 0.0,
    lightness: Signed = 0.0,
    colours: Colours = "all",
) -> Image:
    """Turn the hues by some degrees, and change saturation and lightness, in some colours or all.

    A range of colours counts fully within 15 degrees of its hue, and fades out by 45.
    """
    if not (hue or saturation or lightness):
        return image
    top = ceiling(image)

    def of_all(pixels: Array) -> Array:
        pixels = _turned(pixels, hue) if hue else pixels
        pixels = _saturated(pixels, saturation, top) if saturation else pixels
        return pixels * (1 - abs(lightness)) + max(lightness, 0) if lightness else pixels

    def of_range(pixels: Array) -> Array:
        centre = 60 * (get_args(Colours).index(colours) - 1)
        away = _degrees_from(centre, cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV))
        weight = (1.5 - away / 30).clip(0, 1)
        if not weight.max():
            return pixels
        changed = _turned(pixels, hue * weight) if hue else pixels
        changed = _saturated(changed, saturation * weight, top) if saturation else changed
        if lightness:
            # Towards the pixel's own extreme, so that greys, whose hue is noise, stay as they are.
            goal = as_rgb(extremes(changed)[lightness > 0])
            changed = changed + (goal - changed) * as_rgb(abs(lightness) * weight)
        return np.where(as_rgb(weight) > 0, changed, pixels) if hue else changed

    return image.mapped(of_all if colours == "all" else of_range, continuous=True)


@node("adjust.hue_range")
def hue_range(
    image: Image,
    centre: Annotated[float, Range(-360, 720, slider=(0, 360))] = 30.0,
    width: Annotated[float, Range(5, 180)] = 50.0,
    hue: Annotated[float, Range(-180, 180, slider=(-60, 60))] = 0.0,
    saturation: Annotated[float, Range(-1, 3, slider=(-1, 1))] = 0.0,
    lightness: Annotated[float, Range(-3, 3, slider=(-1, 1))] = 0.0,
) -> Image:
    """Turn, saturate and lighten the colours around any hue, such as orange at 30 degrees.

    The effect is whole within a fifth of `width` from the centre, and fades out by `width`.
    A lightness of 1 doubles a pure colour's values, and leaves greys as they are.
    """
    top = ceiling(image)

    def change(pixels: Array) -> Array:
        hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
        weight = smoothstep(1.25 * (1 - _degrees_from(centre, hsv) / width))
        if not weight.max(initial=0):
            return pixels
        changed = _turned(pixels, hue * weight) if hue else pixels
        if saturation:
            changed = away_from_grey(changed, luminosity(changed), 1 + saturation * weight)
        if lightness:
            changed = changed * as_rgb(np.exp2(lightness * weight * hsv[..., 1].clip(0, 1)))
        return np.where(as_rgb(weight) > 0, clamped(changed, pixels, top), pixels)

    return image.mapped(change, continuous=True) if hue or saturation or lightness else image


@node("adjust.vibrance")
def vibrance(image: Image, amount: Signed = 0.0) -> Image:
    """Change the saturation of muted colours more than that of vivid ones."""
    top = ceiling(image)

    def enliven(pixels: Array) -> Array:
        low, high = extremes(pixels)
        muted = at_least(high, _TINY)
        np.divide(low, muted, out=muted).clip(0, 1, out=muted)
        muted *= amount * (0.6 if amount > 0 else 1)
        return _saturated_within(pixels, low, high, muted, top)

    return image.mapped(enliven, continuous=True) if amount else image


@node("adjust.colour_balance")
def colour_balance(
    image: Image,
    cyan_red: Signed = 0.0,
    magenta_green: Signed = 0.0,
    yellow_blue: Signed = 0.0,
    tones: Tones = "midtones",
    keep_luminosity: bool = True,
) -> Image:
    """Shift a range of tones towards cyan or red, magenta or green, and yellow or blue."""
    shift = np.array([cyan_red, magenta_green, yellow_blue], np.float32)

    def balance(pixels: Array) -> Array:
        if tones == "midtones":
            shifted = pixels ** np.exp2(-shift)
        else:
            nearness = 1 - pixels if tones == "shadows" else pixels
            shifted = (pixels + 0.4 * shift * nearness**2).clip(0, 1)
        return with_luminosity(shifted, luminosity(pixels)) if keep_luminosity else shifted

    if not shift.any():
        return image
    return image.mapped(
        between_black_and_white(balance), channelwise=not keep_luminosity, continuous=True
    )


@node("adjust.monochrome")
def monochrome(
    image: Image,
    reds: Weight = 0.4,
    yellows: Weight = 0.6,
    greens: Weight = 0.4,
    cyans: Weight = 0.6,
    blues: Weight = 0.2,
    magentas: Weight = 0.8,
) -> Image:
    """Black and white, with the grey that each of six pure hues becomes."""

    def mix(pixels: Array) -> Array:
        red, green, blue = cv2.split(pixels)
        grey = extremes(pixels)[0]
        for own, others, primary, opposite in (
            (red, (green, blue), reds, cyans),
            (green, (red, blue), greens, magentas),
            (blue, (red, green), blues, yellows),
        ):
            grey += primary * at_least(own - np.maximum(*others), 0)
            grey += opposite * at_least(np.minimum(*others) - own, 0)
        return as_rgb(at_least(grey, 0))

    return image.mapped(mix, continuous=True)


def _degrees_from(hue: float, hsv: Array) -> Array:
    away = np.abs(hsv[..., 0] - hue % 360)
    nearer: Array = np.minimum(away, 360 - away)
    return nearer


def _turned(pixels: Array, degrees: Array | float) -> Array:
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    hue = hsv[..., 0] + degrees
    hsv[..., 0] = hue - 360 * np.floor(hue / 360)
    turned: Array = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
    return turned


def _saturated(pixels: Array, amount: Array | float, top: float) -> Array:
    """HSL saturation times 1 + amount, or if that is positive over 1 - amount, up to full."""
    return _saturated_within(pixels, *extremes(pixels), amount, top)


def _saturated_within(
    pixels: Array, low: Array, high: Array, amount: Array | float, top: float
) -> Array:
    """It overwrites `low` and `high`, since fresh planes would not fit the processor's cache."""
    middle = cv2.addWeighted(low, 0.5, high, 0.5, 0)
    if np.max(amount) > 0:
        room = np.minimum(np.subtract(top, middle, out=low), middle, out=low)
        high -= middle
        high /= room.clip(_TINY, np.inf, out=room)
        np.maximum(high, np.subtract(1, amount, out=low), out=high)
        gain = np.divide(1, high.clip(0.01, 1, out=high), out=high)
    elif isinstance(amount, np.ndarray):
        gain = 1 + amount
    else:
        paler: Array = cv2.addWeighted(pixels, 1 + amount, as_rgb(middle), -amount, 0)
        return paler
    return away_from_grey(pixels, middle, gain)
