"""A small mask at a large photo's size, with detail worked out only along its edges."""

from functools import partial

import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import Deferred, Draw, is_large
from photograft.imaging.resample import resize, resize_part
from photograft.imaging.threads import side_by_side
from photograft.imaging.window import Window


def plainly_enlarged(small: Array, shape: Shape) -> Array | Deferred:
    """Interpolated, and if it is then large, only as it is read."""
    if not is_large(shape):
        return resize(small, shape)
    return standing_for(small, shape, partial(resize_part, small, shape), small)


def with_detail(
    small: Array, shape: Shape, marked: Array, detail: Draw, tile: int
) -> Array | Deferred:
    """The enlarged mask, with `detail` for the tiles in which pixels of `small` are `marked`.

    A tile is worked out when it is first read, and then kept. Whoever only shrinks the result, as
    a wide feather does, gets the small mask and causes no such work.
    """
    crossed, done = _tiles_touching(marked, shape, tile), dict[tuple[int, int], Array]()

    def solve(at: tuple[int, int]) -> None:
        place = Window(*(slice(n * tile, (n + 1) * tile) for n in at)) & Window.whole(shape)
        done[at] = np.array(detail(place), np.float32)

    def draw(window: Window) -> Array:
        coverage = resize_part(small, shape, window)
        top, left = (s.start // tile for s in window)
        spans = (slice(s.start // tile, -(-s.stop // tile)) for s in window)
        tiles = (np.argwhere(crossed[*spans]) + np.array([top, left])).tolist()
        for row, column in tiles:
            place = Window(*(slice(at * tile, (at + 1) * tile) for at in (row, column)))
            if (row, column) not in done:
                solve((row, column))
            shared = place & window
            coverage[shared.inside(window)] = done[row, column][shared.inside(place)]
        return coverage

    result = standing_for(small, shape, draw, (small > 0) | marked)
    if is_large(shape):
        return result
    side_by_side(solve, [(row, column) for row, column in np.argwhere(crossed).tolist()])
    return result.whole()


def standing_for(small: Array, shape: Shape, draw: Draw, reached: Array) -> Deferred:
    """A mask that `draw` enlarges from `small`, and that is 0 where that is not `reached`."""

    def smaller(size: Shape) -> Array | None:
        return resize(small, size) if size[0] * size[1] <= small.size else None

    bounds = Window.covering(reached).scaled(small.shape[:2], shape)
    return Deferred(shape, draw, (), smaller, bounds)


def _tiles_touching(marked: Array, shape: Shape, tile: int) -> Array:
    """For each tile of a larger picture, whether a marked pixel of its small version lies in it."""
    for axis, size in enumerate(shape):
        starts = np.arange(0, size, tile) * marked.shape[axis] // size
        last = np.append(starts[1:], marked.shape[axis] - 1)  # It may lie in two tiles.
        marked = np.logical_or.reduceat(marked, starts, axis) | marked.take(last, axis)
    return marked
