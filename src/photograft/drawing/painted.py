"""A selection is what was found, plus what the user painted: exactly, and at any size."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np

from photograft.drawing.brush import Brush
from photograft.drawing.outline import fill
from photograft.imaging.matting import refine_edges
from photograft.values import Array, Image, Mask, MaskStroke, Strokes, Trimap, Window

_SURROUNDINGS = 1.5
"""In diameters of the refining brush: how far around it the colours of both sides are sampled."""


def painted_answer(found: Mask, painted: Sequence[MaskStroke], image: Image) -> Mask:
    """A learner's answer that keeps the two apart, and stays on the same things in the image.

    Its coverage is at the image's size, which is all that a learner needs.
    """
    found = found.changed(made_on=found.made_on or image.photo_map)
    if not painted:
        return found
    coverage = with_strokes(found, painted, image).coverage
    strokes = (replace(p, stroke=p.stroke.anchored(image.photo_map, image.shape)) for p in painted)
    return Mask(coverage, painted=tuple(strokes), found=found, made_on=image.photo_map)


def with_strokes(found: Mask, painted: Sequence[MaskStroke], image: Image) -> Mask:
    """A mask for the image, with strokes drawn on it in their order."""
    shape = image.shape
    under = found.laid_on(image.photo_map, shape).resized(shape)
    laid = [replace(each, stroke=each.stroke.laid_on(image.photo_map, shape)) for each in painted]
    windows = [_reach(each, image) for each in laid]
    touched = reduce(or_, windows, Window.whole((0, 0)))
    if touched.is_empty:
        return under
    canvas = np.array(under.region(touched))
    for each, window in zip(laid, windows, strict=True):
        if window.is_empty:
            continue
        part = canvas[window.inside(touched)]
        if each.kind == "refine":
            _refine(each, image, part, window)
        elif each.kind == "fill":
            fill(each.stroke, shape, part, window)
        else:
            Brush(each.hardness).lay(Strokes((each.stroke,)), shape, part, window)

    def draw(window: Window) -> Array:
        if touched.holds(window):
            return canvas[window.inside(touched)]
        coverage = np.array(under.region(window))
        if not (shared := window & touched).is_empty:
            coverage[shared.inside(window)] = canvas[shared.inside(touched)]
        return coverage

    return Mask.deferred(shape, draw, under.bounds | touched)


def _reach(painted: MaskStroke, image: Image) -> Window:
    points, diameter = painted.stroke.in_pixels(image.shape)
    margins = {"fill": 0, "brush": diameter / 2, "refine": diameter * _SURROUNDINGS}
    return Window.around(points, margins[painted.kind] + 2, image.shape)


def _refine(painted: MaskStroke, image: Image, coverage: Array, window: Window) -> None:
    """Find the edge again under a stroke, in place. All around it counts as known."""
    under, stroke = np.zeros_like(coverage), replace(painted.stroke, erases=False)
    Brush(painted.hardness).lay(Strokes((stroke,)), image.shape, under, window)
    marks = np.where(coverage > 0.5, Trimap.OBJECT, Trimap.BACKGROUND).astype(np.uint8)
    marks[under > 0] = Trimap.UNKNOWN
    reach = stroke.diameter * image.diagonal / math.hypot(*window.shape)
    coverage += under * (refine_edges(coverage, image.cropped(window), reach, marks) - coverage)
