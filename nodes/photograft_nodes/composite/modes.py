"""The blend modes of W3C's "Compositing and Blending Level 1", section 10, and three others.

Each takes the backdrop and the source, as float32 of (rows, columns, 3).
"""

from collections.abc import Callable
from typing import Literal, TypeAlias

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least
from photograft.values import Array, Image

Blend: TypeAlias = Literal[
    "normal", "darken", "multiply", "colour-burn", "linear-burn", "lighten", "screen",
    "colour-dodge", "add", "overlay", "soft-light", "hard-light", "difference", "exclusion",
    "subtract", "hue", "saturation", "colour", "luminosity",
]  # fmt: skip

_LUMINOSITY = np.array([[0.3, 0.59, 0.11]], np.float32)
_TINY = 1e-12


def blended(backdrop: Array, source: Array, mode: Blend) -> Array:
    """Where a mode is defined from 0 to 1 only, the backdrop's light beyond that is kept."""
    if mode in _UNBOUNDED:
        return _UNBOUNDED[mode](backdrop, source)
    if not source.strides[0]:  # The rows of a flat colour are all one, so one is worked on.
        source = source[:1]
    source = source if is_bounded(source) else source.clip(0, 1)
    if is_bounded(backdrop):
        return _BOUNDED[mode](backdrop, source)
    bounded = backdrop.clip(0, 1)
    result: Array = _BOUNDED[mode](bounded, source) + (backdrop - bounded)
    return result


def as_rgb(plane: Array) -> Array:
    """One channel as three. Arithmetic on these is far quicker than broadcasting."""
    tripled: Array = cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)
    return tripled


def extremes(pixels: Array) -> tuple[Array, Array]:
    """Each pixel's least and greatest channel."""
    red, green, blue = (cv2.extractChannel(pixels, channel) for channel in range(3))
    low, high = np.minimum(red, green), np.maximum(red, green, out=red)
    return np.minimum(low, blue, out=low), np.maximum(high, blue, out=high)


def luminosity(pixels: Array) -> Array:
    """Brightness as Photoshop and the specification reckon it, from gamma-encoded channels."""
    grey: Array = cv2.transform(pixels, _LUMINOSITY)
    return grey


def with_luminosity(pixels: Array, target: Array) -> Array:
    """SetLum: the same hue at another luminosity, giving up saturation to stay within 0 to 1."""
    result = as_rgb(target - luminosity(pixels))
    result += pixels
    if is_bounded(result):
        return result
    low, high = extremes(result)
    room = np.minimum(
        target / at_least(target - low, _TINY), (1 - target) / at_least(high - target, _TINY)
    )
    return away_from_grey(result, target, room.clip(0, 1))


def away_from_grey(pixels: Array, grey: Array, gain: Array) -> Array:
    """With each pixel's distance from its own grey multiplied by its own gain."""
    result: Array = as_rgb(grey) - pixels
    result *= as_rgb(1 - gain)
    result += pixels
    return result


def clamped(changed: Array, pixels: Array, top: float) -> Array:
    """From 0 to `top`, or to the old value of a pixel that was beyond that already."""
    within: Array = np.minimum(at_least(changed, 0), at_least(pixels, top))
    return within


def is_bounded(values: Array) -> bool:
    """Whether all lie from 0 to 1."""
    return bool(values.min(initial=0) == 0 and values.max(initial=1) == 1)


def _with_saturation_of(pixels: Array, model: Array) -> Array:
    (low, high), (model_low, model_high) = extremes(pixels), extremes(model)
    gain = (model_high - model_low) / np.maximum(high - low, _TINY)
    result: Array = (pixels - as_rgb(low)) * as_rgb(gain)
    return result


def _overlay(b: Array, s: Array) -> Array:
    """Multiply the backdrop's darker half by the source, and screen its lighter half."""
    room = 1 - b
    result: Array = np.minimum(room, b, out=room) * (s + s - 1)
    result += b
    return result


def _soft_light(b: Array, s: Array) -> Array:
    lifted = np.where(b <= 0.25, ((16 * b - 12) * b + 4) * b, np.sqrt(b))
    push = 2 * s - 1
    result: Array = b + push.clip(-1, 0) * b * (1 - b) + push.clip(0, 1) * (lifted - b)
    return result


_Mode: TypeAlias = Callable[[Array, Array], Array]
_UNBOUNDED: dict[Blend, _Mode] = {
    "normal": lambda b, s: s,
    "darken": np.minimum,
    "multiply": np.multiply,
    "lighten": np.maximum,
    "difference": lambda b, s: np.abs(b - s),
}
_BOUNDED: dict[Blend, _Mode] = {
    "colour-burn": lambda b, s: 1 - np.minimum(1, (1 - b) / np.maximum(s, _TINY)),
    "linear-burn": lambda b, s: np.maximum(b + s - 1, 0),
    "screen": lambda b, s: b + s - b * s,
    "colour-dodge": lambda b, s: np.minimum(1, b / np.maximum(1 - s, _TINY)),
    "add": lambda b, s: np.minimum(b + s, 1),
    "overlay": _overlay,
    "soft-light": _soft_light,
    "hard-light": lambda b, s: _overlay(s, b),
    "exclusion": lambda b, s: b + s - 2 * b * s,
    "subtract": lambda b, s: np.maximum(b - s, 0),
    "hue": lambda b, s: with_luminosity(_with_saturation_of(s, b), luminosity(b)),
    "saturation": lambda b, s: with_luminosity(_with_saturation_of(b, s), luminosity(b)),
    "colour": lambda b, s: with_luminosity(s, luminosity(b)),
    "luminosity": lambda b, s: with_luminosity(b, luminosity(s)),
}


def ceiling(image: Image) -> float:
    """The greatest value that the photo's file can hold."""
    return np.inf if image.depth == 32 else 1.0
