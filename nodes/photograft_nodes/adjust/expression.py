"""Recolouring by a formula for each channel."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import cv2
import numpy as np

from photograft.imaging.colour_space import LUMA
from photograft.sdk import Checked, node
from photograft.values import Array, Image, Mask, Window
from photograft_nodes.flow.formula import Formula, parse

_OWN, _OTHERS, _NUMBERS = ("r", "g", "b"), ("r2", "g2", "b2"), ("u", "v", "w")
_VARIABLES = *_OWN, "luma", "alpha", "x", "y", "mask", *_OTHERS, *_NUMBERS
_BRIGHTEST = 65504.0
"""The most that an EXR file holds. A division by zero gives this."""


def _parsed(text: str) -> Formula:
    return parse(text, _VARIABLES, np.float32)


PixelFormula: TypeAlias = Annotated[str, Checked(_parsed)]


@node("adjust.expression")
def expression(
    image: Image,
    red: PixelFormula = "r",
    green: PixelFormula = "g",
    blue: PixelFormula = "b",
    other: Image | None = None,
    mask: Mask | None = None,
    u: float = 0.0,
    v: float = 0.0,
    w: float = 0.0,
) -> Image:
    """Work out each channel by a formula, such as `mix(luma, r, 1.5)`.

    It can read r, g, b, luma and alpha, where white is 1; the position x and y, from 0 to 1; the
    `mask`; r2, g2 and b2 of the `other` picture; and the numbers u, v and w.
    """
    formulas = [_parsed(text) for text in (red, green, blue)]
    numbers = dict(zip(_NUMBERS, np.array([u, v, w], np.float32), strict=True))
    reads = frozenset[str]().union(*(formula.reads for formula in formulas))

    def recoloured(pixels: Array, variables: dict[str, Any]) -> Array:
        variables |= zip(_OWN, cv2.split(pixels), strict=True)
        if "luma" in reads:
            variables["luma"] = cv2.transform(pixels, LUMA[None])
        planes = (np.broadcast_to(each(variables), pixels.shape[:2]) for each in formulas)
        merged: Array = cv2.merge([np.ascontiguousarray(plane, np.float32) for plane in planes])
        if not cv2.checkRange(merged, True, -_BRIGHTEST, _BRIGHTEST)[0]:
            return np.nan_to_num(merged).clip(-_BRIGHTEST, _BRIGHTEST)
        return merged

    if all(f.reads <= {own, *_NUMBERS} for f, own in zip(formulas, _OWN, strict=True)):
        return image.mapped(lambda p: recoloured(p, {**numbers}), channelwise=True, any_gamut=True)
    surroundings = _surroundings(image, other, mask, reads)
    return image.redrawn(lambda band: recoloured(image.region(band), numbers | surroundings(band)))


def _surroundings(
    image: Image, other: Image | None, mask: Mask | None, reads: frozenset[str]
) -> Callable[[Window], dict[str, Any]]:
    """The variables of a band that are not its own colours. Unwired, `other` is the image."""
    rows, columns = image.shape
    selected = mask.resized(image.shape) if mask and "mask" in reads else None
    second = None
    if not reads.isdisjoint(_OTHERS):
        second = (other or image).resized(image.shape).in_profile(image.profile)

    def of_band(band: Window) -> dict[str, Any]:
        x, y = band.grid()
        return {
            "x": (x + 0.5) / columns,
            "y": (y + 0.5) / rows,
            "alpha": np.float32(1) if image.alpha is None else image.alpha[band],
            "mask": selected.region(band) if selected else np.float32(1),
            **dict(zip(_OTHERS, cv2.split(second.region(band)) if second else (), strict=False)),
        }

    return of_band
