"""Changing and combining masks."""

from collections.abc import Callable
from typing import Annotated, Literal

import cv2
import numpy as np

from photograft.sdk import Length, node
from photograft.values import Array, Mask, Window
from photograft_nodes.ranges import Fraction, Radius

_WIDEST_DISC = 8
"""In pixels of radius. Growing by more goes in steps."""


@node("mask.feather")
def feather(mask: Mask, radius: Radius = 0.002) -> Mask:
    """Soften the mask's edge. The radius is a fraction of the photo's diagonal."""
    return mask.blurred(radius * mask.diagonal)


@node("mask.grow")
def grow(
    mask: Mask, distance: Annotated[float, Length(-0.5, 0.5, slider=(-0.03, 0.03))] = 0.002
) -> Mask:
    """Move the mask's edge outwards, or inwards if the distance is negative."""
    reach = abs(distance) * mask.diagonal
    if distance < 0:
        return _near_edge(mask, 2, lambda part: 1 - _dilated(1 - part, reach))
    return _near_edge(mask, reach + 2, lambda part: _dilated(part, reach))


@node("mask.invert")
def invert(mask: Mask) -> Mask:
    """Select what is not selected."""
    return Mask.deferred(mask.shape, lambda window: 1 - mask.region(window))


@node("mask.levels")
def levels(mask: Mask, low: Fraction = 0.0, high: Fraction = 1.0, opacity: Fraction = 1.0) -> Mask:
    """Drop what is selected less than `low`, and select fully what is more than `high`."""

    def draw(window: Window) -> Array:
        stretched: Array = ((mask.region(window) - low) / max(high - low, 1e-4)).clip(0, 1)
        return stretched * opacity

    return Mask.deferred(mask.shape, draw, mask.bounds)


@node("mask.combine")
def combine(
    mask: Mask,
    other: Mask,
    operation: Literal["add", "subtract", "intersect", "difference"] = "add",
) -> Mask:
    """Add another mask, subtract it, or keep what both select, or what only one does."""
    shape = max(mask.shape, other.shape)
    mask, other = mask.resized(shape), other.resized(shape)

    def draw(window: Window) -> Array:
        a = mask.region(window)
        if operation in ("subtract", "intersect") and not a.any():
            return a
        if operation == "add" and a.min() == 1:
            return a
        b = other.region(window)
        if operation == "difference":
            apart: Array = np.abs(a - b)
            return apart
        both: Array = a * b
        if operation != "intersect":
            np.subtract(a, both, out=both)
        return np.add(both, b, out=both) if operation == "add" else both

    if operation == "intersect":
        return Mask.deferred(shape, draw, mask.bounds & other.bounds)
    bounds = mask.bounds if operation == "subtract" else mask.bounds | other.bounds
    return Mask.deferred(shape, draw, bounds)


def _near_edge(mask: Mask, reach: float, change: Callable[[Array], Array]) -> Mask:
    """A change that leaves 0 whatever is further than `reach` from all that is selected."""
    if (bounds := mask.bounds).is_empty:
        return mask
    bounds = bounds.grown(reach, mask.shape)
    changed = change(mask.region(bounds))
    return Mask.deferred(mask.shape, lambda window: changed[window.inside(bounds)], bounds)


def _dilated(coverage: Array, radius: float) -> Array:
    """The greatest coverage within a radius, so a soft edge stays as soft as it was."""
    whole = int(radius)
    if whole > _WIDEST_DISC:
        margin = whole // 2  # Room for the steps that go out of the picture and come back.
        coverage = np.pad(coverage, margin)
        # A disc is nearly a sum of line segments, and each of those doubles by one comparison.
        for angle in np.arange(8) * np.pi / 8:
            reached, goal = 0.0, (radius - 2) / 5.08
            while reached < goal:
                step = min(reached + 1, goal - reached)
                coverage = _spread_along(coverage, angle, reached, reached + step)
                reached += step
        return _dilated(coverage[margin:-margin, margin:-margin], 2)
    y, x = np.ogrid[-whole - 1 : whole + 2, -whole - 1 : whole + 2]
    inner, outer = (
        cv2.dilate(coverage, (np.hypot(x, y) < size + 0.4).astype(np.uint8))
        for size in (whole, whole + 1)
    )
    between: Array = inner + (outer - inner) * (radius - whole)
    return between


def _spread_along(coverage: Array, angle: float, start: float, end: float) -> Array:
    """The greatest of each pixel and its two neighbours at the distance `end - start`."""
    direction = np.array([np.cos(angle), np.sin(angle)])
    right, down = (np.rint(end * direction) - np.rint(start * direction)).astype(int).tolist()
    whole, result = Window.whole(coverage.shape), coverage.copy()
    for x, y in ((right, down), (-right, -down)):
        part = whole & whole.moved(x, y)
        if not part.is_empty:
            np.maximum(result[part], coverage[part.moved(-x, -y)], out=result[part])
    return result
