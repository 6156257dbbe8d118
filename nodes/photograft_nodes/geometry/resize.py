"""Scaling to a number of pixels."""

from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np

from photograft.imaging.resample import shape_within
from photograft.sdk import Range, RenderSize, check_size, node
from photograft.values import Array, Image, Mask, Shape, Window
from photograft_nodes.geometry.frame import Picture, cropped_to

Pixels: TypeAlias = Annotated[int, Range(1, 100_000, slider=(100, 8000))]


@node("geometry.resize")
def resize(
    image: Picture,
    size: RenderSize,
    width: Pixels = 2048,
    height: Pixels = 2048,
    fit: Literal["within", "cover", "stretch"] = "within",
) -> Picture:
    """Scale an image or a mask, up or down, to a box of so many pixels.

    `within` keeps all of it and its proportions. `cover` fills the box and crops what overhangs.
    To deliver results at a size, the export's own is quicker, and enlarges nothing.
    """
    box, own = np.array([height, width]), np.array(image.shape)
    if fit == "within":
        box = np.maximum(np.round(own * (box / own).min()), 1)
    elif fit == "cover":
        kept = np.maximum(np.round(box * (own / box).min()), 1).astype(int)
        starts = (own - kept) // 2
        window = Window(*(slice(int(s), int(s + n)) for s, n in zip(starts, kept, strict=True)))
        image = cropped_to(image, window)
    shape = shape_within((int(box[0]), int(box[1])), size)
    check_size(shape)
    if isinstance(image, Mask):
        return Mask(image.at(shape))
    return _scaled(image, shape)


def _scaled(image: Image, shape: Shape) -> Image:
    """Averaging along a side that shrinks, and cubic along one that grows, which blurs less."""

    def enlarged(array: Array) -> Array:
        larger: Array = cv2.resize(array, shape[::-1], interpolation=cv2.INTER_CUBIC)
        return larger

    image = image.resized((min(shape[0], image.shape[0]), min(shape[1], image.shape[1])))
    if image.shape == shape:
        return image
    low, high = image.pixels.min(), image.pixels.max()  # A cubic overshoots these.
    if image.alpha is None:
        pixels = enlarged(image.pixels)
        return image.with_pixels(pixels.clip(low, high, out=pixels))
    # Clipped only after dividing by alpha, whose own overshoot cancels that of the colours.
    larger = image.filtered(enlarged)
    return larger.with_pixels(larger.pixels.clip(low, high))
