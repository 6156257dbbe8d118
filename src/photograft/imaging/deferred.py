"""The pixels of a large picture, drawn only when and where they are asked for.

A chain of such pictures is one pass over the photo: each band goes through every operation while
it is in the processor's cache, and no picture in between is ever held whole.
"""

import math
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeAlias

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape, check_size, read_only
from photograft.imaging.colour_space import to_unit
from photograft.imaging.resample import resize, shrunk_quickly
from photograft.imaging.threads import in_runs
from photograft.imaging.window import Window, band_rows

Draw: TypeAlias = Callable[[Window], Array]

LARGE = 3_000_000
"""A picture of fewer pixels, such as a preview, is drawn at once and so can be cached."""
STRIP_ROWS = 128
"""A thread draws so many rows of a large picture at a time."""
_WORTH_THREADS, _LONGEST_CHAIN = 400_000, 64
_ROUGH = 1024
"""A copy with a shorter long side mostly serves statistics, and may be a little softer."""

supervisor: ContextVar[Callable[[Draw], Draw]] = ContextVar("supervisor", default=lambda draw: draw)
"""Wraps the drawing that a node leaves for later. The engine sets it while the node runs, so that
the work can still be cancelled, and a fault in it still names that node."""


class _Stack(threading.local):
    depth = 0


_stack = _Stack()


def assembled(shape: tuple[int, ...], draw: Draw, dtype: Any = np.float32) -> Array:
    """An array from a pure function that gives any window of it. A large one is made on threads."""
    array, frame = np.empty(shape, dtype), Window.whole((shape[0], shape[1]))

    def fill(strip: Window) -> None:
        for band in strip.bands():
            array[band] = draw(band)

    if shape[0] * shape[1] < min(_WORTH_THREADS, LARGE):
        fill(frame)
    else:
        draw = supervisor.get()(draw)
        # Neighbouring strips go to one thread, since a blur reads the same rows for them.
        in_runs(fill, [*(frame.strips(STRIP_ROWS) if is_large(frame.shape) else frame.bands())])
    return array


def is_large(shape: Shape) -> bool:
    """Whether a picture of this shape is drawn only as it is read."""
    return shape[0] * shape[1] >= LARGE


def _drawn(draw: Draw, channels: tuple[int, ...], window: Window) -> Array:
    """Read-only, and with the window's shape, so that a wrong one fails where it was made."""
    drawn, shape = np.asarray(draw(window), np.float32), (*window.shape, *channels)
    fitted: Array = read_only(drawn) if drawn.shape == shape else np.broadcast_to(drawn, shape)
    return fitted


