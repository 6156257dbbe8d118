"""The terms of the Poisson equation for a part's correction."""

import cv2
import numpy as np

from photograft.values import Array, Image, Window
from photograft_nodes.composite.modes import spread

_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32)
PAIRS = (np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])


def around(values: Array) -> Array:
    """The sum over each pixel's four neighbours."""
    total: Array = cv2.filter2D(values, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT)
    return total


def contacts_of(region: Array) -> Array:
    """How many neighbours outside the region each of its pixels has."""
    return np.asarray(around((~region).view(np.uint8)) * region)


def demands(
    part: Array, canvas: Image, region: Array, mixed: bool, window: Window
) -> tuple[Array, Array]:
    """A window of the right-hand side, in two terms: from the outline, and from mixed gradients."""
    wider = window.grown(1, canvas.shape)
    source, inside = part[wider], spread(region[wider].astype(np.float32))
    apart = canvas.region(wider) - source
    if canvas.alpha is not None:  # Where the canvas is transparent there is nothing to meet.
        apart *= spread(canvas.alpha[wider])
    at_outline, within = around(apart * (1 - inside)), np.zeros_like(apart)
    for a, b in PAIRS if mixed else ():
        ours, change = source[a] - source[b], apart[a] - apart[b]
        change *= np.abs(ours + change) > np.abs(ours)
        within[a] += change
        within[b] -= change
    inner = window.inside(wider)
    return (at_outline * inside)[inner], (within * inside)[inner]
