"""Erasing what lies under transparent pixels, which a file would otherwise give away."""

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.threads import side_by_side
from photograft.imaging.window import Window

_TILE = 256
_NEAR, _FAR = 2, 16
"""In pixels. A lossy encoder mixes colours within blocks of 16."""
_SAMPLES_A_SIDE = 512


def erase_hidden(bands: Array, invisible: float = 0) -> None:
    """In grey or RGB with alpha, replace the colour wherever alpha is at most `invisible`.

    The new colours are made from the visible ones alone: those nearby are spread outwards, and
    beyond them lies their mean. So no rim appears in a lossy format, or in a program that scales
    the picture without regard to its alpha.
    """
    shape = bands.shape[0], bands.shape[1]
    if bands[..., -1].min() > invisible:
        return

    def weighted(part: Array) -> Array:
        planes = np.where(part[..., -1:] > invisible, part, 0).astype(np.float32)
        planes[..., :-1] *= planes[..., -1:]
        return planes

    rows, columns = (slice(0, None, 1 + side // _SAMPLES_A_SIDE) for side in shape)
    total = weighted(bands[rows, columns]).sum(axis=(0, 1), dtype=np.float64)
    mean = total[:-1] / (total[-1] or 1)
    rounded = np.asarray if bands.dtype.kind == "f" else np.rint

    def erase(tile: Window) -> None:
        hidden, around = bands[tile][..., -1] <= invisible, tile.grown(_FAR, shape)
        if bands[around][..., -1].max() <= invisible:
            bands[tile][..., :-1] = rounded(mean)
        elif hidden.any():
            planes, colours = weighted(bands[around]), mean
            for reach in (_FAR, _NEAR):
                box = np.ones(2 * reach + 1)
                sums = cv2.sepFilter2D(planes, -1, box, box)[tile.inside(around)][hidden]
                weight = sums[:, -1:]
                colours = np.where(weight > 0, sums[:, :-1] / np.maximum(weight, 1e-20), colours)
            bands[tile][hidden, :-1] = rounded(colours)

    side_by_side(erase, Window.whole(shape).tiles(_TILE))
