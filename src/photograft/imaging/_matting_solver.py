"""The two halves of matting: what colour says of each pixel, and what its neighbours say."""

from collections.abc import Callable
from functools import cache, partial

import cv2
import numpy as np

from photograft.imaging.arrays import Array

_NOISE = 0.02
"""How far a colour may be from a sample of its own side, on a scale of 0 to 1."""
_UNLIKE_ANY = 1e-4
"""The weight of a broad tail, so that a colour which neither side has is weak evidence."""
_MIXED = 0.3
"""The prior weight of a mixed pixel."""
_FLATNESS = 1e-5
"""The epsilon of Levin et al. Colours that vary less than its root say nothing of coverage."""
_FIRMNESS, _LEAST_VARIANCE = 0.001, 0.005
"""An estimate counts against the Laplacian by the first, over its variance plus the second."""


def explained(pixels: Array, places: Array, colours: Array, nearest: Array) -> Array:
    """For pixels at places (row, column) of the picture `colours`, an array of (5, pixels).

    It holds their likelihoods as object, background and mix, then the mix's mean and mean square.
    `nearest` is from `nearest_pixels`, for the known parts of the object and the background.
    """
    from photograft.imaging._matting_kernels import explain

    found, places = np.empty((5, len(pixels)), np.float32), np.ascontiguousarray(places, np.float32)
    explain(pixels, places, colours.reshape(-1, 3), nearest, _scatters(), _NOISE, found)
    return found


def posterior(found: Array, chance: Array) -> tuple[Array, Array]:
    """The mean and variance of each coverage, given its prior chance of being the object."""
    priors = chance, 1 - chance, _MIXED * chance * (1 - chance)
    weights = (found[:3] + _UNLIKE_ANY * np.cbrt(found[:3])) * priors
    pure, _, mixed = weights / weights.sum(0)
    mean = pure + mixed * found[3]
    return mean, np.maximum(pure + mixed * found[4] - mean**2, 0)


class Band:
    """The matting Laplacian of the 3 x 3 windows that hold an unknown pixel."""

    def __init__(self, colours: Array, unknown: Array) -> None:
        from photograft.imaging._matting_kernels import laplacian, window_bases

        centres = cv2.dilate(unknown.view(np.uint8), np.ones((3, 3), np.uint8))
        centres[[0, -1]] = centres[:, [0, -1]] = 0
        steps = np.add.outer(np.arange(-1, 2) * unknown.shape[1], np.arange(-1, 2)).ravel()
        members = np.add.outer(np.flatnonzero(centres), steps).astype(np.int32)
        bases = window_bases(colours.reshape(-1, 3), members, _FLATNESS)
        self.places = np.flatnonzero(unknown)
        self.times: Callable[[Array], Array] = partial(laplacian, members=members, bases=bases)
        own = 8 / 9 - np.square(bases).sum(1)
        self.diagonal = np.bincount(members.ravel(), own.ravel(), unknown.size)[self.places]

    def solve(self, coverage: Array, mean: Array, variance: Array, steps: int = 20) -> None:
        """Move the unknown coverage, in place, to the estimates and to what the windows imply."""
        flat, places = coverage.reshape(-1), self.places
        weight = (_FIRMNESS / (variance + _LEAST_VARIANCE)).astype(np.float32)
        inverse = (1 / (self.diagonal.clip(0) + weight)).astype(np.float32)
        values, spread = flat[places], np.zeros_like(flat)
        residual = weight * (mean - values) - self.times(flat)[places]
        direction, before = np.zeros_like(values), 1.0
        for _ in range(steps):  # Conjugate gradients, with Jacobi's preconditioner.
            if (size := float(residual @ (inverse * residual))) < 1e-12:
                break
            direction, before = inverse * residual + size / before * direction, size
            spread[places] = direction
            change = self.times(spread)[places] + weight * direction
            step = size / float(direction @ change)
            values, residual = values + step * direction, residual - step * change
        flat[places] = values.clip(0, 1)


@cache
def _scatters() -> Array:
    """Where to look for samples: 25 spirals, so that neighbouring pixels err differently."""
    from photograft.imaging._matting_kernels import SAMPLES

    sample, spiral = np.arange(SAMPLES), np.arange(25)[:, None]
    radius = 0.3 * 20 ** ((sample + spiral * 7 % 25 / 25) / SAMPLES)
    angle = np.pi * (sample * (3 - np.sqrt(5)) + spiral * 11 % 25 * 2 / 25)
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], -1).astype(np.float32)


def nearest_pixels(regions: list[Array]) -> Array:
    """For each region and each pixel, the flat index of the region's nearest pixel."""
    nearest = np.empty((len(regions), *regions[0].shape), np.int32)
    for region, indices in zip(regions, nearest, strict=True):
        _, labels = cv2.distanceTransformWithLabels(
            (~region).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        indices[:] = np.flatnonzero(region)[labels - 1]
    return nearest
