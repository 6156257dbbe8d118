"""Applying a selector's model to a photo."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from photograft.imaging.matting import refine_edges
from photograft.imaging.odds import logit, sigmoid
from photograft.imaging.regions import Components, dilated
from photograft.imaging.resample import resize, shape_within
from photograft.values import Array, Image, Shape
from photograft_nodes.backbones.segmenter import Segmenter
from photograft_nodes.mask.gaps import with_gaps
from photograft_nodes.segmentation.confidence import expected_iou
from photograft_nodes.segmentation.evidence import PatchGraph
from photograft_nodes.segmentation.matte import matted
from photograft_nodes.segmentation.pipeline import Source, find_outline
from photograft_nodes.select.model import SelectionModel
from photograft_nodes.select.views import WORDS, Inputs, View

_LARGEST_MASK = 4096
_SIDE = 256
"""The size at which the scorer's odds and the prototype's are joined."""
_ALIKE, _STEEPNESS = 0.35, 12
"""The score of `PatchGraph.relearned` from which a patch is of the part, and log odds for it."""
_WEIGHT_OF_WORDS = 0.4
"""Beside that of lessons, which must be able to overrule them."""
_GAIN_OF_BOTH = 0.5
"""In log odds. Words and lessons err in different places, so their plain mean is too timid.

With it, the likelihood peaks as high as that of lessons alone, which the later stages expect.
"""


class Found(NamedTuple):
    coverage: Array
    confidence: float
    """The IoU to expect."""


def find(model: SelectionModel, inputs: Inputs, segmenter: Segmenter, threshold: float) -> Found:
    """What the model selects in a photo, at the working size or finer."""
    layout, maps = model.scorer.layout, inputs.features.maps
    views, prototype = layout.views(inputs), model.prototype if "deep" in maps else None
    if not layout.on_subjects and (prototype or model.uses_segmenter):
        return _thing(model, views[0], inputs, segmenter, threshold)
    found = find_in(views, lambda view: _likelihood(model, view), inputs.image, threshold)
    found = Found(found.coverage, model.calibration.corrected(found.confidence))
    return _with_the_rest(found, model, inputs, segmenter, threshold) if prototype else found


def outlined(likelihood: Array, source: Source, image: Image, segmenter: Segmenter) -> Found:
    if outline := find_outline(likelihood, source, image, segmenter):
        return Found(matted(outline.chance, image), outline.expected_iou)
    return Found(np.zeros(image.shape, np.float32), 0.0)


def find_in(
    views: list[View], likelihood_of: Callable[[View], Array], image: Image, threshold: float
) -> Found:
    """What is found in any view, as a mask fine enough for the closest of them."""
    coverage = np.zeros(_fine_enough(views, image.shape), np.float32)
    likelihood = np.zeros(image.shape, np.float32)
    for view in views:
        plain = likelihood_of(view)
        chance = shifted(plain, threshold)
        rough = with_gaps(chance, view.image) if view.is_whole else chance
        # Hair and gaps are sought twice as far out as the outline itself may be off.
        reach = 2 * _trust_in_colour(plain) ** 2 * view.reach / view.image.diagonal
        fine = refine_edges(rough, view.image, reach)
        coverage = np.maximum(coverage, view.put(fine, coverage.shape))
        likelihood = np.maximum(likelihood, view.put(chance, image.shape))
    return Found(coverage, expected_iou(likelihood > 0.5, likelihood))


def shifted(likelihood: Array, threshold: float) -> Array:
    """With its odds scaled so that what was at the threshold is at a half."""
    raised = likelihood * (1 - threshold)
    return np.asarray(raised / (raised + (1 - likelihood) * threshold))


def _thing(
    model: SelectionModel, view: View, inputs: Inputs, segmenter: Segmenter, threshold: float
) -> Found:
    shape = shape_within(view.image.shape, _SIDE)
    odds = resize(model.scorer.odds(view), shape)
    if model.prototype and "deep" in inputs.features.maps:
        by_looks = model.prototype.likelihood(PatchGraph(inputs.features.maps["deep"]))
        odds += model.prototype_weight * (resize(logit(by_looks), shape) - odds)
    if WORDS in inputs.features.maps:
        by_words = resize(logit(inputs.features.maps[WORDS][..., 0]), shape)
        odds += _WEIGHT_OF_WORDS * (by_words - odds) + _GAIN_OF_BOTH
    if model.uses_segmenter:
        found = outlined(shifted(sigmoid(odds), threshold), "lessons", view.image, segmenter)
        # One photo cannot show that the lessons contradict each other.
        return Found(found.coverage, min(found.confidence, model.calibration.ceiling))
    found = find_in([view], lambda _: sigmoid(odds), view.image, threshold)
    return Found(found.coverage, model.calibration.corrected(found.confidence))


def _likelihood(model: SelectionModel, view: View) -> Array:
    odds = model.scorer.odds(view)
    if model.prototype and "deep" in view.features.maps:
        by_looks = logit(model.prototype.likelihood(PatchGraph(view.features.maps["deep"])))
        # It only adds, such as hair of another colour: landmarks know of parts too thin for it.
        odds = odds + model.prototype_weight * resize(by_looks, view.image.shape).clip(0)
    return sigmoid(odds)


def _with_the_rest(
    found: Found, model: SelectionModel, inputs: Inputs, segmenter: Segmenter, threshold: float
) -> Found:
    """With what goes on where no lesson had it, as long hair does, or is on a head with no face.

    A part's place on the face is only a hint. What was found there shows how the part looks in
    this photo, and the segmenter ends it.
    """
    assert model.prototype
    shape, graph = shape_within(inputs.image.shape, _SIDE), PatchGraph(inputs.features.maps["deep"])
    known, by_looks = resize(found.coverage, shape), model.prototype.likelihood(graph)
    seeds = np.maximum(resize(found.coverage, graph.shape), by_looks)
    alike = resize(graph.relearned(seeds.ravel()).reshape(graph.shape), shape)
    alike = sigmoid(_STEEPNESS * (alike - _ALIKE))
    alike *= Components(alike > 0.2).touching(known > 0.5)
    likelihood = np.max([known, alike, resize(shifted(by_looks, threshold), shape)], axis=0)
    # On the face itself the close-up knows better, and does not take the brows for hair.
    off_faces = 1 - inputs.labels.mask(shape, "face").coverage
    beyond = (likelihood * off_faces > 0.5) & ~dilated(known > 0.5, 4)
    if beyond.sum() <= 0.05 * known.sum():
        return found
    whole = outlined(likelihood, "lessons", inputs.image, segmenter)
    added = whole.coverage * resize(off_faces, inputs.image.shape)
    coverage = np.maximum(found.coverage, resize(added, found.coverage.shape))
    share = float(found.coverage.sum() / max(coverage.sum(), 1e-9))
    return Found(coverage, share * found.confidence + (1 - share) * whole.confidence)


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
    gradient = np.hypot(*np.gradient(likelihood))[outline].mean()
    return float(np.interp(gradient, (0.22, 0.3), (1, 0.1)))
