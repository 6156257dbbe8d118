"""What a labeler knows of a photo: named regions and their landmarks."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.resample import resize
from photograft.imaging.window import Window
from photograft.values.base import Value
from photograft.values.mask import Mask


class Box(NamedTuple):
    """An upright rectangle between positions. It may reach beyond the photo.

    Examples
    --------
    >>> Box(0.25, 0.0, 0.75, 1.0).size.tolist()
    [0.5, 1.0]
    """

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    @classmethod
    def around(cls, inside: Array) -> Self:
        """The smallest box that holds the true pixels. There must be one."""
        x, y, width, height = cv2.boundingRect(inside.astype(np.uint8))
        rows, columns = inside.shape
        return cls(x / columns, y / rows, (x + width) / columns, (y + height) / rows)

    @property
    def size(self) -> Array:
        return np.array([self.right - self.left, self.bottom - self.top])

    @property
    def corners(self) -> Array:
        """Clockwise from the top left."""
        left, top, right, bottom = self
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


@dataclass(frozen=True, eq=False)
class Region(Value, tag="photograft.region", formerly="Region"):
    """One named part of a photo.

    Examples
    --------
    >>> sky = Region("sky", np.ones((1, 1), np.float32), frame=(0, 0, 1, 0.5))
    >>> sky.box.bottom
    0.5
    """

    name: str
    coverage: Array
    """From 0 to 1, at any size, spanning `frame`: a small part of a large photo stays sharp."""
    frame: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    points: Array | None = None
    """Positions (n, 2) that correspond between photos, where the labeler has such."""
    subject: int | None = None
    """Which of several like things, such as faces, it is a part of. None for the scene."""
    confidence: float = 1.0

    @property
    def box(self) -> Box:
        """The bounds of what it covers."""
        frame, inside = Box(*self.frame), self.coverage >= self.coverage.max() / 2
        corners = frame.corners[0] + Box.around(inside).corners[::2] * frame.size
        return Box(*corners.ravel().tolist())

    @property
    def landmarks(self) -> Array:
        """Its points, or else the corners of its box (macros paper, section 4.1)."""
        return self.box.corners if self.points is None else self.points

    def at(self, shape: Shape) -> Array:
        """Its coverage of a whole photo of that shape."""
        return Labels((self,)).mask(shape, self.name).coverage

    def placed(self, shape: Shape) -> tuple[Window, Array]:
        """The part of a photo of that shape that its frame spans, and its coverage there."""
        frame = Box(*self.frame)
        if frame == Box():
            return Window.whole(shape), resize(self.coverage, shape).astype(np.float32)
        window = Window.around(frame.corners * shape[::-1], 1, shape)
        if window.is_empty:
            return window, np.zeros(window.shape, np.float32)
        origin, size = frame.corners[0] * shape[::-1] - window.origin, frame.size * shape[::-1]
        columns, rows = np.maximum(np.ceil(size), 1).astype(int).tolist()
        patch = resize(self.coverage.astype(np.float32), (rows, columns))
        scale = size / (columns, rows)
        placement = np.c_[np.diag(scale), origin + scale / 2 - 0.5]
        return window, cv2.warpAffine(patch, placement, window.shape[::-1])


@dataclass(frozen=True, eq=False)
class Labels(Value, tag="photograft.labels", formerly="Labels"):
    """The regions found in a photo. A name occurs once for each subject that has that part.

    Attributes
    ----------
    regions
        What a labeler found, in any order. They may overlap.

    Examples
    --------
    >>> labels = Labels((Region("sky", np.array([[1.0], [0.0]])),))
    >>> labels.names, labels.mask((2, 1), "sky").coverage.tolist()
    (['sky'], [[1.0], [0.0]])
    """

    regions: tuple[Region, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.regions

    @property
    def names(self) -> list[str]:
        return sorted({region.name for region in self.regions})

    @property
    def subjects(self) -> list[int]:
        return sorted({region.subject for region in self.regions if region.subject is not None})

    def named(self, *names: str) -> list[Region]:
        return [region for region in self.regions if region.name in names]

    def of(self, subject: int | None) -> "Labels":
        """The parts of one subject, or of the scene."""
        return Labels(tuple(region for region in self.regions if region.subject == subject))

    def mask(self, shape: Shape, *names: str) -> Mask:
        """Everything that bears one of the names."""
        coverage = np.zeros(shape, np.float32)
        for region in self.named(*names):
            window, part = region.placed(shape)
            # A sum, so that neighbouring parts leave no seam.
            coverage[window] = np.minimum(coverage[window] + part, 1)
        return Mask(coverage)
