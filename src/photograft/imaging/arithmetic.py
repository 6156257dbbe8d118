"""Arithmetic on floats at three or four times the speed of NumPy's own, to within 0.00001."""

import cv2
import numpy as np

from photograft.imaging.arrays import Array


def exp(values: Array) -> Array:
    """The exponential of each value."""
    raised: Array = cv2.exp(np.reshape(values, (1, -1))) if np.size(values) else values
    return raised.reshape(np.shape(values))


def log(values: Array) -> Array:
    """The natural logarithm of each value. All must be above 0."""
    logs: Array = cv2.log(np.reshape(values, (1, -1))) if np.size(values) else values
    return logs.reshape(np.shape(values))


def at_least(values: Array, lowest: float) -> Array:
    """As `np.maximum`, which takes three times as long with a single number."""
    return values.clip(lowest, np.inf)


def scaled(pixels: Array, gains: Array) -> Array:
    """Each channel of (rows, columns, 3) times its gain. Broadcasting takes ten times as long."""
    product: Array = cv2.multiply(pixels, (*map(float, gains), 0.0)) if pixels.size else pixels
    return product


def channel_sum(pixels: Array) -> Array:
    """The sum of each pixel's three channels, at a tenth of NumPy's cost."""
    total: Array = cv2.transform(pixels, np.ones((1, 3)))
    return total


def channel_max(pixels: Array) -> Array:
    """The greatest of each pixel's three channels. NumPy is slow along so short an axis."""
    greatest: Array = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    return greatest


def smoothstep(x: Array) -> Array:
    """From 0 to 1 as x goes from 0 to 1, without a kink at either end."""
    x = x.clip(0, 1)
    smooth: Array = x * -2.0
    smooth += 3
    smooth *= x
    smooth *= x
    return smooth
