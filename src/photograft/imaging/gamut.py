"""Editing colours that sRGB lacks.

Graphs work on sRGB's numbers, so that they give one look in any profile. A more vivid colour has
a channel below 0 or a little above 1, where a tone curve or a blend mode is not defined.
"""

from collections.abc import Callable

import numpy as np

from photograft.imaging.arrays import Array

_HEADROOM = 0.2
"""How far above 1 a pure colour counts as vivid and not as overexposed. Adobe RGB's red is 1.16."""


def across_gamut(recolour: Callable[[Array], Array], pixels: Array) -> Array:
    """Recolour the nearest colours of sRGB, and give back what they lacked.

    A colour gets back as much as it has kept of its hue and purity: all of it after a change of
    contrast, and none once it is grey or toned.
    """
    beyond = np.flatnonzero((pixels < 0) | (pixels > 1)) // 3
    if not len(beyond):
        return recolour(pixels)
    beyond = beyond[np.diff(beyond, prepend=-1) > 0]
    inside = np.array(pixels).reshape(-1, 3)
    vivid = inside[beyond].T.copy()  # With a row for each channel, comparing them is quick.
    bounded = vivid.clip(0, 1)
    headroom = _HEADROOM * (bounded.max(0) - bounded.min(0))
    excess = np.minimum(vivid - bounded, headroom)
    inside[beyond] = (before := vivid - excess).T
    result = np.broadcast_to(recolour(inside.reshape(pixels.shape)), pixels.shape)
    result = np.array(result, np.float32, order="C").reshape(-1, 3)
    after = result[beyond].T.copy()
    result[beyond] = (after + excess * _share_kept(before, after)).T
    return result.reshape(pixels.shape)


def _share_kept(before: Array, after: Array) -> Array:
    old, new = before - before.mean(0), after - after.mean(0)
    chroma = (old * new).sum(0) / np.maximum((old * old).sum(0), 1e-9)
    purity = chroma * before.max(0) / np.maximum(after.max(0), 1e-6)
    share: Array = chroma.clip(0, 1) * (2 * purity - 1).clip(0, 1)
    return share
