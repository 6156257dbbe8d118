"""Grids of pixels laid over a photo, so that a step of a walk means the same in every photo."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from photograft.imaging.resample import blur, centres, resize, sample_affine, shape_within
from photograft.values import Array, Shape, Value
from photograft_nodes.label.landmarks import REACH, Landmarks
from photograft_nodes.paths import brushed

SIDE = 512
THINNEST = 4
"""The least width of a brushed region on a mean shape. Tidying would remove a thinner one."""
_STEP = 0.01  # Of a subject's size.
_MARGIN = 0.4  # Likewise.
_COARSE = 4  # The warp is smooth, so it is worked out at every fourth pixel.


class Frame(ABC):
    """Points are (n, 2), in pixels of the grid or of the photo."""

    shape: Shape
    step: float
    """The size of one of its pixels, in those of the photo."""

    @abstractmethod
    def to_photo(self, points: Array) -> Array: ...

    @abstractmethod
    def from_photo(self, points: Array) -> Array: ...

    @abstractmethod
    def view(self, array: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
        """What the grid shows of an array that has the photo's size."""

    def photo_pixels(self, shape: Shape) -> Array:
        """(rows, columns, 2): where in the photo the grid lies, at another resolution."""
        pixels = centres(shape).reshape(-1, 2) * self.shape[::-1] - 0.5
        return self.to_photo(pixels).reshape(*shape, 2).astype(np.float32)


class RigidFrame(Frame):
    """Scaled and turned."""

    def __init__(self, shape: Shape, step: float, centre: Array, axes: Array) -> None:
        self.shape, self.step, self.axes = shape, step, step * axes
        self.origin = centre - (np.array(shape[::-1]) - 1) / 2 @ self.axes

    @classmethod
    def of_photo(cls, photo: Shape) -> Self:
        shape = shape_within((photo[0] * SIDE, photo[1] * SIDE), SIDE)
        return cls(shape, max(photo) / SIDE, (np.array(photo[::-1]) - 1) / 2, np.eye(2))

    @classmethod
    def upright(cls, subject: Landmarks) -> Self:
        return cls((SIDE, SIDE), 2 * REACH * subject.size / SIDE, subject.centre, subject.axes)

    def to_photo(self, points: Array) -> Array:
        moved: Array = self.origin + points @ self.axes
        return moved

    def from_photo(self, points: Array) -> Array:
        moved: Array = (points - self.origin) @ np.linalg.inv(self.axes)
        return moved

    def view(self, array: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
        soft = blur(array, (self.step - 1) / 2)
        return sample_affine(soft, np.c_[self.axes.T, self.origin], self.shape, border)


class Drawn(NamedTuple):
    """The strokes on one subject, in pixels of its photo."""

    subject: Landmarks
    paths: Sequence[Array]
    diameter: float


@dataclass(frozen=True, eq=False)
class MeanShape(Value, tag="photograft.strokes.mean_shape"):
    """The mean of the lessons' subjects, upright, on a grid that spans what was painted."""

    landmarks: Landmarks
    """In pixels of the grid."""
    painted: Array
    """For each pixel, the share of the lessons that brushed it."""

    @classmethod
    def of(cls, mean: Landmarks, drawings: Sequence[Drawn]) -> tuple[Self, list[Self]]:
        """That of all the drawings, and for each, the same grid with what the others painted."""
        mean = Landmarks({name: points @ mean.axes.T for name, points in mean.parts.items()})
        paths = [[each.subject.warp(path, mean) for path in each.paths] for each in drawings]
        widths = [min(each.diameter / each.subject.size, REACH) for each in drawings]
        points, margin = np.vstack([p for own in paths for p in own]), _MARGIN + max(widths)
        low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
        step = max(_STEP, (high - low).max() / SIDE)
        columns, rows = np.ceil((high - low) / step).astype(int).tolist()
        areas = []
        for own, width in zip(paths, np.maximum(np.divide(widths, step), THINNEST), strict=True):
            area = brushed([(path - low) / step for path in own], width, (rows, columns))
            areas.append(blur(area.astype(np.float32), width / 2))
        marks = Landmarks({name: (points - low) / step for name, points in mean.parts.items()})
        total, count = np.sum(areas, axis=0), len(areas)
        others = [(total - own) / (count - 1) if count > 1 else own for own in areas]
        return cls(marks, total / count), [cls(marks, painted) for painted in others]


class WarpedFrame(Frame):
    """Bent so that a subject's landmarks fall on those of the mean shape, whatever its pose."""

    def __init__(self, mean: MeanShape, subject: Landmarks) -> None:
        self.mean, self.subject, self.shape = mean.landmarks, subject, mean.painted.shape
        self.step = abs(self.mean.similarity_to(subject)[0])
        coarse = self.photo_pixels((self.shape[0] // _COARSE, self.shape[1] // _COARSE))
        self._sources = resize(coarse, self.shape)

    def to_photo(self, points: Array) -> Array:
        return self.mean.warp(points, self.subject)

    def from_photo(self, points: Array) -> Array:
        # The warp the other way is only nearly the inverse, so its error is taken off once.
        first = self.subject.warp(points, self.mean)
        moved: Array = 2 * first - self.subject.warp(self.to_photo(first), self.mean)
        return moved

    def view(self, array: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
        soft = blur(array, (self.step - 1) / 2)
        seen: Array = cv2.remap(soft, self._sources, None, cv2.INTER_LINEAR, borderMode=border)
        return seen
