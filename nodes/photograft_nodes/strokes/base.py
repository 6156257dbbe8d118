"""What all stroke learners share."""

from photograft.sdk import Prediction
from photograft.values import Features, Image, Labels, Strokes

NOTHING_FOUND = "nothing found to paint on"


class StrokeLearner:
    @staticmethod
    def ports(
        image: Image,
        labels: Labels = Labels(),
        guess: Strokes = Strokes(),
        features: Features | None = None,
    ) -> None:
        """Swapping one stroke learner for another keeps these wires."""

    @staticmethod
    def untaught(guess: Strokes = Strokes()) -> Prediction[Strokes]:
        return found(guess, 0.5, "the guess, since it has no lessons")


def found(strokes: Strokes, confidence: float, reason: str) -> Prediction[Strokes]:
    """A prediction that is flagged if it has no strokes."""
    if strokes.is_empty:
        return Prediction(strokes, 0.0, NOTHING_FOUND, reason)
    return Prediction(strokes, confidence, reason=reason)
