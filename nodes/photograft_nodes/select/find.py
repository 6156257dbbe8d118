"""Applying a selector's model to a photo."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from photograft.imaging.matting import REACH, refine_edges
from photograft.imaging.resample import resize, shape_within
from photograft.values import Array, Shape
from photograft_nodes.backbones.segmenter import Segmenter
from photograft_nodes.mask.gaps import with_gaps
from photograft_nodes.select.calibration import expected_iou
from photograft_nodes.select.model import SelectionModel
from photograft_nodes.select.objects import blobs, outline, sigmoid
from photograft_nodes.select.prototype import background_of, peak
from photograft_nodes.select.recognise import (
    GRID_SIDE,
    SOFTNESS,
    as_odds,
    recognise,
)
from photograft_nodes.select.views import Inputs, View

_LARGEST_MASK = 4096
_OUTLINE_REACH = 0.004
_PRIOR_LESSONS, _PRIOR_LESSONS_OF_A_THING = 1, 10
_ROUGH_IOU = 0.6
_SURE_PEAK = 0.55
"""What lies away from every face must be this like the lessons to count as a part of a person."""


class Found(NamedTuple):
    coverage: Array
    confidence: float
    """The IoU to expect."""


def find(model: SelectionModel, inputs: Inputs, segmenter: Segmenter, threshold: float) -> Found:
    """What the model selects in a photo, at the working size or finer."""
    layout, has_patches = model.scorer.layout, "deep" in inputs.features.maps
    views = layout.views(inputs)
    if layout.on_subjects or not (model.prototype or model.uses_segmenter) or not has_patches:
        found = find_in(views, lambda v: _likelihood(model, v), inputs, threshold)
        found = Found(found.coverage, model.calibration.corrected(found.confidence, _PRIOR_LESSONS))
        if layout.on_subjects and model.prototype and has_patches:
            return _with_what_is_out_of_view(found, views, model, inputs, threshold)
        return found
    shape = inputs.image.shape
    odds, seen = resize(model.scorer.odds(views[0]), shape_within(shape, GRID_SIDE)), None
    if model.prototype:
        # Without the statistics of photos at large, a prototype sees its thing in most of them.
        if not background_of(inputs.features.backbone) and odds.max() < _logit(threshold):
            return Found(np.zeros(shape, np.float32), 0.0)
        seen = recognise(model.prototype, inputs)
        odds = odds + model.prototype_weight * (seen.odds - odds)
    odds = odds - _logit(threshold)
    # A lower threshold also asks less of the photo's best patches.
    if (seen and seen.peak < model.least_peak * (0.5 + threshold)) or not (odds > 0).any():
        return Found(np.zeros(shape, np.float32), 0.0)
    rough, reach, outlined = sigmoid(odds), views[0].reach, None
    if model.uses_segmenter:
        outlined = outline(sigmoid(odds / SOFTNESS), segmenter.embed(inputs.image.srgb()))
        rough, reach = outlined.likelihood(rough, shape), _OUTLINE_REACH * inputs.image.diagonal
    expected = seen.expected_iou(outlined) if seen else expected_iou(odds > 0, sigmoid(odds))
    confidence = model.calibration.corrected(expected, _PRIOR_LESSONS_OF_A_THING)
    return Found(refine_edges(rough, inputs.image, 2 * reach / inputs.image.diagonal), confidence)


def find_in(
    views: list[View],
    likelihood_of: Callable[[View], Array],
    inputs: Inputs,
    threshold: float,
) -> Found:
    """What is found in any view, as a mask fine enough for the closest of them."""
    photo = inputs.image.shape
    coverage = np.zeros(_fine_enough(views, photo), np.float32)
    likelihood = np.zeros(photo, np.float32)
    for view in views:
        plain = likelihood_of(view)
        shifted = plain * (1 - threshold) / (plain * (1 - threshold) + (1 - plain) * threshold)
        rough = with_gaps(shifted, view.image) if view.is_whole else shifted
        fine = refine_edges(
            rough, view.image, 2 * _trust_in_colour(plain) ** 2 * view.reach / view.image.diagonal
        )
        coverage = np.maximum(coverage, view.put(fine, coverage.shape))
        likelihood = np.maximum(likelihood, view.put(shifted, photo))
    return Found(coverage, expected_iou(likelihood > 0.5, likelihood))


def _likelihood(model: SelectionModel, view: View) -> Array:
    odds = model.scorer.odds(view)
    if model.prototype and "deep" in view.features.maps:
        scores = model.prototype.scores(view.features.maps["deep"])
        by_looks = resize(as_odds(scores, peak(scores)), view.image.shape)
        # It only adds, such as hair of another colour: landmarks know of parts too thin for it.
        odds = odds + model.prototype_weight * np.maximum(by_looks, 0)
    return sigmoid(odds)


def _with_what_is_out_of_view(
    found: Found, views: list[View], model: SelectionModel, inputs: Inputs, threshold: float
) -> Found:
    """Add the hair, say, that hangs below a close-up, or is on a head whose face was not found."""
    assert model.prototype
    seen = recognise(model.prototype, inputs)
    grid, in_view = seen.odds.shape, np.zeros(seen.odds.shape, np.float32)
    for view in views:
        in_view = np.maximum(in_view, view.put(np.ones(view.image.shape, np.float32), grid))
    likelihood = sigmoid(seen.odds - _logit(threshold) - 1.5)
    known, added = resize(found.coverage, grid) > 0.5, np.zeros(grid, bool)
    for blob in blobs(likelihood > 0.5):
        goes_on = known[blob].mean() > 0.1
        if in_view[blob].mean() < 0.9 and (goes_on or likelihood[blob].max() > 0.95):
            added |= blob & ~known if goes_on else blob
    if seen.peak < max(model.least_peak, _SURE_PEAK) or not added.any():
        return found
    near = cv2.dilate(added.astype(np.uint8), np.ones((5, 5), np.uint8))
    beyond = np.maximum(1 - cv2.erode(in_view, np.ones((5, 5))), ~_joined(likelihood > 0.5, known))
    more = refine_edges(likelihood * near * beyond, inputs.image, 2 * REACH)
    coverage = np.maximum(found.coverage, resize(more, found.coverage.shape))
    share = float(found.coverage.sum() / max(coverage.sum(), 1e-9))
    return Found(coverage, share * found.confidence + (1 - share) * _ROUGH_IOU)


def _joined(inside: Array, seeds: Array) -> Array:
    """The connected parts of a mask that touch the seeds, with a rim."""
    _, numbers = cv2.connectedComponents(inside.astype(np.uint8), connectivity=4)
    parts = inside & np.isin(numbers, numbers[seeds])
    rimmed: Array = cv2.dilate(parts.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return rimmed


def _fine_enough(views: list[View], photo: Shape) -> Shape:
    sides = [
        np.linalg.norm(view.to_photo[:, 0] * photo[::-1]) / view.image.shape[1] for view in views
    ]
    zoom = np.clip(0.6 / min(sides, default=1), 1, max(_LARGEST_MASK / max(photo), 1))
    return round(photo[0] * zoom), round(photo[1] * zoom)


def _trust_in_colour(likelihood: Array) -> float:
    """An outline that is already sharp is from landmarks, which know a lip better than colour."""
    outline = np.abs(likelihood - 0.5) < 0.2
    if not outline.any() or min(likelihood.shape) < 2:
        return 1.0
    slope = np.hypot(*np.gradient(likelihood))[outline].mean()
    return float(np.interp(slope, (0.22, 0.3), (1, 0.1)))


def _logit(chance: float) -> float:
    return float(np.log(chance / (1 - chance)))
