"""Operations on single channels in the middle of a chain, as one look-up fine enough for 8 bits."""

from collections.abc import Callable

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.deferred import Deferred, narrowed
from photograft.imaging.window import Window

_STEPS = 255 * 128
"""From black to white, so that each 8-bit level has an entry. A table spans twice that range."""
_STEEPEST = 1 / 1024
"""A table with a greater step between two entries could show bands, and is not used."""


class Table:
    """What a function gives each channel's values, from `lowest` to 2 more than that."""

    def __init__(self, entries: Array, lowest: float = 0.0) -> None:
        self.entries = np.ascontiguousarray(np.broadcast_to(entries, (1, 65536, 3)), np.float32)
        self._lowest, self._highest = lowest - 0.5 / _STEPS, lowest + 65535 / _STEPS
        self._is_smooth = np.abs(np.diff(self.entries, axis=1)).max() < _STEEPEST
        self._table = narrowed(self.entries)
        self._offset = -lowest * _STEPS

    @classmethod
    def of(cls, recolour: Callable[[Array], Array], lowest: float = 0.0) -> "Table":
        levels = (np.arange(65536) / _STEPS + lowest).astype(np.float32)
        return cls(recolour(np.dstack([levels] * 3)), lowest)

    def look_up(self, pixels: Array) -> Array | None:
        """None if it lacks some of their values, or is too steep."""
        if not (self._is_smooth and pixels.size):
            return None
        values = pixels.reshape(len(pixels), -1)
        low, high, _, _ = cv2.minMaxLoc(values)
        if low < self._lowest or high > self._highest:
            return None
        steps = cv2.addWeighted(values, _STEPS, values, 0, self._offset, dtype=cv2.CV_16U)
        looked_up: Array = cv2.LUT(steps.reshape(pixels.shape), self._table)
        return looked_up


def tabled(recolour: Callable[[Array], Array], lowest: float = 0.0) -> Callable[[Array], Array]:
    """The same function on single channels, by a table wherever one can stand for it."""
    table = Table.of(recolour, lowest)
    return lambda pixels: recolour(pixels) if (found := table.look_up(pixels)) is None else found


class Toned(Deferred):
    """A picture after any number of operations on single channels, which share one table."""

    def __init__(self, source: Deferred, recolour: Callable[[Array], Array]) -> None:
        if isinstance(source, Toned):
            start, table = source._start, Table(recolour(source._table.entries))
        else:
            start, table = source, Table.of(recolour)
        self._start: Deferred = start
        self._table: Table = table

        def draw(window: Window) -> Array:
            found = table.look_up(start[window])
            return recolour(source[window]) if found is None else found

        super().__init__(source.shape[:2], draw)
