"""Pretrained networks as values, so that a graph shows which one each node sees through."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from photograft.errors import PhotograftError
from photograft.imaging.arrays import Array, Shape
from photograft.values.base import Value
from photograft.values.features import Features


class Embedding(NamedTuple):
    """What a backbone sees in a picture."""

    whole: Array
    """One vector for the picture, such as a transformer's class token."""
    patches: Array
    """A vector for each patch: (rows, columns, width)."""

    def as_features(self, backbone: str, midway: Array | None = None) -> Features:
        """For the wire, under the identity of the backbone that saw it."""
        return Features({"deep": self.patches, "gist": self.whole[None, None]}, backbone, midway)


@dataclass(frozen=True, eq=False)
class Backbone(Value, ABC, tag="photograft.backbone"):
    """A pretrained network that describes each patch of a picture.

    To add one, subclass this and return an instance from a node. Load the weights in `embed`, so
    that the value itself stays small.

    Parameters
    ----------
    identity
        Names the weights and their preprocessing. Whatever is fitted on the backbone records it,
        so two backbones that give different vectors must differ in it.
    width
        The length of each vector.
    patch_size
        The side of a patch, in pixels of the network's input.

    Examples
    --------
    >>> from photograft.imaging.resample import resize
    >>> @dataclass(frozen=True, eq=False)
    ... class MeanColour(Backbone, tag="shade.mean_colour"):
    ...     def embed(self, srgb, grid):
    ...         return Embedding(srgb.mean(axis=(0, 1)), resize(srgb, grid))
    >>> backbone = MeanColour("mean-colour", width=3, patch_size=8)
    >>> backbone.embed(np.zeros((40, 60, 3), np.float32), (4, 6)).patches.shape
    (4, 6, 3)
    """

    identity: str
    width: int
    patch_size: int

    @abstractmethod
    def embed(self, srgb: Array, grid: Shape) -> Embedding:
        """Describe float32 sRGB pixels (height, width, 3) in a grid of (rows, columns) patches."""

    def features(self, srgb: Array, grid: Shape) -> Features:
        """The same as the maps "deep" and "gist", which record this backbone."""
        return self.embed(srgb, grid).as_features(self.identity)

    def require(self, fitted_on: str, what: str) -> None:
        """Raise unless this is the backbone, by its identity, on which `what` was fitted."""
        require_backbone(self.identity, fitted_on, what)


def require_backbone(given: str, fitted_on: str, what: str) -> None:
    """Raise unless two identities are the same. An empty one stands for no known backbone."""
    if given != fitted_on:
        old, new = (
            f"the backbone '{name}'" if name else "features from no known backbone"
            for name in (fitted_on, given)
        )
        raise PhotograftError(
            f"{what} was fitted on {old}, and cannot use {new}. Wire the one it was fitted on."
        )


def patch_grid(shape: Shape, patches: int) -> Shape:
    """Rows and columns of about so many patches, in the proportions of a picture's shape.

    Parameters
    ----------
    shape
        Height and width of the picture.
    patches
        How many the grid should have, roughly.

    Examples
    --------
    >>> patch_grid((300, 400), 48)
    (6, 8)
    """
    rows = int(np.clip(round((patches * shape[0] / shape[1]) ** 0.5), 2, patches // 2))
    return rows, max(2, round(patches / rows))
