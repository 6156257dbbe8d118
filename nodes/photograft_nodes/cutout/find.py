"""Finding the thing that a search matched, so that it is cut out with no marks at all."""

from typing import Annotated

import numpy as np

from photograft.sdk import WORKING_SIZE, AtSize, WorkingImage, node
from photograft.values import Box, Mask, Match, Sketch, Trimap
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.backbones.sam import Embedded
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.cutout.evidence import Query
from photograft_nodes.cutout.from_marks import is_enclosed
from photograft_nodes.cutout.salience import main_thing
from photograft_nodes.cutout.sought import sought_thing
from photograft_nodes.cutout.things import Thing, answers, overlap


@node("cutout.find")
def find(
    image: WorkingImage,
    match: Match | None = None,
    sketch: Sketch | None = None,
    text: str = "",
    trimap: Annotated[Trimap | None, AtSize(WORKING_SIZE)] = None,
    backbone: DefaultBackbone = DINOV2_SMALL,
    *,
    embedding: Embedded,
) -> Mask:
    """The likelihood of the thing that a sketch shows or some words name, or of the main thing.

    Of the things that the segmenter sees, it takes a whole one that SigLIP calls so and that stands
    out for the backbone, if possible in the match's box. With neither sketch nor `text`, it takes
    a central one that stands out in that box, and needs no SigLIP. It gives an empty mask at once
    if `trimap` encloses a thing, since `cutout.segment` then needs no guess.
    """
    if trimap is not None and is_enclosed(trimap.marks):
        return Mask(np.zeros((1, 1), np.float32))
    box = Box(*np.clip(match.box, 0, 1).tolist()) if match else Box()
    if query := Query.of(sketch, text):
        thing = sought_thing(image, query, box, backbone, embedding)
    else:
        thing = main_thing(image, box, backbone, embedding)
    return Mask(_settled(embedding, thing).likelihood(image.shape))


def _settled(embedding: PhotoEmbedding, thing: Thing) -> Thing:
    """The same thing asked for by its own bounds, if that leaves less of it in doubt."""
    if not (region := thing.region).any():
        return thing
    again = answers(embedding, box=Box.around(region))
    again += Thing(thing.proposal, box=Box.around(region)).corrected(embedding)
    return max(
        [thing, *again], key=lambda each: overlap(each.region, region) * each.proposal.stability
    )
