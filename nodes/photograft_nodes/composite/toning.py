"""Telling grey and sepia photos from those in colour, and keeping an edit to their tones."""

import numpy as np

from photograft.sdk import node
from photograft.values import Array, Image, Window
from photograft_nodes.composite.modes import luminosity

_STRAY, _STRONGEST_TONING = 9.0, 24.0
"""In a*b*: how far a toned photo's colours may stray from those of their lightness, and how strong
they may be. In a face before a black wall colour follows lightness too, but it is stronger."""
_STEPS = np.linspace(0, 1, 256)


@node("adjust.keep_toning", advanced=True)
def keep_toning(image: Image, edit: Image) -> Image:
    """The edit of an image. If the image is grey or toned, as a sepia print is, the edit is too.

    It then changes only the lightness, so that make-up puts no colour on a black and white photo.
    """
    lab = (small := image.within(128)).lab().reshape(-1, 3)
    is_faint = np.quantile(np.hypot(lab[:, 1], lab[:, 2]), 0.98) < _STRONGEST_TONING
    if not (is_faint and np.quantile(colour_beyond_toning(lab), 0.998) < _STRAY):
        return edit
    colours = small.pixels.reshape(-1, 3)
    tones = luminosity(small.pixels).ravel()
    fitted = np.linalg.lstsq(np.vander(tones, 5), colours - tones[:, None])[0]
    tints = (np.vander(_STEPS.clip(tones.min(), tones.max()), 5) @ fitted).astype(np.float32)
    edit = edit.resized(image.shape).in_profile(image.profile)

    def toned(pixels: Array) -> Array:
        tone = luminosity(pixels)
        colour: Array = tone[..., None] + tints[np.rint(tone.clip(0, 1) * 255).astype(np.uint8)]
        return colour

    def draw(window: Window) -> Array:
        before, after = image.region(window), edit.region(window)
        # As a difference, so that what the edit left alone keeps its own pixels.
        return before if np.array_equal(before, after) else before + (toned(after) - toned(before))

    return edit.redrawn(draw)


def colourfulness(image: Image) -> float:
    """Its mean `colour_beyond_toning`, which is about 0 for a grey or a toned picture."""
    return float(colour_beyond_toning(image.lab().reshape(-1, 3)).mean())


def colour_beyond_toning(lab: Array) -> Array:
    """For rows of L*a*b*, how far each one's colour is from the usual one of its lightness."""
    powers = np.vander(lab[:, 0] / 100, 5)
    unexplained = lab[:, 1:] - powers @ np.linalg.lstsq(powers, lab[:, 1:])[0]
    distance: Array = np.hypot(*unexplained.T)
    return distance
