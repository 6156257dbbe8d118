"""Rectangles of whole pixels, for working on only a part of a large picture."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from photograft.imaging.arrays import Array, Shape

BAND_PIXELS = 2**17
"""So many pixels, with the temporaries of a few operations, stay in the processor's cache."""


def band_rows(columns: int) -> int:
    """How many rows a band of that width has: a power of two, so that bands and strips line up."""
    return 1 << max(0, round(math.log2(BAND_PIXELS / max(1, columns))))


class Window(NamedTuple):
    """Rows and columns. It indexes an array: `pixels[window]`.

    Examples
    --------
    >>> window = Window.whole((10, 20)) & Window(slice(4, 99), slice(0, 5))
    >>> window.shape, window.origin
    ((6, 5), (0, 4))
    """

    rows: slice
    columns: slice

    @classmethod
    def whole(cls, shape: Shape) -> Self:
        return cls(slice(0, shape[0]), slice(0, shape[1]))

    @classmethod
    def around(cls, points: Array, margin: float, shape: Shape) -> Self:
        """The pixels of a picture within `margin` of the box around pixel coordinates (x, y)."""
        low = np.clip(np.floor(points.min(axis=0) - margin), 0, shape[::-1]).astype(int)
        high = np.clip(np.ceil(points.max(axis=0) + margin) + 1, 0, shape[::-1]).astype(int)
        (left, top), (right, bottom) = low.tolist(), high.tolist()
        return cls(slice(top, bottom), slice(left, right))

    @classmethod
    def covering(cls, coverage: Array) -> Self:
        """The bounds of all that is above 0."""
        rows = np.flatnonzero(coverage.max(axis=1, initial=0))
        if not rows.size:
            return cls.whole((0, 0))
        top, bottom = int(rows[0]), int(rows[-1]) + 1
        columns = np.flatnonzero(coverage[top:bottom].max(axis=0))
        return cls(slice(top, bottom), slice(int(columns[0]), int(columns[-1]) + 1))

    @property
    def shape(self) -> Shape:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    @property
    def origin(self) -> tuple[int, int]:
        """The x and y of its first pixel."""
        return self.columns.start, self.rows.start

    @property
    def is_empty(self) -> bool:
        return min(self.shape) <= 0

    def grown(self, margin: float, shape: Shape) -> "Window":
        """With a margin on every side, as far as a picture of that shape reaches."""
        by = math.ceil(margin)
        return Window(*(slice(s.start - by, s.stop + by) for s in self)) & Window.whole(shape)

    def moved(self, right: int, down: int) -> "Window":
        rows, columns = self
        return Window(
            slice(rows.start + down, rows.stop + down),
            slice(columns.start + right, columns.stop + right),
        )

    def holds(self, other: "Window") -> bool:
        """Whether all of another window lies in this one."""
        (rows, columns), (inner_rows, inner_columns) = self, other
        return bool(
            rows.start <= inner_rows.start <= inner_rows.stop <= rows.stop
            and columns.start <= inner_columns.start <= inner_columns.stop <= columns.stop
        )

    def inside(self, outer: "Window") -> "Window":
        """The same pixels, counted from the corner of another window."""
        return self.moved(-outer.columns.start, -outer.rows.start)

    def __and__(self, other: "Window") -> "Window":
        (rows, columns), (other_rows, other_columns) = self, other
        top, left = max(rows.start, other_rows.start), max(columns.start, other_columns.start)
        bottom, right = min(rows.stop, other_rows.stop), min(columns.stop, other_columns.stop)
        return Window(slice(top, max(top, bottom)), slice(left, max(left, right)))

    def __or__(self, other: "Window") -> "Window":
        """The bounds of both."""
        if self.is_empty or other.is_empty:
            return other if self.is_empty else self
        pairs = zip(self, other, strict=True)
        return Window(*(slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in pairs))

    def scaled(self, shape: Shape, larger: Shape) -> "Window":
        """All that its pixels reach, when a picture of that shape is interpolated to a larger."""
        if self.is_empty:
            return self
        return Window(
            *(
                slice((s.start - 1) * new // old, -(-(s.stop + 1) * new // old))
                for s, old, new in zip(self, shape, larger, strict=True)
            )
        ) & Window.whole(larger)

    def bands(self) -> Iterator["Window"]:
        """Itself in strips that fit the processor's cache, from the top."""
        return self.strips(band_rows(self.shape[1]))

    def strips(self, rows: int) -> Iterator["Window"]:
        """Itself so many rows at a time, from the top."""
        for top in range(self.rows.start, self.rows.stop, rows):
            yield Window(slice(top, min(top + rows, self.rows.stop)), self.columns)

    def tiles(self, side: int) -> Iterator["Window"]:
        """Itself in squares, row by row. Those at its far edges may be smaller."""
        rows, columns = (
            [slice(at, min(at + side, s.stop)) for at in range(s.start, s.stop, side)] for s in self
        )
        return (Window(row, column) for row in rows for column in columns)

    def grid(self) -> tuple[Array, Array]:
        """The x of its columns as a row, and the y of its rows as a column."""
        y, x = (np.arange(s.start, s.stop, dtype=np.float32) for s in self)
        return x[None], y[:, None]
