"""Where an image lies in its photo, after all crops, turns and warps."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.window import Window
from photograft.values.base import Value

_NEAR = 1e-4


@dataclass(frozen=True)
class PhotoMap(Value, tag="photograft.photo_map"):
    """A perspective map from positions in the photo to positions in an image that was made of it.

    Positions are fractions of the width and height, so one map holds at every size.

    Examples
    --------
    >>> right_half = PhotoMap.of([[2, 0, -1], [0, 1, 0]])
    >>> right_half.points([(0.75, 0.5)]).tolist(), right_half.inverse.points([(0, 0)]).tolist()
    ([[0.5, 0.5]], [[0.5, 0.0]])
    """

    entries: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
    """Of its 3 x 3 matrix, row by row."""

    @classmethod
    def of(cls, matrix: ArrayLike) -> Self:
        """From a matrix of 3 x 3, or of 2 x 3 for an affine map."""
        whole = np.vstack([np.asarray(matrix, float), (0, 0, 1)])[:3]
        return cls(tuple(whole.ravel().tolist()))

    @classmethod
    def to_window(cls, window: Window, shape: Shape) -> Self:
        """Into a window of a picture, which may reach beyond that."""
        (left, top), (rows, columns) = window.origin, window.shape
        return cls.of([[shape[1] / columns, 0, -left / columns], [0, shape[0] / rows, -top / rows]])

    @classmethod
    def from_pixels(cls, matrix: ArrayLike, before: Shape, after: Shape) -> Self:
        """From a matrix between pixel coordinates, where (0, 0) is the first pixel's centre."""
        return cls.of(np.linalg.inv(_to_pixels(after)) @ cls.of(matrix).matrix @ _to_pixels(before))

    def in_pixels(self, before: Shape, after: Shape) -> Array:
        """The inverse of `from_pixels`."""
        matrix: Array = _to_pixels(after) @ self.matrix @ np.linalg.inv(_to_pixels(before))
        return matrix

    @property
    def matrix(self) -> Array:
        return np.reshape(self.entries, (3, 3))

    @property
    def is_identity(self) -> bool:
        return bool(np.allclose(self.matrix / self.entries[-1], np.eye(3), rtol=0, atol=1e-9))

    @property
    def inverse(self) -> Self:
        return self.of(np.linalg.inv(self.matrix))

    def then(self, later: "PhotoMap") -> Self:
        """This map, followed by another."""
        return self.of(later.matrix @ self.matrix)

    def points(self, positions: ArrayLike) -> Array:
        """Where some positions (x, y) land."""
        start = np.reshape(np.asarray(positions, float), (-1, 2))
        landed = np.c_[start, np.ones(len(start))] @ self.matrix.T
        moved: Array = landed[:, :2] / landed[:, 2:]
        return moved

    def magnification(self, shape: Shape, near: ArrayLike) -> float:
        """The photo's diagonal over that of an image of this shape, near a place in the photo."""
        origin, *steps = self.points(np.add(near, [(0, 0), (_NEAR, 0), (0, _NEAR)]))
        sides = np.subtract(steps, origin) / _NEAR * shape[::-1]
        return float(np.linalg.norm(sides)) / math.hypot(*shape)


def _to_pixels(shape: Shape) -> Array:
    return np.array([[shape[1], 0, -0.5], [0, shape[0], -0.5], [0, 0, 1]])
