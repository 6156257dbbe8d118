"""Brush strokes."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import msgspec
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.values.base import Setting, Value
from photograft.values.photo_map import PhotoMap
from photograft.values.settings import Point

_DECIMALS = 8


@dataclass(frozen=True)
class Stroke(Value, tag="photograft.stroke", formerly="Stroke"):
    """The path of a brush, as positions, and its diameter, as a length.

    Examples
    --------
    >>> stroke = Stroke.from_pixels(np.array([[0, 0], [39, 29]]), 5, shape=(30, 40))
    >>> stroke.diameter
    0.1
    """

    points: tuple[Point, ...]
    diameter: float
    pressures: tuple[float, ...] = ()
    """From 0 to 1 for each point. None at all means full pressure."""
    erases: bool = False
    source: Point | None = None
    """For a brush that copies: the position that the first point is copied from."""
    on_photo: bool = False
    """Whether its positions and diameter are those of the photo, and not of a node's image.

    It then stays on the same thing however the image is cropped or turned. The engine gives a node
    such a stroke as it lies on the node's first image.
    """

    def __post_init__(self) -> None:
        if not self.points or not np.isfinite(self.points).all():
            raise ValueError("a stroke needs at least one point, and finite ones")
        if self.source is not None and not np.isfinite(self.source).all():
            raise ValueError("a stroke's source must be finite")
        if not 0 < self.diameter < math.inf:
            raise ValueError("a stroke's diameter must be above 0")
        if self.pressures and len(self.pressures) != len(self.points):
            raise ValueError("a stroke has a pressure for every point, or for none")

    @classmethod
    def from_pixels(cls, points: Array, diameter: float, shape: Shape, **rest: Any) -> Self:
        """A stroke through pixel coordinates (x, y), where (0, 0) is the first pixel's centre."""
        positions = (np.reshape(points, (-1, 2)).astype(float) + 0.5) / shape[::-1]
        length = float(diameter) / math.hypot(*shape)
        return cls(tuple(map(tuple, positions.tolist())), length, **rest)

    def in_pixels(self, shape: Shape) -> tuple[Array, float]:
        """The points and the diameter: the inverse of `from_pixels`."""
        return np.array(self.points) * shape[::-1] - 0.5, self.diameter * math.hypot(*shape)

    def anchored(self, photo_map: PhotoMap, shape: Shape) -> Self:
        """On the photo, if it was drawn on an image that has this map and shape."""
        if self.on_photo:
            return self
        moved = self._moved(photo_map.inverse)
        diameter = self.diameter / photo_map.magnification(shape, moved.points[0])
        return replace(moved, diameter=round(diameter, _DECIMALS), on_photo=True)

    def laid_on(self, photo_map: PhotoMap, shape: Shape) -> Self:
        """The inverse of `anchored`."""
        if not self.on_photo:
            return self
        diameter = self.diameter * photo_map.magnification(shape, self.points[0])
        return replace(self._moved(photo_map), diameter=diameter, on_photo=False)

    def _moved(self, by: PhotoMap) -> Self:
        first, *points = by.points([self.source or (0, 0), *self.points]).round(_DECIMALS).tolist()
        source = None if self.source is None else (first[0], first[1])
        return replace(self, points=tuple((x, y) for x, y in points), source=source)


@dataclass(frozen=True)
class Strokes(Setting, tag="photograft.strokes", formerly="Strokes"):
    """Strokes in the order in which they are painted.

    Examples
    --------
    >>> Strokes.from_json([{"points": [[0.2, 0.5], [0.8, 0.5]], "diameter": 0.01}]).is_empty
    False
    """

    strokes: tuple[Stroke, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.strokes

    def anchored(self, photo_map: PhotoMap, shape: Shape) -> Self:
        """Each stroke on the photo, if it was drawn on an image that has this map and shape."""
        return type(self)(tuple(each.anchored(photo_map, shape) for each in self.strokes))

    def laid_on(self, photo_map: PhotoMap, shape: Shape) -> Self:
        """The inverse of `anchored`."""
        return type(self)(tuple(each.laid_on(photo_map, shape) for each in self.strokes))

    @classmethod
    def from_json(cls, raw: Any) -> Self:
        if not isinstance(raw, list | tuple):
            raise ValueError('strokes are [{"points": [[0.1, 0.5], [0.9, 0.5]], "diameter": 0.02}]')
        return cls(msgspec.convert(raw, tuple[Stroke, ...]))

    def to_json(self) -> Any:
        serialised = msgspec.to_builtins(self.strokes)
        return [{name: item for name, item in stroke.items() if item} for stroke in serialised]
