"""Learners whose models are scikit-learn's estimators. Tests copy it into a folder of its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from photograft.sdk import Prediction, learner
from photograft.values import Array, Image, Mask, Value


class ByPixel:
    @staticmethod
    def untaught(image: Image) -> Prediction[Mask]:
        return Prediction(Mask.empty(image.shape), 0.0)

    @staticmethod
    def examples(answer: Mask, image: Image) -> Array:
        return np.dstack([image.pixels, answer.at(image.shape) > 0.5]).reshape(-1, 4)


def fitted(estimator, examples):
    rows = np.vstack(examples)
    return estimator.fit(rows[:, :3], rows[:, 3])


def predicted(estimator, image):
    chances = estimator.predict_proba(image.pixels.reshape(-1, 3))[:, 1]
    return Prediction(Mask(chances.reshape(image.shape)), 1.0)


@learner("toy.forest")
class Forest(ByPixel):
    @staticmethod
    def fit(examples: list[Array]) -> RandomForestClassifier:
        return fitted(RandomForestClassifier(3, max_depth=3, random_state=0), examples)

    @staticmethod
    def predict(model: RandomForestClassifier, image: Image) -> Prediction[Mask]:
        return predicted(model, image)


@dataclass(frozen=True, eq=False)
class Steps(Value, tag="toy.steps"):
    named: dict[str, Any]


@learner("toy.pipeline")
class Nested(ByPixel):
    @staticmethod
    def fit(examples: list[Array]) -> Steps:
        pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier())
        return Steps({"all": fitted(pipeline, examples)})

    @staticmethod
    def predict(model: Steps, image: Image) -> Prediction[Mask]:
        return predicted(model.named["all"], image)
