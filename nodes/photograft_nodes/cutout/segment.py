"""The default cut-out: what the segmenter finds from the marks, with its edge matted."""

import numpy as np

from photograft.imaging.matting import REACH, refine_edges
from photograft.imaging.resample import shape_within
from photograft.sdk import WORKING_SIZE, PhotograftError, node
from photograft.values import Array, Image, Mask, Strokes, Trimap
from photograft_nodes.backbones.sam import Embedded
from photograft_nodes.cutout.from_marks import is_band, is_enclosed, marked_thing
from photograft_nodes.cutout.marks import OBJECT, UNKNOWN, marks_at
from photograft_nodes.cutout.matte import Softness
from photograft_nodes.ranges import Scribbles

_ACROSS_A_BAND = 0.1


@node("cutout.segment")
def segment(
    image: Image,
    trimap: Trimap | None = None,
    scribbles: Scribbles = Strokes(),
    softness: Softness = REACH,
    *,
    embedding: Embedded,
) -> Mask:
    """Cut out the thing that is marked by clicks, scribbles, a box or a lasso, loose or tight.

    Marks always hold, and erasing scribbles mark the background. Hair and gaps are sought within
    the length `softness` of the outline, or under all of a band that is traced over the outline.
    At 0 the edge is hard.
    """
    marks = marks_at(shape_within(image.shape, WORKING_SIZE), trimap, scribbles)
    rough: Array = (marks == OBJECT).astype(np.float32)
    if UNKNOWN in marks:
        if OBJECT not in marks and not is_enclosed(marks):
            raise PhotograftError(
                "The object is not marked. Click it. Draw a lasso on it, or scribble on it."
            )
        rough = marked_thing(embedding, marks).likelihood(marks.shape, marks == OBJECT)
    reach = _ACROSS_A_BAND if softness and is_band(marks) else softness
    return Mask(refine_edges(rough, image, reach, marks_at(image.shape, trimap, scribbles)))
