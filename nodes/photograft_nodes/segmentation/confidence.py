"""The IoU to expect of a selection: the one scale of every selection's confidence."""

import numpy as np

from photograft.imaging.odds import logit
from photograft.imaging.regions import Components, iou
from photograft.imaging.resample import resize
from photograft.values import Array
from photograft_nodes.segmentation.proposals import GRID

MIN_CONFIDENCE = 0.64
"""By default, a selection that expects a lower IoU is flagged."""
NOTHING_FOUND, UNSURE = "nothing found", "unsure"


def expected_iou(chosen: Array, likelihood: Array, areas: Array | float = 1.0) -> float:
    """The overlap of a boolean mask with the truth, if the likelihoods were right."""
    union = (np.where(chosen, 1, likelihood) * areas).sum()
    return float((chosen * likelihood * areas).sum() / max(union, 1e-9))


def outline_features(outline: Array, likelihood: Array, pixels: Array, zoom: float = 1.0) -> Array:
    """How clear an outline is, and how it agrees with the likelihood and proposals behind it.

    `pixels` are the features from which `ranking` joined it. It must not be empty.
    """
    chosen, chance = outline > 0.5, resize(likelihood, (outline.shape[0], outline.shape[1]))
    likely, small = chance > 0.5, Components(resize(chosen.astype(np.float32), GRID) > 0)
    overlaps = (
        expected_iou(chosen, outline),
        expected_iou(chosen, chance),
        expected_iou(likely, chance),
        iou(chosen, likely),
        iou(outline > 0.8, outline > 0.2),
        iou(chance > 0.8, chance > 0.2),
    )
    size = np.log(zoom * chosen.mean()), small.areas.max() / small.areas.sum()
    return np.hstack([logit(np.clip(overlaps, 0.02, 0.995)), size, pixels[chosen].mean(axis=0)])
