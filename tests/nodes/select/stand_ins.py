"""A backbone and a segmenter that go by colour alone, and so take no time."""

from dataclasses import dataclass

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.sdk import node
from photograft.values import Array, Backbone, Embedding
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal, Segmenter

EMBEDDED = []
"""Gains an entry whenever the segmenter looks at a photo."""


@dataclass(frozen=True, eq=False)
class MeanColour(Backbone):
    def embed(self, srgb, grid):
        return Embedding(srgb.mean(axis=(0, 1)), resize(srgb, grid) - 0.5)


@dataclass(frozen=True, eq=False)
class Colours(PhotoEmbedding):
    pixels: Array

    def propose(self, inside=(), outside=(), box=None, earlier=None):
        """What is joined to the point, or to the middle of the box, by nearly the same colour."""
        x, y = (np.array(inside[0] if len(inside) else box.corners.mean(axis=0)) * 256).astype(int)
        alike = np.abs(self.pixels - self.pixels[y, x]).max(axis=2) < 0.05
        _, parts = cv2.connectedComponents(alike.astype(np.uint8))
        return [Proposal(np.where(parts == parts[y, x], 9, -9).astype(np.float32), 0.9)] * 4


@dataclass(frozen=True, eq=False)
class ColourSegmenter(Segmenter):
    identity = "by colour"

    def embed(self, srgb):
        EMBEDDED.append(srgb.shape)
        return Colours(resize(srgb, (256, 256)))


@node("backbone.colour")
def colour_backbone() -> Backbone:
    return MeanColour("mean colour", width=3, patch_size=8)


@node("backbone.colour_segmenter")
def colour_segmenter() -> Segmenter:
    return ColourSegmenter()
