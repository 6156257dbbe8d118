"""The two cut-out nodes: Photosketcher's (section 5), and the default. They share their ports."""

from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.imaging.edges import follow_edges
from photograft.sdk import WORKING_SIZE, AtSize, DerivedBy, PhotograftError, Range, node
from photograft.values import Array, Image, Mask, Placement, Strokes, Trimap
from photograft_nodes.composite.place import seen_from
from photograft_nodes.cutout.colours import ColourModels, colour_models, local_odds
from photograft_nodes.cutout.graph_cut import Boundary, banded_cut
from photograft_nodes.cutout.marks import (
    BACKGROUND,
    OBJECT,
    UNKNOWN,
    around_outline,
    held,
    marks_at,
    with_both_sides,
)
from photograft_nodes.cutout.matte import SOFTNESS, Softness, soft_matte
from photograft_nodes.cutout.patches import CloseUp, close_up
from photograft_nodes.ranges import Scribbles

Colours: TypeAlias = Annotated[ColourModels, DerivedBy(colour_models)]
Canvas: TypeAlias = Annotated[Image | None, AtSize(WORKING_SIZE)]
Smoothness: TypeAlias = Annotated[float, Range(0, 100, slider=(0, 4))]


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
        boundary = _boundary(colours, marks, canvas, placement, 0.08 * smoothness)
        inside = banded_cut(marks, colours.odds(marks), boundary)
    coverage = follow_edges(_in_photo(inside, colours), image)
    return held(coverage, marks_at(image.shape, trimap, scribbles))


@node("cutout.deep")
def deep_cut(
    image: Image,
    trimap: Trimap | None = None,
    scribbles: Scribbles = Strokes(),
    canvas: Canvas = None,
    placement: Placement | None = None,
    smoothness: Smoothness = 1.0,
    softness: Softness = SOFTNESS,
    *,
    colours: Colours,
    features: Annotated[CloseUp, DerivedBy(close_up)],
) -> Mask:
    """Cut an object out from a lasso or a few scribbles, with a soft edge for hair and fur.

    Scribbles include what lies under them, and erasing ones exclude it. With a canvas wired, the
    outline runs where the seam will show least on it; otherwise along the photo's own edges.
    """
    marks = _marks(colours, scribbles)
    inside = marks == OBJECT
    if UNKNOWN in marks:
        mixtures = colours.odds(marks).clip(-4, 4) / 8
        if (marks == UNKNOWN).mean() > 0.5:  # Mere scribbles: first find the lasso they imply.
            odds = mixtures + 4 * features.spread_votes(marks)
            boundary = _boundary(colours, marks, None, None, 0.04 * smoothness, diagonals=True)
            rough, diagonal = _attached(banded_cut(marks, odds, boundary), marks), _diagonal(marks)
            marks = around_outline(rough, 0.01 * diagonal, 0.015 * diagonal, marks)
        odds = mixtures + local_odds(colours.lab, marks) + 4 * features.regressed_votes(marks)
        boundary = _boundary(colours, marks, canvas, placement, 0.02 * smoothness, diagonals=True)
        inside = _attached(banded_cut(marks, odds, boundary), marks)
    final = marks_at(image.shape, trimap, scribbles)
    return soft_matte(image, Mask(_in_photo(inside, colours)), softness, final)


def _marks(colours: ColourModels, scribbles: Strokes) -> Array:
    """The marks in the window."""
    marks = marks_at(colours.trimap.marks.shape, colours.trimap, scribbles)[colours.window]
    if OBJECT not in marks and BACKGROUND not in colours.trimap.marks:
        raise PhotograftError("The object is not marked. Draw a lasso on it, or scribble on it.")
    return with_both_sides(np.ascontiguousarray(marks))


def _boundary(
    colours: ColourModels,
    marks: Array,
    canvas: Image | None,
    placement: Placement | None,
    smoothness: float,
    diagonals: bool = False,
) -> Boundary:
    # The data term grows with the square of the resolution, and an outline only linearly.
    weight = smoothness * _diagonal(marks)
    if canvas is None:
        return Boundary.contrast(colours.lab, marks == UNKNOWN, weight, diagonals)
    behind = seen_from(colours.trimap.marks.shape, placement or Placement(), canvas)
    return Boundary.seam(
        colours.lab, behind.cropped(colours.window).lab(), marks == UNKNOWN, weight
    )


def _diagonal(marks: Array) -> float:
    return float(np.hypot(*marks.shape))


def _attached(inside: Array, marks: Array) -> Array:
    """Without the islands that touch no object mark."""
    count, islands = cv2.connectedComponents(inside.view(np.uint8))
    marked: Array = np.bincount(islands[marks == OBJECT], minlength=count) > 0
    return np.asarray(marked.take(islands))


def _in_photo(inside: Array, colours: ColourModels) -> Array:
    coverage = np.zeros(colours.trimap.marks.shape, np.float32)
    coverage[colours.window] = inside
    return coverage
