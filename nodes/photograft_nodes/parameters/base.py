"""What all learners of sliders share: their ports, their examples, and the table they fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from photograft.sdk import Prediction
from photograft.values import Array, Features, Image, Labels, Mask, Value
from photograft.values.vectors import AnySlider, Slider, from_row, to_rows
from photograft_nodes.features.region import RegionFeatures

Example: TypeAlias = Mapping[str, Any]

PAPER_FEATURES = "colour, contrast, histogram, size"


@dataclass(frozen=True, eq=False)
class Table(Value, tag="photograft.parameters.table", formerly="Table"):
    """The lessons as rows: standardised features, and the answers."""

    names: tuple[str, ...]
    centre: Array
    spread: Array
    features: Array
    answers: Array
    pattern: Slider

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

    def prediction(self, answer: Array, reason: str, clamp: bool = True) -> Prediction[Any]:
        """Clamped to what was taught."""
        low, high = self.answers.min(axis=0), self.answers.max(axis=0)
        value = from_row(answer.clip(low, high) if clamp else answer, self.pattern)
        return Prediction(value, reason=reason)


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
