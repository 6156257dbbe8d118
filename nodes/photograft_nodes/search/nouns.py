"""Comparing a sketch with a photo by the nouns that each seems to show.

SigLIP matches either with words far better than it matches them with each other. A thing that is
not among the nouns still spreads over the same related ones in both.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from photograft.sdk import PhotograftError, Range, node
from photograft.values import Array, Candidates, Vectors
from photograft_nodes.backbones.siglip import SIGLIP

LIST = Path(__file__).with_name("nouns.txt")
VECTORS = LIST.with_suffix(".npy")
"""Written by scripts/fit_sketch_vectors.py."""

_SKETCH_SHARPNESS = 70.0


class Nouns(NamedTuple):
    names: list[str]
    plain: Array
    """The unit vector of each bare noun."""
    drawn: Array
    """That of "a doodle of a" and the noun."""


@node("search.nouns")
def score_by_nouns(
    candidates: Candidates,
    appearance: Vectors,
    weight: Annotated[float, Range(0, 1)] = 0.1,
    sketch_sharpness: Annotated[float, Range(1, 300)] = _SKETCH_SHARPNESS,
    photo_sharpness: Annotated[float, Range(1, 300)] = 100.0,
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
    seen: Array, appearance: Vectors, sketch_sharpness: float, photo_sharpness: float
) -> Array:
    """For each unit vector `seen`, the log of the chance that it shows the sketch's noun."""
    drawn = _probabilities(appearance, sketch_sharpness)
    # A search has thousands of views, so the softmax is taken in place and divided last.
    powers = seen @ (photo_sharpness * known().plain.T)
    powers -= powers.max(axis=1, keepdims=True)
    np.exp(powers, out=powers)
    chances: Array = np.log(powers @ drawn / (powers @ np.ones_like(drawn)) + 1e-30)
    return chances


def odds_of(seen: Array, words: Array, sharpness: float) -> Array:
    """For each unit vector `seen`, the log odds of some words' vector against all the nouns."""
    odds: Array = -np.logaddexp.reduce(sharpness * seen @ (known().plain - words).T, axis=1)
    return odds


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


def names() -> list[str]:
    lines = (line for line in LIST.read_text("utf-8").splitlines() if not line.startswith("#"))
    return [name.strip() for line in lines for name in line.split(",") if name.strip()]


@cache
def known() -> Nouns:
    return Nouns(names(), *np.load(VECTORS).astype(np.float32))


def _probabilities(appearance: Vectors, sharpness: float) -> Array:
    require_siglip(appearance.basis, "Nouns")
    logits = sharpness * known().drawn @ appearance.rows[0]
    powers = np.exp(logits - logits.max())
    shares: Array = powers / powers.sum()
    return shares
