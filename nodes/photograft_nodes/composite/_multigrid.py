"""Conjugate gradients, preconditioned by multigrid, for a Laplacian on a region of any shape.

A level holds arrays with a frame of zeros: each cell's `leak` to the value 0, and its links
`right` and `down` to its neighbours. A coarser level merges cells two by two. Cells outside the
region have neither, so no kernel needs the mask, and whole rows go through vector instructions.
"""

from typing import NamedTuple

import numpy as np

from photograft.imaging.compiled import kernel
from photograft.sdk import checkpoint
from photograft.values import Array

_LINK = 128
"""A whole link. The system is scaled by this, so that its links fit in bytes."""
_SWEEPS = 2
_TOLERANCE = 0.75 / 255
"""For the largest error that a V-cycle finds. It then removes about nine tenths of that."""


class _Level(NamedTuple):
    leak: Array
    right: Array
    down: Array
    inverse_diagonal: Array
    """0 outside the region."""

    @classmethod
    def of(cls, leak: Array, right: Array, down: Array) -> "_Level":
        total = leak + right + down
        total[:, 1:] += right[:, :-1]
        total[1:] += down[:-1]
        return cls(leak, right, down, np.reciprocal(total, out=total, where=total > 0))


class Multigrid:
    """Solves (leak + Laplacian) x = b on a boolean region, in time and memory linear in it."""

    def __init__(self, region: Array, contacts: Array, screening: Array | float) -> None:
        """`contacts` counts each cell's neighbours that are held at 0.

        `screening` pulls cells to 0: all alike, or each by its own amount.
        """
        framed = np.pad(region, 1)
        right, down = ((framed & np.roll(framed, -1, axis)) * np.uint8(_LINK) for axis in (1, 0))
        pulls = contacts, region * np.asarray(screening, np.float32)
        edge, pull = (np.pad(each, 1) * np.float32(_LINK) for each in pulls)
        self._levels = [_Level.of(edge + pull, right, down)]
        while edge.size > 9:
            # A merged cell's centre lies further from its neighbours' and from the boundary.
            size = 2 ** len(self._levels)
            edge, pull = _merged(edge) * np.float32((size / 2 + 1) / (size + 1)), _merged(pull)
            links = _merged(right, left=0), _merged(down, top=0)
            right, down = (np.ceil(each / 2).astype(np.uint8) for each in links)
            self._levels.append(_Level.of(edge + pull, right, down))
        self._work = [np.zeros((2, *each.leak.shape), np.float32) for each in self._levels]

    def __call__(self, b: Array, steps: int = 200) -> Array:
        """It stops at the tolerance, or after so many steps and one more V-cycle."""
        finest, (scratch, residual) = self._levels[0], self._work[0]
        np.multiply(b, _LINK, out=residual[1:-1, 1:-1])
        (x, direction), before = np.zeros((2, *residual.shape), np.float32), np.inf
        for left in range(steps, -1, -1):
            checkpoint()
            self._cycle(0)
            if not left or max(scratch.max(), -scratch.min()) < _TOLERANCE:
                break
            now = _dot(residual, scratch)
            _combine(direction, now / before, scratch, 1.0)
            _multiply(*finest[:3], direction, scratch)
            step, before = now / _dot(direction, scratch), now
            _combine(x, 1.0, direction, step)
            _combine(residual, 1.0, scratch, -step)
        x += scratch
        return np.asarray(x[1:-1, 1:-1])

    def _cycle(self, depth: int) -> None:
        """A symmetric V-cycle, as conjugate gradients need."""
        level, (x, b) = self._levels[depth], self._work[depth]
        x[:] = 0
        _relax(*level[1:], x, b, 0)
        if depth + 1 < len(self._levels):
            coarse_x, coarse_b = self._work[depth + 1]
            _restrict(*level[:3], x, b, coarse_b)
            self._cycle(depth + 1)
            _prolong(coarse_x, level.inverse_diagonal, x)
        _relax(*level[1:], x, b, 1)


