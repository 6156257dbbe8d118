"""A segmenter that costs nothing, for tests that are not about SAM."""

from dataclasses import dataclass

import numpy as np

from photograft.imaging.resample import centres, resize
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal, Segmenter


@dataclass(frozen=True, eq=False)
class Stubborn(PhotoEmbedding, tag="toy.stubborn"):
    """Answers "the left half" to every prompt, or nearly so after an earlier mask."""

    brightness: float = 0.0

    def propose(self, inside=(), outside=(), box=None, earlier=None):
        logits = np.tile(np.linspace(9, -9, 16, dtype=np.float32), (16, 1))
        return [
            Proposal(logits if earlier is None else logits + resize(earlier, (16, 16)) / 4, 0.9)
        ]


@dataclass(frozen=True, eq=False)
class StubbornSegmenter(Segmenter, tag="toy.stubborn_segmenter"):
    identity = "stubborn"

    def embed(self, srgb):
        return Stubborn(srgb.mean())


@dataclass(frozen=True, eq=False)
class Undecided(PhotoEmbedding, tag="toy.undecided"):
    """Answers with discs around the prompt, so that whoever asks has to choose."""

    def propose(self, inside=(), outside=(), box=None, earlier=None):
        middle = box.corners.mean(0) if box else np.mean(inside, axis=0)
        distance = np.linalg.norm(centres((32, 32)) - middle, axis=2).astype(np.float32)
        return [Proposal(200 * (radius - distance), 0.9) for radius in (0.1, 0.2, 0.3)]


@dataclass(frozen=True, eq=False)
class Jumpy(Stubborn, tag="toy.jumpy"):
    """Answers any point outside with a much smaller part."""

    def propose(self, inside=(), outside=(), box=None, earlier=None):
        [(logits, score)] = super().propose()
        return [Proposal(logits - 4 * bool(len(outside)), score)]
