"""Lines through points (n, 2), in pixels."""

from collections.abc import Iterable

import cv2
import numpy as np

from photograft.values import Array, Shape, Stroke
from photograft.values.vectors import normalised


def distances_along(points: Array) -> Array:
    """How far along the line each point lies."""
    travelled: Array = np.r_[0, np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).cumsum()]
    return travelled


def length(points: Array) -> float:
    return float(distances_along(points)[-1])


def resampled(points: Array, count: int) -> Array:
    """So many evenly spaced points. Columns after x and y, such as pressure, are carried along."""
    along = distances_along(points)
    at = np.linspace(0, along[-1], count)
    return np.column_stack([np.interp(at, along, column) for column in points.T])


def stretched(rows: Array, count: int) -> Array:
    """Anything that is known at even steps along a line, at another number of steps."""
    at = np.linspace(0, len(rows) - 1, count)
    weights = np.maximum(1 - np.abs(at[:, None] - np.arange(len(rows))), 0)
    return np.tensordot(weights, rows, 1)


def smoothed(rows: Array, reach: float, count: int | None = None) -> Array:
    """Gaussian means along a line, at so many even steps. `reach` is a share of its length."""
    at, known = np.linspace(0, 1, count or len(rows)), np.linspace(0, 1, len(rows))
    weights = np.exp(-0.5 * ((at[:, None] - known) / reach) ** 2)
    return np.tensordot(weights / weights.sum(axis=1, keepdims=True), rows, 1)


def eased(points: Array, sigma: float) -> Array:
    """A line without its small kinks, and with the same ends. `sigma` counts points."""
    reach = min(int(3 * sigma), len(points) - 1)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(points, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return np.column_stack([np.convolve(c, weights / weights.sum(), "valid") for c in padded.T])


def normals(points: Array, reach: float = 0.03) -> Array:
    """Unit vectors to the line's right, as seen on screen: down, if it runs left to right."""
    across = smoothed(np.gradient(points[:, :2], axis=0), reach) @ [[0, 1], [-1, 0]]
    return normalised(across)


def spline(points: Array, steps: int = 6) -> Array:
    """A smooth line through all the points (Catmull-Rom), with so many steps between each two."""
    if len(points) < 3:
        return points
    slopes = np.gradient(points, axis=0)
    t = (np.arange(steps) / steps)[:, None, None]
    curve = (2 * t**3 - 3 * t**2) * (points[:-1] - points[1:]) + points[:-1]
    curve += (t**3 - 2 * t**2 + t) * slopes[:-1] + (t**3 - t**2) * slopes[1:]
    return np.vstack([*curve.transpose(1, 0, 2), points[-1]])


def brushed(paths: Iterable[Array], diameter: float, shape: Shape) -> Array:
    """True for the pixels that a hard brush covers along the paths."""
    canvas = np.zeros(shape, np.uint8)
    lines = [np.round(np.vstack([path[0], path])).astype(np.int32) for path in paths]
    cv2.polylines(canvas, lines, False, 1, int(np.clip(round(diameter), 1, 4 * max(shape))))
    return canvas > 0


def pressed_path(stroke: Stroke, shape: Shape) -> Array:
    """A stroke as evenly spaced rows of x, y and pressure, close enough to keep its shape."""
    points, _ = stroke.in_pixels(shape)
    path = np.c_[points, stroke.pressures or np.ones(len(points))]
    return resampled(path, int(np.clip(length(path) / 4, 32, 256)))


def as_stroke(path: Array, diameter: float, shape: Shape, erases: bool = False) -> Stroke:
    """The inverse of `pressed_path`."""
    if length(path) < 1e-6:
        path = path[:1]
    pressures = np.round(path[:, 2], 4).clip(0, 1)
    pressed = tuple(pressures.tolist()) if pressures.min() < 1 else ()
    return Stroke.from_pixels(path[:, :2], diameter, shape, pressures=pressed, erases=erases)
