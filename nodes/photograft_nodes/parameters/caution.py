"""Holding an edit back where it would harm a photo, and saying how far it can be trusted."""

from typing import Annotated, TypeAlias

import numpy as np

from photograft.imaging.attribution import squared_norm
from photograft.sdk import AtSize, Prediction, PreparedBy, Range, learner
from photograft.values import Array, Image
from photograft_nodes.composite.apply import apply
from photograft_nodes.composite.toning import colourfulness
from photograft_nodes.ranges import Fraction

Small: TypeAlias = Annotated[Image, AtSize(256)]
Difference: TypeAlias = Annotated[float, Range(0, 200, slider=(0, 30))]

_BLACK, _WHITE = 4.0, 98.0
"""The lightnesses beyond which nobody sees detail."""
_MARGIN = 4.0
_WORST, _LEAST_STRENGTH = 0.25, 0.5
"""With this much more of the photo lost than is allowed, the edit is shown at that strength."""
_DRAINED = 0.2
_VISIBLE = 3.0
_USELESS = 0.1
_LEAST_EDIT = 1.3
"""An edit that is under so many times its usual error may well lead away from the user's own."""


def _drains_colour(image: Image, edit: Image) -> bool:
    """Whether the edit's colours hardly follow the photo's, as in black and white or sepia."""
    return colourfulness(edit) < _DRAINED * colourfulness(image)


@learner("composite.caution")
class Caution:
    """Show an edit, but weaken and flag it if it would crush shadows or blow out highlights.

    `shadows` and `highlights` are the shares of the photo that it may turn black and white.
    A monochrome edit stays monochrome, and only its tones are weakened.
    `learn` also sets `error` and `untouched`: the usual colour differences from your own edits,
    with the graph and without. From them comes the confidence, the share of your edit to expect.
    """

    @staticmethod
    def untaught(
        image: Small,
        edit: Small,
        strength: Fraction = 1.0,
        shadows: Fraction = 0.05,
        highlights: Fraction = 0.05,
        error: Difference = 0.0,
        untouched: Difference = 0.0,
    ) -> Prediction[float]:
        before, after = image.lab(), edit.resized(image.shape).lab()
        if image.alpha is not None and (solid := image.alpha > 0.5).any():
            before, after = before[solid], after[solid]
        confidence, is_slight = None, False
        if untouched:
            changes = np.sqrt(squared_norm(after - before))
            seen = changes[changes > _VISIBLE].mean() if changes.max() > _VISIBLE else untouched
            # The error is much the same for every photo, so it spoils a slight edit the most.
            confidence = max(1 - 2 * error / (float(seen) + untouched), 0.0)
            is_slight = bool(seen < _LEAST_EDIT * error) or confidence < _USELESS
        excess = np.subtract(lost_shares(before[..., 0], after[..., 0]), (shadows, highlights))
        if excess.max() > 0:
            kept = 1 - (1 - _LEAST_STRENGTH) * min(float(excess.max()) / _WORST, 1) ** 0.5
            harm = ("crush the shadows", "blow out the highlights")[excess.argmax()]
            flag = f"the edit would {harm}, so it was weakened"
            return Prediction(kept * strength, confidence and confidence * kept, flag)
        return Prediction(strength, confidence, "it may be no better than untouched" * is_slight)

    @staticmethod
    def deliver(
        answer: float,
        image: Image,
        edit: Image,
        is_monochrome: Annotated[bool, PreparedBy(_drains_colour), AtSize(256)] = False,
    ) -> Image:
        if answer >= 1:
            return edit
        weakened = apply(image, edit, opacity=max(answer, 0))
        return apply(edit, weakened, blend="luminosity") if is_monochrome else weakened


def lost_shares(before: Array, after: Array) -> tuple[float, float]:
    """The shares of some lightnesses that an edit turns from visible to black, and to white."""
    return (
        float(((after < _BLACK) & (before > _BLACK + _MARGIN)).mean()),
        float(((after > _WHITE) & (before < _WHITE - _MARGIN)).mean()),
    )
