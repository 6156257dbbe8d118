"""Editing colours that sRGB lacks.

Graphs work on sRGB's numbers, so that they give one look in any profile. A more vivid colour has
a channel below 0 or a little above 1, where a tone curve or a blend mode is not defined.
"""

from collections.abc import Callable

import numpy as np

from photograft.imaging.arrays import Array, read_only


def across_gamut(recolour: Callable[[Array], Array], pixels: Array) -> Array:
    """Recolour the nearest colours of sRGB, and give back what they lacked.

    A colour gets back as much as it has kept of its hue and purity: all of it after a change of
    contrast, and none once it is grey or toned.
    """
    if not pixels.size or (pixels.min() >= 0 and pixels.max() <= 1):
        return recolour(pixels)
    from photograft.imaging._gamut_kernels import bound, give_back

    vivid = read_only(np.ascontiguousarray(pixels, np.float32).reshape(-1, 3))
    beyond = bound(before := vivid.copy())
    after = np.empty(pixels.shape, np.float32)
    after[:] = recolour(read_only(before.reshape(pixels.shape)))
    give_back(vivid, before, after.reshape(-1, 3), beyond)
    return after
