"""Between chances and their log odds."""

import numpy as np
from numpy.typing import ArrayLike

from photograft.imaging.arrays import Array

_SUREST = 30
"""Log odds beyond these would only overflow."""


def sigmoid(odds: ArrayLike) -> Array:
    chance: Array = 1 / (1 + np.exp(-np.clip(odds, -_SUREST, _SUREST)))
    return chance


def logit(chance: ArrayLike) -> Array:
    """Log odds, held within about 9 of 0."""
    within = np.clip(chance, 1e-4, 1 - 1e-4)
    odds: Array = np.log(within / (1 - within))
    return odds


def softmax(scores: Array) -> Array:
    """Chances that sum to 1 along the last axis."""
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    chances: Array = odds / odds.sum(-1, keepdims=True)
    return chances
