"""Small values that are set by hand or learned: colours and curves."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeAlias

import msgspec
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.pchip import pchip
from photograft.values.base import Setting

Point: TypeAlias = tuple[float, float]
"""An x and a y. In a picture, they are fractions of its width and height."""


@dataclass(frozen=True)
class Colour(Setting, tag="photograft.colour", formerly="Colour"):
    """An sRGB colour with channels from 0 to 1. Written "#aa3322", "#a32", "red" or [1, 0, 0].

    Examples
    --------
    >>> Colour.from_json("#ff0000").rgb
    (1.0, 0.0, 0.0)
    """

    red: float
    green: float
    blue: float

    def __post_init__(self) -> None:
        if not all(0 <= channel <= 1 for channel in self.rgb):
            raise ValueError("a colour's channels run from 0 to 1")

    @property
    def rgb(self) -> tuple[float, float, float]:
        return self.red, self.green, self.blue

    @classmethod
    def from_json(cls, raw: Any) -> Self:
        from PIL.ImageColor import getrgb

        try:
            if not isinstance(raw, str):
                return cls(*msgspec.convert(raw, tuple[float, float, float]))
            return cls(*(level / 255 for level in getrgb(raw.strip())))
        except (TypeError, ValueError) as error:  # TypeError: it has alpha.
            raise ValueError(
                "a colour is #rrggbb, #rgb, a name such as red, or [red, green, blue] from 0 to 1"
            ) from error

    def to_json(self) -> Any:
        levels = [round(channel * 255) for channel in self.rgb]
        exact = tuple(level / 255 for level in levels) == self.rgb
        return f"#{bytes(levels).hex()}" if exact else list(self.rgb)


@dataclass(frozen=True)
class Curve(Setting, tag="photograft.curve", formerly="Curve"):
    """A smooth tone curve through points (input, output). Written [[0, 0], [0.5, 0.6], [1, 1]].

    Examples
    --------
    >>> Curve(((0, 0), (0.5, 0.75), (1, 1)))(np.array([0.5])).tolist()
    [0.75]
    """

    points: tuple[Point, ...] = ((0.0, 0.0), (1.0, 1.0))

    def __post_init__(self) -> None:
        if len(self.points) < 2 or any(a[0] >= b[0] for a, b in pairwise(self.points)):
            raise ValueError("a curve needs two points or more, from left to right")
        if not all(math.isfinite(v) and 0 <= v <= 1 for point in self.points for v in point):
            raise ValueError("a curve's points lie between 0 and 1")

    def __call__(self, inputs: Array) -> Array:
        """The outputs: a cubic that never overshoots its points, and is flat beyond the ends."""
        x, y = np.array(self.points, float).T
        return pchip(x, y, inputs)

    @classmethod
    def from_json(cls, raw: Any) -> Self:
        try:
            return cls(msgspec.convert(raw, tuple[Point, ...]))
        except msgspec.ValidationError as error:
            raise ValueError("a curve is points such as [[0, 0], [0.5, 0.6], [1, 1]]") from error

    def to_json(self) -> Any:
        return [list(point) for point in self.points]
