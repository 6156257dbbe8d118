"""From an outline to coverage: by colour, and around people by a network that knows hair."""

import numpy as np

from photograft.imaging.matting import refine_edges
from photograft.imaging.regions import Components, dilated, distance_from, holes, opened
from photograft.imaging.resample import blur, resize, shape_within
from photograft.values import Array, Image
from photograft_nodes.backbones.ormbg import PortraitMatter
from photograft_nodes.ranges import ramp
from photograft_nodes.segmentation.pipeline import close_up

_REACH = 0.006
"""The length within which an outline is matted by colour."""
_SPECK, _PINHOLE = 0.01, 0.001
"""Shares of the largest piece, and of the whole."""
_DISTINCT, _NOISE = (1.2, 2.2), 5.0
"""The distinctness between which colour comes to be trusted, and the least spread in L*a*b*."""
_SIDE = 384
"""The size at which the colours of two sides, or two mattes, are compared."""
_LEAST_PEOPLE = 0.15
"""With a smaller share of the outline, people are passers-by or passengers."""
_ENCLOSED = 0.65
"""The share of its rim along which the outline must lie, for a gap to be something held."""
_STRANDS, _DISPUTE = 0.03, 0.008
"""Lengths: how far hair stands out of an outline, and the radius of a difference too thick."""


def matted(chance: Array, image: Image) -> Array:
    """A matte by colour where the two sides differ, and elsewhere the outline itself, smoothed.

    Between like colours a matte comes out ragged, which shows more than an outline a pixel off.
    """
    chance, reach = resize(chance, image.shape), _REACH * image.diagonal
    pieces = Components(blur(chance, reach / 5) > 0.5)
    inside = pieces.where(pieces.areas >= _SPECK * pieces.areas.max(initial=0))
    inside |= holes(inside, _PINHOLE * inside.sum())
    solid = inside.astype(np.float32)
    plain = ramp(blur(solid, max(reach / 6, 0.8)), 0.25, 0.85)
    by_colour = refine_edges(np.where(inside == (chance > 0.5), chance, solid), image, _REACH)
    trust = ramp(_distinctness(image, solid), *_DISTINCT)
    return np.asarray(plain + trust * (by_colour - plain))


def with_hair(coverage: Array, people: Array, image: Image, matter: PortraitMatter) -> Array:
    """With the network's edge wherever it sees the same people. `people` is their likelihood.

    It is not asked who belongs in the picture: it keeps bystanders, and makes smoke of things.
    """
    small = shape_within(image.shape, _SIDE)
    ours, human = resize(coverage, small), resize(people, small) > 0.5
    if (human & (ours > 0.5)).sum() <= _LEAST_PEOPLE * (ours > 0.5).sum():
        return coverage
    window, matte = close_up(coverage > 0.5), np.zeros_like(coverage)
    matte[window] = ramp(matter.matte(image.cropped(window).srgb()), 0.04, 0.92)
    diagonal = float(np.hypot(*small))
    theirs, radius = resize(matte, small), round(_DISPUTE * diagonal)
    # What people hold before them is a hole to the segmenter, and the network keeps it.
    gaps = Components(opened((theirs > 0.5) & (ours < 0.5), radius)).by_area(0.05)
    held = np.zeros(small, bool)
    for gap in gaps:
        if ours[dilated(gap, radius) & ~gap].mean() > _ENCLOSED:
            held |= dilated(gap, 2 * radius)
    ours = np.maximum(ours, theirs * held)
    coverage = np.maximum(coverage, matte * resize(held.astype(np.float32), image.shape))
    disputed = opened(np.abs(theirs - ours) > 0.3, radius)
    away = np.maximum(distance_from(human & (ours > 0.5)), distance_from(ours < 0.5) * (ours > 0.5))
    trust = 1 - ramp(away / diagonal, _STRANDS, 1.5 * _STRANDS)
    trust *= ramp(distance_from(disputed) / diagonal, _DISPUTE, 3 * _DISPUTE)
    return np.asarray(coverage + resize(trust, image.shape) * (matte - coverage))


def _distinctness(image: Image, inside: Array) -> Array:
    """How far apart the colours on the two sides of an outline are, in standard deviations."""
    small = image.within(_SIDE)
    lab, share = small.lab(), blur(resize(inside, small.shape), 1)
    moments = np.dstack([lab, np.square(lab).sum(axis=2)])
    means, variance = [], np.float32(_NOISE**2)
    for side in (share > 0.95, share < 0.05):
        weight, sigma = side + np.float32(1e-4), 1.5 * _REACH * small.diagonal
        local = blur(moments * weight[..., None], sigma) / blur(weight, sigma)[..., None]
        means.append(local[..., :3])
        variance = variance + (local[..., 3] - np.square(local[..., :3]).sum(axis=2)).clip(0)
    return resize(np.linalg.norm(means[0] - means[1], axis=2) / np.sqrt(variance), image.shape)