class Deferred:
    """Stands for a float32 array of (height, width, 3), or with no `channels` for a plane.

    `smaller` gives it at a smaller shape without drawing it, or None where it cannot.
    Outside `bounds` it is known to be 0.
    """

    def __init__(
        self,
        shape: Shape,
        draw: Draw,
        channels: tuple[int, ...] = (3,),
        smaller: Callable[[Shape], Array | None] = lambda shape: None,
        bounds: Window | None = None,
    ) -> None:
        check_size(shape)
        self.shape: tuple[int, int, *tuple[int, ...]] = (shape[0], shape[1], *channels)
        self.bounds = Window.whole(shape) if bounds is None else bounds
        self._source: Draw | Array = supervisor.get()(partial(_drawn, draw, channels))
        self._lock, self._recent = threading.Lock(), threading.local()
        self._smaller, self._strip_rows, self._kept_rows = smaller, 0, 0
        self._is_shared = False
        self._small: dict[Shape, Array] = {}

    def __reduce__(self) -> tuple[Callable[[Array], Array], tuple[Array]]:
        """Pickled or copied, it becomes the array that it stands for."""
        return read_only, (self.whole(),)

    @property
    def nbytes(self) -> int:
        """What it takes once it is made whole, as it may be at any time."""
        return 4 * math.prod(self.shape)

    def keep(self, rows: int, strip_rows: int = 0) -> None:
        """Draw it in fixed strips from now on, and let each thread keep its latest `rows`.

        This is for a reader whose windows overlap. A strip is a band, unless its rows are given.
        """
        self._kept_rows = max(self._kept_rows, rows)
        self._strip_rows = self._strip_rows or strip_rows or band_rows(self.shape[1])

    def whole(self) -> Array:
        with self._lock:
            if not isinstance(self._source, np.ndarray):
                draw = self._from_strips if self._strip_rows else self._source
                self._source = read_only(assembled(self.shape, draw))
            return self._source

    def shrunk(self, shape: Shape) -> Array:
        """Averaged down without being made whole. Analysis asks repeatedly, so a few are kept."""
        if (small := self._small.get(shape)) is None and (small := self._smaller(shape)) is None:
            small = self._averaged(shape)
            if not is_large(shape):
                self._small = dict([*self._small.items()][-2:]) | {shape: small}
        return small

    def _averaged(self, shape: Shape) -> Array:
        if isinstance(self._source, np.ndarray):
            return resize(self._source, shape)
        (rows, columns), small = self.shape[:2], np.empty((*shape, *self.shape[2:]), np.float32)

        def fill(strip: Window) -> None:
            edges = np.arange(strip.rows.start, strip.rows.stop + 1)[:, None] * rows / shape[0]
            tops = np.arange(int(edges[0, 0]), int(np.ceil(edges[-1, 0])))
            shares = np.diff((edges - tops).clip(0, 1), axis=0) * (shape[0] / rows)
            source = self[Window(slice(int(tops[0]), int(tops[-1]) + 1), slice(0, columns))]
            means = np.empty((len(shares), *source.shape[1:]), np.float32)
            # A matrix product would start BLAS's threads, which fight those that draw the bands.
            for mean, weights in zip(means, shares.astype(np.float32), strict=True):
                first, last = np.flatnonzero(weights)[[0, -1]]
                under = slice(first, last + 1)
                np.einsum("i,i...->...", weights[under], source[under], out=mean)
            small[strip] = resize(means, strip.shape)

        # Each strip comes from about one band, which is still in the processor's cache.
        step = max(1, band_rows(columns) * shape[0] // rows)
        in_runs(fill, [*Window.whole(shape).strips(step)])
        return small

    def __getitem__(self, window: Window) -> Array:
        source = self._source
        if isinstance(source, np.ndarray) or _stack.depth > _LONGEST_CHAIN:
            return self.whole()[window]  # On other threads, so the stack starts afresh.
        # An edit and the picture under it both ask for the same band, which is drawn once. A band
        # with one reader is let go, so that the next step reuses memory that is still in the cache.
        recent = self._recent
        is_first = not hasattr(recent, "window")
        if not is_first and recent.window.holds(window):
            self._is_shared = True
            if recent.pixels is not None:
                part: Array = recent.pixels[window.inside(recent.window)]
                return part
        recent.pixels = None
        _stack.depth += 1
        try:
            pixels = self._draw(source, window)
        finally:
            _stack.depth -= 1
        recent.window, recent.pixels = window, pixels if is_first or self._is_shared else None
        return pixels

    def _draw(self, source: Draw, window: Window) -> Array:
        rows, columns = window.shape
        if self._strip_rows and not window.is_empty:
            return self._from_strips(window)
        if rows <= 2 * band_rows(columns):
            return source(window)
        pixels = np.empty((*window.shape, *self.shape[2:]), np.float32)
        for band in window.bands():
            pixels[band.inside(window)] = source(band)
        pixels.flags.writeable = False
        return pixels

    def _from_strips(self, window: Window) -> Array:
        source, step, parts = self._source, self._strip_rows, []
        if isinstance(source, np.ndarray):
            return source[window]
        kept: dict[int, tuple[Window, Array]] = vars(self._recent).setdefault("strips", {})
        for top in range(window.rows.start // step * step, window.rows.stop, step):
            strip = Window(slice(top, min(top + step, self.shape[0])), window.columns)
            if top not in kept or not kept[top][0].holds(strip):
                # A second reader with other columns must not make it be drawn over and over.
                wider = Window(strip.rows, slice(0, self.shape[1])) if top in kept else strip
                kept[top] = wider, source(wider)
            drawn, pixels = kept[top]
            parts.append(pixels[(window & strip).inside(drawn)])
        while len(kept) > self._kept_rows // step + 2:
            del kept[next(iter(kept))]
        joined: Array = parts[0] if len(parts) == 1 else read_only(np.concatenate(parts))
        return joined


class WholeOnRead:
    """A dataclass's field that may be given a `Deferred`, and always reads as an array."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, value: object, owner: type) -> Array:
        if value is None:
            raise AttributeError(self._name)  # This tells dataclasses that there is no default.
        held: Array | Deferred = vars(value)[self._name]
        return whole(held)

    def __set__(self, value: object, held: Array | Deferred) -> None:
        vars(value)[self._name] = held


def whole(held: Array | Deferred) -> Array:
    """The array itself, or all of what stands for one."""
    return held.whole() if isinstance(held, Deferred) else held


def narrowed(table: Array) -> Array:
    """A table for `cv2.LUT` as one channel if its three are alike, which is twice as quick."""
    return table[..., 0].copy() if np.array_equal(table[..., :2], table[..., 1:]) else table


class Tabulated(Deferred):
    """A file's own integers, and the value that each stands for in each channel.

    Any number of operations on single channels then cost one look-up, and give the same values.
    """

    def __init__(self, integers: Array, table: Array | None = None) -> None:
        self.is_unedited = is_unedited = table is None
        if table is None:
            levels = np.arange(np.iinfo(integers.dtype).max + 1, dtype=integers.dtype)
            table = np.dstack([to_unit(levels)] * 3)
        self.integers, self.table = integers, table
        shape = integers.shape[:2]
        entries = narrowed(table)

        def draw(window: Window) -> Array:
            levels = integers[window]
            return to_unit(levels) if is_unedited else cv2.LUT(levels, entries)

        super().__init__(shape, draw)

    def _averaged(self, shape: Shape) -> Array:
        """An unedited photo is shrunk as integers, as it is when it is read at a smaller size."""
        if not self.is_unedited:
            return super()._averaged(shape)
        is_rough = max(shape) < _ROUGH and is_large(self.shape[:2])
        return to_unit((shrunk_quickly if is_rough else resize)(self.integers, shape))

    def through(self, recolour: Callable[[Array], Array]) -> "Tabulated":
        table = np.broadcast_to(recolour(self.table), self.table.shape)
        return Tabulated(self.integers, np.ascontiguousarray(table, np.float32))
