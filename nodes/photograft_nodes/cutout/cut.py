"""Cut-outs by a graph cut (Photosketcher, section 5): of any likelihood, or with their own."""

from typing import Annotated, TypeAlias

import numpy as np

from photograft.imaging.edges import follow_edges
from photograft.sdk import WORKING_SIZE, AtSize, DerivedBy, PhotograftError, Range, node
from photograft.values import (
    Array,
    Image,
    Mask,
    Placement,
    Shape,
    Strokes,
    Trimap,
    Window,
)
from photograft_nodes.composite.place import seen_from
from photograft_nodes.cutout.colours import ColourModels, colour_models
from photograft_nodes.cutout.graph_cut import Boundary, banded_cut, exact_cut
from photograft_nodes.cutout.likelihood import as_odds
from photograft_nodes.cutout.marks import (
    BACKGROUND,
    OBJECT,
    UNKNOWN,
    marks_at,
    with_both_sides,
    with_marks,
    working_window,
)
from photograft_nodes.ranges import Scribbles

Colours: TypeAlias = Annotated[ColourModels, DerivedBy(colour_models)]
Canvas: TypeAlias = Annotated[Image | None, AtSize(WORKING_SIZE)]
Smoothness: TypeAlias = Annotated[float, Range(0, 100, slider=(0, 4))]

_LAMBDA = 0.08
"""The weight of the outline in equation 2, for each pixel of the window's diagonal."""


@node("cutout.graph_cut")
def graph_cut(
    image: Image,
    likelihood: Annotated[Mask, AtSize(WORKING_SIZE)],
    trimap: Trimap | None = None,
    canvas: Canvas = None,
    placement: Placement | None = None,
    smoothness: Smoothness = 1.0,
    exact: bool = False,
) -> Mask:
    """The outline that best follows a likelihood while it stays short. The trimap's marks hold.

    The likelihood is any mask: a colour model's, a selection, or a plug-in's. With a canvas wired,
    the outline runs where the seam will show least on it; otherwise along the photo's own edges.
    Unless `exact`, a large cut is first made at half the size, which is much quicker.
    """
    small = image.within(WORKING_SIZE)
    marks = marks_at(small.shape, trimap)
    inside = marks == OBJECT
    if UNKNOWN in marks:
        window = working_window(marks)
        within, lab = np.ascontiguousarray(marks[window]), small.cropped(window).lab()
        behind = _behind(small.shape, window, canvas, placement)
        boundary = _boundary(lab, within, behind, smoothness)
        odds = as_odds(likelihood.at(small.shape)[window])
        inside[window] = (exact_cut if exact else banded_cut)(within, odds, boundary)
    coverage = follow_edges(inside.astype(np.float32), image)
    return with_marks(coverage, marks_at(image.shape, trimap))


@node("cutout.gmm")
def gmm_cut(
    image: Image,
    trimap: Trimap | None = None,
    scribbles: Scribbles = Strokes(),
    canvas: Canvas = None,
    placement: Placement | None = None,
    smoothness: Smoothness = 1.0,
    *,
    colours: Colours,
) -> Mask:
    """Cut an object out by its colours, as Photosketcher does: two mixtures and a graph cut.

    Scribbles include what lies under them, and erasing ones exclude it. With a canvas wired, the
    outline runs where the seam will show least on it; otherwise along the photo's own edges.
    """
    marks = _marks(colours, scribbles)
    inside = marks == OBJECT
    if UNKNOWN in marks:
        behind = _behind(colours.trimap.marks.shape, colours.window, canvas, placement)
        boundary = _boundary(colours.lab, marks, behind, smoothness)
        inside = banded_cut(marks, colours.odds(marks), boundary)
    coverage = follow_edges(_in_photo(inside, colours), image)
    return with_marks(coverage, marks_at(image.shape, trimap, scribbles))


def _marks(colours: ColourModels, scribbles: Strokes) -> Array:
    """The marks in the window."""
    marks = marks_at(colours.trimap.marks.shape, colours.trimap, scribbles)[colours.window]
    if OBJECT not in marks and BACKGROUND not in colours.trimap.marks:
        raise PhotograftError("The object is not marked. Draw a lasso on it, or scribble on it.")
    return with_both_sides(np.ascontiguousarray(marks))


def _boundary(lab: Array, marks: Array, behind: Array | None, smoothness: float) -> Boundary:
    # The data term grows with the square of the resolution, and an outline only linearly.
    weight = _LAMBDA * smoothness * float(np.hypot(*marks.shape))
    if behind is None:
        return Boundary.contrast(lab, marks == UNKNOWN, weight)
    return Boundary.seam(lab, behind, marks == UNKNOWN, weight)


def _behind(
    shape: Shape, window: Window, canvas: Image | None, placement: Placement | None
) -> Array | None:
    """The canvas's L*a*b* behind a window of the placed photo."""
    if canvas is None:
        return None
    return seen_from(shape, placement or Placement(), canvas).cropped(window).lab()


def _in_photo(inside: Array, colours: ColourModels) -> Array:
    coverage = np.zeros(colours.trimap.marks.shape, np.float32)
    coverage[colours.window] = inside
    return coverage
