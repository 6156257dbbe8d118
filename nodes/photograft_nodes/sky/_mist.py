"""Where the air between the camera and the land shows: as mist or dust."""

import cv2
import numpy as np

from photograft.imaging.regions import dilated, distance_from
from photograft.imaging.resample import blur, resize
from photograft.values import Array
from photograft_nodes.ranges import ramp
from photograft_nodes.sky._local import gradient_magnitude, grid_of

_FAINT_OUTLINE = 2.0, 4.5
"""The gradients, in L*a*b* a pixel, between which a skyline becomes an edge that can hide a cut."""
_MIST_DEPTH = 0.015, 0.11
"""How far from a faint skyline the mist is whole, and how far it reaches, by the longer side."""


def mist(lab: Array, share: Array) -> Array:
    """From 0 to 1: the surroundings of a skyline along which the photo has hardly any edge.

    No outline is right there, and any cut would show.
    """
    inside, length = share > 0.5, max(share.shape)
    rim = dilated(inside, 1) & ~inside
    faint = rim * (1 - ramp(cv2.dilate(gradient_magnitude(lab), np.ones((5, 5))), *_FAINT_OUTLINE))
    grid = grid_of(share.shape)
    faint, whole = (
        blur(resize(p.astype(np.float32), grid), 0.015 * max(grid)) for p in (faint, rim)
    )
    # A short stretch in a crisp skyline is a patch of snow or a pale wall.
    least = max(0.6 - faint.sum() / max(whole.sum(), 1e-6), 0.2)
    stretches = rim & (resize((faint > least * whole).astype(np.float32), share.shape) > 0.5)
    if stretches.sum() < 0.02 * length:
        return np.zeros_like(share)
    near: Array = 1 - ramp(distance_from(stretches) / length, *_MIST_DEPTH)
    return near
