"""Brushes that paint a mask, a colour, light or softness."""

from collections.abc import Callable
from typing import Annotated, TypeAlias

import numpy as np

from photograft.drawing.brush import Brush, Pressure
from photograft.imaging.colour_space import power
from photograft.sdk import Length, Range, node
from photograft.values import Array, Colour, Image, Mask, Strokes, Window
from photograft_nodes.adjust.tone import between_black_and_white
from photograft_nodes.composite.apply import mix
from photograft_nodes.composite.modes import Blend
from photograft_nodes.generate.patterns import flat
from photograft_nodes.ranges import Fraction, Tones

Size: TypeAlias = Annotated[float, Range(0.01, 100, slider=(0.25, 4))]


@node("paint.mask")
def paint_mask(
    image: Image,
    strokes: Strokes = Strokes(),
    mask: Mask | None = None,
    size: Size = 1.0,
    hardness: Fraction = 0.5,
    opacity: Fraction = 1.0,
    flow: Fraction = 1.0,
    pressure: Pressure = "size",
) -> Mask:
    """Brush a mask for the image, or add to and erase from a wired one.

    Size multiplies the strokes' diameters. A stroke builds up by flow, as far as opacity.
    """
    if mask is not None and strokes.is_empty:
        return mask
    return Brush(hardness, opacity, flow, pressure, size).mask(strokes, image.shape, mask)


@node("paint.colour")
def paint_colour(
    image: Image,
    strokes: Strokes = Strokes(),
    colour: Colour = Colour(0, 0, 0),
    size: Size = 1.0,
    hardness: Fraction = 0.5,
    opacity: Fraction = 1.0,
    flow: Fraction = 1.0,
    pressure: Pressure = "size",
    blend: Blend = "normal",
) -> Image:
    """Paint with a colour. The image keeps its transparency, as with every brush."""
    painted = Brush(hardness, opacity, flow, pressure, size).mask(strokes, image.shape)
    return mix(image, flat(image, colour), painted, blend=blend)


@node("paint.dodge")
def dodge(
    image: Image,
    strokes: Strokes = Strokes(),
    exposure: Fraction = 0.3,
    tones: Tones = "midtones",
    hardness: Fraction = 0.0,
    flow: Fraction = 1.0,
) -> Image:
    """Lighten along the strokes, mostly in one range of tones."""
    changes: dict[Tones, Callable[[Array], Array]] = {
        "shadows": lambda v: v + exposure / 3 * np.maximum(1 - v, 0),
        "midtones": between_black_and_white(lambda v: power(v, 1 / (1 + exposure))),
        "highlights": lambda v: v * (1 + exposure / 3),
    }
    return _retoned(image, strokes, changes[tones], Brush(hardness, 1, flow, "opacity"))


@node("paint.burn")
def burn(
    image: Image,
    strokes: Strokes = Strokes(),
    exposure: Fraction = 0.3,
    tones: Tones = "midtones",
    hardness: Fraction = 0.0,
    flow: Fraction = 1.0,
) -> Image:
    """Darken along the strokes, mostly in one range of tones."""
    changes: dict[Tones, Callable[[Array], Array]] = {
        "shadows": lambda v: np.maximum(v - exposure / 3 * np.maximum(1 - v, 0), 0),
        "midtones": between_black_and_white(lambda v: power(v, 1 + exposure)),
        "highlights": lambda v: v * (1 - exposure / 3),
    }
    return _retoned(image, strokes, changes[tones], Brush(hardness, 1, flow, "opacity"))


@node("paint.blur")
def blur_brush(
    image: Image,
    strokes: Strokes = Strokes(),
    radius: Annotated[float, Length(0, 0.2, slider=(0, 0.02))] = 0.002,
    hardness: Fraction = 0.0,
    opacity: Fraction = 1.0,
    flow: Fraction = 1.0,
) -> Image:
    """Soften the picture along the strokes."""
    coverage = Brush(hardness, opacity, flow, "opacity").coverage(strokes, image.shape)
    sigma, bounds = radius * image.diagonal, Window.covering(coverage)
    if bounds.is_empty:
        return image
    bounds = bounds.grown(4 * sigma, image.shape)
    soft = image.cropped(bounds).blurred(sigma)
    return mix(image, lambda window: soft.region(window.inside(bounds)), coverage)


def _retoned(
    image: Image, strokes: Strokes, change: Callable[[Array], Array], brush: Brush
) -> Image:
    if (painted := brush.mask(strokes, image.shape)).bounds.is_empty:
        return image
    return mix(image, image.mapped(change, channelwise=True, any_gamut=True).region, painted)
