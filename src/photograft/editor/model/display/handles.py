"""Handles on the picture for a node's numbers, found by the roles that its inputs declare.

Offsets here are complex numbers in units of the picture's diagonal, so that turning is a product.
"""

import cmath
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from photograft.values import PhotoMap, Point, Shape, Stroke

Changes = dict[str, float]
"""New numbers, by role."""

_CORNERS = {
    "top_left_": (0, 0),
    "top_right_": (1, 0),
    "bottom_right_": (1, 1),
    "bottom_left_": (0, 1),
}
_SIGNS = (-1, -1), (1, -1), (1, 1), (-1, 1)
_KNOB_DISTANCE = 0.035


@dataclass(frozen=True)
class Handle:
    position: Point
    moved: Callable[[Point], Changes]
    is_round: bool = False


@dataclass
class Handles:
    """If there is a `body`, dragging inside the outline moves that handle."""

    all: list[Handle] = field(default_factory=list)
    outline: Sequence[Point] = ()
    body: Handle | None = None


def in_diagonals(position: Point, shape: Shape) -> complex:
    return complex(position[0] * shape[1], position[1] * shape[0]) / math.hypot(*shape)


def handles_for(
    numbers: Mapping[str, float], shape: Shape, extent: Sequence[complex] | None = None
) -> Handles:
    """The handles for a node's numbers, which are given by role.

    `extent` is the corners of what is scaled and turned, from its pivot, if not the picture's own.
    """
    found = Handles()
    pivot = numbers.get("pivot_x", 0.5), numbers.get("pivot_y", 0.5)
    origins = {"": (0, 0), "shift_": pivot, "start_": (0, 0), "end_": (0, 0), **_CORNERS}
    for prefix, origin in origins.items():
        if f"{prefix}x" in numbers and f"{prefix}y" in numbers:
            found.all.append(_point(numbers, prefix, origin))
            if prefix in ("", "shift_"):
                found.body = found.all[-1]
    found.outline = [handle.position for handle in found.all]
    if found.body and "angle" in numbers:
        _add_frame(found, found.body.position, numbers, shape, extent)
    return found


def moved_ends(numbers: Mapping[str, float], by: PhotoMap) -> Changes:
    """With the start and the end among some numbers taken through a map."""
    moved = dict(numbers)
    for x, y in (("start_x", "start_y"), ("end_x", "end_y")):
        if x in numbers and y in numbers:
            [[moved[x], moved[y]]] = by.points((numbers[x], numbers[y])).tolist()
    return moved


def _point(numbers: Mapping[str, float], prefix: str, base: Point) -> Handle:
    x, y = f"{prefix}x", f"{prefix}y"
    position = base[0] + numbers[x], base[1] + numbers[y]
    return Handle(position, lambda to: {x: to[0] - base[0], y: to[1] - base[1]}, is_round=True)


def _add_frame(
    found: Handles,
    centre: Point,
    numbers: Mapping[str, float],
    shape: Shape,
    extent: Sequence[complex] | None,
) -> None:
    unit, turn = in_diagonals((1, 1), shape), cmath.rect(1, math.radians(numbers["angle"]))

    def placed(offset: complex) -> Point:
        turned = offset * turn
        return centre[0] + turned.real / unit.real, centre[1] + turned.imag / unit.imag

    def offset_of(position: Point) -> complex:
        return (in_diagonals(position, shape) - in_diagonals(centre, shape)) / turn

    def resized(to: Point) -> Changes:
        offset = offset_of(to)
        return {
            "width": 2 * abs(offset.real) / unit.real,
            "height": 2 * abs(offset.imag) / unit.imag,
        }

    def scaled(corner: complex, to: Point) -> Changes:
        return {"scale": numbers["scale"] * abs(offset_of(to)) / max(abs(corner), 1e-6)}

    def turned(to: Point) -> Changes:
        angle = numbers["angle"] + math.degrees(cmath.phase(offset_of(to) / knob))
        return {"angle": (angle + 180) % 360 - 180}

    corners: list[complex] = []
    if "width" in numbers and "height" in numbers:
        half = numbers["width"] / 2, numbers["height"] / 2
        corners = [in_diagonals((x * half[0], y * half[1]), shape) for x, y in _SIGNS]
        found.all += [Handle(placed(corner), resized) for corner in corners]
    elif "scale" in numbers:
        pivot = in_diagonals((numbers.get("pivot_x", 0.5), numbers.get("pivot_y", 0.5)), shape)
        whole = [in_diagonals(corner, shape) - pivot for corner in _CORNERS.values()]
        corners = [corner * numbers["scale"] for corner in extent or whole]
        found.all += [Handle(placed(corner), partial(scaled, corner)) for corner in corners]
    top = min((corner.imag for corner in corners), default=0)
    knob = 1j * max(top - _KNOB_DISTANCE, _KNOB_DISTANCE / 2 - unit.imag / 2)  # Within reach.
    found.all.append(Handle(placed(knob), turned, is_round=True))
    found.outline = [placed(corner) for corner in corners]


def dragged_stroke(stroke: Stroke, by: Point, end: int | None = None) -> Stroke:
    """A stroke moved as a whole, or stretched by one end: 0 is its first point, -1 its last."""
    points = np.array(stroke.points)
    along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    along /= max(along[-1], 1e-9)
    weights = np.ones_like(along) if end is None else along if end else 1 - along
    moved = (points + np.outer(weights, by)).round(5)
    return replace(stroke, points=tuple((x, y) for x, y in moved.tolist()))
