"""From what the user draws to a trimap (Photosketcher, section 5 and figure 3)."""

from collections.abc import Iterable

import cv2
import numpy as np

from photograft.imaging.regions import distance_from
from photograft.sdk import node
from photograft.values import (
    Array,
    Image,
    Mask,
    Prompt,
    Prompts,
    Shape,
    Stroke,
    Strokes,
    Trimap,
    Window,
)
from photograft_nodes.ranges import Outline, Scribbles

BACKGROUND, UNKNOWN, OBJECT = Trimap.BACKGROUND, Trimap.UNKNOWN, Trimap.OBJECT

_FRACTION_BITS = 4
_THICKEST = 32767  # OpenCV's limit.


@node("cutout.lasso")
def lasso(image: Image, lasso: Outline = Strokes(), loose: bool = False) -> Trimap:
    """Trace the object's outline with a thick pen: the cut will run somewhere under the ink.

    The loop closes by itself, and an erasing stroke traces a hole. Switch on `loose` for a loop
    drawn around the object rather than over its edge.
    """
    marks = np.full(image.shape, UNKNOWN, np.uint8)
    loops = _loops(lasso.strokes)
    if any(not loop[0].erases for loop in loops):
        marks[:] = BACKGROUND
    for loop in loops:
        outline = np.vstack([_fixed_point(stroke, image.shape) for stroke in loop])
        inside = BACKGROUND if loop[0].erases else UNKNOWN if loose else OBJECT
        cv2.fillPoly(marks, [outline], inside, shift=_FRACTION_BITS)
        _draw(marks, outline, max(stroke.diameter for stroke in loop), UNKNOWN, closed=True)
    return Trimap(marks)


@node("cutout.scribble")
def scribble(
    image: Image, trimap: Trimap | None = None, scribbles: Scribbles = Strokes()
) -> Trimap:
    """Mark the object with scribbles, and the background with erasing ones, over a trimap."""
    return Trimap(marks_at(image.shape, trimap, scribbles))


def marks_at(shape: Shape, trimap: Trimap | None, scribbles: Strokes = Strokes()) -> Array:
    """A trimap's marks with scribbles on top. Those that erase mark background."""
    marks = trimap.at(shape).copy() if trimap else np.full(shape, UNKNOWN, np.uint8)
    for stroke in scribbles.strokes:
        mark = BACKGROUND if stroke.erases else OBJECT
        _draw(marks, _fixed_point(stroke, shape), stroke.diameter, mark)
    return marks


def drawn_region(shape: Shape, prompt: Prompt) -> Array:
    """The pixels under a click or a scribble, or within a box or a lasso."""
    region = np.zeros(shape, np.uint8)
    points = _fixed_point(Stroke(prompt.points, prompt.diameter), shape)
    if prompt.kind == "box":
        corners = points.min(0).tolist(), points.max(0).tolist()
        cv2.rectangle(region, *corners, 1, cv2.FILLED, shift=_FRACTION_BITS)
    elif prompt.kind == "lasso":
        cv2.fillPoly(region, [points], 1, shift=_FRACTION_BITS)
    else:
        _draw(region, points, prompt.diameter, 1)
    return region.view(bool)


def prompted_marks(shape: Shape, prompts: Prompts) -> Array:
    """What must hold after some prompts: the pixels under clicks and scribbles, the last on top."""
    marks = np.full(shape, UNKNOWN, np.uint8)
    for prompt in prompts.items:
        mark, region = BACKGROUND if prompt.erases else OBJECT, drawn_region(shape, prompt)
        if prompt.kind in ("click", "scribble"):
            marks[region] = mark
        else:  # A later loop may overrule the clicks inside it.
            marks[region & (marks != mark)] = UNKNOWN
    return marks


def working_window(marks: Array) -> Window:
    """The window in which to cut: all that is not background, and some of its surroundings."""
    window = Window.covering(marks)
    return window.grown(4 + 0.15 * max(window.shape), marks.shape)


def with_both_sides(marks: Array) -> Array:
    """The marks, with a guess for the side that has none.

    Without object marks, the object is what lies deepest inside the background. Without background
    marks, the background is the stretch of the picture's border that is far from the object.
    """
    has_object = OBJECT in marks
    if UNKNOWN not in marks or (has_object and BACKGROUND in marks):
        return marks
    distance = distance_from(marks != UNKNOWN)
    if has_object:
        rim = max(1, round(0.01 * max(marks.shape)))
        on_border = distance.copy()
        on_border[rim:-rim, rim:-rim] = 0
        distance = on_border if on_border.any() else distance
    far = distance >= 0.5 * distance.max()
    return np.where(far, np.uint8(BACKGROUND if has_object else OBJECT), marks)


def with_marks(coverage: Array, marks: Array) -> Mask:
    """The coverage, overruled wherever there is a mark: in place, unless it is read-only."""
    coverage = np.require(coverage, requirements="W")
    np.copyto(coverage, marks == OBJECT, where=marks != UNKNOWN)
    return Mask(coverage)


def _loops(strokes: Iterable[Stroke]) -> list[list[Stroke]]:
    """A stroke that starts where an unfinished loop was left off continues it."""
    loops: list[list[Stroke]] = []
    for stroke in strokes:
        if loops and loops[-1][0].erases == stroke.erases:
            start, end = loops[-1][0].points[0], np.array(loops[-1][-1].points[-1])
            gap, step = np.linalg.norm(end - (start, stroke.points[0]), axis=1)
            if step < min(gap, 3 * stroke.diameter):
                loops[-1].append(stroke)
                continue
        loops.append([stroke])
    return loops


def _fixed_point(stroke: Stroke, shape: Shape) -> Array:
    points = np.clip(stroke.in_pixels(shape)[0], -4 * max(shape), 5 * max(shape))
    fixed: Array = np.round(points * 2**_FRACTION_BITS).astype(np.int32)
    return fixed


def _draw(marks: Array, points: Array, diameter: float, mark: int, closed: bool = False) -> None:
    thickness = int(np.clip(round(diameter * np.hypot(*marks.shape)), 1, _THICKEST))
    line = np.vstack([points, points[-1:]])  # OpenCV draws nothing for a single point.
    cv2.polylines(marks, [line], closed, mark, thickness, shift=_FRACTION_BITS)
