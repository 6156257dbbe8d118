"""Flat colour, gradients and stripes."""

from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.deferred import Draw
from photograft.sdk import Length, Role, node
from photograft.values import Array, Colour, Image, Mask, Window
from photograft_nodes.mask import figures
from photograft_nodes.ranges import Angle, EndX, EndY, Fraction, StartX, StartY

BLACK, WHITE = Colour(0, 0, 0), Colour(1, 1, 1)


@node("generate.fill")
def fill(image: Image, colour: Colour = Colour(0.5, 0.5, 0.5)) -> Image:
    """One colour, at the image's size."""
    return canvas(image, flat(image, colour))


@node("generate.from_mask")
def from_mask(image: Image, mask: Mask, colour: Colour = WHITE, ground: Colour = BLACK) -> Image:
    """A mask as a picture, at the image's size."""
    start = image.native(ground)
    steps, coverage = image.native(colour) - start, mask.resized(image.shape)

    def draw(window: Window) -> Array:
        share = coverage.region(window)
        pixels: Array = cv2.merge([share * steps[c] + start[c] for c in range(3)])
        return pixels

    return canvas(image, draw)


@node("generate.gradient")
def gradient(
    image: Image,
    start: Annotated[Colour, Role("start_colour")] = BLACK,
    end: Annotated[Colour, Role("end_colour")] = WHITE,
    start_x: StartX = 0.5,
    start_y: StartY = 0.0,
    end_x: EndX = 0.5,
    end_y: EndY = 1.0,
    spread: figures.Spread = "linear",
) -> Image:
    """A smooth passage from one colour to another, at the image's size."""
    fading = figures.gradient(image, start_x, start_y, end_x, end_y, spread)
    return from_mask(image, fading, start, end)


@node("generate.stripes")
def stripes(
    image: Image,
    colour: Colour = WHITE,
    ground: Colour = BLACK,
    period: Annotated[float, Length(0.0005, 1, slider=(0.002, 0.1))] = 0.02,
    width: Fraction = 0.5,
    softness: Fraction = 0.0,
    angle: Angle = 0.0,
) -> Image:
    """Parallel stripes, at the image's size. Their width is a share of the period."""

    def covered(phase: Array) -> Array:
        """How much stripe lies between the origin and a phase."""
        whole = np.floor(phase)
        total: Array = whole * width + np.minimum(phase - whole, width)
        return total

    def averaged(_: Array, across: Array, pixel: float) -> Array:
        window = max(pixel / (period * image.diagonal), softness / 2)
        phase = (across / (period * image.diagonal) + width / 2) % 1
        share: Array = (covered(phase + window / 2) - covered(phase - window / 2)) / window
        return share.clip(0, 1)

    return from_mask(image, figures.drawn(image.shape, 0.5, 0.5, angle, averaged), colour, ground)


def flat(image: Image, colour: Colour) -> Draw:
    """Draws one colour. Its rows share their memory."""
    row = np.tile(image.native(colour), (1, image.shape[1], 1))
    return lambda window: np.broadcast_to(row[:, window.columns], (*window.shape, 3))


def canvas(image: Image, draw: Draw) -> Image:
    """An opaque picture with the image's size and colour space."""
    return image.redrawn(draw).changed(alpha=None)
