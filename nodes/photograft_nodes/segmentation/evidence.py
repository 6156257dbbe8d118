"""From noisy cues about each patch to a likelihood, using which patches of the photo are alike."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.imaging.resample import blur
from photograft.values import Array
from photograft.values.vectors import normalised
from photograft_nodes.segmentation.mlp import fitted

_PEAK_PATCHES = 5
_TEMPERATURE = 0.07
"""The difference in cosine over which two patches cease to be alike."""
_WALK_TEMPERATURE, _STRIDE = 0.12, 3
"""The same for a walk's step, whose usual length is so many patches."""


class PatchGraph:
    """A photo's patches, linked by how alike they are."""

    def __init__(self, patches: Array) -> None:
        self.shape = patches.shape[0], patches.shape[1]
        self.vectors = normalised(patches.reshape(-1, patches.shape[2]).astype(np.float32))
        """A row of unit length for each."""

    def diffused(self, scores: Array) -> Array:
        """Each patch's scores, replaced by the mean of those of like patches."""
        mean: Array = self._affinity @ scores
        return mean

    def walked(self, scores: Array) -> Array:
        """The scores to expect after one step and after four, between like patches that are near.

        Such a walk stays on one thing, where `diffused` reaches all things of a kind.
        """
        places = np.indices(self.shape, np.float32).reshape(2, -1).T / _STRIDE
        half_squares = np.square(places).sum(axis=1) / 2
        nearness = places @ places.T - half_squares - half_squares[:, None]
        step = _shares((self.likeness - 1) / _WALK_TEMPERATURE + nearness)
        near = step @ scores
        return np.hstack([near, step @ (step @ (step @ near))])

    def relearned(self, likelihood: Array) -> Array:
        """Fisher's discriminant between this photo's likeliest patches, at 1, and the rest, at 0.

        Those show the thing in its own light and pose, which no lesson or word does.
        """
        on = (likelihood / likelihood.max()) ** 3
        off = (1 - likelihood / likelihood.max()) ** 3 + 1e-6
        mean = off @ self.vectors / off.sum()
        offset = on @ self.vectors / on.sum() - mean
        direction = self._precision @ offset
        scores: Array = (self.vectors - mean) @ direction / max(float(offset @ direction), 1e-6)
        return scores

    @cached_property
    def likeness(self) -> Array:
        """The cosine of each two patches, without what all have in common."""
        centred = normalised(self.vectors - self.vectors.mean(axis=0))
        cosines: Array = centred @ centred.T
        return cosines

    @cached_property
    def _affinity(self) -> Array:
        return _shares((self.vectors @ self.vectors.T - 1) / _TEMPERATURE)

    @cached_property
    def _precision(self) -> Array:
        centred, width = self.vectors - self.vectors.mean(axis=0), self.vectors.shape[1]
        covariance = (
            centred.T @ centred / len(centred) + np.eye(width, dtype=np.float32) * 2 / width
        )
        return np.linalg.inv(covariance)


def peak(scores: Array) -> Array:
    """The mean of the few highest in each column."""
    highest: Array = np.sort(scores, axis=0)[-_PEAK_PATCHES:].mean(axis=0)
    return highest


def likelihood_from(cues: Array, graph: PatchGraph, source: str) -> Array:
    """The chance that each patch shows the thing, from a row of cues for each.

    The models named after the `source` judge twice, the second time knowing what the first found.
    """
    return reconsidered(fitted(f"{source}_first")(first_features(cues, graph))[:, 0], graph, source)


def reconsidered(odds: Array, graph: PatchGraph, source: str) -> Array:
    """A likelihood from each patch's log odds, and those of the patches near it and like it."""
    return sigmoid(fitted(f"{source}_second")(second_features(odds, graph))).reshape(graph.shape)


def first_features(cues: Array, graph: PatchGraph) -> Array:
    """Each cue, its mean over like patches, and the photo's peak of that."""
    spread = graph.diffused(cues)
    return _columns([cues, spread, peak(spread)], len(cues))


def second_features(odds: Array, graph: PatchGraph) -> Array:
    odds = odds.clip(-12, 12)
    likelihood, plane = sigmoid(odds), odds.reshape(graph.shape)
    nearby = blur(plane, 1), blur(plane, 2.5), cv2.dilate(plane, np.ones((3, 3), np.uint8))
    own = np.c_[odds, graph.relearned(likelihood), *(each.ravel() for each in nearby)]
    whole = np.r_[peak(odds), np.log(likelihood.mean())]
    walks = graph.walked(np.c_[odds, likelihood])
    return _columns([own, graph.diffused(own[:, :2]), walks, whole], len(odds))


def _shares(closeness: Array) -> Array:
    """Rows that sum to 1, from the logarithm of how close each patch is to each other."""
    weights = np.exp(closeness)
    np.fill_diagonal(weights, 1e-4)  # A patch that is like no other keeps its own score.
    shares: Array = weights / weights.sum(axis=1, keepdims=True)
    return shares


def _columns(parts: Sequence[Array], count: int) -> Array:
    """Side by side. A part with one axis holds for every row."""
    full = [np.broadcast_to(part, (count, part.shape[-1])) for part in parts]
    return np.hstack(full, dtype=np.float32)
