"""The pixels of a large picture, drawn only when and where they are asked for.

A chain of such pictures is one pass over the photo: each band goes through every operation while
it is in the processor's cache, and no picture in between is ever held whole.
"""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeAlias

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape, check_size, read_only
from photograft.imaging.colour_space import to_unit
from photograft.imaging.resample import resize
from photograft.imaging.threads import side_by_side
from photograft.imaging.window import Window

Draw: TypeAlias = Callable[[Window], Array]

LARGE = 3_000_000
"""A picture of fewer pixels, such as a preview, is drawn at once and so can be cached."""
_WORTH_THREADS, _LONGEST_CHAIN = 400_000, 64

supervisor: ContextVar[Callable[[Draw], Draw]] = ContextVar("supervisor", default=lambda draw: draw)
"""Wraps the drawing that a node leaves for later. The engine sets it while the node runs, so that
the work can still be cancelled, and a fault in it still names that node."""


class _Stack(threading.local):
    depth = 0


_stack = _Stack()


def assembled(shape: tuple[int, ...], draw: Draw, dtype: Any = np.float32) -> Array:
    """An array from a pure function that gives any window of it. A large one is made on threads."""
    array = np.empty(shape, dtype)

    def fill(band: Window) -> None:
        array[band] = draw(band)

    bands = Window.whole((shape[0], shape[1])).bands()
    if shape[0] * shape[1] < min(_WORTH_THREADS, LARGE):
        list(map(fill, bands))
    else:
        draw = supervisor.get()(draw)
        side_by_side(fill, bands)
    return array


def _drawn(draw: Draw, window: Window) -> Array:
    """Read-only, and with the window's shape, so that a wrong one fails where it was made."""
    return np.broadcast_to(np.asarray(draw(window), np.float32), (*window.shape, 3))


class Deferred:
    """Stands for a float32 array of (height, width, 3)."""

    def __init__(self, shape: Shape, draw: Draw) -> None:
        check_size(shape)
        self.shape = (*shape, 3)
        self._source: Draw | Array = supervisor.get()(partial(_drawn, draw))
        self._lock, self._recent = threading.Lock(), threading.local()
        self._small: Array | None = None

    @property
    def nbytes(self) -> int:
        """What it takes once it is made whole, as it may be at any time."""
        return 12 * self.shape[0] * self.shape[1]

    def whole(self) -> Array:
        with self._lock:
            if not isinstance(self._source, np.ndarray):
                self._source = read_only(assembled(self.shape, self._source))
            return self._source

    def shrunk(self, shape: Shape) -> Array:
        """Averaged down without being made whole. Analysis asks repeatedly, so one is kept."""
        if (small := self._small) is not None and small.shape[:2] == shape:
            return small
        small = self._averaged(shape)
        self._small = small if small.size < 3 * LARGE else None
        return small

    def _averaged(self, shape: Shape) -> Array:
        rows, columns = self.shape[:2]

        def lowered(band: Window) -> Array:
            edges = np.arange(band.rows.start, band.rows.stop + 1)[:, None] * rows / shape[0]
            tops = np.arange(int(edges[0, 0]), int(np.ceil(edges[-1, 0])))
            shares = np.diff((edges - tops).clip(0, 1), axis=0) * (shape[0] / rows)
            source = self[Window(slice(int(tops[0]), int(tops[-1]) + 1), band.columns)]
            means: Array = np.tensordot(shares.astype(np.float32), source, 1)
            return means

        return resize(assembled((shape[0], columns, 3), lowered), shape)

    def __getitem__(self, window: Window) -> Array:
        source = self._source
        if isinstance(source, np.ndarray) or _stack.depth > _LONGEST_CHAIN:
            return self.whole()[window]  # On other threads, so the stack starts afresh.
        # An edit and the picture under it both ask for the same band, which is drawn once.
        recent = self._recent
        if not hasattr(recent, "window") or window & recent.window != window:
            _stack.depth += 1
            try:
                recent.pixels = source(window)
                recent.window = window
            finally:
                _stack.depth -= 1
        part: Array = recent.pixels[window.inside(recent.window)]
        return part


class Tabulated(Deferred):
    """A file's own integers, and the value that each stands for in each channel.

    Any number of operations on single channels then cost one look-up, and give the same values.
    """

    def __init__(self, integers: Array, table: Array | None = None) -> None:
        self._is_unedited = table is None
        if table is None:
            levels = np.arange(np.iinfo(integers.dtype).max + 1, dtype=integers.dtype)
            table = np.dstack([to_unit(levels)] * 3)
        self.integers, self.table = integers, table
        shape = integers.shape[0], integers.shape[1]
        super().__init__(shape, lambda window: cv2.LUT(integers[window], table))

    def _averaged(self, shape: Shape) -> Array:
        """An unedited photo is shrunk as integers, as it is when it is read at a smaller size."""
        return (
            to_unit(resize(self.integers, shape)) if self._is_unedited else super()._averaged(shape)
        )

    def through(self, recolour: Callable[[Array], Array]) -> "Tabulated":
        table = np.broadcast_to(recolour(self.table), self.table.shape)
        return Tabulated(self.integers, np.ascontiguousarray(table, np.float32))
