"""The baseline of the macros paper, section 7.1."""

from collections.abc import Sequence

from photograft.imaging.resample import nearest_shape
from photograft.sdk import Prediction, learner
from photograft.values import Image, Mask, Shape
from photograft_nodes.select.base import Selector, retire_edges


@learner("select.average", version=3, migrations={2: retire_edges}, advanced=True)
class Average(Selector):
    """Copy the selection from the lesson closest in size, as a recorded macro would."""

    @staticmethod
    def examples(answer: Mask, image: Image) -> tuple[Shape, Mask]:
        return image.shape, Mask(answer.at(image.within(256).shape))

    @staticmethod
    def fit(examples: Sequence[tuple[Shape, Mask]]) -> Sequence[tuple[Shape, Mask]]:
        return tuple(examples)

    @staticmethod
    def predict(model: Sequence[tuple[Shape, Mask]], image: Image) -> Prediction[Mask]:
        _, mask = model[nearest_shape(image.shape, [shape for shape, _ in model])]
        return Prediction(Mask(mask.at(image.shape)), reason="copied from a lesson")
