"""Applying an edit inside a mask: the one place where that is done."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from photograft.sdk import Range, node
from photograft.values import Image, Mask


@node("composite.apply")
def apply(
    image: Image,
    edit: Image,
    mask: Mask | None = None,
    opacity: Annotated[float, Range(0, 1)] = 1.0,
) -> Image:
    """Show an edited version of the image inside a mask, or everywhere if none is wired."""
    edit = edit.resized(image.shape).in_profile(image.profile)
    weight = opacity * (mask.at(image.shape) if mask else np.ones(image.shape, np.float32))
    pixels = edit.pixels - image.pixels
    pixels *= weight[..., None]
    pixels += image.pixels
    return replace(image, pixels=pixels)
