"""What all learners of sliders share: their ports, their examples, and the table they fit."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeAlias

import numpy as np

from photograft.sdk import Prediction, Range
from photograft.values import Array, Features, Image, Labels, Mask, Value
from photograft.values.vectors import AnySlider, Slider, from_row, to_rows
from photograft_nodes.features.region import RegionFeatures

Example: TypeAlias = Mapping[str, Any]
Predict: TypeAlias = Callable[[Array, Array, Array], Array]
"""Gives answers from the lessons' features, their answers, and the features of other photos."""
Tolerance: TypeAlias = Annotated[float, Range(0, 1000, slider=(0, 1))]
"""An error that does not matter. At 0 it is half of the largest answer that was taught."""

PAPER_FEATURES = "colour, contrast, histogram, size"
_FOLDS = 10
_TOLERANCE = 0.1
"""The default tolerance of a colour or a curve."""
_ENOUGH_FOR_A_RANGE = 5
"""Most photos lie outside the range of fewer lessons, which so counts for less."""


@dataclass(frozen=True, eq=False)
class Table(Value, tag="photograft.parameters.table", formerly="Table"):
    """The lessons as rows: standardised features, and the answers."""

    names: tuple[str, ...]
    centre: Array
    spread: Array
    features: Array
    answers: Array
    pattern: Slider
    misses: Array | None = None
    """(lessons, outputs): the learner's error on each lesson, when it is taught by the others."""

    @classmethod
    def of(cls, examples: Sequence[Example], use: str) -> "Table":
        """Features that never vary are left out. One that a photo lacks counts as average."""
        seen = [_numbers(each["features"].chosen(use, each["extra"])) for each in examples]
        names = np.array(sorted({name for numbers in seen for name in numbers}), str)
        raw = np.array([[numbers.get(name, np.nan) for name in names] for numbers in seen])
        centre, spread = np.nanmean(raw, axis=0), np.nanstd(raw, axis=0)
        varies = spread > 1e-6
        features = np.nan_to_num((raw - centre)[:, varies] / spread[varies])
        answers, pattern = to_rows([each["answer"] for each in examples])
        kept = tuple(names[varies].tolist())
        return cls(kept, centre[varies], spread[varies], features, answers, pattern)

    def row(self, features: Features, extra: Features | None) -> Array:
        numbers = _numbers(features.chosen("", extra))
        raw = np.array([numbers.get(name, np.nan) for name in self.names])
        row: Array = np.nan_to_num((raw - self.centre) / self.spread)
        return row

    def tried(self, predict: Predict) -> "Table":
        """With the misses of a way to predict, by cross-validation."""
        folds, misses = np.arange(len(self.answers)) % _FOLDS, np.zeros_like(self.answers)
        if len(folds) < 2:
            return self
        if np.ptp(self.answers, axis=0).any():  # Lessons that all agree are never missed.
            for held in (folds == fold for fold in np.unique(folds)):
                predicted = predict(self.features[~held], self.answers[~held], self.features[held])
                misses[held] = predicted - self.answers[held]
        return replace(self, misses=misses)

    def prediction(
        self, answer: Array, row: Array, reason: str, tolerance: float, clamp: bool = True
    ) -> Prediction[Any]:
        """Clamped to what was taught, and flagged if the photo lies far outside the lessons.

        The confidence is the chance of being within `tolerance` of the user's own answer.
        """
        clamped = answer.clip(self.answers.min(axis=0), self.answers.max(axis=0))
        value = from_row(clamped if clamp else answer, self.pattern)
        if self.misses is None:
            return Prediction(value, reason=reason)
        if not tolerance:
            is_number = isinstance(self.pattern, float)
            tolerance = max(np.abs(self.answers).max() / 2, 1e-9) if is_number else _TOLERANCE
        # One made-up miss keeps a few lessons that happen to agree from giving certainty.
        usual = (np.abs(self.misses).max(axis=1).sum() + tolerance / 2) / (len(self.misses) + 1)
        outside = row - row.clip(self.features.min(axis=0), self.features.max(axis=0))
        # Where the lessons all agree, the photo has nothing to do with the answer.
        unlikeness = float(np.sqrt(np.mean(outside**2))) if row.size and self.misses.any() else 0.0
        unlikeness *= min(len(self.misses) / _ENOUGH_FOR_A_RANGE, 1) ** 2
        # A normal error whose mean size is m lies within t with the chance erf(t / (m sqrt(pi))).
        confidence = math.erf(tolerance / (usual * math.hypot(1, unlikeness) * math.sqrt(math.pi)))
        is_far = np.abs(answer - clamped).max() > tolerance or (unlikeness > 2 and confidence < 0.5)
        return Prediction(value, confidence, "unlike any lesson" if is_far else "", reason)


class SliderLearner:
    """Learns a number, a colour or a curve: whichever `guess` is."""

    @staticmethod
    def ports(
        image: Image,
        features: RegionFeatures,
        mask: Mask | None = None,
        labels: Labels = Labels(),
        extra: Features | None = None,
    ) -> None: ...

    @staticmethod
    def untaught(guess: AnySlider = 0.0) -> Prediction[AnySlider]:  # type: ignore[assignment]
        return Prediction(guess, reason="not taught yet")

    @staticmethod
    def examples(
        answer: Slider, features: RegionFeatures, extra: Features | None = None
    ) -> Example:
        return {
            "answer": answer,
            "features": _averaged(features),
            "extra": extra and _averaged(extra),
        }


def _averaged(features: Features) -> Features:
    return Features({n: m.mean(axis=(0, 1), keepdims=True) for n, m in features.maps.items()})


def _numbers(features: Features) -> dict[str, float]:
    return {
        name if values.size == 1 else f"{name} {channel}": value
        for name, values in _averaged(features).maps.items()
        for channel, value in enumerate(values.ravel().tolist())
    }
