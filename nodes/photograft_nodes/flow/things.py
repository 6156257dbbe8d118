"""Telling apart the faces or things that a loop runs on, from left to right."""

from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from photograft.imaging.regions import Components
from photograft.imaging.resample import shape_within
from photograft.sdk import WORKING_SIZE
from photograft.values import Array, Box, Labels, Mask, Region, Shape, Value, Window

_SPECK = 0.02
"""A piece with less than this share of the largest one's area goes with its nearest neighbour."""


@dataclass(frozen=True, eq=False)
class Thing(Value, tag="photograft.thing"):
    regions: tuple[Region, ...]
    """What it covers."""
    subject: int | None = None
    """Which of the labels' subjects it is, if any."""

    def mask(self, shape: Shape) -> Mask:
        """Drawn only where it lies, since a photo may have dozens."""
        placed = [region.placed(shape) for region in self.regions]

        def draw(window: Window) -> Array:
            coverage = np.zeros(window.shape, np.float32)
            for place, patch in placed:
                shared = window & place
                if not shared.is_empty:
                    coverage[shared.inside(window)] += patch[shared.inside(place)]
            return coverage.clip(0, 1)

        return Mask.deferred(shape, draw, reduce(Window.__or__, (place for place, _ in placed)))


def things_in_labels(labels: Labels, names: str) -> list[Thing]:
    """Each subject that has one of the names, and each piece of such a label of the scene."""
    named = Labels(tuple(labels.named(*map(str.strip, names.split(",")))))
    things = [Thing(named.of(subject).regions, subject) for subject in named.subjects]
    for region in named.of(None).regions:
        things += _pieces(region)
    return _from_left(things)


def things_in_mask(mask: Mask) -> list[Thing]:
    """Each of its separate pieces."""
    return _from_left(_pieces(Region("thing", mask.at(shape_within(mask.shape, WORKING_SIZE)))))


def _pieces(region: Region) -> list[Thing]:
    """Each gets the soft rim and the specks that are nearest to it, so that none is lost."""
    parts = Components(region.coverage >= 0.5)
    if not len(parts):
        return []
    large = parts.where(parts.areas >= _SPECK * parts.areas.max())
    _, nearest = cv2.distanceTransformWithLabels((~large).view(np.uint8), cv2.DIST_L2, 3)
    return [
        Thing((_trimmed(replace(region, coverage=region.coverage * (nearest == label))),))
        for label in np.unique(nearest[large])
    ]


def _trimmed(region: Region) -> Region:
    """With its frame drawn in to what it covers."""
    frame, (rows, columns) = Box(*region.frame), region.coverage.shape
    window = Window.covering(region.coverage).grown(1, (rows, columns))
    corners = np.array([window.origin, (window.columns.stop, window.rows.stop)]) / (columns, rows)
    left, top, right, bottom = (frame.corners[0] + corners * frame.size).ravel().tolist()
    return replace(
        region, coverage=region.coverage[window].copy(), frame=(left, top, right, bottom)
    )


def _from_left(things: list[Thing]) -> list[Thing]:
    return sorted(things, key=lambda thing: thing.regions[0].box.corners.mean(axis=0).tolist())
