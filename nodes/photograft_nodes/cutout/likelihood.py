"""Colour models that give a likelihood for `cutout.graph_cut` (Photosketcher, equation 1).

A likelihood is a mask that holds P(object) / (P(object) + P(background)) for each pixel's colour.
"""

from collections.abc import Callable
from typing import Annotated, Literal, TypeAlias

import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.sdk import PhotograftError, Range, WorkingImage, node
from photograft.values import Array, Image, Mask, Trimap
from photograft_nodes.cutout.colours import WorkingTrimap
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, marks_at, with_both_sides
from photograft_nodes.cutout.mixture import (
    COMPONENTS,
    SAMPLES,
    VARIANCE_FLOOR,
    fit_mixture,
    sample_colours,
)

Components: TypeAlias = Annotated[int, Range(1, 64, slider=(1, 12))]
Samples: TypeAlias = Annotated[int, Range(100, 1_000_000, slider=(500, 20_000))]
VarianceFloor: TypeAlias = Annotated[float, Range(1e-6, 100, slider=(0, 10))]

_LARGEST_ODDS = 16.0
"""Larger log odds do not fit in a float32 probability."""


@node("cutout.mixtures")
def mixtures(
    image: WorkingImage,
    trimap: WorkingTrimap = None,
    components: Components = COMPONENTS,
    samples: Samples = SAMPLES,
    variance_floor: VarianceFloor = VARIANCE_FLOOR,
) -> Mask:
    """How likely each colour is to be the object's, by a Gaussian mixture of each marked side.

    The mixtures are fitted in L*a*b* on so many samples. `variance_floor` adds to each variance.
    """

    def log_density(known: Array, colours: Array) -> Array:
        return fit_mixture(known, components=components, floor=variance_floor).log_density(colours)

    return _likelihood(image, trimap, samples, log_density)


@node("cutout.sklearn")
def sklearn_mixtures(
    image: WorkingImage,
    trimap: WorkingTrimap = None,
    components: Components = COMPONENTS,
    samples: Samples = SAMPLES,
    variance_floor: VarianceFloor = VARIANCE_FLOOR,
    covariance: Literal["full", "tied", "diag", "spherical"] = "full",
) -> Mask:
    """The likelihood of `cutout.mixtures`, from scikit-learn's GaussianMixture."""
    from sklearn.mixture import GaussianMixture

    def log_density(known: Array, colours: Array) -> Array:
        count = min(components, len(np.unique(known, axis=0)))
        model = GaussianMixture(
            count, covariance_type=covariance, reg_covar=variance_floor, random_state=0
        )
        rows = np.resize(known, (max(len(known), 2), 3))  # It refuses a single sample.
        return np.asarray(model.fit(rows.astype(np.float64)).score_samples(colours))

    return _likelihood(image, trimap, samples, log_density)


def as_probability(odds: Array) -> Array:
    """From log odds."""
    return sigmoid(odds.clip(-_LARGEST_ODDS, _LARGEST_ODDS))


def as_odds(probability: Array) -> Array:
    """Log odds, as float32."""
    low, high = as_probability(np.array([-np.inf, np.inf]))
    clipped = probability.astype(np.float64).clip(low, high)
    odds: Array = np.log(clipped / (1 - clipped)).astype(np.float32)
    return odds


def _likelihood(
    image: Image, trimap: Trimap | None, samples: int, log_density: Callable[[Array, Array], Array]
) -> Mask:
    marks, lab = marks_at(image.shape, trimap), image.lab()
    if OBJECT not in marks and BACKGROUND not in marks:
        raise PhotograftError("Nothing is marked. Wire a trimap, from a lasso or from scribbles.")
    marks = with_both_sides(marks)
    if OBJECT not in marks or BACKGROUND not in marks:
        return Mask(marks == OBJECT)
    desired, undesired = (
        log_density(sample_colours(lab, marks == mark, samples), lab.reshape(-1, 3))
        for mark in (OBJECT, BACKGROUND)
    )
    return Mask(as_probability(desired.astype(np.float64) - undesired).reshape(image.shape))
