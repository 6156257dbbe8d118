"""Primitives on regions, which are boolean arrays: components, distances, morphology, overlap."""

from typing import Literal

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.window import Window

_FARTHEST = 1e5
"""The distance from an empty region, which is then still safe to calculate with."""


class Components:
    """The connected components of a region, numbered from 0.

    Measurements are arrays with an entry for each component, and `where` turns a condition on
    them back into a region.

    Examples
    --------
    >>> parts = Components(np.array([[1, 1, 0, 1]], bool))
    >>> parts.areas.tolist()
    [2, 1]
    >>> parts.where(parts.areas > 1).tolist()
    [[True, True, False, False]]
    """

    def __init__(self, region: Array, connectivity: Literal[4, 8] = 8) -> None:
        self.region: Array = np.asarray(region, bool)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(
            self.region.view(np.uint8), connectivity=connectivity
        )
        self.labels: Array = labels - 1
        """The number of each pixel's component, and -1 outside the region."""
        self.lefts, self.tops, self.widths, self.heights, self.areas = np.array(stats[1:].T, int)

    def __len__(self) -> int:
        return len(self.areas)

    def __getitem__(self, number: int) -> Array:
        """One component, as a region."""
        component: Array = self.labels == range(len(self))[number]
        return component

    def window(self, number: int) -> Window:
        """The bounds of one component."""
        top, left = int(self.tops[number]), int(self.lefts[number])
        return Window.whole((int(self.heights[number]), int(self.widths[number]))).moved(left, top)

    def sums(self, weights: Array) -> Array:
        """The sum of a plane over each component. Of a region, that is the pixels in common."""
        if weights.dtype == bool:
            return np.bincount(self.labels[weights & self.region], minlength=len(self))
        return np.bincount(self.labels[self.region], weights[self.region], len(self))

    def where(self, chosen: Array) -> Array:
        """The region of those components for which a condition holds."""
        region: Array = np.append(chosen, False)[self.labels]
        return region

    def touching(self, seeds: Array) -> Array:
        """The region of the components that share a pixel with another region."""
        return self.where(self.sums(seeds) > 0)

    def largest(self, weights: Array | None = None) -> Array:
        """The component of the greatest area, or sum of weights. Of an empty region, nothing."""
        sizes = self.areas if weights is None else self.sums(weights)
        return self[int(sizes.argmax())] if len(self) else self.region

    def by_area(self, least_share: float = 0.0) -> list[Array]:
        """Each component that has at least a share of the region's area, the largest first."""
        order = np.argsort(-self.areas, kind="stable")
        return [self[n] for n in order[self.areas[order] >= least_share * self.areas.sum()]]

    def on_border(self) -> Array:
        """Whether each component reaches the picture's border."""
        rows, columns = self.region.shape
        reaches: Array = (self.tops == 0) | (self.tops + self.heights == rows)
        reaches |= (self.lefts == 0) | (self.lefts + self.widths == columns)
        return reaches


def holes(region: Array, largest: float = np.inf) -> Array:
    """What a region encloses, in holes of fewer than `largest` pixels."""
    outside = Components(~region, 4)
    return outside.where(~outside.on_border() & (outside.areas < largest))


def border_of(plane: Array) -> Array:
    """The values along the picture's four sides."""
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])


def border_share(region: Array) -> float:
    """How much of the picture's border a region covers."""
    return float(border_of(region).mean())


def distance_from(region: Array, exact: bool = False) -> Array:
    """In pixels, from the nearest one of a region. Unless `exact`, to within a few percent."""
    size = cv2.DIST_MASK_PRECISE if exact else cv2.DIST_MASK_3
    distance: Array = cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, size)
    return np.minimum(distance, _FARTHEST)


def signed_distance(region: Array) -> Array:
    """From the outline: positive inside, negative outside, and about 1 or -1 beside it."""
    distance: Array = distance_from(~region) - distance_from(region)
    return distance


def depth_in(region: Array) -> Array:
    """Each pixel's distance from the outside, which includes all beyond the picture."""
    return distance_from(np.pad(~region, 1, constant_values=True))[1:-1, 1:-1]


def deepest_point(region: Array) -> tuple[float, float]:
    """The position that lies furthest within a region, as x and y from 0 to 1."""
    row, column = np.unravel_index(depth_in(region).argmax(), region.shape)
    return float(column + 0.5) / region.shape[1], float(row + 0.5) / region.shape[0]


def disc(radius: int) -> Array:
    """A round structuring element."""
    shape: Array = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return shape


def dilated(region: Array, radius: int) -> Array:
    """A region grown by a disc."""
    grown: Array = cv2.dilate(region.view(np.uint8), disc(radius)).view(bool)
    return grown


def eroded(region: Array, radius: int) -> Array:
    """A region shrunk by a disc. It does not shrink away from the picture's border."""
    shrunk: Array = cv2.erode(region.view(np.uint8), disc(radius)).view(bool)
    return shrunk


def opened(region: Array, radius: int) -> Array:
    """A region without the parts that are too narrow to hold a disc."""
    return dilated(eroded(region, radius), radius)


def closed(region: Array, radius: int) -> Array:
    """A region with the gaps filled that are too narrow to hold a disc."""
    return eroded(dilated(region, radius), radius)


def iou(a: Array, b: Array) -> float:
    """The intersection of two regions over their union, which is 0 if both are empty."""
    return int(np.count_nonzero(a & b)) / max(int(np.count_nonzero(a | b)), 1)
