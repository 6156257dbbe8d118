"""The outdoor scene labeler: a linear head on deep features, from scripts/fit_scene_head.py."""

from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from photograft.imaging.odds import softmax
from photograft.imaging.regions import Components
from photograft.imaging.resample import resize
from photograft.sdk import SavedNode, WorkingImage, node
from photograft.values import Array, Features, Image, Labels, Region
from photograft.values.backbone import require_backbone
from photograft_nodes.features.deep import DeepFeatures
from photograft_nodes.label.heads import both_layers, firmed, load_head
from photograft_nodes.segmentation.confidence import expected_iou
from photograft_nodes.segmentation.salience import HEADS_BACKBONE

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
_FOAM_ODDS = 4
"""Foam was rarer in the head's fit than it is where anyone looks for it."""
_SAME_COLOUR = 3.0
"""A distance in L*a*b*."""


def _retire_head(saved: SavedNode) -> None:
    saved.retire("head")


@node("label.scene", version=3, migrations={2: _retire_head})
def scene(image: WorkingImage, features: DeepFeatures) -> Labels:
    """Find the sky, ground, vertical, water, whitewater, vegetation and car of an outdoor scene.

    Only those that are there are given, in cells of a quarter of a patch. The head was fitted
    on DINOv2-small, and refuses features from any other backbone.
    """
    require_backbone(features.backbone, HEADS_BACKBONE, "The scene labeler")
    return scene_regions(image, cell_chances(features, load_head(HEAD)))


def cell_chances(features: Features, head: Array) -> Array:
    """The chance of each kind in each quarter of each patch.

    The head's rows weigh `both_layers`, then the midway layer for the slope across a patch and for
    the slope down it. The last is the bias.
    """
    layers, (level, slopes) = both_layers(features), np.split(head[:-1], 2)
    midway, (across, down) = np.split(layers, 2, axis=2)[1], np.split(slopes, 2)
    scores = resize(layers @ level + head[-1], (2 * len(layers), 2 * layers.shape[1]))
    for slope, side in ((across, [[-1, 1], [-1, 1]]), (down, [[-1, -1], [1, 1]])):
        scores += np.kron(midway @ slope, np.array(side, np.float32)[..., None])
    scores[..., KINDS.index("foam")] += np.log(_FOAM_ODDS)
    return softmax(scores)


def scene_regions(image: Image, chances: Array) -> Labels:
    """Regions from the chances (rows, columns, kinds), without the stray patches."""
    regions, chances = [], _evened(chances, image)
    if image.alpha is not None:  # Or the flat colour that hides round a cut-out passes for sky.
        solid = resize(image.alpha, (chances.shape[0], chances.shape[1]))[..., None]
        chances = solid * chances + (1 - solid) * np.isin(KINDS, "indoors")
    members = {name: np.isin(KINDS, kinds) for name, kinds in REGIONS.items()}
    # What one of these gives up goes to the others, so that together they leave no holes.
    for name in ("sky", "water", "ground", "vertical"):
        stray = ~_around_certain(chances @ members[name])
        chances = chances * np.where(stray[..., None] & members[name], 0.01, 1)
        chances /= chances.sum(axis=-1, keepdims=True)
    for name, kinds in members.items():
        chance = chances @ kinds
        coverage = firmed(chance) * _around_certain(chance)
        if coverage.any():
            confidence = expected_iou(coverage > 0.5, chance)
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
    """The blobs that are certain somewhere, and their rims."""
    kept = Components(chance > _POSSIBLE).touching(chance > _CERTAIN)
    near: Array = cv2.dilate(kept.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return near
