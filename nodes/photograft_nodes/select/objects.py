"""Where things end: a segmenter's proposals, chosen by how well a likelihood supports them.

Prompting from a few-shot likelihood is the idea of Matcher (Liu et al., 2024) and GF-SAM (Zhang et
al., 2024). The choice here is a greedy cover of the likelihood.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from photograft.imaging.resample import centres, resize
from photograft.values import Array, Box, Point, Shape
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal

UNOUTLINED = 0.4
"""The clarity of a blob that the segmenter has not outlined."""

_MOST_BOXES, _MOST_POINTS = 4, 6
_SCRAP = 0.04
"""What is smaller than this share of all that is likely gets no prompt, and is dropped."""
_SUPPORTED, _BREAK_EVEN = 0.5, 0.35
"""The least mean likelihood of a proposal, and that at which a place neither gains nor loses."""
_LEAST_GAIN = 0.02


class Outlined(NamedTuple):
    pieces: list[Proposal]
    rest: Array
    """The likely blobs that no proposal fits, on the likelihood's grid."""

    @property
    def areas(self) -> Array:
        """Of each piece and of the rest, as fractions of the photo."""
        return np.array([*(piece.area for piece in self.pieces), self.rest.mean()])

    @property
    def clarity(self) -> float:
        """From 0 to 1: how sure the segmenter is of the outlines."""
        each = [*(piece.clarity for piece in self.pieces), UNOUTLINED]
        return float(np.average(each, weights=self.areas + 1e-9))

    def logits_at(self, shape: Shape) -> Array:
        """The log odds of lying in any of the pieces, of which there must be one."""
        logits: Array = np.max([piece.logits_at(shape) for piece in self.pieces], axis=0)
        return logits

    def likelihood(self, rough: Array, shape: Shape) -> Array:
        """Sure within the pieces, and the `rough` likelihood around the rest."""
        around = cv2.dilate(self.rest.astype(np.uint8), np.ones((3, 3), np.uint8))
        found = resize((rough * around).astype(np.float32), shape)
        if self.pieces:
            found = np.maximum(found, _sealed(sigmoid(self.logits_at(shape)), len(self.pieces) > 1))
        return found


def outline(likelihood: Array, embedding: PhotoEmbedding, further: float = _SUPPORTED) -> Outlined:
    """The whole things that a likelihood of a few hundred pixels across shows.

    What a proposal adds to the first must have a mean likelihood of `further`.
    """
    likely = likelihood > 0.5
    pool = [(each, _mask(each, likely)) for each in _proposals(likelihood, embedding)]
    pieces, covered = list[Proposal](), np.zeros_like(likely)
    worth = likelihood - _BREAK_EVEN

    def gain(proposal: Proposal, mask: Array) -> float:
        new = mask & ~covered
        if not new.any() or likelihood[new].mean() < (further if pieces else _SUPPORTED):
            return 0.0
        return float(worth[new].sum()) * max(proposal.score, 0) * proposal.stability

    while pool:
        gains = [gain(*candidate) for candidate in pool]
        if max(gains) <= _LEAST_GAIN * worth[likely].sum():
            break
        proposal, mask = pool.pop(int(np.argmax(gains)))
        pieces.append(proposal)
        covered |= mask
    rest = np.zeros_like(likely)
    for blob in blobs(likely):
        if covered[blob].mean() < 0.5:
            rest |= blob
    return Outlined(pieces, rest)


def blobs(inside: Array, least_share: float = _SCRAP) -> list[Array]:
    """The connected parts that have at least a share of the area, the largest first."""
    _, numbers = cv2.connectedComponents(inside.astype(np.uint8), connectivity=4)
    areas = np.bincount(numbers.ravel())[1:]
    return [numbers == 1 + n for n in np.argsort(-areas) if areas[n] >= least_share * areas.sum()]


def deepest(inside: Array) -> Point:
    """The position that lies furthest within a mask."""
    depth = cv2.distanceTransform(np.pad(inside, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    x, y = centres(inside.shape).reshape(-1, 2)[depth.argmax()].tolist()
    return x, y


def sigmoid(odds: ArrayLike) -> Array:
    likelihood: Array = 0.5 + 0.5 * np.tanh(np.divide(odds, 2))
    return likelihood


def _proposals(likelihood: Array, embedding: PhotoEmbedding) -> Iterator[Proposal]:
    """From a box around each blob, and from points until they have explained all that is likely."""
    likely = likelihood > 0.5
    for blob in blobs(likely)[:_MOST_BOXES]:
        yield from embedding.propose(box=Box.around(blob))
    left, places = likely.copy(), centres(likely.shape)
    for _ in range(_MOST_POINTS):
        if left.sum() <= _SCRAP * likely.sum():
            return
        point = deepest(left)
        left &= np.linalg.norm(places - point, axis=2) > 0.04
        for proposal in embedding.propose([point]):
            yield proposal
            if (mask := _mask(proposal, likely)).any() and likely[mask].mean() > 0.6:
                left &= ~mask


def _mask(proposal: Proposal, like: Array) -> Array:
    return proposal.logits_at((like.shape[0], like.shape[1])) > 0


def _sealed(likelihood: Array, has_seams: bool) -> Array:
    """Without the hairline that is left where two pieces meet."""
    if not has_seams:
        return likelihood
    side = 2 * round(max(likelihood.shape) / 400) + 1
    sealed: Array = cv2.morphologyEx(likelihood, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return sealed
