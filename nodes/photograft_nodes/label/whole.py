"""From the patches that show something to its matte.

People go to a matting network, which knows hair. All else goes to a segmenter, which knows where
things end, and its outline is then matted by colour.
"""

import math
from functools import cache

import cv2
import numpy as np

from photograft.imaging.matting import refine_edges
from photograft.imaging.regions import distance_from
from photograft.imaging.resample import blur, resize, shape_within
from photograft.values import Array, Box, Image, Labels, Mask, Region, Window
from photograft_nodes.backbones.ormbg import people_matte
from photograft_nodes.backbones.segmenter import Segmenter
from photograft_nodes.label.second_look import second_look, strays
from photograft_nodes.mask.tidy import drop_specks, fill_holes
from photograft_nodes.ranges import ramp
from photograft_nodes.select.objects import blobs, outline

_SIDE = 256
"""The size at which regions are compared."""
_MARGIN, _SMALL = 0.35, 0.4
"""The networks see only the subject and this margin, if that is so small a share of the photo."""
_MATTING_SIDES = 256, 768
_LEAST_PEOPLE = 0.15
"""With a smaller share of the likely patches, people are passers-by or passengers."""
_MOST_UNLIKELY = 0.15
"""If more of the people's matte lies away from all that is likely, it has taken in bystanders."""
_FURTHER = 0.7
"""The mean likelihood of a second thing. Patches are half sure of what shows through a handle."""
_MOST_SMOKE = 0.005
"""The share of the people's matte that may be in doubt before the segmenter is asked."""
_BESIDE_PEOPLE = 1.7
"""The power of the likelihood for a thing beside people, which must be plainer than one alone."""
_LEAST_REST = 0.08
"""What the people's matte leaves is outlined too, if it is this share of all that is likely."""
_REACH = 0.006
"""The length within which a thing's outline is matted."""
_DISTINCT, _NOISE = (1.2, 2.2), 5.0
"""The distinctness between which colour comes to be trusted, and the least spread in L*a*b*."""


def whole_region(
    name: str, image: Image, chance: Array, of_people: Array, segmenter: Segmenter
) -> Labels:
    """A region at the image's size, from each patch's chance to be in it, and to show a person."""
    planes = resize(np.dstack([chance, of_people]), image.shape)
    if not (likely := planes[..., 0] > 0.5).any():
        return Labels()
    window = _close_up(likely)
    near = image.changed(alpha=None).cropped(window)
    likelihood, human = cv2.split(resize(planes[window], shape_within(near.shape, _SIDE)))
    patch = image.shape[0] / len(chance) * len(likelihood) / near.shape[0]
    coverage = np.zeros(image.shape, np.float32)
    coverage[window] = _matte(near, likelihood, human, patch, segmenter)
    coverage = drop_specks(fill_holes(Mask(coverage), 0.0005), 0.01).coverage
    if not (found := coverage > 0.5).any():
        return Labels()
    agreement = float(planes[found, 0].sum() / (found | likely).sum())
    return Labels((Region(name, coverage, confidence=agreement),))


def _close_up(likely: Array) -> Window:
    size, bounds = np.array(likely.shape[::-1]), Box.around(likely)
    shape = likely.shape[0], likely.shape[1]
    window = Window.around(bounds.corners * size, _MARGIN * (bounds.size * size).max(), shape)
    return window if np.prod(window.shape) < _SMALL * likely.size else Window.whole(shape)


def _matte(
    image: Image, likelihood: Array, human: Array, patch: float, segmenter: Segmenter
) -> Array:
    """`patch` is the side of a patch, in the pixels of the two small likelihoods."""
    embedding = cache(lambda: segmenter.embed(image.srgb()))

    def outlined(likely: Array) -> Array:
        # A blob in which the segmenter sees no thing is left out.
        first = outline(likely, embedding(), _FURTHER)
        found = second_look(first, likely, image, embedding(), patch)
        return _with_fine_edge(found.likelihood(np.zeros_like(likely), image.shape), image)

    likely = likelihood > 0.5
    has_people = (likely & (human > 0.5)).sum() > _LEAST_PEOPLE * likely.sum()
    if not has_people or not (people := _people(image, likelihood, human, patch)).any():
        return outlined(likelihood)
    small = resize(people, likelihood.shape)
    second = cache(lambda: outlined(likelihood * small**0.5))
    if (smoke := _smoke(people)).sum() > _MOST_SMOKE * people.sum():
        people = _settled(people, smoke, second())
    if (stray := strays(small > 0.5, likelihood, patch)).any():
        people *= 1 - resize(stray, image.shape) * (1 - second())
    people = _without_haze(people)
    # Patches put a rim around all that they find, which is no second thing.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(patch) + 1,) * 2)
    rest = likelihood**_BESIDE_PEOPLE * (resize(people, likelihood.shape) < 0.5)
    rest = cv2.morphologyEx(rest, cv2.MORPH_OPEN, disc)
    if (rest > 0.5).sum() <= _LEAST_REST * likely.sum():
        return people
    # A sum, so that a person and what they hold meet without a seam.
    return np.asarray(np.minimum(people + outlined(rest), 1))


