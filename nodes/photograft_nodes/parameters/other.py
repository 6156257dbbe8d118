"""Learners of sliders that are not linear."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from photograft.sdk import PhotograftError, Prediction, learner
from photograft.values import Array, Features
from photograft_nodes.features.estimators import Refitted
from photograft_nodes.features.region import RegionFeatures
from photograft_nodes.parameters.base import (
    PAPER_FEATURES,
    Example,
    SliderLearner,
    Table,
    Tolerance,
)


@learner("parameter.nearest", advanced=True)
class Nearest(SliderLearner):
    """Copy a slider from the lesson whose photo is most like this one."""

    @staticmethod
    def fit(examples: Sequence[Example], use: str = PAPER_FEATURES) -> Table:
        return Table.of(examples, use).tried(_of_nearest)

    @staticmethod
    def predict(
        model: Table,
        features: RegionFeatures,
        extra: Features | None = None,
        tolerance: Tolerance = 0.0,
    ) -> Prediction[Any]:
        row = model.row(features, extra)
        [answer] = _of_nearest(model.features, model.answers, row[None])
        return model.prediction(answer, row, "copied from the most similar lesson", tolerance)


def _of_nearest(features: Array, answers: Array, others: Array) -> Array:
    copied: Array = answers[((features - others[:, None]) ** 2).sum(axis=2).argmin(axis=1)]
    return copied


@learner("parameter.sklearn", advanced=True)
class Regressor(SliderLearner):
    """Learn a slider with any scikit-learn regressor. `options` is a JSON object of arguments."""

    @staticmethod
    def fit(
        examples: Sequence[Example],
        estimator: str = "RandomForestRegressor",
        options: str = "",
        use: str = "",
    ) -> tuple[Table, Refitted]:
        table = Table.of(examples, use)

        def predict(features: Array, answers: Array, others: Array) -> Array:
            fold = Refitted("regressor", estimator, options, features, answers)
            predicted = [each.predict(others) for each in fold.estimators]
            return np.column_stack(predicted).reshape(len(others), -1)

        with suppress(PhotograftError, ValueError):  # It may need more lessons than a fold has.
            table = table.tried(predict)
        return table, Refitted("regressor", estimator, options, table.features, table.answers)

    @staticmethod
    def predict(
        model: tuple[Table, Refitted],
        features: RegionFeatures,
        extra: Features | None = None,
        tolerance: Tolerance = 0.0,
    ) -> Prediction[Any]:
        table, regressor = model
        row = table.row(features, extra)
        if not row.size:
            return table.prediction(
                table.answers.mean(axis=0), row, "the mean of the lessons", tolerance
            )
        answer = np.ravel([each.predict(row[None]) for each in regressor.estimators])
        return table.prediction(answer, row, f"predicted by {regressor.name}", tolerance)
