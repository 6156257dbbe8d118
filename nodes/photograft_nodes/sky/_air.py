"""Where the air between the camera and the land shows: as mist, dust, or the glow of a low sun."""

import cv2
import numpy as np

from photograft.imaging.arithmetic import channel_sum
from photograft.imaging.regions import dilated, distance_from, eroded
from photograft.imaging.resample import blur, resize
from photograft.values import Array
from photograft_nodes.ranges import ramp
from photograft_nodes.sky._local import gradient_magnitude, grid_of

_FAINT_OUTLINE = 2.0, 4.5
"""The gradients, in L*a*b* a pixel, between which a skyline becomes an edge that can hide a cut."""
_MIST_DEPTH = 0.015, 0.11
"""How far from a faint skyline the mist is whole, and how far it reaches, by the longer side."""
_CRISP_CLOUDS = 1.5, 2.5
"""With such a mean gradient, the sky there is no mist but a cloud, which would show through."""
_GLOW_REACH = 0.15
_MOST_PALED = 0.75


def mist(lab: Array, share: Array) -> Array:
    """From 0 to 1: the surroundings of a skyline along which the photo has hardly any edge.

    No outline is right there, and any cut would show.
    """
    inside, length = share > 0.5, max(share.shape)
    rim = dilated(inside, 1) & ~inside
    gradient = gradient_magnitude(lab)
    faint = rim * (1 - ramp(cv2.dilate(gradient, np.ones((5, 5))), *_FAINT_OUTLINE))
    grid = grid_of(share.shape)
    faint, whole = (
        blur(resize(p.astype(np.float32), grid), 0.015 * max(grid)) for p in (faint, rim)
    )
    # A short stretch in a crisp skyline is a patch of snow or a pale wall.
    least = max(0.6 - faint.sum() / max(whole.sum(), 1e-6), 0.2)
    stretches = rim & (resize((faint > least * whole).astype(np.float32), share.shape) > 0.5)
    if stretches.sum() < 0.02 * length:
        return np.zeros_like(share)
    near = 1 - ramp(distance_from(stretches) / length, *_MIST_DEPTH)
    roughness = np.average(gradient, weights=near * eroded(inside, 4) + 1e-9)
    misty: Array = near * float(np.interp(roughness, _CRISP_CLOUDS, (1, 0)))
    return misty


def glow(pixels: Array, share: Array, old: Array, new: Array) -> Array:
    """From 0 to 1: how much of each pixel's colour is the glare of a sunset that is now gone."""
    # The sun itself is white, so its glare is known from the sky around it.
    old = blur(old, 0.08 * max(old.shape))
    lost = ramp(_warmth(old), 0.08, 0.25) * (1 - ramp(_warmth(new), 0, 0.2))
    if not lost.any():
        return np.zeros_like(share)
    own, glare = _hue(pixels), _hue(resize(old, share.shape))
    near = np.exp(-distance_from(share > 0.5) / (_GLOW_REACH * max(share.shape)))
    alike = ramp(channel_sum(own * glare), 0.4, 0.8)
    amount: Array = _MOST_PALED * resize(lost, share.shape) * near * alike
    return amount.astype(np.float32)


def _warmth(sky: Array) -> Array:
    warmth: Array = (sky[..., 0] - sky[..., 2]) / (np.abs(sky[..., 0]) + 0.05)
    return warmth


def _hue(pixels: Array) -> Array:
    """The direction from grey, as a vector of length 1 that is shorter for what is nearly grey."""
    tint = pixels - channel_sum(pixels)[..., None] / 3
    hue: Array = tint / (np.sqrt(channel_sum(tint * tint))[..., None] + 0.005)
    return hue
