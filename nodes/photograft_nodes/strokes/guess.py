"""Strokes laid along landmarks: the guesses with which face graphs work before any lesson."""

from typing import Annotated

import numpy as np

from photograft.sdk import Range, WorkingImage, node
from photograft.values import Array, Labels, Strokes
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.paths import as_stroke, length, normals, resampled, spline
from photograft_nodes.ranges import Fraction, LabelNames

Relative = Annotated[float, Range(-10, 10, slider=(-0.5, 0.5))]


@node("strokes.along")
def along(
    image: WorkingImage,
    labels: Labels,
    names: LabelNames = "left_eye, right_eye",
    first: Annotated[int, Range(0, 9999, slider=(0, 24))] = 0,
    last: Annotated[int, Range(0, 9999, slider=(0, 24))] = 8,
    diameter: Annotated[float, Range(0.001, 20, slider=(0.01, 1))] = 0.05,
    outwards: Relative = 0.0,
    down: Relative = 0.0,
    extend_start: Relative = 0.0,
    extend_end: Relative = 0.0,
    start_pressure: Fraction = 1.0,
    end_pressure: Fraction = 1.0,
    earlier: Strokes = Strokes(),
) -> Strokes:
    """A stroke through the landmarks from `first` to `last` of each named label, on every face.

    Lengths are in the face's own size, which is about the spacing of its eyes. The stroke can be
    moved outwards from the label's middle or down the face, and made longer or shorter at its
    ends. Past a label's last landmark the count starts again. `earlier` strokes come first.
    """
    strokes, subjects = [*earlier.strokes], Landmarks.of(labels, image.shape)
    indices = np.arange(first, last + 1) if first <= last else np.arange(first, last - 1, -1)
    for region in labels.named(*map(str.strip, names.split(","))):
        marks = region.landmarks * image.shape[::-1] - 0.5
        number = region.subject
        subject = Landmarks({region.name: marks}) if number is None else subjects[number]
        path = resampled(spline(marks[indices % len(marks)]), 32)
        across = normals(path, 0.1)
        across *= np.sign((across * (path - marks.mean(axis=0))).sum())
        path += subject.size * (outwards * across + down * subject.down)
        path = _extended(path, extend_start * subject.size, extend_end * subject.size)
        ends = np.linspace(-1, 1, len(path))
        pressures = 1 - ends**2 * (1 - np.where(ends < 0, start_pressure, end_pressure))
        strokes.append(as_stroke(np.c_[path, pressures], diameter * subject.size, image.shape))
    return Strokes(tuple(strokes))


def _extended(path: Array, before: float, after: float) -> Array:
    """An evenly spaced path, continued straight on at either end, or cut short."""
    total = length(path)
    if total < 1e-6:
        return path
    wanted = np.linspace(-before, max(total + after, -before), len(path))
    known, within = np.linspace(0, total, len(path)), wanted.clip(0, total)
    tangents = normals(path, 0.15) @ [[0, -1], [1, 0]]
    on = np.column_stack([np.interp(within, known, k) for k in np.c_[path, tangents].T])
    extended: Array = on[:, :2] + on[:, 2:] * (wanted - within)[:, None]
    return extended
