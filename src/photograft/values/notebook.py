"""Values as small pictures, for Jupyter."""

import cv2
import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.colour_space import quantise
from photograft.imaging.resample import resize, shape_within
from photograft.values.base import Value, as_png
from photograft.values.features import Features
from photograft.values.image import Image
from photograft.values.labels import Labels
from photograft.values.mask import Mask, Trimap
from photograft.values.sketch import Sketch
from photograft.values.strokes import Strokes

_LONG_SIDE = 768
_CANVAS = (384, 512)


@as_png.register(Image | Mask | Trimap | Sketch | Strokes | Labels | Features)
def _as_png(value: Value) -> bytes | None:
    if (picture := _picture(value)) is None:
        return None
    small = resize(picture.astype(np.float32), shape_within(picture.shape[:2], _LONG_SIDE))
    bands = np.atleast_3d(quantise(small))
    if bands.shape[2] == 4:  # A notebook is a file too, and keeps what is under transparent pixels.
        bands[bands[..., 3] == 0] = 0
    return bytes(
        cv2.imencode(
            ".png", bands[..., [2, 1, 0, 3][: bands.shape[2]]] if small.ndim == 3 else bands
        )[1]
    )


def false_colours(values: Array) -> Array:
    """A map of features from 0 to 1: its three principal components, or its only channel.

    Parameters
    ----------
    values
        Of (height, width, channels).
    """
    rows = np.nan_to_num(values.astype(np.float32).reshape(-1, values.shape[2]))
    rows = rows - rows.mean(axis=0)
    if rows.shape[1] > 3:
        rows = rows @ np.linalg.eigh(rows.T @ rows)[1][:, -3:]
    low, high = np.percentile(rows, [1, 99], axis=0)
    scaled: Array = ((rows - low) / np.maximum(high - low, 1e-6)).reshape(*values.shape[:2], -1)
    return scaled if scaled.shape[2] == 1 else scaled[..., [0, 1, -1]]


def _picture(value: Value) -> Array | None:
    match value:
        case Image():
            small = value.within(_LONG_SIDE)
            return small.srgb() if small.alpha is None else np.dstack([small.srgb(), small.alpha])
        case Mask():
            return value.coverage
        case Trimap():
            return value.marks / 255
        case Sketch():
            return 1 - value.ink
        case Strokes():
            return 1 - Sketch.from_strokes(value, _CANVAS).ink
        case Labels():
            canvas = np.zeros((*_CANVAS, 3), np.float32)
            for index, name in enumerate(
                sorted(value.names, key=lambda n: -value.mask(_CANVAS, n).coverage.sum())
            ):
                colour = np.cos(2.4 * index + np.array([0, 2.1, 4.2])) * 0.35 + 0.6
                canvas += value.mask(_CANVAS, name).coverage[..., None] * (colour - canvas)
            return canvas
        case Features() if value.maps:
            colours = false_colours(next(iter(value.maps.values())))
            return np.kron(
                colours * np.ones(3), np.ones((step := max(1, 384 // max(colours.shape)), step, 1))
            )
    return None
