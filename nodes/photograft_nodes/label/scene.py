"""The outdoor scene labeler: a linear head on deep features, from scripts/fit_scene_head.py."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from photograft.sdk import WorkingImage, node
from photograft.values import Array, Image, Labels, Region
from photograft_nodes.features.deep import DeepFeatures

HEAD = Path(__file__).with_name("scene_head.txt")

KINDS = ("sky", "bare", "grass", "water", "foam", "tree", "solid", "car", "indoors")
"""What the head tells apart. Every patch is of exactly one kind."""

REGIONS = {
    "sky": ("sky",),
    "ground": ("bare", "grass"),
    "vertical": ("tree", "solid", "car"),
    "water": ("water", "foam"),
    "whitewater": ("foam",),
    "vegetation": ("grass", "tree"),
    "car": ("car",),
}
"""The kinds that make up each region. Sky, ground and vertical are those of Hoiem et al. (2005)."""

_POSSIBLE, _CERTAIN = 0.3, 0.8
_SAME_COLOUR = 3.0
"""A distance in L*a*b*."""


@node("label.scene")
def scene(image: WorkingImage, features: DeepFeatures) -> Labels:
    """Find the sky, ground, vertical, water, whitewater, vegetation and car of an outdoor scene.

    Only those that are there are given, as coarse as the features' patches.
    """
    return scene_regions(image, kind_chances(features.maps["deep"], _head()))


def kind_chances(patches: Array, head: Array) -> Array:
    """The chance of each kind for deep features (..., n). The head's last row is its bias."""
    scores = patches @ head[:-1] + head[-1]
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    chances: Array = odds / odds.sum(-1, keepdims=True)
    return chances


def scene_regions(image: Image, chances: Array) -> Labels:
    """Regions from the chances (rows, columns, kinds), without the stray patches."""
    regions, chances = [], _evened(chances, image)
    for name, kinds in REGIONS.items():
        chance = chances[..., [KINDS.index(kind) for kind in kinds]].sum(-1)
        coverage = _around_certain(chance)
        if coverage.any():
            confidence = float(chance[coverage > 0.5].mean())
            regions.append(Region(name, coverage, confidence=confidence))
    return Labels(tuple(regions))


def _evened(chances: Array, image: Image) -> Array:
    """Average each patch with the neighbours of its own colour.

    The network uses some featureless patches as scratch space, which leaves specks in a clear sky.
    """
    colours = image.resized((chances.shape[0], chances.shape[1])).lab()

    def neighbours(values: Array) -> Array:
        padded = np.pad(values, ((1, 1), (1, 1), (0, 0)), "reflect")
        return sliding_window_view(padded, (3, 3), axis=(0, 1))

    distance = ((neighbours(colours) - colours[..., None, None]) ** 2).sum(axis=2, keepdims=True)
    weights = np.exp(-distance / (2 * _SAME_COLOUR**2))
    evened: Array = (neighbours(chances) * weights).sum((3, 4)) / weights.sum((3, 4))
    return evened


def _around_certain(chance: Array) -> Array:
    """Only the blobs that are certain somewhere."""
    _, blobs = cv2.connectedComponents((chance > _POSSIBLE).astype(np.uint8))
    kept = np.isin(blobs, blobs[chance > _CERTAIN])
    near = cv2.dilate(kept.astype(np.uint8), np.ones((3, 3), np.uint8))
    coverage: Array = near * firmed(chance)
    return coverage


def firmed(chance: Array) -> Array:
    """A chance as coverage: what is nearly certain either way is wholly in or out."""
    return np.clip((chance - 0.1) / 0.8, 0, 1).astype(np.float32)


@cache
def _head() -> Array:
    return np.loadtxt(HEAD, np.float32)
