"""Smoothing that keeps edges."""

from typing import Annotated

import numpy as np

from photograft.imaging.resample import blur, resize_part
from photograft.sdk import Range, node
from photograft.values import Array, Image, Window
from photograft_nodes.ranges import Radius

_LONGEST_SIDE = 2048
_SIGMA = 3
"""The picture is studied at the size at which the radius is so many pixels."""


@node("filter.surface_blur")
def surface_blur(
    image: Image,
    radius: Radius = 0.005,
    threshold: Annotated[float, Range(0.001, 1, slider=(0.001, 0.3))] = 0.06,
) -> Image:
    """Smooth surfaces and keep their edges: variations weaker than the threshold are evened out.

    This is the fast guided filter of He and Sun (2015), with one gain for all three channels.
    """
    if not radius:
        return image
    side = _SIGMA / radius * max(image.shape) / image.diagonal
    small = image.within(min(round(side), _LONGEST_SIDE))
    weight = np.ones(small.shape, np.float32) if small.alpha is None else small.alpha
    planes = np.dstack(surface_terms(small.pixels, weight, radius * small.diagonal, threshold))

    def draw(window: Window) -> Array:
        terms = resize_part(planes, image.shape, window)
        smooth: Array = terms[..., :1] * image.region(window) + terms[..., 1:]
        return smooth

    return image.redrawn(draw)


def surface_terms(
    values: Array, weight: Array, sigma: float, threshold: float
) -> tuple[Array, Array]:
    """The gain and offset that smooth values (rows, columns, 3), from those that have weight."""
    weight = weight[..., None] + np.float32(1e-4)
    total = blur(weight, sigma)

    def mean(planes: Array) -> Array:
        averaged: Array = blur(planes * weight, sigma) / total
        return averaged

    local = mean(values)
    squares = mean((values**2).mean(axis=2, keepdims=True))
    variance = np.maximum(squares - (local**2).mean(axis=2, keepdims=True), 0)
    # Squared once more than in the paper, so that edges keep all their contrast and get no halo.
    gain = variance**2 / (variance**2 + threshold**4)
    return mean(gain), mean((1 - gain) * local)
