"""From noisy cues about each patch to a likelihood, using which patches of the photo are alike."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from photograft.imaging.resample import blur
from photograft.values import Array
from photograft.values.vectors import normalised
from photograft_nodes.segmentation.mlp import fitted, sigmoid

_PEAK_PATCHES = 5
_TEMPERATURE = 0.07
"""The difference in cosine over which two patches cease to be alike."""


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
    def _affinity(self) -> Array:
        affinity = np.exp((self.vectors @ self.vectors.T - 1) / np.float32(_TEMPERATURE))
        np.fill_diagonal(affinity, 1e-4)  # A patch that is like no other keeps its own score.
        shares: Array = affinity / affinity.sum(axis=1, keepdims=True)
        return shares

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
    features = first_features(cues, graph)
    odds = fitted(f"{source}_first")(features)[:, 0]
    odds = fitted(f"{source}_second")(second_features(features, odds, graph))[:, 0]
    return sigmoid(odds).reshape(graph.shape)


def first_features(cues: Array, graph: PatchGraph) -> Array:
    """Each cue, its mean over like patches, and the photo's peak of that."""
    spread = graph.diffused(cues)
    return _columns([cues, spread, peak(spread)], len(cues))


def second_features(first: Array, odds: Array, graph: PatchGraph) -> Array:
    odds = odds.clip(-12, 12)
    likelihood, plane = sigmoid(odds), odds.reshape(graph.shape)
    nearby = blur(plane, 1), blur(plane, 2.5), cv2.dilate(plane, np.ones((3, 3), np.uint8))
    own = np.c_[odds, graph.relearned(likelihood), *(each.ravel() for each in nearby)]
    whole = np.r_[peak(odds), np.log(likelihood.mean())]
    return _columns([first, own, graph.diffused(own[:, :2]), whole], len(first))


def _columns(parts: Sequence[Array], count: int) -> Array:
    """Side by side. A part with one axis holds for every row."""
    full = [np.broadcast_to(part, (count, part.shape[-1])) for part in parts]
    return np.hstack(full, dtype=np.float32)
