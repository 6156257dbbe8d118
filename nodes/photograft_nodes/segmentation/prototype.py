"""Evidence from lessons: recognising a thing by its patches alone, from very few of them.

Three lessons say little about what a thing is not, so most of that comes from the statistics of
photos at large, as in linear discriminant analysis with a shared background (Hariharan, Malik and
Ramanan, 2012). Scores are scaled so that the background's mean is 0 and the lessons' mean is 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from photograft.imaging.resample import resize
from photograft.values import Array, Value
from photograft.values.vectors import normalised
from photograft_nodes.segmentation.evidence import PatchGraph, likelihood_from

BACKGROUNDS = Path(__file__).with_name("backgrounds")
"""Holds a file for each backbone that scripts/fit_segmentation.py has measured."""

_OWN_MEAN, _OWN_COVARIANCE = 0.45, 0.3
"""The weights of the lessons' own backgrounds, against that of photos at large."""
_SHRINKAGE, _RIDGE = 1.0, 0.5
_DECOY, _DECOY_WEIGHT = 0.3, 0.03
_MOST_INSIDE, _MOST_OUTSIDE = 400, 600


@dataclass(frozen=True, eq=False)
class Patches(Value, tag="photograft.select.patches"):
    """One look at a lesson."""

    vectors: Array
    """Of unit length: (rows, columns, width)."""
    answer: Array
    """The selection in the same view, on a finer grid."""

    @classmethod
    def of(cls, vectors: Array, coverage: Array) -> "Patches":
        fine = resize(coverage, (4 * len(vectors), 4 * vectors.shape[1]))
        return cls(vectors.astype(np.float16), fine.astype(np.float16))

    def side(self, inside: bool) -> Array:
        """The vectors that are clearly on the thing, or clearly off it."""
        coverage = resize(self.answer.astype(np.float32), self.vectors.shape[:2])
        top = coverage.max()
        chosen = coverage > 0.6 * top if inside else coverage <= 0.2 * top
        vectors: Array = self.vectors[chosen].astype(np.float32)
        return vectors


class Background(NamedTuple):
    mean: Array
    covariance: Array


@cache
def background_of(backbone: str) -> Background | None:
    """The statistics of a backbone's patches in photos at large, if they have been measured."""
    for path in BACKGROUNDS.glob("*.npy"):
        if path.stem == backbone:
            table = np.load(path).astype(np.float32)
            return Background(table[0], table[1:] / table.shape[1])
    return None


@dataclass(frozen=True, eq=False)
class Prototype(Value, tag="photograft.select.prototype"):
    """A linear discriminant, and remembered patches for a thing that has several looks."""

    mean: Array
    covariance: Array
    """These two describe the background."""
    direction: Array
    whitening: Array
    inside: Array
    """Some selected patches, whitened, as `outside` has others."""
    outside: Array

    @classmethod
    def fitted(cls, looks: Sequence[Patches], background: Background | None) -> "Prototype | None":
        """None if the lessons lack either the thing or anything else."""
        on_thing = [vectors for look in looks if len(vectors := look.side(True))]
        most = max(50, 20_000 // max(len(looks), 1))
        off_thing = [_spaced(vectors, most) for look in looks if len(vectors := look.side(False))]
        if not (on_thing and off_thing):
            return None
        inside, outside = np.vstack(on_thing), np.vstack(off_thing)
        mean = outside.mean(axis=0)
        covariance = _covariance(outside, mean, np.ones(len(outside), np.float32))
        if background:
            mean = background.mean + _OWN_MEAN * (mean - background.mean)
            covariance = (
                1 - _OWN_COVARIANCE
            ) * background.covariance + _OWN_COVARIANCE * covariance
        offset = np.mean([vectors.mean(axis=0) for vectors in on_thing], axis=0) - mean
        whitening, direction = _discriminant(offset, covariance)
        # What an empty answer rejects becomes a usual variation of the background.
        rejected = [look.side(False) for look in looks if not look.answer.any()]
        decoys = [found for v in rejected if len(found := v[(v - mean) @ direction > _DECOY])]
        for found in decoys:
            spread = _covariance(found, mean, np.ones(len(found), np.float32))
            covariance = covariance + _DECOY_WEIGHT / len(decoys) * spread
        if decoys:
            whitening, direction = _discriminant(offset, covariance)
        # Half of the remembered background is what the discriminant would most likely mistake.
        outside, half = outside[np.argsort(-outside @ direction)], _MOST_OUTSIDE // 2
        outside = np.vstack([outside[:half], _spaced(outside[half:], half)])
        remembered = (
            normalised((vectors - mean) @ whitening).astype(np.float16)
            for vectors in (_spaced(inside, _MOST_INSIDE), outside)
        )
        return cls(mean, covariance, direction, whitening, *remembered)

    def likelihood(self, graph: PatchGraph) -> Array:
        """The chance that each of the graph's patches shows the thing."""
        return likelihood_from(self.cues(graph), graph, "lessons")

    def cues(self, graph: PatchGraph) -> Array:
        """For each patch, how like the lessons it is, in several ways."""
        centred = graph.vectors - self.mean
        scaled = centred @ self.whitening
        whitened, rarity = normalised(scaled), np.log(np.linalg.norm(scaled, axis=1) + 1e-3)
        inside, outside = (whitened @ k.T.astype(np.float32) for k in (self.inside, self.outside))
        best = inside.max(axis=0)
        cues = (
            centred @ self.direction,
            whitened @ normalised(self.inside.mean(axis=0, dtype=np.float32)),
            inside.max(axis=1),
            (inside.clip(0) ** 2).mean(axis=1) ** 0.5,
            outside.max(axis=1),
            _kernel(np.hstack([inside, outside])) @ self._dual,
            # Against the photo's own spread, since its scale differs from backbone to backbone.
            (rarity - rarity.mean()) / (rarity.std() + 1e-3),
            # Matching the other way, as Matcher does (Liu et al., 2024): whether this patch is
            # the best for one of the lessons', and how well the photo can match them all.
            (inside - best).max(axis=1),
            np.full(len(centred), best.mean()),
        )
        return np.stack(cues, axis=-1)

    @cached_property
    def _dual(self) -> Array:
        """The weights of a kernel ridge regression from the remembered patches to 1 and 0."""
        known = np.vstack([self.inside, self.outside], dtype=np.float32)
        gram = _kernel(known @ known.T) + _RIDGE * np.eye(len(known), dtype=np.float32)
        return np.linalg.solve(gram, (np.arange(len(known)) < len(self.inside)).astype(np.float32))


def _kernel(cosines: Array) -> Array:
    gaussian: Array = np.exp(3 * (cosines - 1))
    return gaussian


def _discriminant(offset: Array, covariance: Array) -> tuple[Array, Array]:
    """The whitening matrix, and Fisher's direction, along which the offset measures 1."""
    whitening = np.linalg.inv(np.linalg.cholesky(_shrunk(covariance))).T
    direction = whitening @ (offset @ whitening)
    return whitening, direction / max(float(direction @ offset), 1e-6)


def _spaced(rows: Array, most: int) -> Array:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def _covariance(rows: Array, mean: Array, weights: Array) -> Array:
    scaled = (rows - mean) * np.sqrt(weights / weights.sum())[:, None]
    covariance: Array = scaled.T @ scaled
    return covariance


def _shrunk(covariance: Array) -> Array:
    """Unit vectors have a variance of at most 1 / width along an average direction."""
    width = len(covariance)
    shrunk: Array = covariance + np.eye(width, dtype=np.float32) * (_SHRINKAGE / width)
    return shrunk
