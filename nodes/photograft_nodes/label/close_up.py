"""A look at one face, at a size that suits the job whatever the photo's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from photograft.imaging.regions import distance_from
from photograft.imaging.resample import centres
from photograft.sdk import checkpoint
from photograft.values import Array, Box, Image, Labels, Region, Window
from photograft_nodes.label.landmarks import Landmarks


@dataclass(frozen=True)
class CloseUp:
    """A window of a photo, perhaps shrunk, with the photo's labels moved to match."""

    window: Window
    frame: Box
    """The window, in the photo's positions."""
    image: Image
    labels: Labels
    subject: int

    @classmethod
    def of(cls, image: Image, labels: Labels, subject: int, window: Window, side: int) -> Self:
        """With at most `side` pixels along its longer side."""
        corners = np.array([window.origin, np.add(window.origin, window.shape[::-1])])
        frame = Box(*(corners / image.shape[::-1]).ravel().tolist())
        moved = Labels(tuple(_within(region, frame) for region in labels.regions))
        return cls(window, frame, image.cropped(window).within(side), moved, subject)

    @property
    def marks(self) -> Landmarks:
        """The face's landmarks, in the close-up's pixels."""
        return Landmarks.of(self.labels.of(self.subject), self.image.shape)[self.subject]

    def places(self) -> tuple[Array, Array]:
        """How far across and down the face each pixel lies from its middle, in face sizes."""
        marks, shape = self.marks, self.image.shape
        offsets = centres(shape) * shape[::-1] - 0.5 - marks.centre
        across, down = np.moveaxis(offsets @ marks.axes.T / marks.size, -1, 0)
        return across, down

    def part(self, *names: str) -> Array:
        """The coverage of some of this face's own labels."""
        return self.labels.of(self.subject).mask(self.image.shape, *names).coverage

    def distance_from(self, *names: str) -> Array:
        """From the nearest of some of this face's labels, in face sizes."""
        return distance_from(self.part(*names) > 0.3) / np.float32(self.marks.size)

    def region(self, name: str, coverage: Array) -> Region:
        """A new label for this face, from its coverage of the close-up."""
        return Region(name, coverage.astype(np.float32), self.frame, subject=self.subject)


def close_ups(
    image: Image, labels: Labels, names: tuple[str, ...], margin: float, size: float
) -> Iterator[CloseUp]:
    """Some labels of each face that has them, with a margin in face sizes.

    A face that is larger than `size` pixels is shrunk to that.
    """
    for subject, marks in Landmarks.of(labels, image.shape).items():
        checkpoint()
        if points := [marks.parts[name] for name in names if name in marks.parts]:
            window = Window.around(np.vstack(points), margin * marks.size, image.shape)
            if min(window.shape) > 2:
                side = max(round(max(window.shape) * size / marks.size), 3)
                yield CloseUp.of(image, labels, subject, window, side)


def _within(region: Region, frame: Box) -> Region:
    """The same region, in the positions of a crop."""

    def moved(positions: Array) -> Array:
        inside: Array = (positions - frame.corners[0]) / frame.size
        return inside

    own = tuple(moved(np.reshape(region.frame, (2, 2))).ravel().tolist())
    return replace(
        region, frame=own, points=None if region.points is None else moved(region.points)
    )
