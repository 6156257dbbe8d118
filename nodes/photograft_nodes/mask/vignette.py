"""A mask of a photo's edges and corners."""

from typing import Annotated

import numpy as np

from photograft.sdk import Range, node
from photograft.values import Array, Image, Mask
from photograft_nodes.mask.figures import drawn, interpolated
from photograft_nodes.ranges import Fraction


@node("mask.vignette")
def vignette(
    image: Image,
    size: Annotated[float, Range(0, 1.5)] = 0.8,
    feather: Annotated[float, Range(0.01, 1)] = 0.2,
    roundness: Fraction = 0.0,
) -> Mask:
    """Nothing in the middle, rising smoothly to fully selected in the corners.

    It rises fastest at `size`, a share of the way to a corner. With a roundness of 0 it has the
    photo's proportions, and with 1 it is a circle.
    """
    height, width = image.shape

    def figure(right: Array, down: Array, _: float) -> Array:
        return falloff(right / width, down / height, width / height, size, feather, roundness)

    step = min(feather, 0.3) * min(image.shape) / 80  # Interpolating is then exact to 0.004.
    return interpolated(drawn(image.shape, 0.5, 0.5, 0, figure), step)


def falloff(
    right: Array, down: Array, aspect: Array | float, size: float, feather: float, roundness: float
) -> Array:
    """The vignette at offsets from the middle, which are shares of the width and the height."""
    stretch = aspect ** (2 * roundness)
    way = 2 * np.sqrt((stretch * right**2 + down**2) / (stretch + 1))
    rise, middle, corner = (np.tanh((r - size) / (2 * feather)) for r in (way, 0.0, 1.0))
    weight: Array = ((rise - float(middle)) / max(float(corner - middle), 1e-6)).clip(0, 1)
    return weight
