"""What all learners of selections share."""

import numpy as np

from photograft.imaging.edges import follow_edges
from photograft.sdk import Prediction
from photograft.values import Array, Features, Image, Labels, Mask

NOTHING_FOUND = "nothing found"
_HOPELESS, _UNSURE = 0.03, 0.2


class Selector:
    @staticmethod
    def ports(
        image: Image,
        labels: Labels = Labels(),
        guess: Mask | None = None,
        extra: Features | None = None,
    ) -> None: ...

    @staticmethod
    def untaught(guess: Mask | None = None) -> Prediction[Mask]:
        if guess is None:
            return Prediction(Mask.empty((1, 1)), 0.0, "not taught yet")
        if guess.is_empty:
            return Prediction(guess, 0.0, NOTHING_FOUND)
        return Prediction(guess, 0.5, reason="not taught yet")

    @staticmethod
    def deliver(answer: Mask, image: Image) -> Mask:
        return Mask(follow_edges(answer.coverage, image))


def selected(coverage: Array, likelihood: Array) -> Prediction[Mask]:
    """A selection that is as sure as the likelihood behind it is far from a toss-up."""
    # The overlap that we would expect with the truth, if the likelihoods were right.
    chosen = likelihood > 0.5
    expected = likelihood[chosen].sum() / max(chosen.sum() + likelihood[~chosen].sum(), 1e-9)
    if expected < _HOPELESS or not (coverage > 0.5).any():
        return Prediction(Mask(np.zeros_like(coverage)), 0.0, NOTHING_FOUND)
    return Prediction(Mask(coverage), float(expected), "unsure" if expected < _UNSURE else "")
