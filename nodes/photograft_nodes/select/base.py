"""What all learners of selections share."""

from dataclasses import replace
from typing import Annotated, TypeAlias

import numpy as np

from photograft.imaging.matting import enlarge_matte_later
from photograft.sdk import Prediction, Range, Role, SavedNode
from photograft.values import Array, Features, Image, Labels, Mask
from photograft_nodes.segmentation.confidence import (
    MIN_CONFIDENCE,
    NOTHING_FOUND,
    UNSURE,
    expected_iou,
)
from photograft_nodes.select.guess import expected_of_guess

MinConfidence: TypeAlias = Annotated[float, Range(0, 1), Role("min_confidence")]


class Selector:
    """The ports and stages that a learner of masks inherits."""

    @staticmethod
    def ports(
        image: Image,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
    ) -> None: ...

    @staticmethod
    def untaught(
        guess: Mask | None = None,
        labels: Labels = Labels(),
        min_confidence: MinConfidence = MIN_CONFIDENCE,
    ) -> Prediction[Mask]:
        if guess is None:
            return Prediction(Mask.empty((1, 1)), 0.0, "not taught yet")
        if guess.coverage.max() <= 0.5:
            return Prediction(guess, 0.0, NOTHING_FOUND)
        prediction = Prediction(guess, expected_of_guess(guess, labels), reason="not taught yet")
        return Selector.judge(prediction, min_confidence)

    @staticmethod
    def judge(
        prediction: Prediction[Mask], min_confidence: MinConfidence = MIN_CONFIDENCE
    ) -> Prediction[Mask]:
        confidence = prediction.confidence
        if prediction.flag or confidence is None or confidence >= min_confidence:
            return prediction
        return replace(prediction, flag=UNSURE)

    @staticmethod
    def deliver(answer: Mask, image: Image) -> Mask:
        return Mask(enlarge_matte_later(answer.coverage, image))


def retire_edges(saved: SavedNode) -> None:
    saved.retire("edges")


def selected(coverage: Array, likelihood: Array) -> Prediction[Mask]:
    """A selection whose confidence is the IoU to expect, if the likelihood behind it is right."""
    return with_confidence(coverage, expected_iou(coverage > 0.5, likelihood))


def with_confidence(coverage: Array, confidence: float) -> Prediction[Mask]:
    """A selection that expects some IoU. An empty one is flagged."""
    if not (coverage > 0.5).any():
        return Prediction(Mask(np.zeros_like(coverage)), 0.0, NOTHING_FOUND)
    return Prediction(Mask(coverage), confidence)
