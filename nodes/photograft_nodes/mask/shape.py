"""Changing a mask's outline."""

from typing import Annotated

from photograft.sdk import Length, node
from photograft.values import Mask
from photograft.values.resample import blur


@node("mask.feather")
def feather(mask: Mask, radius: Annotated[float, Length(0, 0.5, (0, 0.05))] = 0.002) -> Mask:
    """Soften the mask's edge. The radius is a fraction of the photo's diagonal."""
    return Mask(blur(mask.coverage, radius * mask.diagonal).clip(0, 1))
