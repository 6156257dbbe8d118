"""The Naive Bayes selector of the macros paper (Berthouzoz et al., 2011), section 4.2."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.edges import follow_edges_later
from photograft.imaging.odds import sigmoid
from photograft.imaging.resample import centres
from photograft.sdk import Prediction, Range, learner
from photograft.values import Array, Arrays, Features, Image, Mask, Shape, Value
from photograft_nodes.features.pixel import PixelFeatures
from photograft_nodes.segmentation.confidence import expected_iou
from photograft_nodes.select.base import (
    Selector,
    selected,
)
from photograft_nodes.select.calibration import Calibration, folds

_SAMPLES, _PENALTY = 1500, 1e-4
_THRESHOLD = 0.27


@dataclass(frozen=True, eq=False)
class PixelSamples(Value, tag="photograft.select.pixel_samples", formerly="PixelSamples"):
    """The features of some selected and some unselected pixels of a lesson."""

    inside: Arrays
    outside: Arrays
    share: float
    """How much of the photo is selected."""


@dataclass(frozen=True, eq=False)
class NaiveBayes(Value, tag="photograft.select.naive_bayes", formerly="NaiveBayes"):
    edges: Mapping[str, Array]
    """For each feature, the edges between its bins: (channels, bins - 1)."""
    log_ratios: Mapping[str, Array]
    """For each feature, log P(bin | selected) - log P(bin | not selected): (channels, bins)."""
    log_prior: float
    calibration: Calibration = field(default_factory=Calibration)


@learner("select.bayes", advanced=True)
class Bayes(Selector):
    """Learn a selection as the macros paper does: Naive Bayes on each pixel's features.

    It needs about twenty lessons. `use` names the groups of features that it sees. With `weigh`
    off every feature counts in full, as in the paper, and the many offsets drown the rest. With
    `follow_edges` off the mask is only scaled to the photo, also as in the paper.
    """

    @staticmethod
    def examples(
        answer: Mask, features: PixelFeatures, extra: Features | None = None, use: str = ""
    ) -> PixelSamples:
        return sample_pixels(features.chosen(use, extra), answer)

    @staticmethod
    def fit(
        examples: Sequence[PixelSamples],
        bins: Annotated[int, Range(2, 256)] = 24,
        weigh: bool = True,
    ) -> NaiveBayes:
        def fitted(lessons: Sequence[PixelSamples]) -> NaiveBayes:
            model = fit_naive_bayes(lessons, bins)
            return weighed(model, lessons) if weigh else model

        trials = [
            _trial(partial, each)
            for taught, tried in folds(examples)
            for partial in [fitted(taught)]
            for each in tried
            if each.share > 0
        ]
        return replace(fitted(examples), calibration=Calibration.of(trials))

    @staticmethod
    def predict(
        model: NaiveBayes,
        features: PixelFeatures,
        extra: Features | None = None,
        threshold: Annotated[float, Range(0, 1)] = _THRESHOLD,
    ) -> Prediction[Mask]:
        likelihood = posterior(model, features.chosen("", extra))
        return model.calibration.checked(selected(tidy(likelihood > threshold), likelihood))

    @staticmethod
    def deliver(answer: Mask, image: Image, follow_edges: bool = True) -> Mask:
        if follow_edges:
            return Mask(follow_edges_later(answer.coverage, image))
        return Mask(answer.at(image.shape))


def sample_pixels(features: Features, selection: Mask) -> PixelSamples:
    """Random pixels of both kinds. Each is described as its nearest subject sees it."""
    shape, random = grid_of(features), np.random.default_rng(0)
    chosen, sides = selection.at(shape) > 0.5, []
    for side in (chosen, ~chosen):
        positions = random.permutation(centres(shape)[side])[:_SAMPLES]
        views = [view.at(positions) for view in features.by_subject()]
        nearest = np.argmin([_remoteness(view, len(positions)) for view in views], axis=0)
        parts = [{n: v[nearest == i] for n, v in view.items()} for i, view in enumerate(views)]
        sides.append({n: v.astype(np.float16) for n, v in _pooled(parts).items()})
    return PixelSamples(sides[0], sides[1], float(chosen.mean()))


def fit_naive_bayes(examples: Sequence[PixelSamples], bins: int) -> NaiveBayes:
    """A histogram of each feature for both kinds of pixel (equation 2), and the prior."""
    inside, outside = _pooled([e.inside for e in examples]), _pooled([e.outside for e in examples])
    edges, log_ratios = {}, {}
    for name in inside.keys() & outside.keys():
        if not (len(inside[name]) and len(outside[name])):
            continue
        # Bins of equal counts are narrow just where a small selection lies.
        both = np.vstack([inside[name], outside[name]]).astype(np.float32)
        steps = np.linspace(0, 1, bins + 1)[1:-1]
        is_label = name.startswith("label/")
        edges[name] = np.array([[0.5]]) if is_label else np.quantile(both[::3], steps, axis=0).T
        within, without = (_log_histograms(side[name], edges[name]) for side in (inside, outside))
        log_ratios[name] = within - without
    share = np.clip(np.mean([example.share for example in examples]), 1e-9, 1 - 1e-9)
    return NaiveBayes(edges, log_ratios, float(np.log(share / (1 - share))))


def weighed(model: NaiveBayes, examples: Sequence[PixelSamples]) -> NaiveBayes:
    """With each group's evidence scaled by the factor from 0 up that best explains the lessons.

    A face has 228 offsets that all say much the same, and are far from independent.
    """
    from scipy.optimize import minimize

    groups = sorted({_group(name) for name in model.edges})
    rows, signs, shares = [], [], []
    for example in examples:
        for side, sign, share in (
            (example.inside, 1, example.share),
            (example.outside, -1, 1 - example.share),
        ):
            count = max(map(len, side.values()), default=0)
            evidence = np.zeros((count, len(groups)))
            for name in sorted(model.edges):
                values = _known(model, name, side, (count,))
                if values is not None and len(values) == count:
                    evidence[:, groups.index(_group(name))] += _evidence(model, name, values)
            rows.append(evidence)
            signs += [sign] * count
            shares += [share / max(count, 1)] * count
    if not groups:
        return model
    evidence, weights = (
        np.vstack(rows),
        np.divide(shares, min(float(sigmoid(model.log_prior)), 0.5) * len(examples)),
    )
    scale = evidence.std(axis=0) + 1e-9
    signed = np.c_[evidence / scale, np.ones(len(signs))] * np.array(signs)[:, None]

    def loss(factors: Array) -> tuple[float, Array]:
        margins = signed @ factors
        value = weights @ np.logaddexp(0, -margins) + _PENALTY * factors @ factors
        return value, 2 * _PENALTY * factors - (weights * sigmoid(-margins)) @ signed

    bounds = [(0, None)] * len(groups) + [(None, None)]
    *factors, bias = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    of_group = dict(zip(groups, factors / scale, strict=True))
    ratios = {name: r * of_group[_group(name)] for name, r in model.log_ratios.items()}
    return NaiveBayes(model.edges, ratios, float(bias))


def posterior(model: NaiveBayes, features: Features) -> Array:
    """P(selected | features) for every pixel (equation 3), for the subject that suits it best."""
    shape, best = grid_of(features), []
    for view in features.by_subject():
        odds = np.full(shape, model.log_prior, np.float32)
        for name in sorted(model.edges):
            if (values := _known(model, name, view.maps, (1, 1))) is not None:
                odds += cv2.resize(_evidence(model, name, values), shape[::-1])
        best.append(odds)
    return sigmoid(np.max(best, axis=0))


def tidy(chosen: Array) -> Array:
    """Remove thin strips and isolated pixels, selected or not, by opening and closing."""
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))
    opened = cv2.morphologyEx(chosen.astype(np.float32), cv2.MORPH_OPEN, brush)
    closed: Array = cv2.morphologyEx(opened, cv2.MORPH_CLOSE, brush)
    return closed


def grid_of(features: Features) -> Shape:
    """The finest resolution among the maps."""
    sizes = [values.shape[:2] for values in features.maps.values()] or [(1, 1)]
    return max(rows for rows, _ in sizes), max(columns for _, columns in sizes)


def _trial(model: NaiveBayes, lesson: PixelSamples) -> tuple[float, float]:
    """The IoU that a model expects on a lesson's samples, and that which it reaches."""
    sides = lesson.inside, lesson.outside
    columns = [{n: rows[:, None] for n, rows in side.items() if len(rows)} for side in sides]
    inside, outside = (posterior(model, Features(maps)).ravel() for maps in columns)
    likelihood, truth = np.r_[inside, outside], np.arange(len(inside) + len(outside)) < len(inside)
    areas = np.where(truth, lesson.share / len(inside), (1 - lesson.share) / len(outside))
    chosen = likelihood > _THRESHOLD
    return expected_iou(chosen, likelihood, areas), expected_iou(chosen, truth, areas)


