"""Finding the thing that a search matched, so that it is cut out with no marks at all."""

from typing import Annotated, NamedTuple

import numpy as np

from photograft.imaging.odds import logit, sigmoid
from photograft.imaging.resample import blur, resize
from photograft.sdk import WORKING_SIZE, AtSize, WorkingImage, node
from photograft.values import (
    Assessment,
    Backbone,
    Box,
    Image,
    Mask,
    Match,
    Sketch,
    Trimap,
    Vectors,
    Window,
    patch_grid,
)
from photograft.values.vectors import normalised
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.backbones.sam import Embedded
from photograft_nodes.backbones.siglip import SIGLIP, SigLipBackbone, require_siglip
from photograft_nodes.cutout.from_marks import is_enclosed
from photograft_nodes.features.deep import deep_features, deep_map
from photograft_nodes.search import nouns
from photograft_nodes.search.meaning import appearance
from photograft_nodes.segmentation.confidence import MIN_CONFIDENCE, NOTHING_FOUND, UNSURE
from photograft_nodes.segmentation.pipeline import close_up, pick_one
from photograft_nodes.segmentation.proposals import GRID
from photograft_nodes.segmentation.salience import (
    HEADS_BACKBONE,
    person_likelihood,
    subject_likelihood,
)
from photograft_nodes.segmentation.words import (
    PATCHES,
    likelihood_of_words,
    means_people,
    vector_of,
)

_OUT_OF_THE_BOX = 4.0
"""The log odds that a place loses by lying outside the match's box, if words do not tell more."""
_SALIENCE = 0.4
"""The likelihood of what stands out, which decides where nothing is much like a sketch."""
_LEAST_AGREEMENT = -4.0
"""The log of the chance that a thing and a sketch show the same noun, under which it is flagged."""


class Pick(NamedTuple):
    result: Mask
    assessment: Assessment


@node("cutout.find")
def find(
    image: WorkingImage,
    match: Match | None = None,
    sketch: Sketch | None = None,
    text: str = "",
    trimap: Annotated[Trimap | None, AtSize(WORKING_SIZE)] = None,
    backbone: DefaultBackbone = DINOV2_SMALL,
    language: SigLipBackbone = SIGLIP,
    *,
    embedding: Embedded,
) -> Pick:
    """The likelihood of the one thing that a sketch shows or some words name, or of the main thing.

    It is sought if possible in the match's box. If the photo does not show what `text` names, the
    mask is empty and the photo is flagged. So is a thing that is unlike the sketch, if no words
    name it. With neither sketch nor `text`, SigLIP is not needed. It gives an empty mask at once if
    `trimap` encloses a thing, since `cutout.segment` then needs no guess.
    """
    if trimap is not None and is_enclosed(trimap.marks):
        return Pick(Mask.empty((1, 1)), Assessment())
    features = deep_features(image, backbone=backbone)
    patches, odds = deep_map(features), resize(logit(subject_likelihood(features)), GRID)
    is_drawn = sketch is not None and not sketch.is_empty
    drawn = appearance(sketch, require_siglip(language)) if sketch and is_drawn else None
    if is_asked := bool(drawn or text.strip()):
        siglip = require_siglip(language)
        meant = [vector_of(text, siglip)] if text.strip() else []
        meant += [nouns.likeliest(drawn)] if drawn else []
        words = normalised(np.sum(meant, axis=0))
        if means_people(text) and backbone.identity == HEADS_BACKBONE:
            named = person_likelihood(patches)
        else:
            named = likelihood_of_words(words, image, patches, backbone, siglip)
        salient = _SALIENCE * sigmoid(odds) * (drawn is not None)
        odds = logit(np.maximum(resize(named, GRID), salient))
    if match:
        boxed = np.zeros(GRID, np.float32)
        boxed[Window.around(Box(*match.box).corners * GRID, 3, GRID)] = 1
        odds = odds - _OUT_OF_THE_BOX / (2 if text.strip() else 1) * (1 - blur(boxed, 4))
    # Only words can be sure that the thing is not there: a sketch is vague, and was chosen for.
    insists = drawn is not None or not is_asked
    found = pick_one(sigmoid(odds), "words" if is_asked else "subject", embedding, insists)
    if found is None:
        return Pick(Mask.empty((1, 1)), Assessment(0.0, NOTHING_FOUND))
    flag = UNSURE if found.expected_iou < MIN_CONFIDENCE else ""
    mask = Mask(resize(found.chance, image.shape))
    if drawn and not text.strip() and _agreement(image, mask, drawn, language) < _LEAST_AGREEMENT:
        flag = "it may not be what the sketch shows"
    return Pick(mask, Assessment(found.expected_iou, flag))


def _agreement(image: Image, mask: Mask, drawn: Vectors, siglip: Backbone) -> float:
    """A search gives its best match however poor that is, so the thing itself is looked at."""
    thing = image.cropped(close_up(mask.coverage > mask.coverage.max() / 2))
    seen = siglip.embed(thing.srgb(), patch_grid(thing.shape, PATCHES)).whole
    return float(nouns.agreement(normalised(seen)[None], drawn)[0])
