"""Sliders as linear functions of features (macros paper, section 4.4), and our default."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from photograft.sdk import Prediction, learner
from photograft.values import Array, Features, Value
from photograft_nodes.features.region import RegionFeatures
from photograft_nodes.parameters.base import (
    PAPER_FEATURES,
    Example,
    SliderLearner,
    Table,
    Tolerance,
)


@dataclass(frozen=True, eq=False)
class LinearModel(Value, tag="photograft.parameters.linear_model", formerly="LinearModel"):
    table: Table
    weights: Array
    """(features, outputs): what each feature adds to the mean answer."""

    @classmethod
    def fitted(cls, table: Table, solve: Callable[[Array, Array], Array]) -> "LinearModel":
        """`solve` gives the weights from features and answers, which both have a mean of zero."""

        def weights(features: Array, answers: Array) -> Array:
            if not table.names or np.ptp(answers, axis=0).max() < 1e-12:
                return no_weights(features, answers)
            return solve(features - features.mean(axis=0), answers - answers.mean(axis=0))

        def predict(features: Array, answers: Array, others: Array) -> Array:
            change = (others - features.mean(axis=0)) @ weights(features, answers)
            clamped: Array = (change + answers.mean(axis=0)).clip(answers.min(0), answers.max(0))
            return clamped

        return cls(table.tried(predict), weights(table.features, table.answers))

    def prediction(
        self, features: Features, extra: Features | None, tolerance: float, clamp: bool = True
    ) -> Prediction[Any]:
        row = self.table.row(features, extra)
        answer = self.table.answers.mean(axis=0) + row @ self.weights
        return self.table.prediction(answer, row, self.drivers, tolerance, clamp)

    @property
    def drivers(self) -> str:
        """The features that matter most, for people."""
        strength = np.linalg.norm(self.weights, axis=1)
        chief = [i for i in np.argsort(-strength)[:3] if strength[i] > 0.1 * strength.sum()]
        if not chief:
            return "many features, each a little" if strength.any() else "the mean of the lessons"
        verbs = [
            "follows" if len(w) > 1 else "rises with" if w[0] > 0 else "falls with"
            for w in self.weights[chief]
        ]
        return "; ".join(
            f"{verb} {self.table.names[i]}" for verb, i in zip(verbs, chief, strict=True)
        )


class LinearLearner(SliderLearner):
    @staticmethod
    def predict(
        model: LinearModel,
        features: RegionFeatures,
        extra: Features | None = None,
        tolerance: Tolerance = 0.0,
    ) -> Prediction[Any]:
        return model.prediction(features, extra, tolerance)


@learner("parameter.auto")
class Auto(LinearLearner):
    """Learn a slider, colour or curve. It follows the photo only as far as the lessons bear out.

    With few or erratic lessons it gives their mean. `use` names the groups of features to see.
    Its confidence is the chance of an error within `tolerance`, going by lessons held out.
    """

    @staticmethod
    def fit(examples: Sequence[Example], use: str = "") -> LinearModel:
        return LinearModel.fitted(Table.of(examples, use), cautious_weights)


@learner("parameter.lars", advanced=True)
class Lars(LinearLearner):
    """Learn a slider by least angle regression, as the macros paper does.

    With `clamp` off it may go beyond the values that it was taught, as in the paper.
    """

    @staticmethod
    def fit(examples: Sequence[Example], use: str = PAPER_FEATURES) -> LinearModel:
        return LinearModel.fitted(Table.of(examples, use), lars_weights)

    @staticmethod
    def predict(
        model: LinearModel,
        features: RegionFeatures,
        extra: Features | None = None,
        tolerance: Tolerance = 0.0,
        clamp: bool = True,
    ) -> Prediction[Any]:
        return model.prediction(features, extra, tolerance, clamp)


@learner("parameter.least_squares", advanced=True)
class LeastSquares(LinearLearner):
    """Learn a slider by plain linear regression, which overfits on few lessons."""

    @staticmethod
    def fit(examples: Sequence[Example], use: str = PAPER_FEATURES) -> LinearModel:
        return LinearModel.fitted(Table.of(examples, use), lambda x, y: np.linalg.lstsq(x, y)[0])


@learner("parameter.mean", advanced=True)
class Mean(LinearLearner):
    """Give the mean of the lessons, whatever the photo: the paper's baseline."""

    @staticmethod
    def fit(examples: Sequence[Example]) -> LinearModel:
        return LinearModel.fitted(Table.of(examples, ""), no_weights)


