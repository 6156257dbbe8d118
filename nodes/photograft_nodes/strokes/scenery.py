"""Strokes laid on a selection: the guesses with which landscape graphs work before any lesson."""

from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.imaging.regions import Components, distance_from
from photograft.imaging.resample import centres, sample, shape_within
from photograft.sdk import WORKING_SIZE, AtSize, Length, Range, node
from photograft.values import Array, Box, Mask, Stroke, Strokes
from photograft_nodes.paths import eased, smoothed
from photograft_nodes.ranges import Fraction, Signed

WorkingMask: TypeAlias = Annotated[Mask, AtSize(WORKING_SIZE)]
Diameter: TypeAlias = Annotated[float, Length(0.001, 2, slider=(0.01, 0.6))]

_SIZE = 256
_POINTS = 33
_MOST_AROUND = 5
_MOST_DROPPED = 0.6
"""Of the height. A sea that begins higher up has the subject in front of it."""


@node("strokes.across")
def across(
    mask: WorkingMask,
    depth: Fraction = 1.0,
    level: Fraction = 0.0,
    down: Signed = 0.0,
    diameter: Diameter = 0.1,
    stop_at: Annotated[Mask | None, AtSize(WORKING_SIZE)] = None,
    most_lost: Fraction = 1.0,
) -> Strokes:
    """A stroke from left to right, at a depth between the selection's top (0) and its bottom (1).

    At the bottom of a sky it is the skyline. `level` flattens it onto its lowest stretch, which
    there is the horizon. `down` then moves it, by a fraction of the picture's height. Nothing
    counts below where `stop_at`, such as a lake, first spans a quarter of the picture, unless
    more than `most_lost` of what lies there is something else, such as a beach or a pier.
    """
    inside = _coarse(mask)
    if stop_at is not None:
        spans = stop_at.at(inside.shape).mean(axis=1)
        beyond = np.logical_or.accumulate(spans > 0.25)
        if 0 < beyond.mean() < _MOST_DROPPED and 1 - spans[beyond].mean() <= most_lost:
            inside &= ~beyond[:, None]
    columns = np.flatnonzero(inside.sum(axis=0) >= 2)
    if not columns.size:
        return Strokes()
    rows, width = inside.shape
    top, bottom = inside.argmax(axis=0), rows - inside[::-1].argmax(axis=0)
    y = (top + depth * (bottom - top))[columns] / rows
    y += level * (np.quantile(y, 0.98) - y)
    y = smoothed(np.interp(np.arange(width), columns, y), 0.03, _POINTS) + down
    return _through(np.c_[np.linspace(0, 1, _POINTS), y], diameter)


@node("strokes.band")
def band(
    mask: WorkingMask,
    height: Annotated[float, Range(0.1, 20, slider=(0.5, 4))] = 1.5,
    least: Diameter = 0.1,
    most: Diameter = 0.2,
) -> Strokes:
    """A level band across the picture, on the chief thing selected and so many times its height.

    Large things near the middle come first. The band's diameter stays between `least` and `most`.
    """
    inside = _coarse(mask)
    if not inside.any():
        return Strokes()
    centrality = np.exp(-np.square(centres(inside.shape) - 0.5).sum(axis=-1) / 0.38**2)
    box = Box.around(Components(inside, 4).largest(centrality))
    y, tall = (box.top + box.bottom) / 2, box.size[1] * mask.shape[0] / mask.diagonal
    # Beyond both edges, so that the round ends do not show.
    return _through(np.array([[-0.05, y], [1.05, y]]), min(max(height * tall, least), most))


@node("strokes.arc")
def arc(
    mask: WorkingMask,
    radius: Annotated[float, Length(0.05, 3, slider=(0.2, 1))] = 0.5,
    diameter: Diameter = 0.055,
) -> Strokes:
    """The bow of a circle, placed so that as much as possible lies in the selection."""
    inside = _coarse(mask)
    if not inside.any():
        return Strokes()
    box, reach = Box.around(inside), radius * mask.diagonal / np.array(mask.shape[::-1])
    turn = np.linspace(-1, 1, 6 * _POINTS) * np.radians(80)
    bow = np.c_[np.sin(turn), 1 - np.cos(turn)] * reach
    x, depth = np.meshgrid(np.linspace(-0.1, 1.1, 25), np.linspace(-0.5, 0.3, 9))
    apexes = np.c_[x.ravel(), box.top + depth.ravel() * box.size[1]]
    paths = apexes[:, None] + bow
    in_frame = ((paths > 0) & (paths < 1)).all(axis=-1)
    shown = in_frame * sample(inside.astype(np.float32), paths)
    # A bow off the middle makes the better picture, and one that hugs the top edge a worse one.
    worth = (shown * (paths[..., 1] * 12).clip(0.3, 1)).sum(axis=1)
    best = (worth * (1 + 0.2 * np.exp(-(((apexes[:, 0] - 0.72) / 0.2) ** 2)))).argmax()
    seen = np.flatnonzero(shown[best] > 0.5)
    if len(seen) < 2:
        return Strokes()
    return _through(paths[best, max(seen[0] - 9, 0) : seen[-1] + 10 : 2], diameter)


@node("strokes.around")
def around(
    mask: WorkingMask,
    gap: Annotated[float, Length(0, 0.5, slider=(0, 0.1))] = 0.005,
    diameter: Diameter = 0.04,
) -> Strokes:
    """Strokes that run round the outside of a selection, with a gap between it and the brush.

    They brush away what a blur has spilled beyond the selection. The five longest are given.
    """
    inside = _coarse(mask)
    if not inside.any():
        return Strokes()
    distances = distance_from(inside, exact=True)
    near = (distances <= (gap + diameter / 2) * np.hypot(*inside.shape)).astype(np.uint8)
    size, paths = np.array(inside.shape[::-1]), []
    for contour in cv2.findContours(near, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        points = contour[:, 0]
        # Where the selection meets the picture's border, nothing lies outside it.
        at_border = ((points == 0) | (points == size - 1)).any(axis=1)
        start = int(at_border.argmax())
        breaks = np.flatnonzero(np.roll(at_border, -start))
        paths += [run for run in np.split(np.roll(points, -start, 0), breaks) if len(run) > 8]
    longest = sorted(paths, key=len, reverse=True)[:_MOST_AROUND]
    lines = ((eased(path, 2)[::2] + 0.5) / size for path in longest)
    return Strokes(tuple(stroke for line in lines for stroke in _through(line, diameter).strokes))


def _coarse(mask: Mask) -> Array:
    return mask.at(shape_within(mask.shape, _SIZE)) > 0.5


def _through(positions: Array, diameter: float) -> Strokes:
    return Strokes((Stroke(tuple(map(tuple, positions.tolist())), float(diameter)),))
