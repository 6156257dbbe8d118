"""Gaussian mixtures of colours (Photosketcher, equation 1).

A Gaussian's log density is linear in the ten monomials of a colour, so each step of EM, and the
scoring of any number of pixels, is one small matrix product. That is what makes a scribble quick.
"""

from dataclasses import dataclass

import numpy as np

from photograft.values import Array, Value

COMPONENTS = 5
SAMPLES = 4000

VARIANCE_FLOOR = 1.0
"""In L*a*b* units, about the least visible difference. It keeps a flat colour's density finite."""

_ROW, _COLUMN = np.triu_indices(3)
_CHUNK = 8192  # Pixels whose monomials fit the processor's cache.


@dataclass(frozen=True, eq=False)
class ColourMixture(Value, tag="photograft.cutout.colour_mixture", formerly="ColourMixture"):
    weights: Array
    means: Array
    covariances: Array

    def log_density(self, colours: Array) -> Array:
        """ln P of each row of (n, 3)."""
        coefficients = self._coefficients().astype(np.float32)
        density = np.empty(len(colours), np.float32)
        for start in range(0, len(colours), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            density[chunk] = _log_sum_exp(coefficients @ _monomials(colours[chunk]))[0]
        return density

    def _coefficients(self) -> Array:
        """Times the monomials, these give each component's weighted log density."""
        precisions = np.linalg.inv(self.covariances)
        linear = np.einsum("kij,kj->ki", precisions, self.means)
        log_determinant = np.linalg.slogdet(2 * np.pi * self.covariances)[1]
        constant = np.log(self.weights) - (log_determinant + (linear * self.means).sum(1)) / 2
        quadratic = precisions[:, _ROW, _COLUMN] * np.where(_ROW == _COLUMN, -0.5, -1)
        return np.column_stack([constant, linear, quadratic])


def fit_mixture(
    colours: Array,
    start: ColourMixture | None = None,
    tolerance: float = 3e-3,
    components: int = COMPONENTS,
    floor: float = VARIANCE_FLOOR,
) -> ColourMixture:
    """Expectation-maximisation with full covariances, from an earlier mixture or k-means++."""
    monomials = _monomials(colours.astype(np.float64))
    mixture = start or _maximise(_seed_clusters(colours, components), monomials, floor)
    before = -np.inf
    for _ in range(50):
        density, shares = _log_sum_exp(mixture._coefficients() @ monomials)
        if density.mean() - before < tolerance:
            break
        mixture, before = _maximise(shares / shares.sum(0), monomials, floor), density.mean()
    return mixture


def sample_colours(lab: Array, region: Array, most: int = SAMPLES) -> Array:
    """A seeded random sample of the pixels in a boolean region."""
    places = np.flatnonzero(region)
    if len(places) > most:
        places = places[np.random.default_rng(0).integers(len(places), size=most)]
    colours: Array = lab[np.unravel_index(places, region.shape)]
    return colours


def _monomials(colours: Array) -> Array:
    monomials = np.ones((10, len(colours)), colours.dtype)
    monomials[1:4] = colours.T
    np.multiply(monomials[1 + _ROW], monomials[1 + _COLUMN], out=monomials[4:])
    return monomials


def _log_sum_exp(logs: Array) -> tuple[Array, Array]:
    """The log of each column's sum of exponentials, and those, scaled so the largest is 1."""
    peak = logs.max(0)
    shares = np.exp(np.maximum(logs - peak, -50))  # Denormal numbers are slow.
    return peak + np.log(shares.sum(0)), shares


def _maximise(shares: Array, monomials: Array, floor: float) -> ColourMixture:
    moments = shares @ monomials.T
    mass = moments[:, 0] + 1e-9
    means = moments[:, 1:4] / mass[:, None]
    products = np.empty((len(mass), 3, 3))
    products[:, _ROW, _COLUMN] = products[:, _COLUMN, _ROW] = moments[:, 4:] / mass[:, None]
    covariances = products - means[:, :, None] * means[:, None] + floor * np.eye(3)
    return ColourMixture(mass / mass.sum(), means, covariances)


def _seed_clusters(colours: Array, components: int) -> Array:
    """Which of the k-means++ seeds each colour is nearest to, as (components, n) of 0 and 1."""
    random, channels = np.random.default_rng(0), np.ascontiguousarray(colours.T, np.float64)
    distances = np.full((components, len(colours)), 1e9)
    for row in distances:
        chance = distances.min(0) + 1e-9
        seed = random.choice(len(colours), p=chance / chance.sum())
        row[:] = np.square(channels - channels[:, [seed]]).sum(0)
    nearest: Array = distances.argmin(0) == np.arange(components)[:, None]
    return nearest.astype(np.float64)
