"""Strokes in coordinates that photos share, and what several lessons' strokes agree on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

import numpy as np

from photograft.values import Array, Arrays, Value
from photograft_nodes.paths import length, stretched

_COMPARED_POINTS = 16
_MOST_CANDIDATES = 24


@dataclass(frozen=True, eq=False)
class Trace(Value, tag="photograft.strokes.trace", formerly="Trace"):
    path: Array
    """Rows of two coordinates and the pressure."""
    diameter: float
    erases: bool
    rank: int
    """Its place in the order of painting."""
    looks: Arrays = field(default_factory=dict)
    """What the photo is like about it: arrays of (steps along it, steps to its right, channels)."""
    spread: tuple[float, float] = (0.0, 0.0)
    """How far the lessons' paths lie from it, in each coordinate."""
    lessons: int = 1

    def moved(self, points: Array) -> Self:
        """Through other points (n, 2), with the same pressures."""
        return replace(self, path=np.c_[points, self.path[:, 2]])

    def reversed(self) -> Self:
        looks = {name: look[::-1, ::-1] for name, look in self.looks.items()}
        return replace(self, path=self.path[::-1], looks=looks)


Drawing: TypeAlias = Sequence[Trace]


def consensus(drawings: Sequence[Drawing], tolerance: float) -> tuple[Trace, ...]:
    """The most typical drawing, with each stroke averaged with its like in the others.

    Strokes are alike, whichever way and in whichever order they were drawn, if their lengths are
    and they lie within `tolerance` of each other. So lessons may differ in their number of strokes.
    """
    outlines = [_outlines(drawing) for drawing in drawings]
    stride = len(outlines) // _MOST_CANDIDATES + 1
    candidates = outlines[::stride]
    oddness = [sum(_mismatch(own, other) for other in candidates) for own in candidates]
    typical = drawings[int(np.argmin(oddness)) * stride]
    alike: list[list[Trace]] = [[] for _ in typical]
    for drawing in drawings:
        for index, trace in _pair_up(typical, drawing, tolerance):
            alike[index].append(trace)
    return tuple(map(_mean, typical, alike))


def _outlines(drawing: Drawing) -> Array:
    return np.array([stretched(trace.path[:, :2], _COMPARED_POINTS) for trace in drawing])


def _distances(a: Array, b: Array) -> Array:
    """(2, a, b): mean distances between outlines, with those of b as drawn and reversed."""
    both = np.array([b, b[:, ::-1]])
    distances: Array = np.linalg.norm(a[None, :, None] - both[:, None], axis=-1).mean(axis=-1)
    return distances


def _mismatch(a: Array, b: Array) -> float:
    distances = _distances(a, b).min(axis=0)
    return float(distances.min(axis=0).mean() + distances.min(axis=1).mean())


def _pair_up(typical: Drawing, drawing: Drawing, tolerance: float) -> list[tuple[int, Trace]]:
    from scipy.optimize import linear_sum_assignment

    own, other = _outlines(typical), _outlines(drawing)
    distances = _distances(own, other)
    unlike = np.not_equal.outer([t.erases for t in typical], [t.erases for t in drawing])
    pairs = []
    for i, j in zip(*linear_sum_assignment(distances.min(axis=0) + 1e6 * unlike), strict=True):
        shorter, longer = sorted((length(own[i]), length(other[j])))
        near = distances[:, i, j].min() <= tolerance
        if near and not unlike[i, j] and longer <= 2 * shorter + tolerance / 4:
            backwards = distances[1, i, j] < distances[0, i, j]
            pairs.append((int(i), drawing[j].reversed() if backwards else drawing[j]))
    return pairs


def _mean(typical: Trace, alike: Sequence[Trace]) -> Trace:
    paths = np.array([stretched(trace.path, len(typical.path)) for trace in alike])
    names = sorted({name for trace in alike for name in trace.looks})
    return replace(
        typical,
        path=paths.mean(axis=0),
        diameter=float(np.exp(np.mean([np.log(trace.diameter) for trace in alike]))),
        looks={
            n: np.sum([t.looks[n] for t in alike if n in t.looks], 0) / len(alike) for n in names
        },
        spread=tuple(np.sqrt(paths[..., :2].var(axis=0).mean(axis=0)).tolist()),
        lessons=len(alike),
    )
