"""Telling from an edited photo where an edit was applied."""

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.odds import logit, sigmoid
from photograft.imaging.regions import Components
from photograft.imaging.resample import blur

_NOISE = 1.2
"""The colour difference that JPEG and resampling leave in flat areas, in L*a*b*."""
_NOISE_AT_EDGES = 0.15
"""What they add for each unit of difference between neighbouring pixels."""
_STRONGEST_PRIOR = 2.0


def noise_variance(lab: Array) -> Array:
    """For each pixel of an edited photo, the squared colour difference that means nothing."""
    down, across = (cv2.Sobel(lab, -1, dx, 1 - dx, scale=1 / 8) for dx in (0, 1))
    variance: Array = (
        _NOISE**2
        + _NOISE_AT_EDGES**2 * squared_norm(down)
        + _NOISE_AT_EDGES**2 * squared_norm(across)
    )
    return variance


def squared_norm(colours: Array) -> Array:
    """Along the last axis, which has three channels."""
    squares: Array = (colours * colours) @ np.ones(3, colours.dtype)
    return squares


def chance_of_edit(without: Array, edited: Array, seen: Array, known: Array, prior: Array) -> Array:
    """For each pixel, how likely a photo is to show an edit there, from 0 to 1.

    Where the edit would make no difference, the pixels around and the prior decide.

    Parameters
    ----------
    without, edited
        The picture with the edit applied nowhere and everywhere, in L*a*b*.
    seen
        The photo to explain, in L*a*b*.
    known
        True where `seen` has pixels.
    prior
        The chance before looking at `seen`, such as a selector's.
    """
    without, edited, seen = (blur(each, 0.7) for each in (without, edited, seen))
    noise = noise_variance(seen)
    misfit_without, misfit_edited = (noise + squared_norm(seen - x) for x in (without, edited))
    # The log ratio of two Student's t likelihoods: a pixel that neither explains counts little.
    evidence = (2 * np.log(misfit_without / misfit_edited)).clip(-4, 4)
    if not known.all():
        from scipy.ndimage import distance_transform_edt

        nearest = distance_transform_edt(~known, return_distances=False, return_indices=True)
        evidence = np.where(known, evidence, 0.1 * blur(evidence * known, 4)[*nearest])
    reach = max(seen.shape) / 128
    prior = prior.clip(1e-3, 1 - 1e-3)
    odds = (
        2 * blur(evidence, max(0.25 * reach, 0.8))
        + (3 * blur(evidence, reach)).clip(-1, 1)
        + (6 * blur(evidence, 4 * reach)).clip(-0.5, 0.5)
        + logit(prior).clip(-_STRONGEST_PRIOR, _STRONGEST_PRIOR)
    )
    return sigmoid(odds).astype(np.float32)


def outlined(chance: Array) -> Array:
    """A crisp mask from chances, without the specks and pinholes that noise leaves."""
    inside = blur(chance, 0.8) > 0.5
    for side in (True, False):
        parts = Components(inside == side)
        least = np.clip(0.01 * parts.areas.max(initial=0), 1e-4 * inside.size, 5e-4 * inside.size)
        inside = inside ^ parts.where(parts.areas < least)
    return blur(inside.astype(np.float32), 0.5).clip(0, 1)
