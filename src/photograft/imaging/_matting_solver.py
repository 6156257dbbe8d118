"""The two halves of matting: what colour says of each pixel, and what its neighbours say."""

from functools import cache

import cv2
import numpy as np

from photograft.imaging.arithmetic import exp, log
from photograft.imaging.arrays import Array
from photograft.imaging.threads import side_by_side

_NOISE = 0.02
"""How far a colour may be from a sample of its own side, on a scale of 0 to 1."""
_TAIL_WEIGHT = 1e-4
"""The weight of a broad tail, so that a colour which neither side has is weak evidence."""
_MIXED = 0.3
"""The prior weight of a mixed pixel."""
_EPSILON = 1e-5
"""The epsilon of Levin et al. Colours that vary less than its root say nothing of coverage."""
_DATA_WEIGHT, _LEAST_VARIANCE = 0.001, 0.005
"""Beside the Laplacian, an estimate has the weight _DATA_WEIGHT / (variance + _LEAST_VARIANCE)."""
_ITERATIONS = 8
_CHUNK = 2**15
"""Pixels that one thread explains at a time."""


class Sides:
    """The colours of the pixels that are known to be the object, and to be the background."""

    def __init__(self, colours: Array, regions: list[Array]) -> None:
        from photograft.imaging._matting_kernels import spread_known

        self._nearest = np.empty((2, *regions[0].shape), np.int32)
        self._colours, pixels = np.empty((2, regions[0].size), np.int32), colours.reshape(-1, 3)

        def spread(side: int) -> None:
            region, nearest, packed = regions[side], self._nearest[side], self._colours[side]
            _, labels = cv2.distanceTransformWithLabels(
                (~region).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
            )
            spread_known(pixels, np.flatnonzero(region), labels.ravel(), nearest.ravel(), packed)

        side_by_side(spread, range(2))

    def explain(self, pixels: Array, places: Array) -> Array:
        """For pixels at places (row, column) of the picture, an array of (5, pixels).

        It holds their likelihoods as object, background and mix, then the mix's mean and mean
        square.
        """
        from photograft.imaging._matting_kernels import explain

        places = np.ascontiguousarray(places, np.float32)

        def explained(first: int) -> Array:
            own, where = pixels[first : first + _CHUNK], places[first : first + _CHUNK]
            found = np.empty((5, len(own)), np.float32)
            explain(own, where, self._nearest, self._colours, _sample_offsets(), _NOISE, found)
            return found

        if len(pixels) <= _CHUNK:
            return explained(0)
        return np.hstack(side_by_side(explained, range(0, len(pixels), _CHUNK)))


def posterior(found: Array, chance: Array) -> tuple[Array, Array]:
    """The mean and variance of each coverage, given its prior chance of being the object."""
    priors = chance, 1 - chance, _MIXED * chance * (1 - chance)
    weights = (found[:3] + _TAIL_WEIGHT * exp(log(found[:3]) / 3)) * priors
    pure, _, mixed = weights / weights.sum(0)
    mean = pure + mixed * found[3]
    return mean, np.maximum(pure + mixed * found[4] - mean**2, 0)


class Band:
    """The matting Laplacian of the 3 x 3 windows that hold an unknown pixel."""

    def __init__(self, colours: Array, unknown: Array) -> None:
        from photograft.imaging._matting_kernels import diagonal, window_bases

        centres = cv2.dilate(unknown.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        centres[[0, -1]] = centres[:, [0, -1]] = False
        width, planes = unknown.shape[1], colours.reshape(-1, 3).T.copy()
        corners = (np.flatnonzero(centres) - width - 1).astype(np.uint32)
        self._windows = corners, width, window_bases(planes, corners, width, _EPSILON)
        self._product, self.places = np.zeros(unknown.size, np.float32), np.flatnonzero(unknown)
        self.diagonal = diagonal(*self._windows, unknown.size)[self.places]

    def times(self, flat: Array) -> Array:
        """The unknown pixels' part of its product with a whole picture's values."""
        from photograft.imaging._matting_kernels import laplacian

        self._product[self.places] = 0
        laplacian(flat, *self._windows, self._product)
        return self._product.take(self.places)

    def solve(self, coverage: Array, mean: Array, variance: Array) -> None:
        """Move the unknown coverage, in place, to the estimates and to what the windows imply."""
        flat, places = coverage.reshape(-1), self.places
        weight = (_DATA_WEIGHT / (variance + _LEAST_VARIANCE)).astype(np.float32)
        inverse = (1 / (self.diagonal.clip(0) + weight)).astype(np.float32)
        values, spread = flat[places], np.zeros_like(flat)
        residual = weight * (mean - values) - self.times(flat)
        direction, before = np.zeros_like(values), 1.0
        for _ in range(_ITERATIONS):  # Conjugate gradients, with Jacobi's preconditioner.
            if (size := float(residual @ (inverse * residual))) < 1e-12:
                break
            direction, before = inverse * residual + size / before * direction, size
            spread[places] = direction
            change = self.times(spread) + weight * direction
            step = size / float(direction @ change)
            values, residual = values + step * direction, residual - step * change
        flat[places] = values.clip(0, 1)


@cache
def _sample_offsets() -> Array:
    """Where to look for samples: 25 spirals, so that neighbouring pixels err differently."""
    from photograft.imaging._matting_kernels import SAMPLES

    sample, spiral = np.arange(SAMPLES), np.arange(25)[:, None]
    radius = 0.3 * 20 ** ((sample + spiral * 7 % 25 / 25) / SAMPLES)
    angle = np.pi * (sample * (3 - np.sqrt(5)) + spiral * 11 % 25 * 2 / 25)
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], 1).astype(np.float32)