def _merged(fine: Array, top: int = 1, left: int = 1) -> Array:
    """The sums of two by two cells, leaving out the top or left ones if told to."""
    coarse = np.zeros([(size - 1) // 2 + 2 for size in fine.shape], np.float32)
    rows, columns = (size - 2 for size in coarse.shape)
    for i in range(2 - top, 3):
        for j in range(2 - left, 3):
            coarse[1:-1, 1:-1] += fine[i::2, j::2][:rows, :columns]
    return coarse


@kernel
def _row_product(leak: Array, right: Array, down: Array, x: Array, i: int, out: Array) -> None:
    """In differences, so that a tiny leak is not rounded away beside the links."""
    for j in range(x.shape[1] - 2):
        here = x[i, j + 1]
        out[j + 1] = (
            leak[i, j + 1] * here
            + right[i, j] * (here - x[i, j])
            + right[i, j + 1] * (here - x[i, j + 2])
            + down[i - 1, j + 1] * (here - x[i - 1, j + 1])
            + down[i, j + 1] * (here - x[i + 1, j + 1])
        )


@kernel
def _multiply(leak: Array, right: Array, down: Array, x: Array, out: Array) -> None:
    for i in range(1, len(x) - 1):
        _row_product(leak, right, down, x, i, out[i])


@kernel
def _relax(
    right: Array, down: Array, inverse_diagonal: Array, x: Array, b: Array, first: int
) -> None:
    """Red-black Gauss-Seidel. Each sweep trails the last by a row, while that is in the cache."""
    width = x.shape[1] - 2
    change, every_other = np.empty(width, np.float32), (np.arange(width + 1) & 1).astype(np.float32)
    for front in range(1, len(x) + 2 * _SWEEPS):
        due = every_other[(front + first) & 1 :]
        for sweep in range(max(0, front - len(x) + 2), min(front, 2 * _SWEEPS)):
            i = front - sweep
            for j in range(width):
                settled = inverse_diagonal[i, j + 1] * (
                    b[i, j + 1]
                    + right[i, j] * x[i, j]
                    + right[i, j + 1] * x[i, j + 2]
                    + down[i - 1, j + 1] * x[i - 1, j + 1]
                    + down[i, j + 1] * x[i + 1, j + 1]
                )
                change[j] = due[j] * (settled - x[i, j + 1])
            for j in range(width):
                x[i, j + 1] += change[j]


@kernel
def _restrict(leak: Array, right: Array, down: Array, x: Array, b: Array, coarse: Array) -> None:
    coarse[:] = 0
    product = np.zeros(x.shape[1], np.float32)
    for i in range(1, len(x) - 1):
        _row_product(leak, right, down, x, i, product)
        row = coarse[(i + 1) // 2]
        for j in range(coarse.shape[1] - 2):
            one, two = 2 * j + 1, 2 * j + 2
            row[j + 1] += b[i, one] - product[one] + b[i, two] - product[two]


@kernel
def _prolong(coarse: Array, inverse_diagonal: Array, x: Array) -> None:
    for i in range(1, len(x) - 1):
        row = coarse[(i + 1) // 2]
        for j in range(coarse.shape[1] - 2):
            for k in (2 * j + 1, 2 * j + 2):
                x[i, k] += row[j + 1] * np.float32(inverse_diagonal[i, k] > 0)


@kernel
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        for j in range(a.shape[1]):
            total += a[i, j] * b[i, j]
    return total


@kernel
def _combine(a: Array, keep: float, b: Array, add: float) -> None:
    for i in range(len(a)):
        for j in range(a.shape[1]):
            a[i, j] = np.float32(keep) * a[i, j] + np.float32(add) * b[i, j]


@kernel
def add_stronger_gradients(source: Array, apart: Array, right_side: Array) -> None:
    """Add what it takes to get the canvas's gradients wherever they are stronger than the part's.

    All are rows of interleaved RGB. `apart` is the canvas less the part.
    """
    changes = np.empty(source.shape[1], np.float32)
    for i in range(len(source)):
        for down, right in ((0, 3), (1, 0)):
            if i + down < len(source):
                ours, gaps = source[i + down, right:], apart[i + down, right:]
                for j in range(len(ours)):
                    own, change = source[i, j] - ours[j], apart[i, j] - gaps[j]
                    changes[j] = change if abs(own + change) > abs(own) else 0
                for j in range(len(ours)):
                    right_side[i, j] += changes[j]
                neighbours = right_side[i + down, right:]
                for j in range(len(ours)):
                    neighbours[j] -= changes[j]
