"""Selections."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, Self, final

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.resample import resize
from photograft.values.base import Value
from photograft.values.prompts import Prompts


@final
@dataclass(frozen=True, eq=False)
class Mask(Value, tag="photograft.mask", formerly="Mask"):
    """How far each pixel is selected, as float32 from 0 to 1. It spans the photo at any size.

    Examples
    --------
    >>> Mask(np.array([[0.0, 1.0]])).at((1, 1)).tolist()
    [[0.5]]
    """

    coverage: Array
    prompts: Prompts = field(default_factory=Prompts)
    """The clicks that made it, if any did, so that a person can go on from them."""
    unprompted: Array | None = None
    """The coverage that those clicks corrected. None if they began with nothing."""

    def __post_init__(self) -> None:
        if self.coverage.ndim != 2 or not self.coverage.size:
            raise ValueError(f"a mask has the shape (height, width), not {self.coverage.shape}")
        object.__setattr__(self, "coverage", np.ascontiguousarray(self.coverage, np.float32))
        super().__post_init__()

    @classmethod
    def empty(cls, shape: Shape) -> Self:
        return cls(np.zeros(shape, np.float32))

    @property
    def shape(self) -> Shape:
        return self.coverage.shape[0], self.coverage.shape[1]

    @property
    def diagonal(self) -> float:
        """In pixels. Multiply a length by it to get pixels."""
        return math.hypot(*self.shape)

    @property
    def is_empty(self) -> bool:
        return not self.coverage.any()

    def at(self, shape: Shape) -> Array:
        """The coverage at another size."""
        return resize(self.coverage, shape)


@dataclass(frozen=True, eq=False)
class Trimap(Value, tag="photograft.trimap", formerly="Trimap"):
    """What is known of an object's outline: each pixel is object, background or unknown.

    `marks` is uint8 of (height, width), and holds OBJECT, BACKGROUND and UNKNOWN.

    Examples
    --------
    >>> trimap = Trimap(np.array([[Trimap.OBJECT, Trimap.UNKNOWN]], np.uint8))
    >>> trimap.at((1, 4)).tolist()
    [[255, 255, 128, 128]]
    """

    BACKGROUND: ClassVar[int] = 0
    UNKNOWN: ClassVar[int] = 128
    OBJECT: ClassVar[int] = 255

    marks: Array

    def at(self, shape: Shape) -> Array:
        """The marks at another size, as uint8. Shrinking loses no scribble, however thin."""
        if shape == self.marks.shape:
            return self.marks
        marks: Array = cv2.resize(self.marks, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        if marks.size < self.marks.size:
            for mark in (self.BACKGROUND, self.OBJECT):
                touched = resize((self.marks == mark).astype(np.float32), shape) > 0
                marks[touched & (marks == self.UNKNOWN)] = mark
        return marks
