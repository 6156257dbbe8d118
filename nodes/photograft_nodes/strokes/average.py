"""The baseline of the macros paper, section 7.1."""

from collections.abc import Sequence

from photograft.imaging.resample import nearest_shape
from photograft.sdk import Prediction, learner
from photograft.values import Image, Shape, Strokes
from photograft_nodes.strokes.base import StrokeLearner


@learner("strokes.average", advanced=True)
class Average(StrokeLearner):
    """Copy the strokes from the lesson closest in size, as a recorded macro would."""

    @staticmethod
    def examples(answer: Strokes, image: Image) -> tuple[Shape, Strokes]:
        return image.shape, answer

    @staticmethod
    def fit(examples: Sequence[tuple[Shape, Strokes]]) -> Sequence[tuple[Shape, Strokes]]:
        return tuple(examples)

    @staticmethod
    def predict(model: Sequence[tuple[Shape, Strokes]], image: Image) -> Prediction[Strokes]:
        _, strokes = model[nearest_shape(image.shape, [shape for shape, _ in model])]
        return Prediction(strokes, reason="copied from a lesson")
