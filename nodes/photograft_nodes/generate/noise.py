"""Seeded noise that is the same at every size of the picture."""

import math
from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.imaging.resample import resize_part, shape_within
from photograft.sdk import Length, Range, node
from photograft.values import Array, Image, Shape, Window
from photograft_nodes.composite.modes import as_rgb
from photograft_nodes.generate.patterns import canvas
from photograft_nodes.ranges import Fraction, Seed

Grain: TypeAlias = Annotated[float, Length(0.0002, 0.5, slider=(0.0002, 0.02))]

_TILE = 1024
"""The noise repeats after so many cells."""
_SMOOTH = 16
"""With so many pixels to a cell, more can be interpolated."""


@node("generate.noise")
def noise(
    image: Image,
    size: Grain = 0.003,
    stretch: Annotated[float, Range(1, 100, slider=(1, 20))] = 1.0,
    contrast: Fraction = 0.15,
    coloured: bool = False,
    seed: Seed = 0,
) -> Image:
    """Gaussian noise about middle grey, for flakes, clouds or, stretched sideways, ripples.

    Contrast is its standard deviation.
    """
    small = shape_within(image.shape, round(_SMOOTH / size))
    field = noise_field(small, (size * stretch, size), seed, coloured)

    def draw(window: Window) -> Array:
        values = (resize_part(field, image.shape, window) * contrast + 0.5).clip(0, 1)
        return values if coloured else as_rgb(values)

    return canvas(image, draw)


def noise_field(shape: Shape, cell: tuple[float, float], seed: int, coloured: bool) -> Array:
    """Unit normal values on a grid of cells, whose width and height are lengths, as pixels."""
    across, down = (length * math.hypot(*shape) for length in cell)
    rows, columns = math.ceil(shape[0] / down) + 2, math.ceil(shape[1] / across) + 2
    size = min(rows, _TILE), _TILE, *([3] if coloured else [])
    tile = np.random.default_rng(seed).standard_normal(size, np.float32)
    field = tile.take(range(columns), axis=1, mode="wrap").take(range(rows), axis=0, mode="wrap")
    for x, y in ((across, 1), (1, down)):
        method = cv2.INTER_AREA if min(x, y) < 1 else cv2.INTER_CUBIC
        x = min(x, 4 * shape[1])  # A cell far wider than the picture need not be made whole.
        field = cv2.resize(field, None, fx=x, fy=y, interpolation=method)[:, : shape[1]]
    return field[: shape[0]]
