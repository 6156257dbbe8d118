"""Which patches show a photo's subject, and which show people.

Two cues that fail in different ways are joined: how unlike the photo's border a patch is, and a
linear head from scripts/fit_subject_head.py that knows things and people from their surroundings.
"""

from pathlib import Path

import cv2
import numpy as np

from photograft.imaging.resample import centres
from photograft.values import Array
from photograft.values.vectors import normalised
from photograft_nodes.label.heads import kind_chances, load_head
from photograft_nodes.ranges import smoothstep

HEAD = Path(__file__).with_name("subject_head.txt")
KINDS = ("surroundings", "thing", "person")

_LEAST_CONTRAST = 0.02
"""A photo whose patches differ less than this in how they stand out has no subject."""
_SCENERY = 0.75
"""Nor has one in which the head is this sure that what stands out is only surroundings."""
_COMPANION = 0.2
"""A second blob is part of the subject if it weighs this share of the first."""


def person_chance(patches: Array) -> Array:
    """For each of DINOv2-small's patches, the chance that it shows a person or their clothes."""
    return kind_chances(patches, load_head(HEAD))[..., KINDS.index("person")]


def subject_chance(patches: Array) -> Array:
    """For each of DINOv2-small's patches, the chance that it shows the photo's subject."""
    surroundings, _, person = np.moveaxis(kind_chances(patches, load_head(HEAD)), -1, 0)
    # People run out of the picture, so the border says little of their clothes.
    chance = np.maximum((1 - surroundings + unlike_border(patches)) / 2, person)
    chance *= _prominent(chance, person)
    inside = chance > 0.5
    is_scenery = not inside.any() or surroundings[inside].mean() > _SCENERY
    return np.asarray(np.zeros_like(chance) if is_scenery else chance)


def unlike_border(patches: Array) -> Array:
    """From 0 to 1: whether each patch belongs with those that stand out most, or with the rest."""
    score = _standing_out(patches)
    if np.ptp(score) < _LEAST_CONTRAST:
        return np.zeros(score.shape, np.float32)
    level = score.mean()
    for _ in range(10):
        low, high = score[score <= level].mean(), score[score > level].mean()
        level = (low + high) / 2
    return smoothstep((score - low) / (high - low)).astype(np.float32)


def chief_blobs(coverage: Array) -> Array:
    """Only the blobs that weigh at least a third of the heaviest, with a patch around them."""
    inside = coverage > 0.5
    _, blobs = cv2.connectedComponents(inside.astype(np.uint8), connectivity=4)
    weights = np.bincount(blobs.ravel(), (coverage * inside).ravel())
    kept: Array = coverage * cv2.dilate(
        (weights >= weights.max() / 3)[blobs].astype(np.uint8), None
    )
    return kept


def _prominent(chance: Array, person: Array) -> Array:
    """Whether each patch is of a blob that is large or central enough, or near one."""
    inside = chance > 0.5
    _, blobs = cv2.connectedComponents(inside.astype(np.uint8))
    nearness = np.exp(-np.square(centres(chance.shape) - 0.5).sum(axis=-1) / 0.45**2)
    # Those at the ends of a group count as much as the one in its middle.
    weights = np.bincount(blobs.ravel(), (chance * np.maximum(nearness, person) * inside).ravel())
    lesser = (weights < _COMPANION * weights.max())[blobs] & inside
    prominent: Array = cv2.dilate(lesser.astype(np.uint8), None) == 0
    return np.asarray(prominent | (inside & ~lesser))


def _standing_out(patches: Array) -> Array:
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
