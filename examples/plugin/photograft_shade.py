"""An example plug-in: a labeler of shadows, and a learner that selects by colour."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from photograft.sdk import Prediction, Range, WorkingImage, learner, node
from photograft.values import Array, Image, Labels, Mask, Region
from photograft_nodes.select.base import Selector, selected


@node("label.shade")
def shade(image: WorkingImage, lightness: Annotated[float, Range(0, 100)] = 30.0) -> Labels:
    """Label all that is darker than some lightness as "shade"."""
    dark = image.lab()[..., 0] < lightness
    return Labels((Region("shade", dark.astype(np.float32)),) if dark.any() else ())


@learner("select.colour")
class ByColour(Selector):
    """Select the colours that the lessons selected."""

    @staticmethod
    def examples(answer: Mask, image: Image) -> Array:
        """For each of 512 colours, how many pixels were selected, and how many there were."""
        cells, chosen = _cells(image).ravel(), answer.at(image.shape).ravel()
        return np.array([np.bincount(cells, chosen, 512), np.bincount(cells, minlength=512)])

    @staticmethod
    def fit(examples: Sequence[Array]) -> Array:
        chosen, seen = np.sum(examples, axis=0)
        return chosen / (seen + 1)

    @staticmethod
    def predict(model: Array, image: Image) -> Prediction[Mask]:
        likelihood = model[_cells(image)]
        return selected(likelihood > 0.5, likelihood)


def _cells(image: Image) -> Array:
    return (image.srgb() * 7.999).astype(int) @ [64, 8, 1]
