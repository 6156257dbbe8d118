"""Where an outline and the patches disagree, the segmenter is asked again, as a user would ask."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from photograft.imaging.resample import blur
from photograft.values import Array, Box
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal
from photograft_nodes.ranges import ramp
from photograft_nodes.select.objects import Outlined, away_from, blobs, deepest

_POSSIBLE, _SURE = 0.35, 0.8
"""The likelihoods from which a place may be a thin part, such as a handle, and must be a part."""
_UNLIKELY, _SPUR = 0.2, 1.5
"""The most likelihood of a stray, and the most half thickness, in patches."""
_RIM = 0.6
"""Patches overstate a thing by so many of their sides."""
_CLEAR = 0.75
"""The least product of the score and the stability of an answer that is believed."""
_DENIED = -1.0
"""Under these log odds the segmenter has plainly seen a gap, however sure the patches are."""
_LARGEST_PART = 0.25
"""What adds more than this share is another thing."""
_MOST_PLACES = 3


def with_missed_parts(
    first: Outlined, likelihood: Array, embedding: PhotoEmbedding, patch: float
) -> Outlined:
    """Add the handles and stems that a tight box cut off, and the toppings that left a hole.

    `patch` is the side of a patch, in the likelihood's pixels.
    """
    if not first.pieces:
        return first
    shape = likelihood.shape[0], likelihood.shape[1]
    logits = np.max([piece.logits_at(shape) for piece in first.pieces], axis=0)
    look = _SecondLook(likelihood, logits, embedding, patch)
    return first._replace(pieces=[*first.pieces, *look.parts_outside(), *look.parts_inside()])


def strays(inside: Array, likelihood: Array, patch: float) -> Array:
    """From 0 to 1: in or near a spur of an outline where the patches see nothing, such as a rail.

    What is thick is left alone, since the patches can miss a hat or a dark coat.
    """
    body = away_from(away_from(~inside) > _SPUR * patch) <= _SPUR * patch
    unlikely = inside & ~body & (likelihood < _UNLIKELY)
    unlikely &= away_from(likelihood > 0.5) > _RIM * patch
    if not (places := _places(unlikely, patch)):
        return np.zeros_like(likelihood)
    return 1 - ramp(away_from(np.any(places, axis=0)), 1.5 * patch, 2 * patch)


@dataclass
class _SecondLook:
    likelihood: Array
    logits: Array
    embedding: PhotoEmbedding
    patch: float

    def parts_outside(self) -> Iterator[Proposal]:
        """A wider box takes in what belongs to the thing. A click would take a neighbour too."""
        inside = self.logits > 0
        away = away_from(inside)
        missed = (self.likelihood > _POSSIBLE) & (away > _RIM * self.patch)
        for place in _places(missed, self.patch):
            if away[place].min() > self.patch:
                continue
            nearest = min(blobs(inside, 0.01), key=lambda blob: away_from(place)[blob].min())
            box = Box.around(nearest | place)
            undecided = np.where(away_from(place) < self.patch, 0, self.logits)
            for earlier in (None, undecided):
                answer = self.embedding.propose(box=box, earlier=earlier)[0]
                if part := self._part(answer, place, _POSSIBLE):
                    yield part
                    break

    def parts_inside(self) -> Iterator[Proposal]:
        """A click decides where the patches are sure and the segmenter was not."""
        inside = self.logits > 0
        doubted = (self.likelihood > _SURE) & ~inside & (self.logits > _DENIED)
        doubted &= blur(doubted.astype(np.float32), self.patch / 4) > 0.6
        if places := _places(doubted, self.patch):
            clicks = [deepest(place) for place in places]
            answer = self.embedding.propose(clicks, box=Box.around(inside), earlier=self.logits)[0]
            for place in places:
                if part := self._part(answer, place, _SURE):
                    yield part

    def _part(self, answer: Proposal, place: Array, least: float) -> Proposal | None:
        """Only what an answer adds at a place, if that is likely enough."""
        added = (answer.logits_at(self.logits.shape) > 0) & (self.logits <= 0)
        # Farther off, two answers differ only by a hairline along the whole outline.
        added &= away_from(added & place) <= 2 * self.patch
        _, numbers = cv2.connectedComponents(added.view(np.uint8))
        part = np.isin(numbers, numbers[added & place])
        if not 0 < part.sum() < _LARGEST_PART * (self.logits > 0).sum():
            return None
        if self.likelihood[part].mean() < least or answer.score * answer.stability < _CLEAR:
            return None
        beyond = cv2.resize(away_from(part), answer.logits.shape[::-1]) > 2
        return answer._replace(logits=np.where(beyond, -np.abs(answer.logits), answer.logits))


def _places(region: Array, patch: float) -> list[Array]:
    """The largest blobs, of those that are more than a sliver."""
    return blobs(region, 0.3 * patch**2 / max(region.sum(), 1))[:_MOST_PLACES]
