"""Prompting a segmenter from a likelihood, as Matcher (Liu et al., 2024) and GF-SAM do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from photograft.imaging.regions import Components, deepest_point, dilated
from photograft.imaging.resample import blur, centres, resize
from photograft.values import Array, Box
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal

GRID = (128, 128)
"""The size at which proposals are compared, whatever the photo's proportions."""

# These bound the time. What is made of the answers is fitted.
_MOST_BOXES, _MOST_POINTS = 5, 8
_LEVELS = 0.5, 0.15, 0.85
"""Shares of the highest likelihood. Blobs above the first are boxed, and the largest at all."""
_SCRAP = 0.015
"""What is smaller than this share of all that is likely gets no prompt."""
_DUPLICATE = 0.94


@dataclass(frozen=True, eq=False)
class Pool:
    """Distinct proposals for one photo."""

    proposals: Sequence[Proposal]
    votes: Array
    """How many of the answers were each one."""

    @classmethod
    def of(cls, answers: Sequence[Proposal]) -> Self:
        """Of answers that are nearly the same, the clearest stands for all."""
        every = cls(sorted(answers, key=lambda each: -each.clarity), np.ones(len(answers)))
        votes: dict[int, int] = {}
        for index in np.flatnonzero(every.masks.any(axis=1)).tolist():
            first = next((n for n in votes if every.overlaps[index, n] > _DUPLICATE), index)
            votes[first] = votes.get(first, 0) + 1
        return cls([every.proposals[n] for n in votes], np.array([*votes.values()]))

    @cached_property
    def masks(self) -> Array:
        """A row of 0 and 1 for each, on `GRID`."""
        rows = [resize(each.logits, GRID) > 0 for each in self.proposals]
        return np.array(rows, np.float32).reshape(len(rows), GRID[0] * GRID[1])

    @cached_property
    def shared(self) -> Array:
        """The cells that each has in common with each. The diagonal holds their areas."""
        shared: Array = self.masks @ self.masks.T
        return shared

    @cached_property
    def overlaps(self) -> Array:
        areas = self.shared.diagonal()
        overlaps: Array = self.shared / np.maximum(areas[:, None] + areas - self.shared, 1)
        return overlaps


def proposed(likelihood: Array, embedding: PhotoEmbedding) -> Pool:
    """The things that a segmenter sees where a likelihood is highest."""
    height = resize(likelihood, GRID) / resize(likelihood, GRID).max()
    return Pool.of([*_from_boxes(height, embedding), *_from_points(height, embedding)])


def _from_boxes(height: Array, embedding: PhotoEmbedding) -> Iterator[Proposal]:
    blobs = Components(height > _LEVELS[0], 4).by_area(_SCRAP)[:_MOST_BOXES]
    blobs += [Components(height > level, 4).largest(height) for level in _LEVELS[1:]]
    for box in dict.fromkeys(map(Box.around, blobs)):
        yield from embedding.propose(box=box)
    # A box alone leaves in doubt whether an opening, or what the thing stands on, is meant too.
    on = _spread(blur(height * blobs[0], 2))
    off = _spread(blur((1 - height) * dilated(blobs[0], 8), 2) ** 4)
    yield from embedding.propose(on, off, Box.around(blobs[0]))


def _from_points(height: Array, embedding: PhotoEmbedding) -> Iterator[Proposal]:
    """Each point lies where no answer so far has explained the likelihood."""
    possible = height > 0.25
    left, places = possible.copy(), centres(GRID)
    for _ in range(_MOST_POINTS):
        thick = blur(left.astype(np.float32), 1) > 0.8
        if thick.sum() <= _SCRAP * possible.sum():
            return
        likely = thick & (height > 0.6 * height[thick].max())
        point = deepest_point(likely)
        left &= np.linalg.norm(places - point, axis=2) > 0.03
        for proposal in embedding.propose([point]):
            yield proposal
            mask = resize(proposal.logits, GRID) > 0
            if mask.any() and proposal.stability > 0.7 and possible[mask].mean() > 0.8:
                left &= ~dilated(mask, 2)


def _spread(fitness: Array, count: int = 4) -> Array:
    """Positions where the fitness is high, far from each other."""
    places, chosen = centres(GRID).reshape(-1, 2), list[Array]()
    fitness = fitness.ravel()
    while len(chosen) < count and fitness.max() > 0.01:
        chosen.append(places[fitness.argmax()])
        fitness = fitness * np.minimum(np.linalg.norm(places - chosen[-1], axis=1) / 0.3, 1)
    return np.reshape(chosen, (-1, 2))