def _group(name: str) -> str:
    return name.partition("/")[0]


def _known(model: NaiveBayes, name: str, features: Arrays, shape: tuple[int, ...]) -> Array | None:
    """A label that the photo lacks is absent everywhere. Other features are just unknown."""
    values = features.get(name, np.zeros((*shape, 1)) if _group(name) == "label" else None)
    return values if values is not None and values.shape[-1] == len(model.edges[name]) else None


def _evidence(model: NaiveBayes, name: str, values: Array) -> Array:
    """The log ratios of one feature's channels, summed."""
    channels = zip(model.edges[name], model.log_ratios[name], values.T, strict=True)
    summed: Array = np.sum([r[np.searchsorted(e, plane)] for e, r, plane in channels], 0).T
    return summed.astype(np.float32)


def _remoteness(view: Arrays, count: int) -> Array:
    offsets = [np.abs(values).mean(axis=1) for n, values in view.items() if n.startswith("offset/")]
    remoteness: Array = np.mean(offsets or [np.zeros(count)], axis=0)
    return remoteness


def _pooled(samples: Sequence[Arrays]) -> dict[str, Array]:
    """Each feature's rows from all samples that have it. A missing label counts as absent."""
    widths = {name: values.shape[1] for sample in samples for name, values in sample.items()}
    pooled = {}
    for name, width in widths.items():
        rows = [s[name] for s in samples if name in s and s[name].shape[1] == width]
        if name.startswith("label/"):
            lacking = (s for s in samples if name not in s)
            rows += [np.zeros((max(map(len, s.values()), default=0), 1)) for s in lacking]
        pooled[name] = np.vstack(rows)
    return pooled


def _log_histograms(values: Array, edges: Array) -> Array:
    counts = np.array(
        [
            np.bincount(np.searchsorted(bounds, column), minlength=len(bounds) + 1)
            for bounds, column in zip(edges, values.T.astype(np.float32), strict=True)
        ]
    )
    smoothed: Array = np.log((counts + 1) / (counts + 1).sum(axis=1, keepdims=True))
    return smoothed
