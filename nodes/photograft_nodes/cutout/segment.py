"""The default cut-out: what the segmenter finds from the marks, with its edge matted."""

from typing import Annotated

import numpy as np

from photograft.imaging.matting import REACH, refine_edges
from photograft.imaging.resample import shape_within
from photograft.sdk import WORKING_SIZE, AtSize, PhotograftError, node
from photograft.values import Array, Image, Mask, Strokes, Trimap
from photograft_nodes.backbones.sam import Embedded
from photograft_nodes.cutout.from_marks import (
    agreeing,
    guessed_thing,
    is_band,
    is_enclosed,
    marked_thing,
)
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
    guess: Annotated[Mask | None, AtSize(WORKING_SIZE)] = None,
    *,
    embedding: Embedded,
) -> Mask:
    """Cut out the thing that is marked by clicks, scribbles, a box or a lasso, loose or tight.

    Marks always hold, and erasing scribbles mark the background. Hair and gaps are sought within
    the length `softness` of the outline, or under all of a band that is traced over the outline.
    At 0 the edge is hard. Until there is a lasso, `guess` is the thing, and the marks mend it.
    """
    marks = marks_at(shape_within(image.shape, WORKING_SIZE), trimap, scribbles)
    rough: Array = (marks == OBJECT).astype(np.float32)
    if UNKNOWN in marks:
        if guess is not None and (guess.coverage > 0.5).any() and not is_enclosed(marks):
            thing = guessed_thing(embedding, guess, marks)
        elif OBJECT in marks or is_enclosed(marks):
            thing = marked_thing(embedding, marks)
        else:
            raise PhotograftError(
                "The object is not marked. Click it. Draw a lasso on it, or scribble on it."
            )
        if is_enclosed(marks) and not scribbles.is_empty:
            # Beside all that a lasso marks, a scribble would count for too little.
            thing = agreeing(embedding, [thing], marks_at(marks.shape, None, scribbles))
        rough = thing.likelihood(marks.shape, marks == OBJECT)
    reach = _ACROSS_A_BAND if softness and is_band(marks) else softness
    return Mask(refine_edges(rough, image, reach, marks_at(image.shape, trimap, scribbles)))
