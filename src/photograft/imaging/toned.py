"""Operations on single channels in the middle of a chain, as one look-up."""

from collections.abc import Callable

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.deferred import Deferred
from photograft.imaging.window import Window

_STEPS = 255 * 128
"""From black to white, so that each 8-bit level has an entry. The table goes on to twice white."""
_LOWEST, _HIGHEST = -0.5 / _STEPS, 65535 / _STEPS
_STEEPEST = 1 / 1024
"""A table with a greater step between two entries could show bands, and is not used."""


class Toned(Deferred):
    """A picture after any number of operations on single channels, fine enough for 8 bits.

    Bands with values that the table lacks go through the operations themselves.
    """

    def __init__(self, source: Deferred, recolour: Callable[[Array], Array]) -> None:
        self._start: Deferred = source._start if isinstance(source, Toned) else source
        levels = source._table if isinstance(source, Toned) else _levels()
        self._table: Array = np.ascontiguousarray(
            np.broadcast_to(recolour(levels), levels.shape), np.float32
        )
        start, table = self._start, self._table
        is_smooth = np.abs(np.diff(table, axis=1)).max() < _STEEPEST
        if np.array_equal(table[..., :2], table[..., 1:]):
            table = np.ascontiguousarray(table[..., 0])  # One channel is twice as quick.

        def draw(window: Window) -> Array:
            if is_smooth and not window.is_empty:
                values = start[window].reshape(window.shape[0], -1)
                low, high, _, _ = cv2.minMaxLoc(values)
                if low >= _LOWEST and high <= _HIGHEST:
                    steps = cv2.addWeighted(values, _STEPS, values, 0, 0, dtype=cv2.CV_16U)
                    looked_up: Array = cv2.LUT(steps.reshape(*window.shape, 3), table)
                    return looked_up
            return recolour(source[window])

        super().__init__((source.shape[0], source.shape[1]), draw)


def _levels() -> Array:
    return np.dstack([np.arange(65536, dtype=np.float32) / _STEPS] * 3)
