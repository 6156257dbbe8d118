"""A small copy of a picture to take statistics of, without drawing all of it."""

import numpy as np

from photograft.imaging.deferred import is_large
from photograft.imaging.resample import resize, shape_within
from photograft.imaging.threads import side_by_side
from photograft.values import Array, Image, Window

_SIZE = 256


def glimpse(image: Image) -> Image:
    """Of a large image, only a seventh of the rows are drawn."""
    (height, width), (rows, columns) = image.shape, shape_within(image.shape, _SIZE)
    if image.alpha is not None or not is_large(image.shape):
        return image.within(_SIZE)

    def mean(row: int) -> Array:
        top, bottom = ((7 * row + part) * height // (7 * rows) for part in (3, 4))
        middle = Window(slice(top, max(bottom, top + 1)), slice(0, width))
        return resize(image.region(middle).mean(axis=0, keepdims=True), (1, columns))

    return Image(np.concatenate(side_by_side(mean, range(rows))))