def no_weights(features: Array, answers: Array) -> Array:
    return np.zeros((features.shape[1], answers.shape[1]))


def lars_weights(features: Array, answers: Array) -> Array:
    """LARS with a bound on the sum of the weights (Efron et al., 2004), set by cross-validation."""
    from sklearn.linear_model import LassoLarsCV

    weights = no_weights(features, answers)
    if len(features) < 4:
        return weights
    # Twins leave the path at the same step, which crashes scikit-learn, so only one is kept.
    unit = features / (np.linalg.norm(features, axis=0) + 1e-12)
    distinct = ~np.triu(np.abs(unit.T @ unit) > 1 - 1e-9, 1).any(axis=0)
    with warnings.catch_warnings(action="ignore"):  # With more features than lessons it warns.
        # At the default eps, features that are nearly twins get enormous weights.
        lars = LassoLarsCV(cv=min(len(features), 10), eps=1e-6)
        for output in np.flatnonzero(np.ptp(answers, axis=0) > 1e-9):
            weights[distinct, output] = lars.fit(features[:, distinct], answers[:, output]).coef_
    return weights


def cautious_weights(features: Array, answers: Array) -> Array:
    """Averaged regressions, scaled by the factor from 0 to 1 that leave-one-out bears out.

    It is one standard error below the best. A factor of 0 is the mean, so the leave-one-out
    error is never above the mean's.
    """
    count = len(features)
    if count < 3:
        return no_weights(features, answers)
    predicted, actual = np.zeros_like(answers), np.zeros_like(answers)
    for held in np.array_split(np.arange(count), min(count, 20)):
        x, y = np.delete(features, held, 0), np.delete(answers, held, 0)
        weights = averaged_regressions(x - x.mean(axis=0), y - y.mean(axis=0))
        predicted[held] = (features[held] - x.mean(axis=0)) @ weights
        actual[held] = answers[held] - y.mean(axis=0)
    energy = (predicted**2).sum() + 1e-30
    best = (predicted * actual).sum() / energy
    standard_error = np.linalg.norm((predicted * (actual - best * predicted)).sum(axis=1)) / energy
    scaled: Array = np.clip(best - standard_error, 0, 1) * averaged_regressions(features, answers)
    return scaled


def averaged_regressions(features: Array, answers: Array) -> Array:
    """Regressions on no, one and two features, averaged by how well each explains the answers.

    This is Bayesian model averaging under Zellner's g-prior (Liang et al., 2008), with g = n.
    """
    count, width = features.shape
    norms = np.linalg.norm(features, axis=0) + 1e-12
    unit, total = features / norms, (answers**2).sum() + 1e-30
    alone = unit.T @ answers
    first, second = np.triu_indices(width if count > 5 and width <= 200 else 0, 1)
    overlap = (unit.T @ unit)[first, second, None] * 0.98  # Twins would leave no unique solution.
    of_first = (alone[first] - overlap * alone[second]) / (1 - overlap**2)
    of_second = (alone[second] - overlap * alone[first]) / (1 - overlap**2)
    together = of_first * alone[first] + of_second * alone[second]

    def log_odds(explained: Array, size: int) -> Array:
        """Against the mean alone. Each size of model is as likely as the others beforehand."""
        rest = np.clip(1 - explained.sum(axis=1) / total, 0, 1)
        odds: Array = (count - 1 - size) * np.log1p(count) - (count - 1) * np.log1p(count * rest)
        return odds / 2 - math.log(max(len(rest), 1))

    odds = np.r_[0, log_odds(alone**2, 1), log_odds(together, 2)]
    posterior = np.exp(odds - odds.max())[:, None]
    posterior /= posterior.sum()
    weights = posterior[1 : 1 + width] * alone
    np.add.at(weights, first, posterior[1 + width :] * of_first)
    np.add.at(weights, second, posterior[1 + width :] * of_second)
    shrunk: Array = weights / norms[:, None] * count / (count + 1)
    return shrunk
