"""Where one picture lies on another."""

import math
from dataclasses import dataclass

import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.values.base import Value


@dataclass(frozen=True)
class Placement(Value, tag="photograft.placement", formerly="Placement"):
    """The photo's position (pivot_x, pivot_y) lands on the canvas at (x, y).

    Examples
    --------
    >>> Placement(x=0.25).matrix((10, 10), (10, 10))[0].round(6).tolist()[2]
    -2.5
    """

    x: float = 0.5
    y: float = 0.5
    scale: float = 1.0
    """The length on the canvas of the photo's diagonal."""
    angle: float = 0.0
    """Degrees clockwise, about the pivot."""
    flip: bool = False
    """Whether left and right are swapped, before turning."""
    pivot_x: float = 0.5
    pivot_y: float = 0.5

    def matrix(self, photo: Shape, canvas: Shape) -> Array:
        """The 2 x 3 map from the photo's pixel coordinates (x, y, 1) to the canvas's."""
        zoom = self.scale * math.hypot(*canvas) / math.hypot(*photo)
        cos, sin = (zoom * of(math.radians(self.angle)) for of in (math.cos, math.sin))
        linear = np.array([[cos, -sin], [sin, cos]]) * (-1 if self.flip else 1, 1)
        pivot = np.multiply((self.pivot_x, self.pivot_y), photo[::-1]) - 0.5
        target = np.multiply((self.x, self.y), canvas[::-1]) - 0.5
        return np.column_stack([linear, target - linear @ pivot])
