"""What the labelers that are linear heads on deep features share."""

from functools import cache
from pathlib import Path

import numpy as np

from photograft.imaging.odds import softmax
from photograft.imaging.regions import Components
from photograft.imaging.resample import centres
from photograft.sdk import PhotograftError
from photograft.values import Array, Backbone, Features, Image, patch_grid
from photograft_nodes.features.deep import deep_map


def both_layers(features: Features) -> Array:
    """Each patch's last layer, and then its midway one, which knows better where things end."""
    if features.midway is None:
        raise PhotograftError("Its features lack the midway layer. Wire `features.deep` to it.")
    return np.dstack([deep_map(features), features.midway])


def patches_of(image: Image, backbone: Backbone, count: int) -> Array:
    """`both_layers` of about so many patches."""
    return both_layers(backbone.features(image.srgb(), patch_grid(image.shape, count)))


@cache
def load_head(path: Path) -> Array:
    """A column of weights for each kind. The last row is the bias."""
    return np.loadtxt(path, np.float32)


def kind_chances(patches: Array, head: Array) -> Array:
    """The chance of each kind, for deep features (..., n)."""
    return softmax(patches @ head[:-1] + head[-1])


def firmed(chance: Array) -> Array:
    """A chance as coverage: what is nearly certain either way is wholly in or out."""
    return np.clip((chance - 0.1) / 0.8, 0, 1).astype(np.float32)


def without_scraps(coverage: Array, share: float) -> Array:
    """Without the connected parts that weigh less than a share of the heaviest."""
    pieces = Components(coverage > 0.05)
    weights = pieces.sums(coverage)
    kept: Array = coverage * pieces.where(weights >= share * weights.max(initial=0))
    return kept


def chief_blob(inside: Array) -> Array:
    """The connected part that is largest and nearest the middle. There must be one."""
    nearness = np.exp(-((centres(inside.shape) - 0.5) ** 2).sum(axis=-1) / 0.38**2)
    return Components(inside, 4).largest(nearness)
