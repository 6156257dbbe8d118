"""The baseline of the macros paper, section 7.1."""

from collections.abc import Sequence

from photograft.imaging.resample import nearest_shape
from photograft.sdk import Prediction, SavedNode, learner
from photograft.values import Image, Shape, Strokes
from photograft_nodes.strokes.base import UNTAUGHT
from photograft_nodes.strokes.confidence import judged


def _drop_unread_inputs(saved: SavedNode) -> None:
    saved.retire("labels")
    saved.retire("features")


@learner("strokes.average", version=2, migrations={1: _drop_unread_inputs})
class Average:
    """Copy the strokes from the lesson closest in size, as a recorded macro would.

    It looks at nothing but the photo's size, so it takes no labels and no features.
    """

    @staticmethod
    def examples(answer: Strokes, image: Image) -> tuple[Shape, Strokes]:
        return image.shape, answer

    @staticmethod
    def fit(examples: Sequence[tuple[Shape, Strokes]]) -> Sequence[tuple[Shape, Strokes]]:
        return tuple(examples)

    @staticmethod
    def predict(model: Sequence[tuple[Shape, Strokes]], image: Image) -> Prediction[Strokes]:
        _, strokes = model[nearest_shape(image.shape, [shape for shape, _ in model])]
        return Prediction(strokes, 0.5, reason="copied from a lesson")

    @staticmethod
    def untaught(guess: Strokes = Strokes()) -> Prediction[Strokes]:
        return judged(guess, 0.5, UNTAUGHT)
