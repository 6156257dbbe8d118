"""Rows of numbers. As such, sliders, colours and curves can be averaged and fitted."""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from photograft.errors import GraphError
from photograft.imaging.arrays import Array
from photograft.values.settings import Colour, Curve

Slider: TypeAlias = float | Colour | Curve
AnySlider = TypeVar("AnySlider", float, Colour, Curve)
"""For a node whose output has the type of this input."""

_CURVE_KNOTS = 9


def normalised(vectors: Array) -> Array:
    """Scaled to length 1 along the last axis. Zeros stay zeros."""
    unit: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit


def to_rows(sliders: Sequence[Slider]) -> tuple[Array, Slider]:
    """One row for each, and the pattern from which `from_row` makes such a value again."""
    if curves := [slider for slider in sliders if isinstance(slider, Curve)]:
        knots = {tuple(x for x, _ in curve.points) for curve in curves}
        inputs = np.array(knots.pop()) if len(knots) == 1 else np.linspace(0, 1, _CURVE_KNOTS)
        rows = [curve(inputs).tolist() for curve in curves]
        pattern: Slider = Curve(tuple((x, x) for x in inputs.tolist()))
    elif colours := [slider for slider in sliders if isinstance(slider, Colour)]:
        rows, pattern = [colour.rgb for colour in colours], colours[0]
    else:
        rows, pattern = [[slider] for slider in sliders], 0.0
    if len(rows) < len(sliders):
        raise GraphError("Its lessons mix numbers, colours and curves.")
    return np.array(rows, float), pattern


def from_row(row: Array, pattern: Slider) -> Slider:
    if isinstance(pattern, Curve):
        inputs = (x for x, _ in pattern.points)
        return Curve(tuple(zip(inputs, row.clip(0, 1).tolist(), strict=True)))
    return Colour(*row.clip(0, 1).tolist()) if isinstance(pattern, Colour) else float(row[0])
