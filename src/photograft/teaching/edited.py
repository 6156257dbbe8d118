"""A photo as it was edited elsewhere, brought into the frame of its original."""

import math

import numpy as np

from photograft.engine.context import WORKING_SIZE, Photo
from photograft.errors import FileError
from photograft.imaging.align import Alignment, align
from photograft.imaging.colour_space import LUMA
from photograft.imaging.resample import shape_within
from photograft.values import Image, Shape

EDITED_SIZE = 640
"""The long side, in pixels, at which a lesson keeps its edited photo."""


def aligned_edit(edited: Photo, original: Image, name: str) -> Image:
    """The edited photo in sRGB and in the original's frame. What was cropped away is transparent.

    It is never enlarged, so that it is as sharp as the original at the same size.

    Parameters
    ----------
    edited
        It may be smaller, cropped, straightened, mirrored or corrected for the lens.
    original, name
        The picture that it was made from, and that photo's name for the error if it was not.
    """
    return laid_over(edited.load(WORKING_SIZE), edited.name, original, name)[0]


def laid_over(image: Image, title: str, original: Image, name: str) -> tuple[Image, Alignment]:
    """As `aligned_edit`, for a picture and its title, and with the map between the two."""
    pixels = image.srgb()
    alignment = align(original.srgb() @ LUMA, pixels @ LUMA)
    if alignment is None:
        raise FileError(f"{title} is not an edit of {name}: it shows something else.")
    side = round(max(original.shape) * alignment.scale(original.shape, image.shape))
    shape = shape_within(original.shape, min(side, EDITED_SIZE))
    warped, inside = alignment.warp(pixels, shape)
    if image.alpha is not None:
        inside &= alignment.warp(image.alpha, shape)[0] > 0.99
    if not inside.any():
        raise FileError(f"{title} is transparent, so it shows no edit of {name}.")
    alpha = None if inside.all() else inside.astype(np.float32)
    return Image(warped.clip(0, 1), alpha), alignment


def turn_of(alignment: Alignment, original: Shape, edited: Shape) -> float:
    """By how many degrees clockwise a photo was turned, from the shapes before and after."""
    (a, b), (c, d) = np.array(edited[::-1])[:, None] * alignment.weights[1:3].T / original[::-1]
    return math.degrees(math.atan2(c - b, a + d))
