"""Grain."""

from typing import Annotated

import numpy as np

from photograft.sdk import Range, node
from photograft.values import Array, Image, Window
from photograft_nodes.composite.modes import as_rgb
from photograft_nodes.generate.noise import Grain, noise_field
from photograft_nodes.ranges import Seed


@node("filter.noise")
def noise(
    image: Image,
    amount: Annotated[float, Range(0, 1, slider=(0, 0.2))] = 0.04,
    size: Grain = 0.0007,
    coloured: bool = False,
    seed: Seed = 0,
) -> Image:
    """Add grain. The amount is its standard deviation in the midtones; black and white stay."""
    if not amount:
        return image
    field = noise_field(image.shape, (size, size), seed, coloured)

    def draw(window: Window) -> Array:
        pixels, grain = image.region(window), field[window] * (2 * amount)
        tones = pixels.clip(0, 1)
        visible = np.sqrt(tones * (1 - tones))
        grainy: Array = pixels + (grain if coloured else as_rgb(grain)) * visible
        return grainy

    return image.redrawn(draw)
