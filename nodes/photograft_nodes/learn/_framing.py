"""Straightening and cropping, from how the edited photos lie in their originals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from photograft.learning import Framing
from photograft.values import Features, Image
from photograft_nodes.geometry.straighten import crop_to_ratio, straighten
from photograft_nodes.parameters.guided import Guided

_LEAST_ANGLE = 0.2
_SAME_RATIO = 0.015
_MOST = 0.7
"""The share of the pairs that have to end in one proportion."""
_USEFUL = 0.8
"""The most of the pairs' tilt that straightening may leave, on pairs held out."""


@dataclass(frozen=True)
class Reframing:
    angles: Sequence[float]
    """Each pair's, if straightening was learned."""
    crop: dict[str, Any]
    """The settings of `geometry.crop_to_ratio`, if proportions were learned."""
    notes: Sequence[str]

    def applied(self, pair: int, image: Image) -> Image:
        image = straighten(image, self.angles[pair]) if self.angles else image
        return crop_to_ratio(image, **self.crop) if self.crop else image


def reframing(framings: Sequence[Framing], tilt_of: Callable[[int], float]) -> Reframing:
    """`tilt_of` estimates the angle that a pair's original needs."""
    upright, notes = [each for each in framings if each.is_upright], []

    def note(verb: str, count: int, rest: str) -> None:
        if count:
            notes.append(f"You {verb} {count} of the {len(framings)} photos. {rest}")

    angles = [round(f.angle, 2) * (f.is_upright and abs(f.angle) > _LEAST_ANGLE) for f in framings]
    tilt, left = np.abs(angles).mean(), _error_held_out(angles, tilt_of) if any(angles) else 0
    straightened = sum(map(bool, angles))
    rest = f"On pairs held out its angle is {left:.1f}° from yours, against {tilt:.1f}° untouched."
    if left >= _USEFUL * tilt:
        rest = "It could not tell the angle from the photo, so the graph does not straighten."
        angles = []
    note("straightened", straightened, rest)
    crop = _proportions(upright) if upright else {}
    tighter = [each for each in upright if each.zoom > 1.03 or not (crop or _keeps_ratio(each))]
    note("cropped", len(tighter), "It does not learn which part to keep.")
    note("turned or mirrored", len(framings) - len(upright), "That is not learned.")
    return Reframing(angles, crop, notes)


def _error_held_out(angles: Sequence[float], tilt_of: Callable[[int], float]) -> float:
    examples = [Guided.examples(a, Features({}), tilt_of(pair)) for pair, a in enumerate(angles)]
    misses = Guided.fit(examples)[0].table.misses
    return np.inf if misses is None else float(np.abs(misses).mean())


def _proportions(framings: Sequence[Framing]) -> dict[str, Any]:
    """One ratio that most pairs end in, and that many of them did not have before."""
    for either_way in (False, True):
        ratios = np.array([_wide(f.ratio) if either_way else f.ratio for f in framings])
        alike = np.abs(np.log(ratios[:, None] / ratios)) < _SAME_RATIO
        chief = alike[alike.sum(axis=1).argmax()]
        cropped = [f for f, own in zip(framings, chief, strict=True) if own and not _keeps_ratio(f)]
        if chief.mean() >= _MOST and len(cropped) >= max(len(framings) / 3, min(len(framings), 2)):
            # Unless some pair shows otherwise, a crop is taken to turn with the photo.
            turns = all((f.ratio - 1) * (f.original_ratio - 1) > -_SAME_RATIO for f in cropped)
            x, y = np.median([f.position for f in cropped], axis=0).round(2).tolist()
            ratio = round(float(np.median(ratios[chief])), 3)
            return {"ratio": ratio, "either_way": either_way or turns, "x": x, "y": y}
    return {}


def _keeps_ratio(framing: Framing) -> bool:
    return bool(abs(np.log(framing.ratio / framing.original_ratio)) < _SAME_RATIO)


def _wide(ratio: float) -> float:
    return max(ratio, 1 / ratio)
