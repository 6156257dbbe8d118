"""The IoU to expect of an untaught selector's guess, from the labels that it was made of."""

import numpy as np

from photograft.imaging.regions import iou
from photograft.imaging.resample import blur, shape_within
from photograft.values import Labels, Mask, Region, Shape
from photograft_nodes.segmentation.confidence import expected_iou

_SIDE = 512
_LANDMARK_ERROR = 0.006
"""The standard deviation of an outline drawn from landmarks, as a share of the part's length."""


def expected_of_guess(guess: Mask, labels: Labels) -> float | None:
    """None if the guess is not made of labels, or their labeler estimated nothing."""
    shape = shape_within(guess.shape, _SIDE)
    chosen, explained = guess.at(shape) > 0.5, np.zeros(shape, bool)
    estimates, areas = [], []
    for region in labels.regions:
        window, coverage = region.placed(shape)
        inside = coverage > 0.5
        is_part = inside.any() and chosen[window][inside].mean() > 0.6
        if is_part and (estimate := _expected_of_region(region, guess.shape)) is not None:
            explained[window] |= inside
            estimates.append(estimate)
            areas.append(inside.sum())
    return float(np.average(estimates, weights=areas)) if iou(explained, chosen) > 0.5 else None


def _expected_of_region(region: Region, shape: Shape) -> float | None:
    if region.points is None:
        # A labeler that estimates nothing leaves 1.
        return region.confidence if region.confidence < 1 else None
    inside = np.pad(region.placed(shape)[1], 8) > 0.5
    error = np.hypot(_LANDMARK_ERROR * max(inside.shape), 0.4)
    return region.confidence * expected_iou(inside, blur(inside.astype(np.float32), error))
