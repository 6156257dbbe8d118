"""The default selector: a classifier on deep features, labels and landmarks, snapped to edges."""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from photograft.imaging.edges import snap_to_edges
from photograft.imaging.resample import centres, shape_within
from photograft.sdk import Prediction, Range, learner
from photograft.values import Array, Backbone, Features, Image, Labels, Mask, Shape
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.features.deep import DeepFeatures, backbone_behind
from photograft_nodes.features.estimators import Refitted
from photograft_nodes.select.base import Selector, selected
from photograft_nodes.select.samples import Example, Layout, example_of, training_set
from photograft_nodes.select.scorer import Scorer
from photograft_nodes.select.views import Inputs, View

_LARGEST_MASK = 4096


class ViewSelector(Selector):
    @staticmethod
    def examples(
        answer: Mask,
        image: Image,
        features: DeepFeatures,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
    ) -> Example:
        return example_of(answer, _inputs(image, features, labels, guess, extra, backbone))


@learner("select.deep")
class Deep(ViewSelector):
    """Learn a selection from a few photos, by what things are more than by their colour.

    It sees deep features, the labels and the guess. When the lessons select a part of a face, it
    looks at each face closely and goes by the landmarks too. A lower threshold selects more.
    """

    @staticmethod
    def fit(examples: Sequence[Example]) -> Scorer:
        return Scorer.fitted(*training_set(examples))

    @staticmethod
    def predict(
        model: Scorer,
        image: Image,
        features: DeepFeatures,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        threshold: Annotated[float, Range(0.01, 0.99)] = 0.5,
    ) -> Prediction[Mask]:
        views = model.layout.views(_inputs(image, features, labels, guess, extra, backbone))
        return select_in(views, model.likelihood, image.shape, threshold)


@learner("select.sklearn")
class Classifier(ViewSelector):
    """Learn a selection with any scikit-learn classifier, on the default selector's features.

    `options` is a JSON object of the classifier's arguments.
    """

    @staticmethod
    def fit(
        examples: Sequence[Example], estimator: str = "RandomForestClassifier", options: str = ""
    ) -> tuple[Layout, Refitted]:
        layout, rows, answers = training_set(examples)
        return layout, Refitted("classifier", estimator, options, rows, answers[:, None])

    @staticmethod
    def predict(
        model: tuple[Layout, Refitted],
        image: Image,
        features: DeepFeatures,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        threshold: Annotated[float, Range(0.01, 0.99)] = 0.5,
    ) -> Prediction[Mask]:
        layout, classifier = model

        def likelihood(view: View) -> Array:
            shape = shape_within(view.image.shape, 96)
            if classifier.targets.min() == classifier.targets.max():
                return np.full(shape, classifier.targets.max(), np.float32)
            places = centres(shape).reshape(-1, 2)
            rows, [fitted] = (
                layout.rows(view.features.at(places), len(places)),
                classifier.estimators,
            )
            soft = hasattr(fitted, "predict_proba")
            found: Array = fitted.predict_proba(rows)[:, 1] if soft else fitted.predict(rows)
            return found.reshape(shape).astype(np.float32)

        views = layout.views(_inputs(image, features, labels, guess, extra, backbone))
        return select_in(views, likelihood, image.shape, threshold)


def _inputs(
    image: Image,
    features: Features,
    labels: Labels,
    guess: Mask | None,
    extra: Features | None,
    backbone: Backbone,
) -> Inputs:
    return Inputs(
        image, features.chosen("", extra), labels, guess, backbone_behind(features, backbone)
    )


def select_in(
    views: list[View], likelihood_of: Callable[[View], Array], photo: Shape, threshold: float
) -> Prediction[Mask]:
    """What is found in any view, as a mask fine enough for the closest of them."""
    sides = [
        np.linalg.norm(view.to_photo[:, 0] * photo[::-1]) / view.image.shape[1] for view in views
    ]
    zoom = np.clip(0.6 / min(sides, default=1), 1, max(_LARGEST_MASK / max(photo), 1))
    shape = round(photo[0] * zoom), round(photo[1] * zoom)
    coverage, likelihood = np.zeros(shape, np.float32), np.zeros(photo, np.float32)
    for view in views:
        plain = likelihood_of(view)
        shifted = plain * (1 - threshold) / (plain * (1 - threshold) + (1 - plain) * threshold)
        snapped = snap_to_edges(shifted, view.image, view.reach, _trust_in_colour(plain))
        coverage = np.maximum(coverage, view.put(snapped, shape))
        likelihood = np.maximum(likelihood, view.put(shifted, photo))
    return selected(coverage, likelihood)


def _trust_in_colour(likelihood: Array) -> float:
    """An outline that is already sharp is from landmarks, which know a lip better than colour."""
    outline = np.abs(likelihood - 0.5) < 0.2
    if not outline.any() or min(likelihood.shape) < 2:
        return 1.0
    slope = np.hypot(*np.gradient(likelihood))[outline].mean()
    return float(np.interp(slope, (0.22, 0.3), (1, 0.1)))
