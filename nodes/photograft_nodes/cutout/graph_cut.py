"""The labelling of least energy (Photosketcher, equations 2 to 4), by PyMaxflow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from photograft.sdk import checkpoint
from photograft.values import Array
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, UNKNOWN

_EXACT_UP_TO = 15_000
"""Unknown pixels. A larger problem is first solved at half the size."""

_OFF_THE_PICTURE = 1
_STRONG_ODDS = 2.0
_MAJORITY = np.repeat(np.array([BACKGROUND, UNKNOWN, OBJECT], np.uint8), [112, 32, 112])


@dataclass(frozen=True)
class Boundary:
    """What it costs to separate two neighbouring pixels."""

    guide: Array
    """(height, width, channels)"""
    price: Callable[[Array], Array]
    """The cost, from the squared difference of the two pixels in the guide."""
    weight: float
    """The lambda of equation 2."""

    @classmethod
    def seam(cls, lab: Array, behind: Array, unknown: Array, weight: float) -> Self:
        """Equation 4: cheap where the photo differs evenly from what lies behind it."""
        difference = np.square(lab - behind) @ np.ones((3, 1), np.float32)
        usual = _mean_squared_step(difference, unknown)
        return cls(difference, lambda steps: steps / usual, weight)

    @classmethod
    def contrast(cls, lab: Array, unknown: Array, weight: float) -> Self:
        """Cheap along the photo's own edges, as in GrabCut."""
        usual = _mean_squared_step(lab, unknown)
        return cls(lab, lambda steps: 0.02 + np.exp(steps / (-2 * usual)), weight)


def exact_cut(marks: Array, odds: Array, boundary: Boundary) -> Array:
    """Whether each pixel is object. `odds` is ln P(object) - ln P(background), as in equation 3.

    Only unknown pixels enter the graph. Marked ones cannot change, so an edge to one of them is an
    edge to its terminal, and the paper's infinite weights are never needed.
    """
    import maxflow

    checkpoint()
    inside, width = marks == OBJECT, marks.shape[1]
    places = np.flatnonzero(marks == UNKNOWN)
    if not places.size:
        return np.asarray(inside)
    framed = np.pad(marks, 1, constant_values=_OFF_THE_PICTURE).ravel()
    in_frame = places + 2 * (places // width) + width + 3
    numbers = np.empty(marks.size, np.int32)
    steps = (0, 1), (1, 0)
    graph = maxflow.GraphFloat(len(places), len(steps) * len(places))
    numbers[places] = nodes = graph.add_grid_nodes(len(places))
    guide, pull = boundary.guide.reshape(marks.size, -1), odds.take(places).astype(np.float64)

    def costs(pixels: Array, down: int, right: int) -> Array:
        step = guide.take(pixels, 0) - guide.take(pixels + down * width + right, 0)
        price = boundary.price(np.einsum("ij,ij->i", step, step))
        return np.asarray(price * boundary.weight)

    for down, right in steps:
        for sign in (-1, 1):
            beside = framed[in_frame + sign * (down * (width + 2) + right)]
            known = np.flatnonzero((beside == OBJECT) | (beside == BACKGROUND))
            towards = np.where(beside[known] == OBJECT, 1, -1)
            pull[known] += towards * costs(places[known], sign * down, sign * right)
        pixels = places[beside == UNKNOWN]
        both_ways = costs(pixels, down, right)
        graph.add_edges(
            numbers[pixels], numbers[pixels + down * width + right], both_ways, both_ways
        )
    # The object is the sink's side, because PyMaxflow leaves undecided pixels with the source.
    graph.add_grid_tedges(nodes, np.maximum(-pull, 0), np.maximum(pull, 0))
    graph.maxflow()
    inside.flat[places] = graph.get_grid_segments(nodes)
    return np.asarray(inside)


def banded_cut(marks: Array, odds: Array, boundary: Boundary) -> Array:
    """Nearly `exact_cut`, in a time that grows with the outline's length rather than the area.

    It cuts at half the size, then again in a band around that outline and around thin things.
    """
    unknown = marks == UNKNOWN
    if np.count_nonzero(unknown) <= _EXACT_UP_TO or min(marks.shape) < 8:
        return exact_cut(marks, odds, boundary)
    half_odds = _halved(odds)
    half = replace(boundary, guide=_halved(boundary.guide), weight=boundary.weight / 2)
    rough = banded_cut(_halved_marks(marks), half_odds, half).view(np.uint8)
    doubt = cv2.morphologyEx(rough, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    rough, doubt = (_doubled(each, marks) for each in (rough, doubt))
    against = np.where(rough, odds < -_STRONG_ODDS, odds > _STRONG_ODDS) & unknown
    thin = against & (np.abs(_doubled(half_odds, marks)) < np.abs(odds) / 2)
    overruled = ~unknown & (rough != (marks == OBJECT))
    doubt = cv2.dilate(doubt | thin | overruled, np.ones((3, 3), np.uint8))
    return exact_cut(np.where(unknown & (doubt == 0), rough * OBJECT, marks), odds, boundary)


def _even(array: Array) -> Array:
    height, width = array.shape[:2]
    if height % 2 or width % 2:
        array = cv2.copyMakeBorder(array, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return array


def _halved(array: Array) -> Array:
    half: Array = cv2.resize(_even(array), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return half


def _halved_marks(marks: Array) -> Array:
    """Four pixels take the mark that most of their marked ones have."""
    halved: Array = cv2.LUT(_halved(marks), _MAJORITY)
    return halved


def _doubled(half: Array, like: Array) -> Array:
    doubled: Array = cv2.resize(half, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    return doubled[: like.shape[0], : like.shape[1]]


def _mean_squared_step(guide: Array, unknown: Array) -> float:
    """The mean squared difference of neighbours, on a sample of the unknown pixels."""
    rows, columns = (3 * at for at in np.nonzero(unknown[:-1:3, :-1:3]))
    here = guide[rows, columns]
    total = sum(np.square(here - guide[rows + a, columns + 1 - a]).sum() for a in (0, 1))
    return max(float(total) / max(2 * len(rows), 1), 1.0)
