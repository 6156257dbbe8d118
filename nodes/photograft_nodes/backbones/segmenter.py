"""What a promptable segmenter is to the nodes that use one. A plug-in subclasses the two bases."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2

from photograft.values import Array, Box, Point, Shape, Value


class Proposal(NamedTuple):
    """One thing that a prompt may mean."""

    logits: Array
    """Log odds on a small grid that spans the photo, whatever its proportions."""
    score: float
    """The segmenter's own estimate of its IoU."""

    @property
    def area(self) -> float:
        """As a fraction of the photo."""
        return float((self.logits > 0).mean())

    @property
    def stability(self) -> float:
        """The share of it that is beyond doubt: near 1 for a clear outline, less if vague."""
        return float((self.logits > 1).sum() / max((self.logits > -1).sum(), 1))

    @property
    def clarity(self) -> float:
        """Up to 1: how sure the segmenter is of this outline."""
        return self.score * self.stability

    def logits_at(self, shape: Shape) -> Array:
        """The log odds at another size. The thing is where they are above 0."""
        logits: Array = cv2.resize(self.logits, shape[::-1], interpolation=cv2.INTER_LINEAR)
        return logits


@dataclass(frozen=True, eq=False)
class PhotoEmbedding(Value, ABC, tag="photograft.segmenter.embedding"):
    """A photo as a segmenter has seen it. It is slow to make, and then quick to prompt."""

    @abstractmethod
    def propose(
        self,
        inside: Sequence[Point] | Array = (),
        outside: Sequence[Point] | Array = (),
        box: Box | None = None,
        earlier: Array | None = None,
    ) -> list[Proposal]:
        """The things that a prompt may mean.

        Parameters
        ----------
        inside, outside
            Positions (x, y), as fractions of the photo, that are on the thing and off it.
        box
            The thing's bounds.
        earlier
            Log odds to improve on, at any size, such as the last click's `Proposal.logits`.

        Returns
        -------
        First the answer for a prompt that leaves no doubt, such as several points. Then the
        readings of an ambiguous one, such as a part and the whole, in no order.
        """


@dataclass(frozen=True, eq=False)
class Segmenter(Value, ABC, tag="photograft.segmenter"):
    """A network that finds whole things from points or a box."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """Names the network and its weights, for whatever is fitted on its results."""

    @abstractmethod
    def embed(self, srgb: Array) -> PhotoEmbedding:
        """Look at float32 sRGB pixels of (height, width, 3)."""
