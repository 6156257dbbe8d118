"""Evidence from nothing: which patches show a photo's subject, and which show people."""

import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.imaging.resample import centres
from photograft.values import Array, Features
from photograft.values.vectors import normalised
from photograft_nodes.features.deep import deep_map
from photograft_nodes.segmentation.evidence import PatchGraph, reconsidered
from photograft_nodes.segmentation.mlp import fitted

HEADS_BACKBONE = "dinov2-small"
"""The identity of the backbone that the shipped heads were fitted on."""


def subject_likelihood(features: Features) -> Array:
    """For each patch. Of another backbone's, only the layout counts."""
    graph = PatchGraph(deep_map(features))
    if features.backbone == HEADS_BACKBONE and features.midway is not None:
        odds = fitted("subject_first")(subject_features(graph, features.midway))
    else:
        odds = odds_by_layout(graph)
    return reconsidered(odds.ravel(), graph, "subject")


def odds_by_layout(graph: PatchGraph) -> Array:
    """The log odds that each patch shows the subject, with any backbone."""
    return fitted("layout")(layout_features(graph)).ravel()


def person_likelihood(patches: Array) -> Array:
    """For each of DINOv2-small's patches, the chance that it shows a person or their clothes."""
    return sigmoid(fitted("person")(normalised(patches))[..., 0])


def subject_features(graph: PatchGraph, midway: Array) -> Array:
    """How each patch looks, how what it shows differs from the photo's mean, and its layout."""
    looks, unit = normalised(midway.astype(np.float32)), graph.vectors.reshape(*graph.shape, -1)
    return np.dstack([looks, unit - unit.mean(axis=(0, 1)), layout_features(graph)])


def layout_features(graph: PatchGraph) -> Array:
    """Where each patch and those like it lie, and how like the border and the middle it is."""
    likeness = graph.likeness
    x, y = (2 * centres(graph.shape).reshape(-1, 2) - 1).T
    sides = x == x.min(), x == x.max(), y == y.min(), y == y.max()
    left, right, top, bottom = (np.sort(likeness[:, s])[:, -4:].mean(axis=1) for s in sides)
    middle = np.exp(-4 * (x**2 + y**2))
    own = np.c_[
        np.maximum(left, right),
        np.minimum(left, right),
        top,
        bottom,
        likeness @ middle / middle.sum(),
    ]
    own = np.c_[own, np.abs(x), y, middle, np.log((likeness > 0.5).mean(axis=1) + 1e-3)]
    walk = np.exp((likeness - 1) / np.float32(0.15))
    walk /= walk.sum(axis=1, keepdims=True)
    near = walk @ own
    far = walk @ (walk @ (walk @ near))
    return np.hstack([own, near, far - far.mean(axis=0)]).reshape(*graph.shape, -1)
