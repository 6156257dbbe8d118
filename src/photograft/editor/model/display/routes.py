"""Leading a wire around the nodes that lie between its ends, so that it never vanishes."""

from collections.abc import Iterable
from typing import NamedTuple

from photograft.values import Point

_CLEARANCE = 8


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


def route(start: Point, end: Point, nodes: Iterable[Rectangle], lane: float = 0) -> list[Point]:
    """The points that a wire passes. It keeps its height until a node is in its way.

    Wires with another `lane` keep that much more distance from nodes, and so from each other.
    """
    between = sorted(box for box in nodes if start[0] < box.left and box.right < end[0])
    columns: list[list[Rectangle]] = []
    for box in between:
        if columns and box.left < max(other.right for other in columns[-1]) + _CLEARANCE:
            columns[-1].append(box)
        else:
            columns.append([box])
    points, y = [start], start[1]
    for column in columns:
        for top, bottom in _blocked(column):
            if top < y < bottom:
                sides = top - lane, bottom + lane
                y = min(sides, key=lambda side: abs(side - y) + abs(side - end[1]))
        points += [(column[0].left, y), (max(box.right for box in column), y)]
    return [*points, end]


def _blocked(column: list[Rectangle]) -> list[tuple[float, float]]:
    """The stretches of height in which a wire cannot cross a column."""
    stretches: list[tuple[float, float]] = []
    for top, bottom in sorted((box.top - _CLEARANCE, box.bottom + _CLEARANCE) for box in column):
        if stretches and top < stretches[-1][1] + _CLEARANCE:
            stretches[-1] = stretches[-1][0], max(stretches[-1][1], bottom)
        else:
            stretches.append((top, bottom))
    return stretches
