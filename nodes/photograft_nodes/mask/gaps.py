"""Finding a backdrop, such as the sky, where it shows through what stands before it."""

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.values import Array, Image

_BINS = 24
_LOWEST, _HIGHEST = (-5, -60, -60), (105, 60, 60)
_ALONG_THE_TOP = 0.25
_LEAST_RATIO = 8
"""How much more common a gap's colour must be on the backdrop than off it."""


def with_gaps(likelihood: Array, image: Image) -> Array:
    """A backdrop's likelihood, raised in arches and gaps. That of anything else is unchanged.

    Patches take the sky in an arch for a part of the wall. But it is as smooth as the sky, lies at
    a height where sky is seen, and has a colour that the photo shows almost nowhere else.
    """
    if (likelihood[0] > 0.8).mean() < _ALONG_THE_TOP:
        return likelihood
    prior = resize(likelihood.astype(np.float32), image.shape)
    inside, outside = prior > 0.8, prior < 0.2
    if not (inside.any() and outside.any()):
        return likelihood
    planes = [cv2.blur(plane, (3, 3)) for plane in cv2.split(image.lab())]
    bins = np.zeros(image.shape, np.int16)
    for plane, lowest, highest in zip(planes, _LOWEST, _HIGHEST, strict=True):
        steps = ((plane - lowest) / (highest - lowest) * _BINS).clip(0, _BINS - 1)
        bins = bins * _BINS + steps.astype(np.int16)
    coloured = (_density(bins[inside]) > _LEAST_RATIO * _density(bins[outside]))[bins]
    roughness = cv2.morphologyEx(planes[0], cv2.MORPH_GRADIENT, np.ones((3, 3)))
    smooth = roughness <= max(np.percentile(roughness[inside][::16], 90), 1)
    gaps = coloured & smooth & (inside.mean(axis=1) > 0.1)[:, None]
    cores = cv2.morphologyEx(gaps.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
    found = coloured & (cv2.dilate(cores, np.ones((7, 7))) > 0)
    raised: Array = np.maximum(prior, found * np.float32(0.95))
    return raised


def _density(bins: Array) -> Array:
    """The share of the pixels in each bin of Lab, smoothed over neighbouring bins."""
    shares = np.bincount(bins, minlength=_BINS**3).reshape((_BINS,) * 3) / len(bins)
    for axis in range(3):
        shares = 0.7 * shares + 0.15 * (np.roll(shares, 1, axis) + np.roll(shares, -1, axis))
    density: Array = shares.ravel() + 1e-5
    return density
