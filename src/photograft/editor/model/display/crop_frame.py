"""The geometry of a crop frame. Ratios here are of fractions: width over height, each of 1."""

import math

import numpy as np

from photograft.values import Array, Box, Point

Grip = tuple[int, int]
"""The edges that are held, across and down: -1 for the first, 1 for the last, 0 for neither."""

GRIPS: list[Grip] = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
_SMALLEST = 0.01


def grip_position(box: Box, grip: Grip) -> Point:
    x, y = (box.corners.mean(axis=0) + box.size * grip / 2).tolist()
    return x, y


def shifted(box: Box, by: Point) -> Box:
    """Moved, as far as the picture allows."""
    x, y = min(max(by[0], -box.left), 1 - box.right), min(max(by[1], -box.top), 1 - box.bottom)
    return Box(box.left + x, box.top + y, box.right + x, box.bottom + y)


def resized(box: Box, grip: Grip, to: Point, ratio: float | None = None) -> Box:
    """With some edges dragged. The opposite ones stay, and it never leaves the picture."""
    anchor, held = np.array(grip_position(box, (-grip[0], -grip[1]))), np.array(grip) != 0
    side = np.where(np.less(to, anchor), -1, 1) * held
    room = np.where(
        held, np.where(side < 0, anchor, 1 - anchor), 2 * np.minimum(anchor, 1 - anchor)
    )
    size = np.where(held, np.maximum(np.abs(to - anchor), _SMALLEST), box.size)
    if ratio:
        shape = np.array([ratio, 1])
        size = shape * min((size / shape)[held].max(), (room / shape).min())
    size = np.minimum(size, room)
    return _around(anchor + side * size / 2, size)


def with_ratio(box: Box, ratio: float) -> Box:
    """One of about the same area and place."""
    height = min(math.sqrt(box.size.prod() / ratio), 1, 1 / ratio)
    return shifted(_around(box.corners.mean(axis=0), np.array([ratio * height, height])), (0, 0))


def _around(centre: Array, size: Array) -> Box:
    return Box(*(centre - size / 2).tolist(), *(centre + size / 2).tolist())
