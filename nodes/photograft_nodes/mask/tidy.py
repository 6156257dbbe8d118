"""Tidying a mask: its small holes and its stray pieces."""

import cv2
import numpy as np

from photograft.sdk import node
from photograft.values import Array, Mask
from photograft_nodes.ranges import Fraction

_FAINT = 0.02
"""Less coverage than this does not join two pieces."""


@node("mask.fill_holes")
def fill_holes(mask: Mask, size: Fraction = 0.02) -> Mask:
    """Select what the mask encloses, where a hole is smaller than `size` times the mask's area.

    A hole goes with its soft rim. A bay that is open to the photo's border is no hole.
    """
    pieces, areas = _pieces(1 - mask.coverage)
    is_small = areas < size * mask.coverage.sum(dtype=float)
    is_small[np.concatenate([[0], pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])] = False
    return Mask(np.maximum(mask.coverage, is_small[pieces])) if is_small.any() else mask


@node("mask.drop_specks")
def drop_specks(mask: Mask, size: Fraction = 0.02) -> Mask:
    """Drop each separate piece that is smaller than `size` times the largest, with its soft rim."""
    pieces, areas = _pieces(mask.coverage)
    is_speck = areas < size * areas[1:].max(initial=0)
    is_speck[0] = False
    return Mask(mask.coverage * ~is_speck[pieces]) if is_speck.any() else mask


def _pieces(coverage: Array) -> tuple[Array, Array]:
    """The number of each pixel's connected piece, or 0, and the coverage that each adds up to."""
    inside = coverage > _FAINT
    count, pieces = cv2.connectedComponents(inside.view(np.uint8))
    return pieces, np.bincount(pieces[inside], coverage[inside], count)
