"""How well a selector does on each lesson when it is fitted on the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from photograft.sdk import Prediction
from photograft.values import Mask, Value

T = TypeVar("T")

_MOST_FOLDS, _MOST_LESSONS = 4, 12


@dataclass(frozen=True, eq=False)
class Calibration(Value, tag="photograft.select.calibration"):
    """The IoU that the selector expected on each lesson left out, and that which it reached."""

    expected: tuple[float, ...] = ()
    reached: tuple[float, ...] = ()

    @classmethod
    def of(cls, pairs: Sequence[tuple[float, float]]) -> Self:
        return cls(tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs))

    @property
    def quality(self) -> float | None:
        """The mean IoU, or None if there were too few lessons to leave one out."""
        return float(np.mean(self.reached)) if self.reached else None

    @property
    def ceiling(self) -> float:
        """The most to expect once a segmenter has outlined it. It tightens with more lessons."""
        return float(np.mean(self.reached)) + 0.1 + 0.8 / len(self.reached) if self.reached else 1.0

    def corrected(self, expected: float) -> float:
        """An expected IoU, scaled by how the lessons' turned out.

        A few lessons are little evidence, so one more is imagined that went as expected.
        """
        imagined = 0.7
        ratio = (sum(self.reached) + imagined) / (sum(self.expected) + imagined)
        return float(np.clip(expected * ratio, 0, 1))

    def checked(self, prediction: Prediction[Mask]) -> Prediction[Mask]:
        """For a classifier that is sure even of junk: only lessons left out say what to expect."""
        if not prediction.confidence:
            return prediction
        estimate = self.quality and min(self.corrected(prediction.confidence), self.quality)
        return replace(prediction, confidence=estimate)


def folds(lessons: Sequence[T]) -> Iterator[tuple[list[T], list[T]]]:
    """Lessons to fit on and lessons to try. Their number is bounded, so that refits stay quick."""
    some = list(lessons[:_MOST_LESSONS])
    count = min(len(some), _MOST_FOLDS)
    for fold in range(count if count > 1 else 0):
        yield [each for n, each in enumerate(some) if n % count != fold], some[fold::count]
