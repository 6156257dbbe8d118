"""The default cut-out: what the segmenter finds from the marks, with its edge matted."""

from typing import Annotated

import numpy as np

from photograft.imaging.matting import REACH, refine_edges
from photograft.imaging.resample import shape_within
from photograft.sdk import WORKING_SIZE, AtSize, PhotograftError, PreparedBy, SavedNode, node
from photograft.values import Array, Image, Mask, Prompt, Prompts, Strokes, Trimap
from photograft_nodes.backbones.sam import Embedded
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.cutout.from_marks import is_band, is_enclosed, marked_thing
from photograft_nodes.cutout.marks import OBJECT, UNKNOWN, drawn_region, marks_at
from photograft_nodes.cutout.matte import Softness
from photograft_nodes.cutout.sequence import prompted
from photograft_nodes.ranges import Scribbles

_ACROSS_A_BAND = 0.1


def _found(
    image: Image,
    trimap: Trimap | None = None,
    scribbles: Scribbles = Strokes(),
    guess: Mask | None = None,
    *,
    embedding: Embedded,
) -> tuple[Array, bool]:
    """The thing's likelihood at the working size, and whether a band is traced over its outline."""
    shape = shape_within(image.shape, WORKING_SIZE)
    drawn, marks = marks_at(shape, trimap), marks_at(shape, trimap, scribbles)
    if UNKNOWN not in marks:
        rough: Array = (marks == OBJECT).astype(np.float32)
    elif is_enclosed(drawn):
        rough = _mended(embedding, _marked(embedding, drawn), scribbles)
    elif guess is not None and not guess.is_empty and OBJECT not in drawn:
        rough = _mended(embedding, guess.at(shape), scribbles)
    elif OBJECT in marks:
        rough = _marked(embedding, marks)
    else:
        cause = "is not marked" if guess is None else "was not found in the photo to cut it from"
        raise PhotograftError(f"The object {cause}. Click it, lasso it, or choose another photo.")
    return rough, is_band(drawn)


def _from_the_deep_cut(saved: SavedNode) -> None:
    """`cutout.deep` was a graph cut on a backbone's features. Its marks mean the same here."""
    for name in ("canvas", "placement", "smoothness", "backbone", "colours", "features"):
        saved.retire(name)


@node("cutout.segment", version=2, migrations={1: _from_the_deep_cut}, formerly="cutout.deep")
def segment(
    image: Image,
    trimap: Trimap | None = None,
    scribbles: Scribbles = Strokes(),
    softness: Softness = REACH,
    guess: Annotated[Mask | None, AtSize(WORKING_SIZE)] = None,
    *,
    embedding: Embedded,
    found: Annotated[tuple[Array, bool] | None, PreparedBy(_found), AtSize(WORKING_SIZE)] = None,
) -> Mask:
    """Cut out the thing that is marked by clicks, scribbles, a box or a lasso, loose or tight.

    Marks always hold, and erasing scribbles mark the background. Hair and gaps are sought within
    the length `softness` of the outline, or under all of a band that is traced over the outline.
    At 0 the edge is hard. Unless the trimap shows the thing, it is `guess`. Scribbles mend either.
    """
    rough, is_traced = found or _found(image, trimap, scribbles, guess, embedding=embedding)
    reach = _ACROSS_A_BAND if softness and is_traced else softness
    return Mask(refine_edges(rough, image, reach, marks_at(image.shape, trimap, scribbles)))


def _marked(embedding: PhotoEmbedding, marks: Array) -> Array:
    return marked_thing(embedding, marks).likelihood(marks.shape, marks == OBJECT)


def _mended(embedding: PhotoEmbedding, rough: Array, scribbles: Strokes) -> Array:
    """With the part added or dropped that each scribble lies on, where the mask is wrong there."""
    prompts = [Prompt("scribble", s.points, s.diameter, s.erases) for s in scribbles.strokes]
    inside = rough > 0.5
    needed = (p for p in prompts if (inside[drawn_region(rough.shape, p)] == p.erases).any())
    return prompted(embedding, rough, Prompts(tuple(needed)))[0]
