"""Removing haze."""

from functools import partial

import cv2
import numpy as np

from photograft.imaging.arithmetic import scaled
from photograft.imaging.colour_space import LUMA, from_linear, to_linear
from photograft.imaging.resample import blur, resize_part
from photograft.sdk import node
from photograft.values import Array, Image, Window
from photograft_nodes.adjust.local import guided_coefficients
from photograft_nodes.composite.modes import as_rgb, extremes
from photograft_nodes.ranges import Signed

_ANALYSIS_SIZE = 600
_PATCH, _SMOOTHING = 0.006, 0.011
"""Radii, as shares of the diagonal."""
_KEPT = 0.1
"""The share of the haze that always stays, since without any a landscape looks flat."""
_VEIL = 0.12
"""The haze that a negative amount adds even to what is near."""


@node("adjust.dehaze")
def dehaze(image: Image, amount: Signed = 0.4) -> Image:
    """Take away the veil that haze lays over what is far off. A negative amount adds one.

    This is the dark channel prior of He, Sun and Tang (2009): without haze, a patch is dark in at
    least one channel.
    """
    if not amount:
        return image
    small = image.within(_ANALYSIS_SIZE)
    light = to_linear(small.srgb())
    patches = blur(light, _PATCH * small.diagonal)
    air = _airlight(patches)
    haze = extremes(scaled(patches, 1 / air))[0].clip(0, 1)
    guide = cv2.transform(light, LUMA[None])
    model = guided_coefficients(guide, haze, round(_SMOOTHING * small.diagonal), 1e-4)

    def cleared(window: Window, pixels: Array) -> Array:
        slope, offset = (resize_part(plane, image.shape, window) for plane in model)
        linear = to_linear(pixels)
        luminance = cv2.transform(linear, LUMA[None])
        thickness = (slope * luminance + offset).clip(0, 1)
        veil = amount * ((1 - _KEPT) * thickness + (_VEIL if amount < 0 else 0))
        # No pixel has more haze than its darkest channel, so none is pushed below black.
        relative = scaled(linear, 1 / air)
        transmission = 1 - np.minimum(veil, extremes(relative)[0].clip(0, 1))
        clear = scaled((relative - 1) / as_rgb(transmission) + 1, air)
        if amount > 0:  # Half the change is of luminance alone, or colours would turn garish.
            gain = (cv2.transform(clear, LUMA[None]) + 1e-6) / (luminance + 1e-6)
            clear = cv2.addWeighted(clear, 0.5, linear * as_rgb(gain), 0.5, 0)
        return from_linear(clear)

    return image.redrawn(lambda window: image.recoloured(window, partial(cleared, window)))


def _airlight(patches: Array) -> Array:
    """The colour of the haze: that of the brighter half of the haziest patches."""
    dark = extremes(patches)[0]
    haziest = patches[dark >= np.quantile(dark, 0.95)]
    brightness = haziest @ LUMA
    air: Array = haziest[brightness >= np.median(brightness)].mean(axis=0).clip(0.02)
    return air
