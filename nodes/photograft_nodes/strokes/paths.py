"""Lines through points (n, 2), in pixels."""

import numpy as np

from photograft.values import Array


def distances_along(points: Array) -> Array:
    """How far along the line each point lies."""
    travelled: Array = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    return travelled


def resampled(points: Array, count: int) -> Array:
    """So many evenly spaced points. Columns after x and y, such as pressure, are carried along."""
    along = distances_along(points[:, :2])
    at = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(at, along, column) for column in points.T])


def spline(points: Array, steps: int = 6) -> Array:
    """A smooth line through all the points (Catmull-Rom), with so many steps between each two."""
    if len(points) < 3:
        return points
    slopes = np.gradient(points, axis=0)
    t = (np.arange(steps) / steps)[:, None, None]
    curve = (2 * t**3 - 3 * t**2) * (points[:-1] - points[1:]) + points[:-1]
    curve += (t**3 - 2 * t**2 + t) * slopes[:-1] + (t**3 - t**2) * slopes[1:]
    return np.vstack([*curve.transpose(1, 0, 2), points[-1]])
