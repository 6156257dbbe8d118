"""Whitening teeth and eyes."""

from typing import Annotated

from photograft.sdk import AtSize, node
from photograft.values import Array, Image, Mask, Window
from photograft_nodes.composite.apply import mix
from photograft_nodes.composite.modes import as_rgb, luminosity
from photograft_nodes.ranges import Fraction

_LIFT = 0.4


@node("adjust.whiten")
def whiten(
    image: Image,
    mask: Annotated[Mask, AtSize(3072)],
    amount: Fraction = 0.5,
    bleach: Fraction = 0.7,
) -> Image:
    """Brighten what a mask selects, and with `bleach` take its stain or redness out.

    Light is multiplied, less so near white. Shading stays, and nothing glows in a dim photo.
    """

    def whitened(window: Window) -> Array:
        pixels = image.region(window)
        tone = luminosity(pixels)
        paler = pixels + bleach * (as_rgb(tone) - pixels)
        lifted: Array = paler * as_rgb(1 + _LIFT * (1 - tone).clip(0, 1))
        return lifted

    return mix(image, whitened, mask, amount)
