"""Tidying a mask: its small holes and its stray pieces."""

import numpy as np

from photograft.imaging.regions import Components
from photograft.sdk import node
from photograft.values import Mask
from photograft_nodes.ranges import Fraction

_FAINT = 0.02
"""Less coverage than this does not join two pieces."""


@node("mask.fill_holes")
def fill_holes(mask: Mask, size: Fraction = 0.02) -> Mask:
    """Select what the mask encloses, where a hole is smaller than `size` times the mask's area.

    A hole goes with its soft rim. A bay that is open to the photo's border is no hole.
    """
    gaps = Components(mask.coverage < 1 - _FAINT)
    is_small = gaps.sums(1 - mask.coverage) < size * mask.coverage.sum(dtype=float)
    is_hole = is_small & ~gaps.on_border()
    return Mask(np.maximum(mask.coverage, gaps.where(is_hole))) if is_hole.any() else mask


@node("mask.drop_specks")
def drop_specks(mask: Mask, size: Fraction = 0.02) -> Mask:
    """Drop each separate piece that is smaller than `size` times the largest, with its soft rim."""
    pieces = Components(mask.coverage > _FAINT)
    areas = pieces.sums(mask.coverage)
    is_speck = areas < size * areas.max(initial=0)
    return Mask(mask.coverage * ~pieces.where(is_speck)) if is_speck.any() else mask
