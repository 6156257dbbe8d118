"""Light that saturated a sensor.

All channels clip at one level, so white balance leaves green the lowest, and blown areas pink.
"""

import numpy as np

from photograft.imaging.arithmetic import channel_max
from photograft.imaging.arrays import Array

_LOWEST_CLIP = 0.69
"""Some sensors clip well below their stated white, but none under this share of it."""
_BIN, _NEIGHBOURS, _SPIKE = 0.002, 6, 5
"""Clipped values lie in one bin or two. Noise spreads even a plain sky over many."""
_CLIPPED = 0.97
_GUESSING, _FADING, _SECOND_FADING = 0.9, 0.8, 0.55
"""Shares of the clipping level at which each repair sets in. Gradually, it leaves no contour."""


def clipping_level(sample: Array, stated: float) -> float:
    """Where a sensor's values pile up, or else the stated level. Both are shares of its white."""
    edges = np.arange(_LOWEST_CLIP, 1 + 2 * _BIN, _BIN)
    counts = np.histogram(sample.clip(None, 1), edges)[0]
    least = max(8, sample.size * 1e-5)
    for at in range(len(counts) - 1, _NEIGHBOURS, -1):
        beneath, above = counts[at - _NEIGHBOURS : at - 1].max(), counts[at + 2 :].sum()
        if counts[at] > max(least, _SPIKE * beneath, above):
            return min(stated, float(edges[at + 1]))
    return stated


def rebuilt(balanced: Array, fullness: Array) -> Array:
    """Camera RGB after white balance, with clipped channels estimated from the others.

    `fullness` is each value as a share of the level at which it clips.
    """
    if fullness.max() <= _FADING:
        return balanced
    at = np.flatnonzero(channel_max(fullness) > _FADING)
    result = balanced.reshape(-1, 3).copy()
    light, full = result[at], fullness.reshape(-1, 3)[at]
    _, second, first = np.sort(full, axis=1).T[..., None]
    ceilings = np.where(full > 0, light / np.maximum(full, 1e-6), np.inf)
    others = (light.sum(axis=1, keepdims=True) - light) / 2
    light += _ramp(full, _GUESSING) * np.maximum(others - light, 0)
    # With two channels gone the colour is unknown. It is white, unless the third is plainly dark.
    is_pale = _ramp(light.min(axis=1) / ceilings.min(axis=1), 0.5)[:, None]
    unknown = _ramp(first, _FADING) * _ramp(second, _SECOND_FADING) * is_pale
    result[at] = light + unknown * (light.max(axis=1, keepdims=True) - light)
    return result.reshape(balanced.shape)


def compressed(light: Array, knee: float, white: float, amount: float) -> Array:
    """With what is brighter than `knee` rolled off. At an amount of 1, none of it reaches white."""
    peak = np.maximum(channel_max(light), knee)[..., None]
    above = peak - knee
    lowered: Array = light * ((knee + above / (1 + amount * above / (white - knee))) / peak)
    return lowered


def _ramp(values: Array, start: float) -> Array:
    rising: Array = ((values - start) / (_CLIPPED - start)).clip(0, 1)
    return rising
