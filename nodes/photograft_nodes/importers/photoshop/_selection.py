"""Selections as a log describes them, and the pixels that they are measured in."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from photograft.values import Box, Image, Mask, Point, Shape, Stroke, Strokes
from photograft_nodes.importers.photoshop._script import Descriptor, Measure
from photograft_nodes.mask import figures, shape


class NotCarriedError(Exception):
    """Says why an event, or some of it, has no place in the graph."""


def number(value: Any) -> float:
    if not isinstance(value, float) or not abs(value) < 1e9:
        raise NotCarriedError("a number is missing from it")
    return value


@dataclass(frozen=True)
class Frame:
    """The document's pixels. Without its photo, a size is assumed and nothing can be placed."""

    shape: Shape = (4000, 6000)
    pixels_per_inch: float = 72.0
    unknown: str = "its photo was not given"
    """Why positions cannot be trusted, if so."""

    def length(self, value: Any) -> float:
        return self._pixels(value, max(self.shape)) / math.hypot(*self.shape)

    def position(self, x: Any, y: Any) -> Point:
        if self.unknown:
            raise NotCarriedError(self.unknown)
        rows, columns = self.shape
        return self._pixels(x, columns) / columns, self._pixels(y, rows) / rows

    def _pixels(self, value: Any, whole: int) -> float:
        unit = value.unit if isinstance(value, Measure) else ""
        if unit == "percentUnit":
            return number(value) * whole / 100
        return number(value) * (self.pixels_per_inch / 72 if unit == "distanceUnit" else 1)


class Figure(NamedTuple):
    """One step in making a selection: an outline to combine, "inverse", "grow" or "unknown"."""

    kind: str
    operation: Any = "add"
    points: tuple[Point, ...] = ()
    amount: float = 0.0

    @classmethod
    def read(cls, drawn: Any, operation: str, frame: Frame) -> "Figure":
        kind = drawn.kind if isinstance(drawn, Descriptor) else ""
        match kind, drawn:
            case "polygon", {"points": [Descriptor(), *_] as corners}:
                pairs = [
                    (c.get("horizontal"), c.get("vertical"))
                    for c in corners
                    if isinstance(c, Descriptor)
                ]
            case "rectangle" | "ellipse", _:
                pairs = [
                    (drawn.get("left"), drawn.get("top")),
                    (drawn.get("right"), drawn.get("bottom")),
                ]
            case _:
                raise NotCarriedError("the log does not hold its outline")
        return cls(kind, operation, tuple(frame.position(*pair) for pair in pairs))

    def after(self, mask: Mask, image: Image) -> Mask:
        if self.kind == "inverse":
            return shape.invert(mask)
        if self.kind == "grow":
            return shape.grow(mask, float(np.clip(self.amount, -0.5, 0.5)))
        if self.kind == "polygon":
            drawn = figures.polygon(image, Strokes((Stroke(self.points, 1),)))
        else:
            box = Box(*self.points[0], *self.points[1])
            draw = figures.ellipse if self.kind == "ellipse" else figures.rectangle
            drawn = draw(image, *box.corners.mean(axis=0).tolist(), *np.abs(box.size).tolist())
        return shape.combine(mask, drawn, self.operation)


@dataclass(frozen=True)
class Selection:
    figures: tuple[Figure, ...] = ()
    feather: float = 0.0

    @property
    def is_known(self) -> bool:
        return all(figure.kind != "unknown" for figure in self.figures)

    @property
    def is_marquee(self) -> bool:
        return all(figure.kind not in ("polygon", "unknown") for figure in self.figures)

    def then(self, figure: Figure) -> "Selection":
        return replace(self, figures=(*self.figures, figure))

    def mask(self, image: Image) -> Mask:
        """Before feathering."""
        mask = Mask.empty(image.shape)
        for figure in self.figures:
            mask = figure.after(mask, image)
        return mask


@dataclass
class Ants:
    """The selection that is showing. An inversion at its end is kept apart, to share the rest."""

    selection: Selection | None = None
    inverted: bool = False

    def add(self, figure: Figure) -> None:
        selection = self.selection or Selection()
        if self.inverted:
            selection = selection.then(Figure("inverse"))
        self.selection, self.inverted = selection.then(figure), False

    def feather(self, radius: float, combine: Callable[[float, float], float] = math.hypot) -> None:
        if self.selection:
            self.selection = replace(
                self.selection, feather=combine(self.selection.feather, radius)
            )
