"""The landmarks of one subject, such as a face, and moving points along with them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from photograft.values import Array, Arrays, Labels, Shape, Value

REACH = 3.5  # In sizes from a subject's centre: a face's hair and neck, but not its surroundings.


@dataclass(frozen=True, eq=False)
class Landmarks(Value, tag="photograft.strokes.landmarks", formerly="Landmarks"):
    parts: Arrays
    """For each label, its points in pixels."""

    @classmethod
    def of(cls, labels: Labels, shape: Shape) -> dict[int, Self]:
        """Those of each subject. Box corners count only where a subject has no real landmarks."""
        subjects = {}
        for subject in labels.subjects:
            regions = labels.of(subject).regions
            marked = [region for region in regions if region.points is not None] or regions
            subjects[subject] = cls({r.name: r.landmarks * shape[::-1] - 0.5 for r in marked})
        return subjects

    @classmethod
    def mean(cls, subjects: Sequence[Self]) -> Self:
        """Their mean shape, with a size of about 1, turned as they are on average."""
        kinds = Counter(frozenset(subject.parts) for subject in subjects)
        first = max(subjects, key=lambda each: (len(each.points), kinds[frozenset(each.parts)]))
        unit = cls({n: (p - first.centre) / first.size for n, p in first.parts.items()})
        aligned, turns = list[Arrays](), []
        for subject in filter(unit.is_like, subjects):
            turn, shift = subject.similarity_to(unit)
            shared = subject.shared_with(unit)
            aligned.append({n: _complex(subject.parts[n]) * turn + shift for n in shared})
            turns.append(turn / abs(turn))
        back = np.exp(-1j * np.angle(sum(turns)))
        means = {n: np.mean([each[n] for each in aligned if n in each], axis=0) for n in unit.parts}
        return cls({name: _pairs(points * back) for name, points in means.items()})

    @property
    def points(self) -> Array:
        return np.vstack([self.parts[name] for name in sorted(self.parts)])

    @property
    def centre(self) -> Array:
        centre: Array = self.points.mean(axis=0)
        return centre

    @property
    def size(self) -> float:
        """The points' typical distance from their centre. For a face, about its eye spacing."""
        return max(float(np.sqrt(self.points.var(axis=0).sum())), 1e-6)

    @property
    def down(self) -> Array:
        """The direction from its top to its bottom, where it has left and right parts."""
        pairs = [(f"left_{n[6:]}", n) for n in self.parts if n.startswith("right_")]
        means = {name: points.mean(axis=0) for name, points in self.parts.items()}
        across = sum((means[a] - means[b] for a, b in pairs if a in means), np.array([1e-9, 0]))
        down: Array = np.array([-across[1], across[0]]) / np.hypot(*across)
        return down

    @property
    def axes(self) -> Array:
        """The directions across it and down it, as rows."""
        return np.array([(self.down[1], -self.down[0]), self.down])

    def nearest_part(self, points: Array) -> str:
        """The name of the part whose landmarks lie closest to some points (n, 2), on average."""

        def distance(name: str) -> float:
            gaps = np.abs(_complex(points)[:, None] - _complex(self.parts[name]))
            return float(gaps.min(axis=1).mean())

        return min(sorted(self.parts), key=distance)

    def shared_with(self, other: Self) -> list[str]:
        counts = {name: len(points) for name, points in other.parts.items()}
        return sorted(name for name, own in self.parts.items() if len(own) == counts.get(name))

    def is_like(self, other: Self) -> bool:
        """Whether they share enough points to place one on the other."""
        return sum(len(self.parts[name]) for name in self.shared_with(other)) > 1

    def similarity_to(self, other: Self) -> tuple[complex, complex]:
        """The a and b for which a z + b best takes each point z = x + iy to the other's."""
        here, there = self._matched(other)
        turn, shift = _similarities(here, there, np.ones((1, len(here))))
        return complex(turn[0]), complex(shift[0])

    def distortion(self, other: Self) -> float:
        """How far the other's points lie from these when it is laid over them, in sizes."""
        (here, there), (turn, shift) = other._matched(self), other.similarity_to(self)
        return float(np.sqrt((np.abs(here * turn + shift - there) ** 2).mean()) / self.size)

    def warp(self, points: Array, onto: Self) -> Array:
        """Move points as the nearest landmarks move, by moving least squares."""
        (here, there), moved = self._matched(onto), _complex(points)
        weights = (np.abs(moved[:, None] - here) ** 2 / self.size**2 + 0.05**2) ** -2
        turn, shift = _similarities(here, there, weights)
        return _pairs(moved * turn + shift)

    def _matched(self, other: Self) -> tuple[Array, Array]:
        names = self.shared_with(other)
        here, there = (np.vstack([each.parts[name] for name in names]) for each in (self, other))
        return _complex(here), _complex(there)


def owner(points: Array, subjects: dict[int, Landmarks]) -> int | None:
    """The subject that a stroke is painted on, or None for the scene."""
    reaches = {
        number: np.linalg.norm(points[:, :2] - subject.centre, axis=1).max() / subject.size
        for number, subject in subjects.items()
    }
    return min((n for n in reaches if reaches[n] < REACH), key=lambda n: reaches[n], default=None)


def _similarities(here: Array, there: Array, weights: Array) -> tuple[Array, Array]:
    """For each row of weights, the least-squares a and b of there = a here + b."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    start, end = weights @ here, weights @ there
    before, after = here - start[:, None], there - end[:, None]
    spread = (weights * np.abs(before) ** 2).sum(axis=1)
    turn = ((weights * before.conj() * after).sum(axis=1) + 1e-12) / (spread + 1e-12)
    return turn, end - turn * start


def _complex(points: Array) -> Array:
    numbers: Array = points[:, 0] + 1j * points[:, 1]
    return numbers


def _pairs(numbers: Array) -> Array:
    return np.column_stack([numbers.real, numbers.imag])
