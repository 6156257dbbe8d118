"""The sky that shows through black trees and railings, which have no light of their own.

The matte's sampling fails there: the gaps pass for samples of the land, and lenses and tone curves
give them other hues than a mix would have. So only the brightest channel is compared.
"""

import numpy as np

from photograft.imaging.arithmetic import channel_max
from photograft.imaging.arrays import Array, Shape
from photograft.imaging.regions import dilated, distance_from, opened
from photograft.imaging.resample import blur, resize_part
from photograft.imaging.window import Window

_BLACK = 0.2
"""A silhouette is mostly darker than this share of the sky beside it."""
_DEPTH = 2.5
"""How far into it gaps are sought, in reaches of the matte."""
_WIDEST_GAP = 4
"""In pixels of radius."""


def is_sky_like(inside: Array) -> bool:
    """Whether a mask spans the top of the picture, and something else the bottom."""
    return bool(inside[len(inside) // 50].mean() > 0.5 and inside[-1].mean() < 0.1)


class Silhouette:
    """Where a skyline is one, found in a small picture whose sky is known to `reach` pixels."""

    def __init__(self, colours: Array, sky: Array, reach: float) -> None:
        value, depth = channel_max(colours), distance_from(sky) / reach

        def around(plane: Array, region: Array) -> Array:
            weight = region.astype(np.float32)
            mean: Array = blur(plane * weight, reach) / (blur(weight, reach) + 1e-6)
            return mean

        self._level = around(value, sky) + 0.01
        share = value / self._level
        # What is wide is a wall, snow or water, and what outshines the sky is a lamp.
        is_wide = opened(~sky & (share > _BLACK), _WIDEST_GAP) & (depth > 1)
        may_be_gap = ~dilated(is_wide, 2) & (share < 1.2)
        blackness = around(share < _BLACK, may_be_gap & (depth > 0.5))
        self._weight = (
            may_be_gap * (5 * (blackness - 0.55)).clip(0, 1) * (_DEPTH - depth).clip(0, 1)
        )
        self.bounds = Window.covering(self._weight)

    def sky_in(self, pixels: Array, shape: Shape, window: Window) -> Array:
        """The sky's share of a window's pixels, when the picture has the size `shape`."""
        level, weight = (resize_part(each, shape, window) for each in (self._level, self._weight))
        share: Array = weight * ((channel_max(pixels) / level - _BLACK) / (0.9 - _BLACK)).clip(0, 1)
        return share
