"""Coordinates along and across a guessed stroke, so that a corrected stroke can ride on it."""

import numpy as np

from photograft.values import Array, Shape, Stroke
from photograft_nodes.paths import length, normals, resampled, smoothed

_POINTS = 200


class Rail:
    """Along runs from 0 to 1 between the stroke's ends. Across is a share of the diagonal."""

    def __init__(self, stroke: Stroke, shape: Shape) -> None:
        points, self.diameter = stroke.in_pixels(shape)
        self.points = resampled(points, _POINTS)
        self.length, self.diagonal = max(length(points), 1e-6), float(np.hypot(*shape))
        is_dab = self.length < 1
        self.normals = np.tile([0.0, 1.0], (_POINTS, 1)) if is_dab else normals(self.points, 0.1)
        self.overhang = self.diagonal if is_dab else self.length

    def distance(self, points: Array) -> float:
        """How far points lie from it on average, as a share of the diagonal."""
        return float(self._gaps(points).min(axis=1).mean() / self.diagonal)

    def coordinates(self, points: Array) -> Array:
        nearest = self._gaps(points).argmin(axis=1)
        offsets, across = points[:, :2] - self.points[nearest], self.normals[nearest]
        beyond = (offsets * _tangents(across)).sum(axis=1) / self.overhang
        along = nearest / (_POINTS - 1) + beyond * np.isin(nearest, (0, _POINTS - 1))
        aside = (offsets * across).sum(axis=1) / self.diagonal
        # The guess follows the next photo's detail itself: only the broad offset is kept.
        return np.column_stack([along, smoothed(aside, 0.05)])

    def place(self, coordinates: Array) -> Array:
        along, within = coordinates[:, 0], coordinates[:, 0].clip(0, 1)
        known = np.c_[self.points, self.normals].T
        on = np.column_stack([np.interp(within, np.linspace(0, 1, _POINTS), k) for k in known])
        beyond = ((along - within) * self.overhang)[:, None] * _tangents(on[:, 2:])
        points: Array = on[:, :2] + beyond + on[:, 2:] * coordinates[:, 1:2] * self.diagonal
        return points

    def _gaps(self, points: Array) -> Array:
        gaps: Array = np.linalg.norm(points[:, None, :2] - self.points, axis=-1)
        return gaps


def _tangents(normals: Array) -> Array:
    tangents: Array = normals @ [[0, -1], [1, 0]]
    return tangents
