"""The labeler of a photo's main subject, whatever that is."""

from typing import Literal

import numpy as np

from photograft.sdk import SavedNode, WorkingImage, node
from photograft.values import Labels, Region
from photograft_nodes.backbones.sam import DefaultSegmenter
from photograft_nodes.features.deep import DeepFeatures, deep_map
from photograft_nodes.label.heads import HEADS_BACKBONE
from photograft_nodes.label.salience import (
    chief_blobs,
    person_chance,
    subject_chance,
    unlike_border,
)
from photograft_nodes.label.whole import whole_region


def _keep_to_patches(saved: SavedNode) -> None:
    saved.settings["method"] = "patches"


@node("label.subject", version=2, migrations={1: _keep_to_patches})
def subject(
    image: WorkingImage,
    features: DeepFeatures,
    method: Literal["whole", "patches"] = "whole",
    *,
    segmenter: DefaultSegmenter,
) -> Labels:
    """Find the subject: the people or things that the photo is of, whole and with a soft edge.

    That takes some seconds. The method "patches" is quick, and gives only the patches that are
    unlike the photo's border. With another backbone than DINOv2-small, both go by that cue alone.
    """
    patches = deep_map(features)
    if method == "whole" and features.backbone == HEADS_BACKBONE:
        chances = subject_chance(patches), person_chance(patches)
        return whole_region("subject", image, *chances, segmenter)
    chance = chief_blobs(unlike_border(patches))
    if method == "whole":
        return whole_region("subject", image, chance, np.zeros_like(chance), segmenter)
    if not chance.any():
        return Labels()
    return Labels((Region("subject", chance, confidence=float(chance[chance > 0.5].mean())),))
