"""The default selector, and any scikit-learn classifier on its features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np

from photograft.imaging.resample import centres, shape_within
from photograft.sdk import Prediction, Range, SavedNode, learner
from photograft.values import Array, Backbone, Features, Image, Labels, Mask
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.backbones.sam import DefaultSegmenter
from photograft_nodes.features.deep import DeepFeatures, backbone_behind
from photograft_nodes.features.estimators import Refitted
from photograft_nodes.label.face import UNFITTED
from photograft_nodes.select.base import (
    Selector,
    retire_edges,
    with_confidence,
)
from photograft_nodes.select.find import Found, find, find_in
from photograft_nodes.select.model import Objects, SelectionModel, fit_model
from photograft_nodes.select.samples import Example, Layout, example_of, training_set
from photograft_nodes.select.scorer import Scorer
from photograft_nodes.select.views import Inputs, View, share_in_windows

_HOPELESS = 0.03
"""A selection that expects no more IoU is only specks, and is left empty."""


class _ViewSelector(Selector):
    @staticmethod
    def untaught(guess: Mask | None = None, labels: Labels = Labels()) -> Prediction[Mask]:
        prediction = Selector.untaught(guess)
        if guess and labels.subjects and share_in_windows(guess, labels, guess.shape) > 0.8:
            return _with_skipped_faces(prediction, labels)
        sureness = min((region.confidence for region in labels.named("subject")), default=1.0)
        if sureness < 0.5 and not prediction.flag:
            return replace(prediction, flag="no clear subject")
        return prediction


def _keep_to_patches(saved: SavedNode) -> None:
    saved.settings["objects"] = "never"


@learner("select.deep", version=3, migrations={1: _keep_to_patches, 2: retire_edges})
class Deep(_ViewSelector):
    """Learn a selection from a few photos, by what things are more than by their colour.

    It sees deep features, the labels and the guess. It looks again at small things, and a
    segmenter finds where they end. With `objects` on auto the lessons decide whether that helps, so
    a sky costs no more. For a part of a face it looks at each face closely and goes by the
    landmarks too. A lower threshold selects more. Its confidence is the IoU to expect, and a result
    under `min_confidence` is flagged.
    """

    @staticmethod
    def examples(
        answer: Mask,
        image: Image,
        features: DeepFeatures,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        objects: Objects = "auto",
    ) -> Example:
        inputs = _inputs(image, features, labels, guess, extra, backbone)
        return example_of(answer, inputs, None if objects == "auto" else objects == "always")

    @staticmethod
    def fit(
        examples: Sequence[Example], segmenter: DefaultSegmenter, objects: Objects = "auto"
    ) -> SelectionModel:
        return fit_model(examples, objects, segmenter)

    @staticmethod
    def predict(
        model: SelectionModel | Scorer,
        image: Image,
        features: DeepFeatures,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        *,
        segmenter: DefaultSegmenter,
        threshold: Annotated[float, Range(0.01, 0.99)] = 0.5,
    ) -> Prediction[Mask]:
        if isinstance(model, Scorer):  # As version 1 exported it.
            model = SelectionModel(model)
        inputs = _inputs(image, features, labels, guess, extra, backbone)
        found = find(model, inputs, segmenter, threshold)
        return _prediction(found, model.scorer.layout, labels)


@learner("select.sklearn", version=3, migrations={2: retire_edges}, advanced=True)
class Classifier(_ViewSelector):
    """Learn a selection with any scikit-learn classifier, on the default selector's features.

    `options` is a JSON object of the classifier's arguments.
    """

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

        inputs = _inputs(image, features, labels, guess, extra, backbone)
        found = find_in(layout.views(inputs), likelihood, inputs, threshold)
        return _prediction(found, layout, labels)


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


def _prediction(found: Found, layout: Layout, labels: Labels) -> Prediction[Mask]:
    prediction = with_confidence(found.coverage * (found.confidence > _HOPELESS), found.confidence)
    return _with_skipped_faces(prediction, labels) if layout.on_subjects else prediction


def _with_skipped_faces(prediction: Prediction[Mask], labels: Labels) -> Prediction[Mask]:
    """Flagged if a face was seen whose parts could not be placed, and nothing on it is selected."""
    mask, unfitted = prediction.answer, labels.named(UNFITTED)
    outlined = [face for face in labels.named("face") if face.subject is not None]
    partless = [face for face in outlined if not labels.of(face.subject).named("nose")]
    total = len(labels.subjects) + len(unfitted)
    skipped = sum(
        not (mask.coverage[face.placed(mask.shape)[0]] > 0.5).any() for face in partless + unfitted
    )
    if not skipped:
        return prediction
    counted = f"{skipped} of {total} faces {'was' if skipped == 1 else 'were'} skipped"
    flag = "the face was skipped" if total == 1 else counted
    confidence = prediction.confidence and prediction.confidence * (1 - skipped / total)
    return replace(prediction, confidence=confidence, flag=flag)
