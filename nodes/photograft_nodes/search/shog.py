"""The paper's description of a picture: a bag of visual words (section 4).

Canny edges, SHoG descriptors at 500 random places, and the nearest of 1,000 words for each.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from photograft.values import Array
from photograft.values.vectors import normalised
from photograft_nodes.search.lines import orientation_map

SIDE = 256
"""The long side of a picture's edges, and of a sketch's lines."""
SAMPLES, CELLS, ORIENTATIONS, WORDS = 500, 4, 8, 1000
TRAINING_SAMPLES = 1_000_000

_PLACES = np.random.default_rng(0).random((SAMPLES, 2))
_WINDOW = 0.4
"""A descriptor's width, as a fraction of the diagonal. Sketches are sparse, so it is large."""
_STEPS = 4
"""Samples fall on a grid of so many steps to a cell."""
_LEAST_LINE = 8


def canny(grey: Array) -> Array:
    """The main edges of a small uint8 picture. The thresholds follow its contrast."""
    across, down = cv2.spatialGradient(cv2.GaussianBlur(grey, (0, 0), 1.6))
    strength = np.hypot(across[::3, ::3], down[::3, ::3])
    high = max(float(np.quantile(strength, 0.9)), 12)
    edges: Array = cv2.Canny(across, down, high / 2, high, L2gradient=True) > 0
    return edges


def descriptors(lines: Array) -> Array:
    """Unit rows of 4 x 4 x 8 numbers, one for each sample whose window holds a line."""
    step, margin = _WINDOW * np.hypot(*lines.shape) / CELLS / _STEPS, CELLS * _STEPS // 2
    counts = orientation_map(lines, (step, step), ORIENTATIONS)
    counts = np.pad(counts, ((margin, margin), (margin, margin), (0, 0)))
    cells = cv2.GaussianBlur(cv2.boxFilter(counts, -1, (_STEPS,) * 2, normalize=False), (0, 0), 1.2)
    x, y = (_PLACES * lines.shape[::-1] / step).astype(int).T
    centres = np.arange(CELLS) * _STEPS + _STEPS // 2
    rows = cells[y[:, None, None] + centres[:, None], x[:, None, None] + centres]
    rows = rows.reshape(SAMPLES, -1).clip(0)
    lengths = rows.sum(axis=1, keepdims=True)
    drawn = lengths[:, 0] >= _LEAST_LINE
    unit: Array = np.sqrt(rows[drawn] / lengths[drawn])
    return unit


@dataclass(frozen=True)
class Vocabulary:
    words: Array
    """(1000, 128)"""
    rarity: Array
    """Each word's inverse document frequency."""

    @classmethod
    def learn(cls, pictures: Iterable[Array], samples_of_each: int) -> Self:
        """By k-means, from a random sample of the descriptors of some pictures' lines."""
        import faiss

        random = np.random.default_rng(0)
        drawn = [random.permutation(descriptors(lines))[:samples_of_each] for lines in pictures]
        samples = np.vstack(drawn)
        if len(samples) < WORDS:  # A few pictures, or blank ones: each sample is a word.
            words = np.pad(samples, ((0, WORDS - len(samples)), (0, 0)))
        else:
            clusters = faiss.Kmeans(
                samples.shape[1],
                WORDS,
                niter=6,
                min_points_per_centroid=1,
                max_points_per_centroid=TRAINING_SAMPLES // WORDS,
            )
            clusters.train(samples)
            words = clusters.centroids
        plain = cls(words, np.ones(WORDS))
        holders = sum(plain.counts(rows) > 0 for rows in drawn)
        return cls(words, np.log((2 + len(drawn)) / (1 + holders)).astype(np.float32))

    @classmethod
    def from_array(cls, array: Array) -> Self:
        return cls(np.ascontiguousarray(array[:, :-1]), array[:, -1])

    def as_array(self) -> Array:
        return np.column_stack([self.words, self.rarity]).astype(np.float32)

    def counts(self, rows: Array) -> Array:
        """How many of the descriptors are nearest to each word."""
        nearness = rows @ self.words.T
        nearness -= np.einsum("ij,ij->i", self.words, self.words) / 2
        counts: Array = np.bincount(nearness.argmax(axis=1), minlength=WORDS)
        return counts

    def weights(self, lines: Array) -> Array:
        """The unit tf-idf vector. The root keeps one long line from outweighing the rest."""
        return normalised(np.sqrt(self.counts(descriptors(lines))) * self.rarity)