def _people(image: Image, likelihood: Array, human: Array, patch: float) -> Array:
    """The matte of those people who are likely. It is empty if it cannot be trusted."""
    side = int(np.clip(1.5 * np.sqrt(np.prod(image.shape)), *_MATTING_SIDES))
    matte = ramp(people_matte(image.srgb(), side), 0.04, 0.92)
    solid = resize(matte, likelihood.shape) > 0.5
    kept = np.zeros_like(solid)
    for piece in blobs(solid, 0.005):
        if likelihood[piece].mean() > 0.3 and human[piece].mean() > 0.15:
            kept |= piece
    if (kept & (distance_from(likelihood > 0.4) > patch)).sum() > _MOST_UNLIKELY * kept.sum():
        return np.zeros_like(matte)
    # Stray hairs lie near a head. Farther out, faint coverage is the network's doubt.
    return matte * resize(1 - ramp(distance_from(kept), 5, 10), image.shape)


def _smoke(matte: Array) -> Array:
    """Where a matte is grey and smooth over a wide area. That is doubt, for hair has strands."""
    sigma = 0.005 * math.hypot(*matte.shape)
    grey = blur((np.abs(matte - 0.48) < 0.44).astype(np.float32), sigma)
    strands = blur(np.abs(matte - blur(matte, sigma / 3)), sigma)
    wide = (grey > 0.75) & (strands < 0.025)
    return ramp(blur(wide.astype(np.float32), 2 * sigma), 0.02, 0.15)


def _settled(matte: Array, smoke: Array, second: Array) -> Array:
    """A matte with its smoke decided by a second outline, which may not punch holes in it."""
    # Neither sees an edge there, so it is drawn smooth and a little soft.
    both = blur(0.6 * second + 0.4 * matte, _REACH / 2 * math.hypot(*matte.shape))
    settled = matte + smoke * (ramp(both, 0.3, 0.7) - matte)
    holes = fill_holes(Mask(settled)).coverage > settled
    return np.asarray(np.maximum(settled, holes * ramp(matte * smoke, 0.25, 0.5)))


def _without_haze(matte: Array) -> Array:
    """Firmer wherever it has neither strands nor an edge, so that no faint smudge is left."""
    detail = ramp(blur(np.abs(matte - blur(matte, 1.5)), 2), 0.008, 0.025)
    firm = ramp(matte, 0.3, 0.7)
    return np.asarray(firm + detail * (matte - firm))


def _with_fine_edge(likelihood: Array, image: Image) -> Array:
    """A matte by colour where the two sides differ, and elsewhere the outline itself, smoothed.

    Between like colours a matte comes out ragged, which shows more than an outline a pixel off.
    """
    reach = _REACH * image.diagonal
    inside = (blur(likelihood, reach / 5) > 0.5).astype(np.float32)
    inside = drop_specks(fill_holes(Mask(inside), 0.001), 0.01).coverage
    plain = ramp(blur(inside, max(reach / 6, 0.8)), 0.25, 0.85)
    by_colour = refine_edges(
        np.where(inside == (likelihood > 0.5), likelihood, inside), image, _REACH
    )
    trust = ramp(_distinctness(image, inside), *_DISTINCT)
    return np.asarray(plain + trust * (by_colour - plain))


def _distinctness(image: Image, inside: Array) -> Array:
    """How far apart the colours on the two sides of an outline are, in standard deviations."""
    small = image.within(2 * _SIDE)
    lab, share = small.lab(), blur(resize(inside, small.shape), 1)
    moments = np.dstack([lab, np.square(lab).sum(axis=2)])
    means, variance = [], np.float32(_NOISE**2)
    for side in (share > 0.95, share < 0.05):
        weight, sigma = side + np.float32(1e-4), 1.5 * _REACH * small.diagonal
        local = blur(moments * weight[..., None], sigma) / blur(weight, sigma)[..., None]
        means.append(local[..., :3])
        variance = variance + (local[..., 3] - np.square(local[..., :3]).sum(axis=2)).clip(0)
    return resize(np.linalg.norm(means[0] - means[1], axis=2) / np.sqrt(variance), image.shape)
