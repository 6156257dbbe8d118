"""The labeler of a photo's main subject, whatever that is."""

import cv2
import numpy as np

from photograft.imaging.resample import centres
from photograft.sdk import WorkingImage, node
from photograft.values import Array, Labels, Region
from photograft.values.vectors import normalised
from photograft_nodes.features.deep import DeepFeatures, deep_map
from photograft_nodes.ranges import smoothstep

_LEAST_CONTRAST = 0.02
"""A photo whose patches differ less than this in how they stand out has no subject."""


@node("label.subject")
def subject(image: WorkingImage, features: DeepFeatures) -> Labels:
    """Find the subject: what is unlike the photo's border. It is as coarse as the patches."""
    score = standing_out(deep_map(features))
    if np.ptp(score) < _LEAST_CONTRAST:
        return Labels()
    level = score.mean()
    for _ in range(10):
        low, high = score[score <= level].mean(), score[score > level].mean()
        level = (low + high) / 2
    coverage = smoothstep((score - low) / (high - low)).astype(np.float32)
    coverage *= _chief_blobs(score > level, coverage)
    return Labels((Region("subject", coverage, confidence=float(coverage[coverage > 0.5].mean())),))


def _chief_blobs(inside: Array, weight: Array) -> Array:
    """Those that weigh at least a third of the heaviest, with a patch around them."""
    _, blobs = cv2.connectedComponents(inside.astype(np.uint8), connectivity=4)
    weights = np.bincount(blobs.ravel(), (weight * inside).ravel())
    kept: Array = cv2.dilate((weights >= weights.max() / 3)[blobs].astype(np.uint8), None)
    return kept


def standing_out(patches: Array) -> Array:
    """How unlike the border each of the patches (rows, columns, n) is, evened out among like ones.

    The middle of the lower border does not count, because people and things stand on it.
    """
    x, y = centres(patches.shape[:2]).transpose(2, 0, 1) * 2 - 1
    border = (x == x.min()) | (x == x.max()) | (y == y.min()) | ((y == y.max()) & (abs(x) > 0.6))
    unit = normalised(patches.reshape(x.size, -1))
    likeness = unit @ unit.T
    score: Array = 1 - np.sort(likeness[:, border.ravel()])[:, -8:].mean(axis=1)
    score *= 1 - (x**2 + y**2).ravel() / 4
    walk = np.exp((likeness - 1) / 0.1)
    np.fill_diagonal(walk, 0)
    walk /= walk.sum(axis=1, keepdims=True)
    for _ in range(6):
        score = walk @ score
    return score.reshape(x.shape)
