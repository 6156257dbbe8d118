"""Exposing a high-dynamic-range photo."""

import numpy as np

from photograft.imaging.colour_space import LUMA, to_linear
from photograft.sdk import node
from photograft.values import Image
from photograft_nodes.adjust.light import exposure

_MIDDLE_GREY = 0.18


@node("adjust.meter", advanced=True)
def meter(image: Image) -> Image:
    """Expose a floating-point photo, whose scale is arbitrary, for middle grey. Others stay.

    It goes by the geometric mean of the luminance (Reinhard and others 2002, equation 1).
    """
    if image.depth != 32:
        return image
    small = image.within(256)
    light = to_linear(small.pixels) @ LUMA
    light = light[(light > 0) & (True if small.alpha is None else small.alpha > 0.5)]
    if not light.size:
        return image
    return exposure(image, float(np.log2(_MIDDLE_GREY) - np.log2(light).mean()))
