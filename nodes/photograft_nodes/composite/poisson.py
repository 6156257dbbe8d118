"""Blending in the gradient domain (Photosketcher, equation 5; Pérez et al. 2003).

The unknown is the correction to add to the part, which is smooth and so converges quickly. The
canvas's own border holds nothing: a region that reaches it is free there.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal, TypeAlias

import cv2
import numpy as np

from photograft.imaging.deferred import is_large
from photograft.sdk import PhotograftError, checkpoint
from photograft.values import Array, Image, Shape, Window
from photograft_nodes.composite._equations import (
    boundary_neighbours,
    neighbour_sum,
    right_hand_side,
)

Solver: TypeAlias = Literal["multigrid", "factorised"]

MOST_FACTORISED = 2_000_000
"""Pixels. The factors of a larger region take many gigabytes."""
_PAIRS = (np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])


def meet_canvas(
    part: Array, canvas: Image, region: Array, mixed: bool, keep_colour: float, solver: Solver
) -> None:
    """Shift the part's pixels within a boolean region, in place, until they meet the canvas.

    `mixed` takes the canvas's gradient wherever that is the stronger (Pérez, equation 13).
    `keep_colour` makes the correction fade inwards: never at 0, and at once at 1.
    """
    screening = _screening(region, keep_colour)
    if solver == "multigrid" and is_large(canvas.shape):
        from photograft_nodes.composite._tiled_poisson import meet_in_tiles

        meet_in_tiles(part, canvas, region, mixed, screening)
        return
    if solver == "factorised":
        if np.count_nonzero(region) > MOST_FACTORISED:
            raise PhotograftError(
                f"The factorised solver takes up to {MOST_FACTORISED:,} pixels. Choose multigrid."
            )
        solve = _factorised(np.packbits(region).tobytes(), region.shape, screening)
    else:
        from photograft_nodes.composite._multigrid import Multigrid

        solve = Multigrid(region, boundary_neighbours(region), screening)
    right_side = np.add(*right_hand_side(part, canvas, region, mixed, Window.whole(canvas.shape)))
    for channel, plane in enumerate(cv2.split(right_side)):
        part[..., channel] += solve(plane)


def _screening(region: Array, keep_colour: float) -> float:
    """The weight of a term that pulls the correction to 0: one over the square of its reach."""
    area = np.count_nonzero(region)
    reach = 0.1 * np.sqrt(area) * (1 - keep_colour) / max(keep_colour, 1e-9)
    # With no boundary at all, only this term fixes the mean colour.
    return float(max(1 / max(reach, 1e-2) ** 2, 1 / area if area == region.size else 0))


@lru_cache(1)
def _factorised(packed: bytes, shape: Shape, screening: float) -> Callable[[Array], Array]:
    """The paper's solver: factor once, and reuse that for every channel until the region changes.

    SuperLU in its symmetric mode, which does not pivot, stands in for Cholesky.
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=shape[0] * shape[1])
    region = bits.reshape(shape).view(bool)
    numbers, size = np.cumsum(region).reshape(shape) - 1, np.count_nonzero(region)
    ends = np.hstack(
        [np.stack([numbers[a], numbers[b]])[:, region[a] & region[b]] for a, b in _PAIRS]
    )
    links = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))
    diagonal = neighbour_sum(np.ones(shape))[region] + screening
    matrix = (sparse.diags_array(diagonal) - links - links.T).tocsc()
    checkpoint()
    factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

    def solve(right_side: Array) -> Array:
        solution = np.zeros(shape, np.float32)
        solution[region] = factors.solve(right_side[region].astype(np.float64))
        return solution

    return solve
