"""The IoU to expect of a selector's guess, from the labels that it was made of."""

from dataclasses import replace

import numpy as np

from photograft.imaging.regions import iou
from photograft.imaging.resample import blur, shape_within
from photograft.sdk import Prediction
from photograft.values import Labels, Mask, Region, Shape
from photograft_nodes.segmentation.confidence import expected_iou

_SIDE = 512
_THE_SAME, _NAMED = 0.9, 0.3
"""An IoU, and a mean likelihood. Words light up a head more than a body, so it is low."""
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


def confirmed(
    prediction: Prediction[Mask], named: Mask | None, guess: Mask | None, labels: Labels
) -> Prediction[Mask]:
    """As sure as the guess is, if words name that, and the selection came out the same by itself.

    `named` is the words' likelihood. Without it, lessons on dogs would be sure of a cat.
    """
    if named is None or guess is None:
        return prediction
    shape = shape_within(guess.shape, _SIDE)
    guessed = guess.at(shape) > 0.5
    overlap = iou(prediction.answer.at(shape) > 0.5, guessed)
    if overlap < _THE_SAME or not guessed.any() or named.at(shape)[guessed].mean() < _NAMED:
        return prediction
    expected = overlap * (expected_of_guess(guess, labels) or 0)
    return replace(prediction, confidence=max(prediction.confidence or 0, expected))


def _expected_of_region(region: Region, shape: Shape) -> float | None:
    if region.points is None:
        # A labeler that estimates nothing leaves 1.
        return region.confidence if region.confidence < 1 else None
    inside = np.pad(region.placed(shape)[1], 8) > 0.5
    error = np.hypot(_LANDMARK_ERROR * max(inside.shape), 0.4)
    return region.confidence * expected_iou(inside, blur(inside.astype(np.float32), error))
