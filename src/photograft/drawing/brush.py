"""From strokes to coverage: the one engine behind every brush."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np

from photograft.engine.cancel import checkpoint
from photograft.imaging.arithmetic import smoothstep
from photograft.imaging.deferred import is_large
from photograft.imaging.resample import resize_part
from photograft.values import Array, Mask, Shape, Stroke, Strokes, Window

Pressure: TypeAlias = Literal["size", "opacity", "both", "nothing"]

_SHARPEST_EDGE = 1.5
"""In pixels. Any narrower edge would show steps."""
_DAB_SPACING = 0.25
"""In diameters. Flow is the paint laid by one dab at this spacing, which is Photoshop's default."""
_MOST_KEPT_APART = 16
"""Strokes. More could take more memory apart than on one canvas."""


class _Paint(NamedTuple):
    """What one stroke lays down in a window, with a value for every `step` pixels each way."""

    window: Window
    amounts: Array
    step: int
    erases: bool

    def lay_on(self, canvas: Array, part: Window) -> None:
        """Change, in place, the coverage of a part of its window."""
        rows, columns = (self.step * size for size in self.amounts.shape)
        laid = resize_part(self.amounts, (rows, columns), part.inside(self.window))
        canvas += laid * (-canvas if self.erases else 1 - canvas)


@dataclass(frozen=True)
class Brush:
    """A round tip, swept along each stroke. One stroke builds up by flow, as far as opacity."""

    hardness: float = 0.5
    opacity: float = 1.0
    flow: float = 1.0
    pressure: Pressure = "size"
    size: float = 1.0

    def coverage(self, strokes: Strokes, shape: Shape, start: Array | None = None) -> Array:
        """What the strokes cover of a picture, from 0 to 1, on top of an earlier coverage."""
        canvas = np.zeros(shape, np.float32) if start is None else start.copy()
        self.lay(strokes, shape, canvas, Window.whole(shape))
        return canvas

    def patch(self, strokes: Strokes, shape: Shape, margin: float = 0) -> tuple[Window, Array]:
        """The window that the strokes paint in, with a margin of pixels, and its coverage."""
        paths = (self._path(stroke, shape) for stroke in strokes.strokes if not stroke.erases)
        windows = (Window.around(p[:, :2], r + _SHARPEST_EDGE + margin, shape) for p, r in paths)
        window = reduce(or_, windows, Window.whole((0, 0)))
        self.lay(strokes, shape, canvas := np.zeros(window.shape, np.float32), window)
        return window, canvas

    def lay(self, strokes: Strokes, shape: Shape, canvas: Array, part: Window) -> None:
        """Paint, in place, on the coverage of a part of a picture."""
        for paint in self._paints(strokes, shape):
            if not (shared := part & paint.window).is_empty:
                paint.lay_on(canvas[shared.inside(part)], shared)

    def mask(self, strokes: Strokes, shape: Shape, start: Mask | None = None) -> Mask:
        """The same as a mask. On a large picture, wide soft strokes stay small until it is read."""
        if not is_large(shape) or len(strokes.strokes) > _MOST_KEPT_APART:
            return Mask(self.coverage(strokes, shape, start and start.at(shape)))
        paints, under = list(self._paints(strokes, shape)), start and start.resized(shape)

        def draw(window: Window) -> Array:
            canvas = np.array(under.region(window) if under else np.zeros(window.shape, np.float32))
            for paint in paints:
                if not (part := window & paint.window).is_empty:
                    paint.lay_on(canvas[part.inside(window)], part)
            return canvas

        windows = (paint.window for paint in paints)
        return Mask.deferred(
            shape, draw, reduce(or_, windows, under.bounds if under else Window.whole((0, 0)))
        )

    def _paints(self, strokes: Strokes, shape: Shape) -> Iterator[_Paint]:
        for stroke in strokes.strokes:
            checkpoint()
            path, radius = self._path(stroke, shape)
            window = Window.around(path[:, :2], radius + _SHARPEST_EDGE, shape)
            if not window.is_empty:
                yield _Paint(window, *self._laid(path, radius, window), stroke.erases)

    def _path(self, stroke: Stroke, shape: Shape) -> tuple[Array, float]:
        """Rows of x, y and pressure, without points that are needlessly close, and the radius."""
        points, diameter = stroke.in_pixels(shape)
        radius = max(diameter * self.size / 2, 1e-3)
        path = np.c_[points, np.clip(stroke.pressures or np.ones(len(points)), 0, 1)]
        along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
        kept = np.unique(along // (radius / 8), return_index=True)[1]
        return path[np.r_[kept, -1]], radius

    def _laid(self, path: Array, radius: float, window: Window) -> tuple[Array, int]:
        """One stroke's paint, and its step. A wide, soft edge is worked out on a coarser grid."""
        step = max(1, int((1 - self.hardness) * radius / 24))
        rows, columns = window.shape
        shape = -(-rows // step), -(-columns // step)
        path = np.c_[(path[:, :2] - window.origin + 0.5) / step - 0.5, path[:, 2]]
        paint, travel = np.zeros((2, *shape), np.float32)
        for start, end in pairwise(path):
            self._sweep(start, end, radius / step, paint, travel)
        if self.flow < 1:
            dabs = np.maximum(travel / (2 * radius / step * _DAB_SPACING), 1)
            paint *= 1 - (1 - self.flow) ** dabs
        return paint * self.opacity, step

    def _sweep(self, start: Array, end: Array, radius: float, paint: Array, travel: Array) -> None:
        """Add a straight piece to the paint, and to how far the tip has moved over each pixel."""
        window = Window.around(np.array([start, end])[:, :2], radius + _SHARPEST_EDGE, paint.shape)
        if window.is_empty:
            return
        (x0, y0, pressure0), (dx, dy, change) = start.tolist(), (end - start).tolist()
        length = max(float(np.hypot(dx, dy)), 1e-9)
        cos, sin = (dx / length, dy / length) if length > 1e-9 else (1.0, 0.0)
        x, y = window.grid()
        along, across = (x - x0) * cos + (y - y0) * sin, (y - y0) * cos - (x - x0) * sin
        nearest = along.clip(0, length)
        distance = cv2.magnitude(along - nearest, across)
        pressure = pressure0 + nearest * (change / length) if change else np.float32(pressure0)
        tip = radius * pressure if self.pressure in ("size", "both") else np.float32(radius)
        edge = np.maximum((1 - self.hardness) * tip, _SHARPEST_EDGE)
        half = tip * ((1 + self.hardness) / 2)
        laid = smoothstep((half - distance) / edge + 0.5)
        if np.min(half) < _SHARPEST_EDGE:  # A line thinner than a pixel gets fainter instead.
            laid -= smoothstep((-half - distance) / edge + 0.5)
        if self.pressure in ("opacity", "both"):
            laid *= pressure
        np.maximum(paint[window], laid, out=paint[window])
        if self.flow < 1:
            chord = np.sqrt(np.maximum(tip**2 - across**2, 0))
            travel[window] += (along + chord).clip(0, length) - (along - chord).clip(0, length)
