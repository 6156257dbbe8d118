"""A slider that starts from an estimate, so that lessons need teach only the user's taste."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np

from photograft.sdk import Prediction, Role, learner
from photograft.values import Array, Features
from photograft_nodes.features.region import RegionFeatures
from photograft_nodes.parameters.base import Example, SliderLearner, Table, Tolerance
from photograft_nodes.parameters.linear import LinearModel

Estimate: TypeAlias = Annotated[float, Role("guess")]

_ESTIMATE = "the estimate"
_PRIOR_DEVIATION = 0.3
"""Before any lesson, the slider follows the estimate by a factor of 1, give or take this. Any other
feature may account for about this share of the answers' spread."""
_NOISES = np.geomspace(0.02, 1.5, 16)
"""What no feature explains, as a share of the answers' spread. Each is as likely beforehand."""
_REACH = 1.5
"""Any other feature counts up to this multiple of the lessons' own range."""
_BEYOND = 0.7
"""How far the estimate is followed where it asks for more than any lesson got."""


@learner("parameter.guided")
class Guided(SliderLearner):
    """Learn how far to follow an estimate that is wired to `guess`, and what to add to it.

    It also follows the features that `use` names, as far as the lessons bear that out. A photo that
    needs more than any lesson did gets a part of the excess, and a flag.
    """

    @staticmethod
    def untaught(guess: Estimate = 0.0) -> Prediction[float]:  # type: ignore[override]
        return Prediction(guess, reason="not taught yet")

    @staticmethod
    def examples(  # type: ignore[override]
        answer: float,
        features: RegionFeatures,
        guess: Estimate = 0.0,
        extra: Features | None = None,
    ) -> Example:
        return SliderLearner.examples(answer, _with_estimate(features, guess), extra)

    @staticmethod
    def fit(examples: Sequence[Example], use: str = "") -> tuple[LinearModel, float]:
        """The model, and the lessons' mean estimate."""
        table = Table.of(examples, use and f"{use}, {_ESTIMATE}")
        follows = table.spread * [name == _ESTIMATE for name in table.names]
        solve = partial(guided_weights, follows=follows)

        def predict(features: Array, answers: Array, others: Array) -> Array:
            centre, mean = features.mean(axis=0), answers.mean(axis=0)
            predicted: Array = mean + (others - centre) @ solve(features - centre, answers - mean)
            return predicted

        weights = solve(table.features, table.answers - table.answers.mean(axis=0))
        usual = np.mean([each["features"].maps[_ESTIMATE].item() for each in examples])
        return LinearModel(table.tried(predict), weights), float(usual)

    @staticmethod
    def predict(
        model: tuple[LinearModel, float],
        features: RegionFeatures,
        guess: Estimate = 0.0,
        extra: Features | None = None,
        tolerance: Tolerance = 0.0,
    ) -> Prediction[float]:
        (linear, usual), table = model, model[0].table
        row = table.row(_with_estimate(features, guess), extra)
        # A few lessons cannot say what a feature means far beyond them, such as a black backdrop.
        seen = row.clip(_REACH * table.features.min(axis=0), _REACH * table.features.max(axis=0))
        trusted = np.where([name == _ESTIMATE for name in table.names], row, seen)
        [answer] = table.answers.mean(axis=0) + trusted @ linear.weights
        if _ESTIMATE not in table.names:  # The lessons had one estimate, so they show no factor.
            answer += guess - usual
        predicted = table.prediction(np.array([answer]), row, linear.drivers, tolerance)
        if _ESTIMATE not in table.names and np.isclose(guess, usual):
            return predicted
        # To do less than in any lesson is always safe.
        safe = np.clip(answer, min(table.answers.min(), 0), max(table.answers.max(), 0))
        return replace(predicted, answer=float(safe + _BEYOND * (answer - safe)))


def _with_estimate(features: Features, estimate: float) -> Features:
    return Features({**features.maps, _ESTIMATE: np.full((1, 1, 1), estimate, np.float32)})


def guided_weights(features: Array, answers: Array, follows: Array) -> Array:
    """Bayesian ridge regression towards the estimate, averaged over the levels of noise.

    Features and answers have a mean of zero. `follows` is the weights that pass the estimate on.
    """
    estimate = features @ follows
    rest = answers[:, 0] - estimate
    spread = np.hypot(answers.std(), 0.1 * estimate.std())
    if spread < 1e-12:
        return follows[:, None]
    scales = _PRIOR_DEVIATION * np.where(follows == 0, answers.std(), follows)
    columns, noise = features * scales, (spread * _NOISES) ** 2
    precision = columns.T @ columns / noise[:, None, None] + np.eye(len(scales))
    pull = rest @ columns / noise[:, None]
    means = np.linalg.solve(precision, pull[..., None])[..., 0]
    misfit = rest @ rest / noise - (means * pull).sum(axis=1)
    odds = -(misfit + np.linalg.slogdet(precision)[1] + (len(rest) - 1) * np.log(noise)) / 2
    weights: Array = follows + scales * np.average(means, 0, np.exp(odds - odds.max()))
    return weights[:, None]
