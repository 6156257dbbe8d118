"""A drawing of what to look for, and the photos that were found for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import msgspec
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.values.base import Setting, Value
from photograft.values.labels import Box
from photograft.values.strokes import Strokes

_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Sketch(Value, tag="photograft.sketch", formerly="Sketch"):
    """Lines on a canvas, as float32 of (height, width): 1 is ink and 0 is paper.

    Examples
    --------
    >>> Sketch(np.eye(4, dtype=np.float32)).is_empty
    False
    """

    ink: Array

    def __post_init__(self) -> None:
        if self.ink.ndim != 2 or not self.ink.size:
            raise ValueError(f"a sketch has the shape (height, width), not {self.ink.shape}")
        object.__setattr__(self, "ink", np.ascontiguousarray(self.ink, np.float32))
        super().__post_init__()

    @classmethod
    def from_strokes(cls, strokes: Strokes, shape: Shape) -> Self:
        """Drawn with a hard pen, whatever the pressure."""
        ink = np.zeros(shape, np.uint8)
        for stroke in strokes.strokes:
            points, diameter = stroke.in_pixels(shape)
            # OpenCV takes whole numbers within these limits, and needs two points even for a dot.
            path = np.clip(np.vstack([points[:1], points]), -(2**15), 2**15) * 2**_SUBPIXEL_BITS
            width = int(np.clip(round(diameter), 1, 2**14))
            tone = 0 if stroke.erases else 255
            line = [path.round().astype(np.int32)]
            cv2.polylines(ink, line, False, tone, width, cv2.LINE_AA, _SUBPIXEL_BITS)
        return cls(ink / np.float32(255))

    @property
    def shape(self) -> Shape:
        return self.ink.shape[0], self.ink.shape[1]

    @property
    def lines(self) -> Array:
        """True where there is clearly ink."""
        return self.ink > 0.3

    @property
    def is_empty(self) -> bool:
        return not self.lines.any()

    @property
    def box(self) -> Box:
        """Where on the canvas it is drawn. An empty sketch spans the canvas."""
        return Box() if self.is_empty else Box.around(self.lines)


@dataclass(frozen=True)
class Match(Setting, tag="photograft.match", formerly="Match"):
    """A photo that a search found. As a setting, it records a choice."""

    digest: str
    """Names the photo by its content."""
    path: str = ""
    """Where it was when it was indexed."""
    score: float = 0.0
    """Higher is better. Only the scores of one search can be compared."""
    box: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    """Left, top, right and bottom of the part that matched, as positions in the upright photo."""

    @classmethod
    def from_json(cls, raw: Any) -> Self:
        return msgspec.convert(raw, cls)

    def to_json(self) -> Any:
        return {"digest": self.digest, "path": self.path, "score": self.score, "box": [*self.box]}

    def files(self) -> tuple[str, ...]:
        return (self.path,) if self.path else ()

    def with_files(self, moved: Callable[[str], str]) -> Self:
        return replace(self, path=moved(self.path)) if self.path else self


@dataclass(frozen=True)
class Matches(Setting, tag="photograft.matches", formerly="Matches"):
    """What a search found, best first.

    Examples
    --------
    >>> Matches((Match("3f2a", "photos/boat.jpg", score=0.8),)).found[0].path
    'photos/boat.jpg'
    """

    found: tuple[Match, ...] = ()

    @classmethod
    def from_json(cls, raw: Any) -> Self:
        return cls(msgspec.convert(raw, tuple[Match, ...]))

    def to_json(self) -> Any:
        return [match.to_json() for match in self.found]
