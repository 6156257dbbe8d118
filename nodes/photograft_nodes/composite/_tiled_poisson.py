"""Poisson blending of a large part, in a small share of the memory that one solve would take."""

from functools import partial
from itertools import groupby

import cv2
import numpy as np

from photograft.imaging.resample import resize, resize_part
from photograft.imaging.threads import side_by_side
from photograft.sdk import checkpoint
from photograft.values import Array, Image, Shape, Window
from photograft_nodes.composite._equations import (
    boundary_neighbours,
    neighbour_sum,
    right_hand_side,
)
from photograft_nodes.composite._multigrid import Multigrid
from photograft_nodes.composite.modes import as_rgb

_STEP, _TILE, _OVERLAP, _FADE = 4, 384, 20, 10
"""In pixels, for a large part: a coarse cell, a tile, its margin, and how far it fades there."""
_CYCLES = 1
"""The solver's steps in a tile, which starts so near to the solution."""

_SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1], np.float32) / 16


def meet_in_tiles(part: Array, canvas: Image, region: Array, mixed: bool, screening: float) -> None:
    """Solve on a coarser grid, and again at full size in each tile where that is not enough.

    An error in what a tile is given at its border fades within a few coarse cells.
    """
    coarse = _coarse_correction(part, canvas, region, mixed, screening)
    shape, enlarged = canvas.shape, (len(coarse) * _STEP, coarse.shape[1] * _STEP)

    def correction(tile: Window) -> Array | None:
        checkpoint()
        wider = tile.grown(_OVERLAP, shape)
        if not (inside := region[wider]).any():
            return None
        values = resize_part(coarse, enlarged, wider)
        if mixed or not inside.all():
            refine(values, tile, wider)
        return values[tile.grown(_FADE, shape).inside(wider)] * as_rgb(_fading(tile, shape))

    def refine(values: Array, tile: Window, wider: Window) -> None:
        inside = region[wider]
        free = np.zeros_like(inside)
        # The border holds the coarse solution, except where it is the canvas's own.
        within = tile.grown(_OVERLAP - 1, shape).inside(wider)
        free[within] = inside[within]
        values *= as_rgb(inside.astype(np.float32))
        diagonal = as_rgb(neighbour_sum(np.ones(wider.shape, np.float32)) + np.float32(screening))
        residual = (
            np.add(*right_hand_side(part, canvas, region, mixed, wider))
            + neighbour_sum(values)
            - diagonal * values
        )
        solve = Multigrid(free, boundary_neighbours(free), screening)
        values += cv2.merge([solve(plane * free, _CYCLES) for plane in cv2.split(residual)])

    # A row of tiles is changed only once the next, which reads its edge, has been solved.
    tiles, waiting = Window.whole(shape).tiles(_TILE), list[tuple[Window, Array | None]]()
    for row in [*(list(row) for _, row in groupby(tiles, key=lambda tile: tile.rows.start)), []]:
        solved = list(zip(row, side_by_side(correction, row), strict=True))
        for tile, change in waiting:
            if change is not None:
                part[tile.grown(_FADE, shape)] += change
        waiting = solved


def _fading(tile: Window, shape: Shape) -> Array:
    """A tile's weights, out to where it has faded. Those of all tiles add up to 1."""

    def beyond(line: int, size: int, places: Array) -> Array | int:
        if line in (0, size):  # Nothing fades at the picture's border.
            return int(line == 0)
        return ((places + 0.5 - line) / (2 * _FADE) + 0.5).clip(0, 1)

    grid = tile.grown(_FADE, shape).grid()[::-1]
    down, across = (
        np.zeros_like(places) + beyond(span.start, size, places) - beyond(span.stop, size, places)
        for span, size, places in zip(tile, shape, grid, strict=True)
    )
    weights: Array = down * across
    return weights


def _coarse_correction(
    part: Array, canvas: Image, region: Array, mixed: bool, screening: float
) -> Array:
    """The solution for cells of `_STEP` pixels a side, carried on a little beyond the region."""
    shape = -(-canvas.shape[0] // _STEP), -(-canvas.shape[1] // _STEP)
    area, contacts = np.zeros((2, *shape), np.float32)
    right_side = np.zeros((*shape, 3), np.float32)
    nearness = 2 / (_STEP + 1)  # A cell's centre is further from the outline than a pixel's.

    def gather(tile: Window) -> None:
        checkpoint()
        cells = Window(*(slice(s.start // _STEP, -(-s.stop // _STEP)) for s in tile))
        wider = tile.grown(2 * _STEP, canvas.shape)
        inside, inner = region[wider], tile.inside(wider)
        area[cells] = _summed(region[tile])
        if inside.any() and (mixed or not inside.all()):
            contacts[cells] = nearness * _summed(boundary_neighbours(inside)[inner])
            at_outline, within = right_hand_side(part, canvas, region, mixed, wider)
            if mixed:  # Or else fine texture would alias into blotches.
                within = cv2.sepFilter2D(
                    within, -1, _SMOOTHING, _SMOOTHING, borderType=cv2.BORDER_REFLECT
                )
            right_side[cells] = _summed((nearness * at_outline + within)[inner])

    side_by_side(gather, Window.whole(canvas.shape).tiles(_TILE))
    covered = area > 0
    solver = partial(Multigrid, covered, contacts, screening * area)
    solution = cv2.merge(
        side_by_side(lambda plane: solver()(plane * covered), cv2.split(right_side))
    )
    weight = cv2.blur(covered.astype(np.float32), (3, 3)) + 1e-9
    beyond = cv2.blur(solution, (3, 3)) / as_rgb(weight)
    extended: Array = cv2.copyTo(solution, covered.view(np.uint8), beyond)
    return extended


def _summed(values: Array) -> Array:
    """Over each cell of the coarse grid."""
    rows, columns = (-(-size // _STEP) for size in values.shape[:2])
    below, right = rows * _STEP - values.shape[0], columns * _STEP - values.shape[1]
    whole = cv2.copyMakeBorder(values.astype(np.float32), 0, below, 0, right, cv2.BORDER_CONSTANT)
    return resize(whole, (rows, columns)) * _STEP**2
