"""Learners of sliders that are not linear."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from photograft.sdk import Prediction, learner
from photograft.values import Features
from photograft_nodes.features.estimators import Refitted
from photograft_nodes.features.region import RegionFeatures
from photograft_nodes.parameters.base import PAPER_FEATURES, Example, SliderLearner, Table


@learner("parameter.nearest", advanced=True)
class Nearest(SliderLearner):
    """Copy a slider from the lesson whose photo is most like this one."""

    @staticmethod
    def fit(examples: Sequence[Example], use: str = PAPER_FEATURES) -> Table:
        return Table.of(examples, use)

    @staticmethod
    def predict(
        model: Table, features: RegionFeatures, extra: Features | None = None
    ) -> Prediction[Any]:
        row = model.row(features, extra)
        nearest = ((model.features - row) ** 2).sum(axis=1).argmin()
        return model.prediction(model.answers[nearest], "copied from the most similar lesson")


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
        return table, Refitted("regressor", estimator, options, table.features, table.answers)

    @staticmethod
    def predict(
        model: tuple[Table, Refitted], features: RegionFeatures, extra: Features | None = None
    ) -> Prediction[Any]:
        table, regressor = model
        row = table.row(features, extra)
        if not row.size:
            return table.prediction(table.answers.mean(axis=0), "the mean of the lessons")
        answer = np.ravel([each.predict(row[None]) for each in regressor.estimators])
        return table.prediction(answer, f"predicted by {regressor.name}")
