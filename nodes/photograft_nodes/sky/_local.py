"""What colours a part of a picture has around each place, also where that part is hidden."""

from collections.abc import Iterable

import cv2
import numpy as np

from photograft.imaging.arithmetic import channel_sum
from photograft.imaging.regions import eroded
from photograft.imaging.resample import blur, resize, shape_within
from photograft.values import Array, Shape

_GRID = 256
_LEAST_WEIGHT = 0.05
"""Where a neighbourhood's mean weight is this, it counts as much as the next wider one."""


def grid_of(shape: Shape) -> Shape:
    return shape_within(shape, _GRID)


def local_mean(values: Iterable[Array], weight: Array, spread: float = 1.0) -> Array:
    """The weighted means of some planes within `spread` cells of a coarse grid, as channels.

    Where nothing has weight they come from ever further away (Gortler et al., 1996, "pull-push").
    """
    grid, weight = grid_of(weight.shape), weight.astype(np.float32)
    cells = [resize(weight, grid), *(resize(plane * weight, grid) for plane in values)]
    levels = [cv2.GaussianBlur(cv2.merge(cells), (0, 0), spread)]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    total = levels[-1].sum(axis=(0, 1), keepdims=True)
    mean: Array = np.broadcast_to(total / max(total[0, 0, 0], 1e-12), levels.pop().shape)[..., 1:]
    for sums in reversed(levels):
        wider = cv2.pyrUp(np.ascontiguousarray(mean), dstsize=sums.shape[1::-1])
        wider = wider.reshape(*sums.shape[:2], -1)
        mean = (sums[..., 1:] + _LEAST_WEIGHT * wider) / (sums[..., :1] + _LEAST_WEIGHT)
    return mean


def has_colours_of(region: Array, lab: Array) -> Array:
    """Whether each pixel's colour is a common one in a region."""
    cells = ((blur(lab, 1) + np.array([0, 128, 128])) / 4).astype(np.int32).clip(0, 63)
    bins = cells[..., 0] * 4096 + cells[..., 1] * 64 + cells[..., 2]
    common: Array = (np.bincount(bins[region], minlength=64**3) > 0.001 * region.sum())[bins]
    return common


def gradient_magnitude(lab: Array) -> Array:
    """How fast the colour changes, in L*a*b* for each pixel."""
    smooth = cv2.GaussianBlur(lab, (0, 0), 1)
    across, down = (cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) for x in (1, 0))
    gradient: Array = np.sqrt(channel_sum(across * across + down * down))
    return gradient


def core_of(region: Array, radius: int) -> Array:
    """The region without its rim, unless that is all there is."""
    core = eroded(region, radius)
    return core if core.any() else region


def horizon_of(coverage: Array) -> float:
    """How far down the sky reaches, as a share of the height. Stray specks do not count."""
    above = np.cumsum((coverage > 0.5).sum(axis=1))
    return (int(np.searchsorted(above, 0.998 * above[-1])) + 1) / len(above)
