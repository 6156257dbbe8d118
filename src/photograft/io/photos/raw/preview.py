"""Learning a camera's tone curve from the preview that it stores in a RAW file."""

from collections.abc import Iterator

import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.colour_space import LUMA, from_linear, to_linear, to_unit
from photograft.imaging.raw.tone import Tone
from photograft.imaging.resample import resize, shape_within

_SIDE = 96
_LEAST_CORRELATION = 0.8
_FLAT = 0.02
"""Tones that deviate less than this show nothing to compare."""


def cameras_tone(light: Array, preview: Array | None) -> Tone:
    """From a small picture in linear sRGB. Without a preview that shows it, the standard curve."""
    if preview is None:
        return Tone.standard()
    scene, shown = (light @ LUMA).clip(0), to_linear(to_unit(preview)) @ LUMA
    pairs = []
    for own, cameras in _framings(scene, shown):
        shape = shape_within(own.shape, min(_SIDE, max(cameras.shape)))
        pairs.append((resize(own, shape).ravel(), from_linear(resize(cameras, shape)).ravel()))
    likeness, pair = max(((_likeness(*pair), pair) for pair in pairs), key=lambda each: each[0])
    return Tone.matching(*pair) if likeness >= _LEAST_CORRELATION else Tone.standard()


def _framings(scene: Array, shown: Array) -> Iterator[tuple[Array, Array]]:
    """A preview may be stretched, have black bars, be cropped to another format, or be turned."""
    for turns in range(4):
        turned = np.ascontiguousarray(np.rot90(shown, turns))
        yield scene, turned
        yield scene, _middle(turned, scene.shape)
        yield _middle(scene, turned.shape), turned


def _middle(plane: Array, proportions: Shape) -> Array:
    scale = min(np.divide(plane.shape, proportions))
    top, left = np.rint((plane.shape - np.multiply(proportions, scale)) / 2 - 0.01).astype(int)
    return plane[top : len(plane) - top, left : plane.shape[1] - left]


def _likeness(light: Array, tones: Array) -> float:
    """The correlation with the tones of the light, once that has their histogram."""
    if tones.std() < _FLAT:
        return _LEAST_CORRELATION if from_linear(light).std() < _FLAT else 0.0
    if from_linear(light).std() < _FLAT / 10:
        return 0.0
    matched = np.sort(tones)[light.argsort().argsort()]
    return float(np.corrcoef(matched, tones)[0, 1])
