"""The default selector, and any scikit-learn classifier on its features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np

from photograft.imaging.regions import Components
from photograft.imaging.resample import centres, shape_within
from photograft.sdk import Prediction, Range, Role, SavedNode, learner
from photograft.values import Array, Backbone, Features, Image, Labels, Mask
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.backbones.sam import DefaultSegmenter
from photograft_nodes.backbones.segmenter import Segmenter
from photograft_nodes.backbones.siglip import SIGLIP, SigLipBackbone
from photograft_nodes.features.deep import DeepFeatures, backbone_behind
from photograft_nodes.features.estimators import Refitted
from photograft_nodes.label.face import COVERED, UNFITTED
from photograft_nodes.label.subject import SUBJECT
from photograft_nodes.segmentation.confidence import MIN_CONFIDENCE
from photograft_nodes.select.base import (
    MinConfidence,
    Selector,
    retire_edges,
    with_confidence,
)
from photograft_nodes.select.calibration import Calibration
from photograft_nodes.select.find import Found, find, find_in, outlined, shifted
from photograft_nodes.select.guess import confirmed
from photograft_nodes.select.model import SelectionModel, calibration_of, fit_model
from photograft_nodes.select.samples import Example, Layout, example_of, training_set
from photograft_nodes.select.scorer import Scorer
from photograft_nodes.select.views import WORDS, Inputs, View, share_in_windows
from photograft_nodes.select.words import Named, Text

Threshold: TypeAlias = Annotated[float, Range(0.01, 0.99)]

_HOPELESS = 0.03
"""A selection that expects no more IoU is only specks, and is left empty."""


class _ViewSelector(Selector):
    @staticmethod
    def untaught(
        guess: Mask | None = None,
        labels: Labels = Labels(),
        min_confidence: MinConfidence = MIN_CONFIDENCE,
    ) -> Prediction[Mask]:
        prediction = Selector.untaught(guess, labels, min_confidence)
        if guess and labels.subjects and share_in_windows(guess, labels, guess.shape) > 0.8:
            return _with_skipped_faces(prediction, labels)
        return prediction


def _retire_switches(saved: SavedNode) -> None:
    retire_edges(saved)
    saved.retire("objects")


@learner("select.deep", version=3, migrations={2: _retire_switches})
class Deep(_ViewSelector):
    """Select what `text` names, such as "dog", or learn a selection from a few photos, or both.

    It sees deep features, the labels and the guess, and a segmenter finds where things end. For a
    part of a face it looks at each face closely and goes by the landmarks too. Words need SigLIP,
    a download of 815 MB. A lower threshold selects more. Its confidence is the IoU to expect, and a
    result under `min_confidence` is flagged.
    """

    @staticmethod
    def ports(
        image: Image,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        text: Text = "",
        language: SigLipBackbone = SIGLIP,
    ) -> None: ...

    @staticmethod
    def untaught(  # type: ignore[override]
        image: Image,
        guess: Annotated[Mask | None, Role("guess")] = None,
        labels: Labels = Labels(),
        named: Named = None,
        *,
        segmenter: DefaultSegmenter,
        threshold: Threshold = 0.5,
        min_confidence: MinConfidence = MIN_CONFIDENCE,
    ) -> Prediction[Mask]:
        if named is None or named.is_empty:
            return _ViewSelector.untaught(guess, labels, min_confidence)
        found = _by_words(named, image, segmenter, threshold)
        return Selector.judge(confirmed(found, named, guess, labels), min_confidence)

    @staticmethod
    def examples(
        answer: Mask,
        image: Image,
        features: DeepFeatures,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        named: Named = None,
    ) -> Example:
        return example_of(answer, _inputs(image, features, labels, guess, extra, backbone, named))

    @staticmethod
    def fit(examples: Sequence[Example], segmenter: DefaultSegmenter) -> SelectionModel:
        return fit_model(examples, segmenter)

    @staticmethod
    def predict(
        model: SelectionModel | Scorer,
        image: Image,
        features: DeepFeatures,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        named: Named = None,
        *,
        segmenter: DefaultSegmenter,
        threshold: Threshold = 0.5,
    ) -> Prediction[Mask]:
        if isinstance(model, Scorer):  # As version 1 exported it.
            model = SelectionModel(model)
        if named and not len(model.scorer.inside):  # The lessons say only where it is not.
            return confirmed(_by_words(named, image, segmenter, threshold), named, guess, labels)
        inputs = _inputs(image, features, labels, guess, extra, backbone, named)
        found = _prediction(find(model, inputs, segmenter, threshold), model.scorer.layout, labels)
        return confirmed(found, named, guess, labels)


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
    ) -> tuple[Layout, Refitted, Calibration]:
        def classifier(rows: Array, answers: Array) -> Refitted:
            return Refitted("classifier", estimator, options, rows, answers[:, None])

        layout, rows, answers = training_set(examples)
        calibration = calibration_of(
            lambda _, *taught: partial(_chances, classifier(*taught)), examples, layout.on_subjects
        )
        return layout, classifier(rows, answers), calibration

    @staticmethod
    def predict(
        model: tuple[Layout, Refitted, Calibration] | tuple[Layout, Refitted],
        image: Image,
        features: DeepFeatures,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
        backbone: DefaultBackbone = DINOV2_SMALL,
        threshold: Threshold = 0.5,
    ) -> Prediction[Mask]:
        layout, classifier = model[:2]

        def likelihood(view: View) -> Array:
            shape = shape_within(view.image.shape, 96)
            places = centres(shape).reshape(-1, 2)
            rows = layout.rows(view.features.at(places), len(places))
            return _chances(classifier, rows).reshape(shape)

        inputs = _inputs(image, features, labels, guess, extra, backbone)
        found = find_in(layout.views(inputs), likelihood, image, threshold)
        # Exports of formats 1 and 2 have no calibration.
        calibration = model[2] if len(model) == 3 else Calibration()
        return calibration.checked(_prediction(found, layout, labels))


def _chances(classifier: Refitted, rows: Array) -> Array:
    if classifier.targets.min() == classifier.targets.max():
        return np.full(len(rows), classifier.targets.max(), np.float32)
    [fitted] = classifier.estimators
    is_soft = hasattr(fitted, "predict_proba")
    return np.asarray(fitted.predict_proba(rows)[:, 1] if is_soft else fitted.predict(rows), "f")


def _inputs(
    image: Image,
    features: Features,
    labels: Labels,
    guess: Mask | None,
    extra: Features | None,
    backbone: Backbone,
    named: Mask | None = None,
) -> Inputs:
    maps = dict(features.chosen("", extra).maps)
    if named and not named.is_empty:
        maps[WORDS] = named.coverage[..., None]
        # Or lessons in which the named thing is the subject would teach "whatever is the subject".
        guess, labels = None, Labels(tuple(r for r in labels.regions if r.name != SUBJECT))
    behind = backbone_behind(features, backbone)
    return Inputs(image, Features(maps, features.backbone), labels, guess, behind)


def _by_words(
    named: Mask, image: Image, segmenter: Segmenter, threshold: float
) -> Prediction[Mask]:
    found = outlined(shifted(named.coverage, threshold), "words", image, segmenter)
    return replace(with_confidence(*found), reason="found by its words")


def _prediction(found: Found, layout: Layout, labels: Labels) -> Prediction[Mask]:
    prediction = with_confidence(found.coverage * (found.confidence > _HOPELESS), found.confidence)
    if not layout.on_subjects:
        return prediction
    return _with_skipped_faces(_sparing_covers(prediction, layout, labels), labels)


def _sparing_covers(
    prediction: Prediction[Mask], layout: Layout, labels: Labels
) -> Prediction[Mask]:
    """Without what lies on a covered part, as on sunglasses, unless a lesson had such a part."""
    new = [n for n in labels.names if n.startswith(COVERED) and f"label/{n}" not in layout.widths]
    mask = prediction.answer
    if (
        not new
        or not (hidden := labels.mask(mask.shape, *new).coverage * mask.coverage).max() > 0.5
    ):
        return prediction
    pieces = Components(mask.coverage > 0.02)
    on_cover = pieces.where(pieces.sums(hidden) > 0.2 * pieces.sums(mask.coverage))
    if not on_cover.any():
        return prediction
    return replace(prediction, answer=Mask(mask.coverage * ~on_cover), flag="a part is covered")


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
