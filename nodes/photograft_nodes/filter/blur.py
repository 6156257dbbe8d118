"""Blurring and sharpening."""

import math
from typing import Annotated

import cv2
import numpy as np

from photograft.sdk import Length, Range, node
from photograft.values import Array, Image, Window
from photograft_nodes.composite.modes import as_rgb, luminosity
from photograft_nodes.ranges import Angle, Radius


@node("filter.gaussian_blur")
def gaussian_blur(image: Image, radius: Radius = 0.005) -> Image:
    """Soften the picture. The radius is a fraction of its diagonal."""
    return image.blurred(radius * image.diagonal) if radius else image


@node("filter.motion_blur")
def motion_blur(
    image: Image,
    distance: Annotated[float, Length(0, 0.5, slider=(0, 0.1))] = 0.02,
    angle: Angle = 0.0,
) -> Image:
    """Smear the picture along a line. At an angle of 0 it is level, and at 90 upright."""
    if not distance:
        return image
    kernel = _line(distance * image.diagonal, math.radians(angle))

    def smeared(array: Array) -> Array:
        if 1 in kernel.shape and kernel.size > 1:
            # Level or upright, it is a mix of two box filters, whose cost does not grow.
            sizes = ([max(n - less, 1) for n in kernel.shape[::-1]] for less in (0, 2))
            outer, inner = (cv2.blur(array, size, borderType=cv2.BORDER_REFLECT) for size in sizes)
            share = float(kernel[0, 0]) * kernel.size
            soft: Array = cv2.addWeighted(outer, share, inner, 1 - share, 0, dst=outer)
        else:
            soft = cv2.filter2D(array, -1, kernel, borderType=cv2.BORDER_REFLECT)
        return soft

    return image.filtered(smeared, reach=max(kernel.shape) // 2)


@node("filter.unsharp_mask")
def unsharp_mask(
    image: Image,
    amount: Annotated[float, Range(0, 5, slider=(0, 2))] = 0.6,
    radius: Annotated[float, Length(0, 0.5, slider=(0, 0.01))] = 0.0008,
    threshold: Annotated[float, Range(0, 1, slider=(0, 0.1))] = 0.0,
    keep_colour: bool = False,
) -> Image:
    """Sharpen, by adding the difference from a blurred copy wherever it is over the threshold.

    With `keep_colour` only the luminosity changes, so edges gain no coloured fringe. A large radius
    gives local contrast.
    """
    if not (amount and radius):
        return image
    soft = gaussian_blur(image, radius)

    def draw(window: Window) -> Array:
        pixels = image.region(window)
        detail = pixels - soft.region(window)
        if keep_colour:
            detail = as_rgb(luminosity(detail))
        if threshold:
            # It fades in, from half of the threshold to one and a half times it.
            share = np.abs(detail).reshape(len(detail), -1)
            cv2.addWeighted(share, 1 / threshold, share, 0, -0.5, dst=share)
            detail *= share.clip(0, 1, out=share).reshape(detail.shape)
        sharp: Array = cv2.scaleAdd(detail, amount, pixels, dst=detail)
        if sharp.min(initial=0) < 0:
            np.maximum(sharp, pixels.clip(-np.inf, 0), out=sharp)
        return sharp

    return image.redrawn(draw)


def _line(length: float, angle: float) -> Array:
    """A kernel that averages along a line through its middle."""
    steps = 4 * math.ceil(length)
    along = ((np.arange(steps) + 0.5) / steps - 0.5) * length
    offsets = np.outer(along, [math.sin(angle), math.cos(angle)]).round(9)
    reach = np.ceil(np.abs(offsets).max(axis=0)).astype(int)
    edges = [np.arange(-side, side + 2) - 0.5 for side in reach]
    kernel: Array = np.histogramdd(offsets, edges)[0] / steps
    return kernel
