"""What all stroke learners share."""

from photograft.sdk import Prediction
from photograft.values import Features, Image, Labels, Strokes
from photograft_nodes.label.landmarks import Landmarks, owner
from photograft_nodes.strokes.confidence import judged, skipped_flag

UNTAUGHT = "the guess, since it has no lessons"


class StrokeLearner:
    """The ports of every learner of strokes, and what it gives until it is taught."""

    @staticmethod
    def ports(
        image: Image,
        labels: Labels = Labels(),
        guess: Strokes = Strokes(),
        features: Features | None = None,
    ) -> None:
        """Swapping one stroke learner for another keeps these wires."""

    @staticmethod
    def untaught(
        image: Image, labels: Labels = Labels(), guess: Strokes = Strokes()
    ) -> Prediction[Strokes]:
        """The guess, flagged if it is meant for faces and leaves one out."""
        subjects = Landmarks.of(labels, image.shape)
        painted = {owner(stroke.in_pixels(image.shape)[0], subjects) for stroke in guess.strokes}
        skipped = "" if None in painted else skipped_flag(labels, painted)
        return judged(guess, None, UNTAUGHT, skipped)
