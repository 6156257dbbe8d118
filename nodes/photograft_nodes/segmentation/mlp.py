"""The small fitted models that make the pipeline's judgements."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from photograft.values import Array

MODELS = Path(__file__).with_name("models")
"""Written by scripts/fit_segmentation.py and scripts/fit_face_head.py."""


class Mlp(NamedTuple):
    """A perceptron with one hidden layer. The last row of each matrix is its bias."""

    hidden: Array
    output: Array

    def __call__(self, rows: Array) -> Array:
        """Log odds (..., outputs) for features (..., inputs)."""
        units = rows.astype(np.float32, copy=False) @ self.hidden[:-1]
        units += self.hidden[-1]
        odds: Array = np.maximum(units, 0, out=units) @ self.output[:-1] + self.output[-1]
        return odds


@cache
def fitted(name: str) -> Mlp:
    with np.load(MODELS / f"{name}.npz") as file:
        return Mlp(file["hidden"], file["output"])
