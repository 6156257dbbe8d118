"""Comparing a sketch with a photo by the nouns that each seems to show.

SigLIP matches either with words far better than it matches them with each other. A thing that is
not among the nouns still spreads over the same related ones in both.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np

from photograft.sdk import PhotograftError, Range, node
from photograft.values import Array, Candidates, Vectors
from photograft.values.vectors import normalised
from photograft_nodes.backbones.siglip import SIGLIP
from photograft_nodes.ranges import Fraction
from photograft_nodes.segmentation.vocabulary import known

_SKETCH_SHARPNESS, _PHOTO_SHARPNESS = 70.0, 100.0


@node("search.nouns")
def score_by_nouns(
    candidates: Candidates,
    appearance: Vectors,
    weight: Fraction = 0.1,
    sketch_sharpness: Annotated[float, Range(1, 300)] = _SKETCH_SHARPNESS,
    photo_sharpness: Annotated[float, Range(1, 300)] = _PHOTO_SHARPNESS,
) -> Candidates:
    """Add to each score the log of the chance that the view and the sketch show the same thing.

    Each gets probabilities over 750 common nouns: the softmax of SigLIP's cosines, times a
    sharpness.
    """
    require_siglip(appearance.basis, "Nouns")
    if not len(candidates):
        return candidates
    if candidates.vectors.shape[1] != SIGLIP.width:
        raise PhotograftError("Its candidates must come from a space of SigLIP's vectors.")
    same = agreement(candidates.vectors, appearance, sketch_sharpness, photo_sharpness)
    return replace(candidates, scores=candidates.scores + weight * same)


def agreement(
    seen: Array,
    appearance: Vectors,
    sketch_sharpness: float = _SKETCH_SHARPNESS,
    photo_sharpness: float = _PHOTO_SHARPNESS,
) -> Array:
    """For each unit vector `seen`, the log of the chance that it shows the sketch's noun."""
    drawn = _probabilities(appearance, sketch_sharpness)
    # A search has thousands of views, so the softmax is taken in place and divided last.
    powers = seen @ (photo_sharpness * known().plain.T)
    powers -= powers.max(axis=1, keepdims=True)
    np.exp(powers, out=powers)
    chances: Array = np.log(powers @ drawn / (powers @ np.ones_like(drawn)) + 1e-30)
    return chances


def likeliest(appearance: Vectors) -> Array:
    """The unit vector of the words that a sketch seems to show."""
    return normalised(_probabilities(appearance, _SKETCH_SHARPNESS) @ known().plain)


def blend(appearance: Vectors) -> Array:
    """The nouns' vectors, weighted by how well they name a sketch, less their mean."""
    plain = known().plain
    mixed: Array = _probabilities(appearance, _SKETCH_SHARPNESS) @ plain - plain.mean(axis=0)
    return mixed


def require_siglip(basis: str, what: str) -> None:
    if basis != SIGLIP.identity:
        raise PhotograftError(
            f"{what} can be compared only with SigLIP's vectors, "
            f"not with those of {basis or 'no backbone'}."
        )


def _probabilities(appearance: Vectors, sharpness: float) -> Array:
    require_siglip(appearance.basis, "Nouns")
    logits = sharpness * known().drawn @ appearance.rows[0]
    powers = np.exp(logits - logits.max())
    shares: Array = powers / powers.sum()
    return shares
