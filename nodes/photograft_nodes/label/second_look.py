"""Where an outline and the patches disagree, the segmenter is asked again, as a user would ask."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from photograft.imaging.regions import distance_from
from photograft.imaging.resample import blur, centres
from photograft.values import Array, Box, Image, Point
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal
from photograft_nodes.ranges import ramp
from photograft_nodes.select.objects import Outlined, blobs, deepest

_POSSIBLE, _SURE = 0.35, 0.8
"""The likelihoods from which a place may be a thin part, such as a handle, and must be a part."""
_UNLIKELY, _SPUR = 0.2, 1.5
"""The most likelihood of a stray, and the most half thickness, in patches."""
_RIM = 0.6
"""Patches overstate a thing by so many of their sides."""
_CLEAR = 0.75
"""The least clarity of an answer that is believed."""
_DENIED = -1.0
"""Under these log odds the segmenter has plainly seen a gap, however sure the patches are."""
_LARGEST_PART = 0.25
"""What adds more than this share is another thing."""
_CLEARER, _MOST_WORSE = 0.03, 0.01
"""A second outline must be so much clearer, and may go against the colours only in this share of
its area, or in a tenth of what it changes."""
_UNLIKE = 10.0
"""The distance in L*a*b* from the surroundings of a colour that is not theirs."""
_MOST_PLACES, _CLICKS = 3, 4


def second_look(
    first: Outlined, likelihood: Array, image: Image, embedding: PhotoEmbedding, patch: float
) -> Outlined:
    """An outline drawn again if it was hazy, and with the parts that it missed.

    `patch` is the side of a patch, in the likelihood's pixels.
    """
    if not first.pieces:
        return first
    shape = likelihood.shape[0], likelihood.shape[1]
    lab = image.resized(shape).lab()

    def at(outlined: Outlined) -> _Look:
        logits = outlined.logits_at(shape)
        distinct = _unlike(lab, (logits <= 0) & (likelihood < _POSSIBLE))
        return _Look(likelihood, logits, distinct, embedding, patch)

    best, look = first, at(first)
    if again := look.redrawn(first.clarity + _CLEARER):
        best = first._replace(pieces=[again])
        look = at(best)
    return best._replace(pieces=[*best.pieces, *look.parts_outside(), *look.parts_inside()])


def strays(inside: Array, likelihood: Array, patch: float) -> Array:
    """From 0 to 1: in or near a spur of an outline where the patches see nothing, such as a rail.

    What is thick is left alone, since the patches can miss a hat or a dark coat.
    """
    body = distance_from(distance_from(~inside) > _SPUR * patch) <= _SPUR * patch
    unlikely = inside & ~body & (likelihood < _UNLIKELY)
    unlikely &= distance_from(likelihood > 0.5) > _RIM * patch
    if not (places := _places(unlikely, patch)):
        return np.zeros_like(likelihood)
    return 1 - ramp(distance_from(np.any(places, axis=0)), 1.5 * patch, 2 * patch)


@dataclass
class _Look:
    likelihood: Array
    logits: Array
    distinct: Array
    """Whether a pixel's colour is unlike that of the surroundings."""
    embedding: PhotoEmbedding
    patch: float

    def redrawn(self, least_clarity: float) -> Proposal | None:
        """The answer to a box with clicks on the thing and off it, if that is a better outline.

        A box alone leaves in doubt whether an opening, or a plain backdrop, is meant too.
        """
        likelihood, inside = self.likelihood, self.logits > 0
        smooth, sure = blur(likelihood, self.patch / 2), likelihood > _SURE - 0.1
        missed = sure & (distance_from(inside) > self.patch)
        on = _spread(smooth * (missed | sure & (self.logits > np.median(self.logits[inside]))))
        unlikely = likelihood < _UNLIKELY
        openings = _places(unlikely & (distance_from(~inside) > self.patch / 2), self.patch)
        near = unlikely & (distance_from(likelihood > 0.5) < 3 * self.patch)
        # Clicks off the thing do most where the first outline came near to taking them in.
        tempting = 1.5 - smooth + self.logits.clip(-4, 0) / 8
        off = [*map(deepest, openings), *_spread(near * tempting)]
        box = Box.around(inside | missed)
        answer = self.embedding.propose(on, off, box)[0]
        answer = self.embedding.propose(on, off, box, answer.logits)[0]
        now = answer.logits_at(inside.shape) > 0
        against = ((now != inside) & (now != self.distinct)).view(np.uint8)
        worse = cv2.morphologyEx(against, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8), borderValue=0)
        allowed = max(_MOST_WORSE * now.sum(), 0.1 * (now != inside).sum())
        return answer if answer.clarity > least_clarity and worse.sum() < allowed else None

    def parts_outside(self) -> Iterator[Proposal]:
        """A wider box takes in what belongs to the thing. A click would take a neighbour too."""
        inside = self.logits > 0
        away = distance_from(inside)
        missed = (self.likelihood > _POSSIBLE) & (away > _RIM * self.patch)
        for place in _places(missed, self.patch):
            if away[place].min() > self.patch:
                continue
            from_place = distance_from(place)
            things = blobs(inside, 0.01) or [inside]
            nearest = things[np.argmin([from_place[thing].min() for thing in things])]
            box = Box.around(nearest | place)
            undecided = np.where(from_place < self.patch, 0, self.logits)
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
        """Only what an answer adds at a place, if that is likely, and no backdrop."""
        if answer.clarity < _CLEAR:
            return None
        added = (answer.logits_at(self.logits.shape) > 0) & (self.logits <= 0)
        # Farther off, two answers differ only by a hairline along the whole outline.
        added &= distance_from(added & place) <= 2 * self.patch
        _, numbers = cv2.connectedComponents(added.view(np.uint8))
        part = np.isin(numbers, numbers[added & place])
        if not 0 < part.sum() < _LARGEST_PART * (self.logits > 0).sum():
            return None
        if self.likelihood[part].mean() < least or self.distinct[part].mean() < 0.5:
            return None
        beyond = cv2.resize(distance_from(part), answer.logits.shape[::-1]) > 2
        return answer._replace(logits=np.where(beyond, -np.abs(answer.logits), answer.logits))


def _places(region: Array, patch: float) -> list[Array]:
    """The largest blobs, of those that are more than a sliver."""
    return blobs(region, 0.3 * patch**2 / max(region.sum(), 1))[:_MOST_PLACES]


def _spread(fitness: Array) -> list[Point]:
    """Clicks where the fitness is high and above 0, and far from each other."""
    places, clicks = centres(fitness.shape), list[Point]()
    while len(clicks) < _CLICKS and fitness.any():
        x, y = places.reshape(-1, 2)[fitness.argmax()].tolist()
        clicks.append((x, y))
        fitness = fitness * ramp(np.linalg.norm(places - (x, y), axis=2), 0.07, 0.5)
    return clicks


def _unlike(lab: Array, surroundings: Array) -> Array:
    weight, sigma = surroundings + np.float32(1e-5), 0.08 * max(surroundings.shape)
    around = blur(lab * weight[..., None], sigma) / blur(weight, sigma)[..., None]
    unlike: Array = np.linalg.norm(lab - around, axis=2) > _UNLIKE
    return unlike
