"""Falling snow."""

import math
from typing import Annotated

import numpy as np

from photograft.imaging.resample import resize_part, shape_within
from photograft.sdk import Length, node
from photograft.values import Array, Image, Window
from photograft_nodes.composite.modes import as_rgb
from photograft_nodes.generate.patterns import canvas
from photograft_nodes.ranges import Angle, Fraction, Seed

_MOST = 8000
_STREAK = 1.7
"""How many times longer than wide a flake's motion makes it."""
_SMOOTH = 6
"""With so many pixels to its size, a flake can be enlarged by interpolation."""


@node("generate.flakes")
def flakes(
    image: Image,
    amount: Fraction = 0.4,
    size: Annotated[float, Length(0.0002, 0.01, slider=(0.0005, 0.005))] = 0.002,
    angle: Angle = 70.0,
    seed: Seed = 0,
) -> Image:
    """Snowflakes on black, to screen over the image: many small far ones, and a few soft near ones.

    At an angle of 90 they fall straight down.
    """
    shape = shape_within(image.shape, round(_SMOOTH / size))
    light, ((columns,), rows) = np.zeros(shape, np.float32), Window.whole(shape).grid()
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    for x, y, far, shine in np.random.default_rng(seed).random((round(amount * _MOST), 4)).tolist():
        # The number of flakes within some distance grows as its cube.
        scale = 0.8 / max(far, 0.004) ** (1 / 3)
        true = size * math.hypot(*shape) * scale / 4
        drawn = math.hypot(true, 0.35)  # One finer than a pixel gets fainter instead.
        peak = (0.35 + 0.65 * shine) * (true / drawn) ** 2 / max(1, scale / 2)
        across, down = x * shape[1] - 0.5, y * shape[0] - 0.5
        reach = 3 * _STREAK * drawn
        window = Window(_span(down, reach, len(rows)), _span(across, reach, len(columns)))
        right, below = columns[window.columns] - across, rows[window.rows] - down
        squares = ((right * cos + below * sin) / _STREAK) ** 2 + (below * cos - right * sin) ** 2
        light[window] += peak * np.exp(squares / (-2 * drawn**2))

    def draw(window: Window) -> Array:
        return as_rgb(resize_part(light, image.shape, window).clip(0, 1))

    return canvas(image, draw)


def _span(middle: float, reach: float, size: int) -> slice:
    return slice(max(math.floor(middle - reach), 0), min(math.ceil(middle + reach) + 1, size))
