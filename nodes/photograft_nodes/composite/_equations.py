"""The terms of the Poisson equation for a part's correction."""

import cv2
import numpy as np

from photograft.values import Array, Image, Window
from photograft_nodes.composite.modes import as_rgb

_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32)


def neighbour_sum(values: Array) -> Array:
    """The sum over each pixel's four neighbours."""
    total: Array = cv2.filter2D(values, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT)
    return total


def boundary_neighbours(region: Array) -> Array:
    """How many neighbours outside the region each of its pixels has."""
    return np.asarray(neighbour_sum((~region).view(np.uint8)) * region)


def right_hand_side(
    part: Array, canvas: Image, region: Array, mixed: bool, window: Window
) -> tuple[Array, Array]:
    """A window of the right-hand side, in two terms: from the outline, and from mixed gradients."""
    wider = window.grown(1, canvas.shape)
    source, inner = np.ascontiguousarray(part[wider]), window.inside(wider)
    apart = canvas.region(wider) - source
    if canvas.alpha is not None:  # Where the canvas is transparent there is nothing to meet.
        apart *= as_rgb(canvas.alpha[wider])
    at_outline, within = np.zeros((2, *apart.shape), np.float32)
    if mixed:
        from photograft_nodes.composite._multigrid import add_stronger_gradients

        add_stronger_gradients(*(each.reshape(len(each), -1) for each in (source, apart, within)))
    if not region[wider].all():
        inside = as_rgb(region[wider].astype(np.float32))
        at_outline, within = neighbour_sum(apart * (1 - inside)) * inside, within * inside
    return at_outline[inner], within[inner]
