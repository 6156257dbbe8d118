"""The baseline of the macros paper, section 7.1."""

from collections.abc import Sequence
from statistics import fmean

from photograft.imaging.regions import iou
from photograft.imaging.resample import nearest_shape
from photograft.sdk import Prediction, learner
from photograft.values import Image, Mask, Shape
from photograft_nodes.select.base import Selector, retire_edges
from photograft_nodes.select.calibration import folds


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
        overlaps = [
            iou(_copied(taught, shape).at(mask.shape) > 0.5, mask.coverage > 0.5)
            for taught, tried in folds(model)
            for shape, mask in tried
            if not mask.is_empty
        ]
        mask = Mask(_copied(model, image.shape).at(image.shape))
        return Prediction(
            mask, fmean(overlaps) if overlaps else None, reason="copied from a lesson"
        )

    @staticmethod
    def deliver(answer: Mask, image: Image) -> Mask:
        """Not matted, since a copied outline does not follow the photo's."""
        return answer.resized(image.shape)


def _copied(lessons: Sequence[tuple[Shape, Mask]], shape: Shape) -> Mask:
    return lessons[nearest_shape(shape, [each for each, _ in lessons])][1]
