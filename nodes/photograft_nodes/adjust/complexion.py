"""Taking a colour cast off skin."""

import cv2
import numpy as np

from photograft.imaging.colour_space import LUMA, from_linear, to_linear
from photograft.imaging.resample import centres, resize_part
from photograft.sdk import node
from photograft.values import Array, Image, Labels, Mask, Window
from photograft_nodes.composite.toning import colour_beyond_toning
from photograft_nodes.ranges import Fraction

_SIZE = 512
_LUMINANCE = 0.28
"""Skin is judged as if exposed to this, an L* of 60, so its own lightness plays no part."""
_HUES = np.radians([44, 60])
_CHROMAS = 18.0, 36.0
_STRONGEST_GAIN = 1.4
_TONED = 7.0
"""In a*b*. A photo is toned if its colours stray less than this from those of their lightness."""


@node("adjust.complexion", version=3, migrations={2: lambda saved: saved.retire("spare_toned")})
def complexion(
    image: Image,
    skin: Mask,
    labels: Labels = Labels(),
    amount: Fraction = 1.0,
) -> Image:
    """Balance the light so that each face's skin has a natural hue. Its luminance stays.

    Skin of any lightness that is within the natural range of hues and saturations is left as it
    is, and so is a grey or a sepia photo. The whole picture is changed, each part
    as the nearest face asks.
    """
    small = image.within(_SIZE)
    light, selected = to_linear(small.srgb()), skin.at(small.shape)
    if not amount or not selected.any() or np.ptp(light, axis=2).max() < 0.01:
        return image
    if _is_toned(small):
        return image
    faces = [face.at(small.shape) * selected for face in labels.named("face")]
    places = centres(small.shape) * small.shape[::-1]
    total, weights = np.zeros_like(light), np.zeros_like(light[..., :1])
    for area in [face for face in faces if face.any()] or [selected]:
        inside = area > area.max() / 2
        distances = ((places - places[inside].mean(axis=0)) ** 2).sum(axis=2, keepdims=True)
        nearness = (1 + distances / inside.sum()) ** -3
        total += nearness * np.log(_gains(_well_lit(light[inside])))
        weights += nearness
    gains = np.exp(amount * total / weights)

    def draw(window: Window) -> Array:
        before = to_linear(image.region(window))
        after = before * resize_part(gains, image.shape, window)
        kept = np.maximum(before @ LUMA, 1e-6) / np.maximum(after @ LUMA, 1e-6)
        return from_linear(after * kept[..., None])

    return image.redrawn(draw)


def _is_toned(image: Image) -> bool:
    """Whether each pixel's colour follows from its lightness, as in a sepia print."""
    lab = image.within(64).lab().reshape(-1, 3)
    return bool(np.quantile(colour_beyond_toning(lab), 0.98) < _TONED)


def _well_lit(colours: Array) -> Array:
    """The usual colour of the brighter half. Shadows take the colour of whatever is near."""
    luminance = colours @ LUMA
    usual: Array = colours[luminance >= np.median(luminance)].mean(axis=0)
    return usual


def _gains(skin: Array) -> Array:
    """What takes a linear colour to the nearest natural one."""
    exposed = (skin + 1e-4) * _LUMINANCE / ((skin + 1e-4) @ LUMA)
    lightness, a, b = cv2.cvtColor(np.array([[exposed]], np.float32), cv2.COLOR_LRGB2Lab).ravel()
    hue = np.clip(np.arctan2(b, a), *_HUES)
    chroma = np.clip(a * np.cos(hue) + b * np.sin(hue), *_CHROMAS)
    lab = np.array([[[lightness, chroma * np.cos(hue), chroma * np.sin(hue)]]], np.float32)
    gains: Array = cv2.cvtColor(lab, cv2.COLOR_Lab2LRGB).ravel() / exposed
    return gains.clip(1 / _STRONGEST_GAIN, _STRONGEST_GAIN)
