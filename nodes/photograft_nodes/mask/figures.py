"""Masks in the shape of geometric figures."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np

from photograft.drawing.outline import fill
from photograft.imaging.deferred import Deferred, assembled, is_large
from photograft.imaging.resample import shape_within
from photograft.sdk import Range, Role, node
from photograft.values import Array, Image, Mask, Shape, Strokes, Window
from photograft_nodes.ranges import (
    CentreX,
    CentreY,
    EndX,
    EndY,
    Outline,
    Rotation,
    StartX,
    StartY,
    smoothstep,
)

Extent: TypeAlias = Annotated[float, Range(0, 20, slider=(0, 2))]
Figure: TypeAlias = Callable[[Array, Array, float], Array]
"""Coverage from distances along and across a line, and the width of a pixel in the same unit."""
Spread: TypeAlias = Literal["linear", "radial", "mirrored"]

_GRADIENT_STEPS = 600
"""A long gradient is interpolated between so many values, which is exact to 0.002."""


@node("mask.rectangle")
def rectangle(
    image: Image,
    x: CentreX = 0.5,
    y: CentreY = 0.5,
    width: Annotated[Extent, Role("width")] = 0.5,
    height: Annotated[Extent, Role("height")] = 0.5,
    angle: Rotation = 0.0,
) -> Mask:
    """A rectangle about a centre. All four are fractions of the image's width and height."""
    a, b = width * image.shape[1] / 2, height * image.shape[0] / 2

    def overlap(offset: Array, half: float, pixel: float) -> Array:
        share: Array = ((half - np.abs(offset)) / pixel + 0.5).clip(0, min(1, 2 * half / pixel))
        return share

    def inside(u: Array, v: Array, pixel: float) -> Array:
        share: Array = overlap(u, a, pixel) * overlap(v, b, pixel)
        return share

    return drawn(image.shape, x, y, angle, inside)


@node("mask.ellipse")
def ellipse(
    image: Image,
    x: CentreX = 0.5,
    y: CentreY = 0.5,
    width: Annotated[Extent, Role("width")] = 0.5,
    height: Annotated[Extent, Role("height")] = 0.5,
    angle: Rotation = 0.0,
) -> Mask:
    """An ellipse about a centre. All four are fractions of the image's width and height."""
    a, b = width * image.shape[1] / 2, height * image.shape[0] / 2
    if min(a, b) < 1e-3:
        return Mask.empty(image.shape)

    def inside(u: Array, v: Array, pixel: float) -> Array:
        u, v = (np.abs(u) + 1e-4) / a, v / b
        level = cv2.magnitude(u, v)
        pixels_outside: Array = (level - 1) * level / cv2.magnitude(u / a, v / b)
        return np.where(level < 0.5, min(1, a, b), (0.5 - pixels_outside / pixel).clip(0, 1))

    return drawn(image.shape, x, y, angle, inside)


@node("mask.polygon")
def polygon(image: Image, outline: Outline = Strokes()) -> Mask:
    """The inside of each stroke, as with a lasso. Strokes that erase cut holes."""
    coverage = np.zeros(image.shape, np.float32)
    for stroke in outline.strokes:
        fill(stroke, image.shape, coverage, Window.whole(image.shape))
    return Mask(coverage)


@node("mask.gradient")
def gradient(
    image: Image,
    start_x: StartX = 0.5,
    start_y: StartY = 0.0,
    end_x: EndX = 0.5,
    end_y: EndY = 1.0,
    spread: Spread = "linear",
    on_photo: Annotated[bool, Role("on_photo")] = False,
) -> Mask:
    """Fully selected at the start, and fading smoothly to nothing at the end.

    With `on_photo`, the two are positions of the photo, and stay there however it is cropped.
    """
    if on_photo:
        ends = image.photo_map.points([(start_x, start_y), (end_x, end_y)])
        start_x, start_y, end_x, end_y = ends.ravel().tolist()
    across, down = (end_x - start_x) * image.shape[1], (end_y - start_y) * image.shape[0]
    length, angle = max(math.hypot(across, down), 1e-3), math.degrees(math.atan2(down, across))

    def faded(u: Array, v: Array, _: float) -> Array:
        way = cv2.magnitude(u, v) if spread == "radial" else abs(u) if spread == "mirrored" else u
        return smoothstep(1 - way / length)

    return interpolated(
        drawn(image.shape, start_x, start_y, angle, faded), length / _GRADIENT_STEPS
    )


def interpolated(mask: Mask, step: float) -> Mask:
    """A smooth mask, which if it is large is worked out only every `step` pixels."""
    if not is_large(mask.shape) or step < 2:
        return mask
    small = shape_within(mask.shape, round(max(mask.shape) / step))
    return Mask(mask.at(small)).resized(mask.shape)


def drawn(shape: Shape, x: float, y: float, angle: float, figure: Figure) -> Mask:
    """A function of how many pixels each pixel lies along and across a line through a position."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))

    def draw(size: Shape, window: Window) -> Array:
        (columns, rows), tall, wide = window.grid(), shape[0] / size[0], shape[1] / size[1]
        right = (columns + (0.5 - x * size[1])) * wide
        down = (rows + (0.5 - y * size[0])) * tall
        return figure(right * cos + down * sin, down * cos - right * sin, max(tall, wide))

    def at(size: Shape) -> Array:
        return assembled(size, partial(draw, size))

    return Mask(Deferred(shape, partial(draw, shape), (), at) if is_large(shape) else at(shape))
