"""A signature or a logo, at the same place and size in photos of any shape."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from photograft.imaging.resample import blur
from photograft.sdk import Length, PhotograftError, node, read_photo
from photograft.values import Colour, Image, Window
from photograft_nodes.composite.apply import patched
from photograft_nodes.generate.text import lettering
from photograft_nodes.ranges import Fraction

Anchor = Literal[
    "top left",
    "top",
    "top right",
    "left",
    "centre",
    "right",
    "bottom left",
    "bottom",
    "bottom right",
]

_EM, _WEIGHT, _LINE_SPACING = 256, 0.4, 1.15
_SHADOW_REACH, _SHADOW_DARKNESS = 0.04, 0.6


@node("composite.watermark")
def watermark(
    image: Image,
    text: str = "",
    logo: Path | None = None,
    anchor: Anchor = "bottom right",
    size: Annotated[float, Length(0.002, 1, slider=(0.01, 0.2))] = 0.025,
    margin: Annotated[float, Length(0, 0.5, slider=(0, 0.1))] = 0.02,
    opacity: Fraction = 0.8,
    colour: Colour = Colour(1, 1, 1),
    font: Path | None = None,
) -> Image:
    """Sign the picture in a corner, with text or else with a logo's file.

    `size` is the height of a line of text, and half that of a logo. Either is made smaller if it
    would not fit between the margins. Text has a faint shadow, so that it shows on any ground.
    """
    if logo:
        mark, lines = read_photo(logo, sidecars=False).in_working_space(), 2.0
    elif text.strip():
        mark = _written(text, colour, font)
        lines = mark.shape[0] / _EM
    else:
        raise PhotograftError("Set its text or its logo.")
    inked = Window.whole(mark.shape) if mark.alpha is None else Window.covering(mark.alpha)
    if inked.is_empty or not opacity:
        return image
    height = size * image.diagonal * lines * (1 if logo else inked.shape[0] / mark.shape[0])
    gap = min(round(margin * image.diagonal), (min(image.shape) - 1) // 3)
    room = np.array(image.shape) - 2 * gap
    zoom = min(height / inked.shape[0], *(room / inked.shape))
    rows, columns = np.maximum(np.rint(np.multiply(inked.shape, zoom)), 1).astype(int).tolist()
    down = 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5
    across = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
    top, left = (gap + np.rint((room - (rows, columns)) * (down, across))).astype(int).tolist()
    mark = mark.cropped(inked).resized((rows, columns)).in_profile(image.profile)
    return _laid(image, mark, Window.whole(mark.shape).moved(left, top), opacity)


def _written(text: str, colour: Colour, font: Path | None) -> Image:
    block = lettering(text, font, _EM, _WEIGHT, _LINE_SPACING)
    ink = np.pad(block, _EM // 8) / np.float32(255)
    shadow = _SHADOW_DARKNESS * blur(ink, _SHADOW_REACH * _EM) * (1 - ink)
    behind = 0.0 if sum(colour.rgb) > 1 else 1.0  # Dark text gets a light one.
    alpha = np.where(ink + shadow > 1 / 255, ink + shadow, 0)
    share = (ink / np.maximum(alpha, 1e-6)).clip(0, 1)[..., None]
    return Image(share * colour.rgb + (1 - share) * behind, alpha)


def _laid(image: Image, mark: Image, window: Window, opacity: float) -> Image:
    """The mark shows also where the image is transparent."""
    coverage = opacity * (np.ones(mark.shape, np.float32) if mark.alpha is None else mark.alpha)
    if image.alpha is None:
        return patched(image, window, mark.pixels, coverage)
    alpha = image.alpha.copy()
    alpha[window] += coverage * (1 - alpha[window])
    shown = coverage / np.maximum(alpha[window], 1e-6)
    return patched(image, window, mark.pixels, shown).changed(alpha=alpha)
