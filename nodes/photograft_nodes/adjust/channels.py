"""Colour by arithmetic on red, green and blue."""

from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.sdk import Range, node
from photograft.values import Array, Curve, Image
from photograft_nodes.adjust.tone import between_black_and_white, curves
from photograft_nodes.composite.modes import as_rgb, ceiling, clamped, luminosity, with_luminosity
from photograft_nodes.ranges import Signed

Share: TypeAlias = Annotated[float, Range(-2, 3, slider=(-0.5, 1.5))]

_WARMTH_AND_TINT = np.array([[0.2, -0.0364, -0.35], [0.1475, -0.1025, 0.1475]])
"""Shifts of red, green and blue that have no luminosity."""


@node("adjust.saturation")
def saturation(image: Image, amount: Annotated[float, Range(-1, 3, slider=(-1, 1))] = 0.0) -> Image:
    """Move colours away from the grey of their own luminosity. At -1 they are that grey."""
    top = ceiling(image)

    def saturate(pixels: Array) -> Array:
        moved = cv2.addWeighted(pixels, 1 + amount, as_rgb(luminosity(pixels)), -amount, 0)
        return clamped(moved, pixels, top)

    return image.mapped(saturate, continuous=True) if amount else image


@node("adjust.colour_curves")
def colour_curves(
    image: Image, red: Curve = Curve(), green: Curve = Curve(), blue: Curve = Curve()
) -> Image:
    """Map each channel through a curve of its own, as for split toning or a film's colours."""
    return curves(curves(curves(image, red, "red"), green, "green"), blue, "blue")


@node("adjust.luminosity_curve")
def luminosity_curve(image: Image, curve: Curve = Curve()) -> Image:
    """Map the luminosity through a curve. Unlike curves on the channels, it leaves colour alone."""
    if curve == Curve():
        return image
    tones = np.linspace(0, 1, 1025)
    changes = (curve(tones) - tones).astype(np.float32)

    def remap(pixels: Array) -> Array:
        tone = luminosity(pixels)
        return with_luminosity(pixels, tone + np.interp(tone, tones, changes).astype(np.float32))

    return image.mapped(between_black_and_white(remap), continuous=True)


@node("adjust.split_tone")
def split_tone(
    image: Image,
    shadow_warmth: Signed = 0.0,
    shadow_tint: Signed = 0.0,
    midtone_warmth: Signed = 0.0,
    midtone_tint: Signed = 0.0,
    highlight_warmth: Signed = 0.0,
    highlight_tint: Signed = 0.0,
    black_warmth: Signed = 0.0,
    black_tint: Signed = 0.0,
    white_warmth: Signed = 0.0,
    white_tint: Signed = 0.0,
) -> Image:
    """Tint dark, middle and light tones apart, and keep their luminosity.

    Warmth runs from blue to orange, and tint from green to magenta. The sliders of black and white
    add to the darkest and the lightest third of the tones only, as to keep white clean.
    """
    amounts = [
        [shadow_warmth, shadow_tint],
        [midtone_warmth, midtone_tint],
        [highlight_warmth, highlight_tint],
        [black_warmth, black_tint],
        [white_warmth, white_tint],
    ]
    shifts = (amounts @ _WARMTH_AND_TINT).T

    def tint(pixels: Array) -> Array:
        light = luminosity(pixels)
        dark = 1 - light
        weights = cv2.merge([dark * dark, 2 * dark * light, light * light])
        tinted: Array = pixels + cv2.transform(weights, shifts[:, :3])
        if shifts[:, 3:].any():
            ends = cv2.merge([np.square((1 - 3 * tone).clip(0)) for tone in (light, dark)])
            tinted += cv2.transform(ends, shifts[:, 3:])
        return tinted.clip(0, 1)

    return image.mapped(between_black_and_white(tint), continuous=True) if shifts.any() else image


@node("adjust.offset")
def offset(image: Image, red: Signed = 0.0, green: Signed = 0.0, blue: Signed = 0.0) -> Image:
    """Add to each channel, in the shadows as much as in the highlights: a wash of colour."""
    shift, top = np.array([red, green, blue], np.float32), ceiling(image)
    if not shift.any():
        return image
    return image.mapped(lambda p: clamped(p + shift, p, top), channelwise=True)


@node("adjust.channel_mixer")
def channel_mixer(
    image: Image,
    red_from_red: Share = 1.0,
    red_from_green: Share = 0.0,
    red_from_blue: Share = 0.0,
    green_from_red: Share = 0.0,
    green_from_green: Share = 1.0,
    green_from_blue: Share = 0.0,
    blue_from_red: Share = 0.0,
    blue_from_green: Share = 0.0,
    blue_from_blue: Share = 1.0,
) -> Image:
    """Make each channel a weighted sum of all three."""
    matrix = np.array(
        [
            [red_from_red, red_from_green, red_from_blue],
            [green_from_red, green_from_green, green_from_blue],
            [blue_from_red, blue_from_green, blue_from_blue],
        ]
    )
    if np.array_equal(matrix, np.eye(3)):
        return image
    top = ceiling(image)
    return image.mapped(lambda p: clamped(cv2.transform(p, matrix), p, top), continuous=True)
