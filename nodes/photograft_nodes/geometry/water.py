"""Standing a picture in water."""

from typing import Annotated, NamedTuple

import cv2
import numpy as np

from photograft.sdk import Length, Range, check_size, node
from photograft.values import Array, Image, Mask, Shape, Strokes, Window
from photograft_nodes.ranges import Fraction, Seed, smoothstep

_WAVES = 256
"""The ripples repeat after so many."""


class Reflected(NamedTuple):
    result: Image
    water: Mask


@node("geometry.reflect")
def reflect(
    image: Image,
    shore: Strokes = Strokes(),
    depth: Annotated[float, Range(0, 1)] = 0.5,
    ripples: Annotated[float, Length(0, 0.1, slider=(0, 0.02))] = 0.005,
    wavelength: Annotated[float, Length(0.001, 0.2, slider=(0.002, 0.03))] = 0.008,
    amount: Fraction = 1.0,
    seed: Seed = 0,
) -> Reflected:
    """Mirror the picture in rippling water below a shore line, or else below its bottom edge.

    The canvas grows until the water is `depth` times as tall as the land. Ripples get smaller
    towards the shore, as in perspective. A lower amount lets the water recede.
    """
    height, width = image.shape
    line = height - amount * (height - _shore_rows(shore, image.shape))
    rows = max(height, round(float(line.mean()) * (1 + depth * amount)))
    if line.min() >= rows:
        return Reflected(image, Mask.empty(image.shape))
    check_size((rows, width))
    waves = np.random.default_rng(seed).standard_normal((_WAVES, _WAVES, 2), np.float32)
    waves = cv2.resize(waves, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    # If the water is taller than the land, the reflection is drawn out to fill it.
    squeeze, deepest = min(1, float(line.mean()) / (rows - line.mean())), rows - line.min()
    cell, push = wavelength * image.diagonal / 4, ripples * image.diagonal
    water = np.zeros((rows, width), np.float32)
    bands = list(Window(slice(int(line.min()), rows), slice(0, width)).bands())
    for band in bands:
        water[band] = smoothstep((band.grid()[1] + 0.5 - line) / (0.004 * image.diagonal))

    def flooded(array: Array) -> Array:
        result = np.pad(array, [(0, rows - height)] + [(0, 0)] * (array.ndim - 1), "edge")
        for band in bands:
            x, y = band.grid()
            below = np.maximum(y + 0.5 - line, 0)
            nearness = 0.15 + 0.85 * below / deepest
            on_water = (x + 0.5 - width / 2) / (7 * nearness), deepest * np.log(nearness) / 0.85
            swell = _read(waves, on_water[0] / cell, on_water[1] / cell, cv2.BORDER_REFLECT)
            swell *= (push * (nearness - 0.1))[..., None]
            source = (
                x + 0.5 * swell[..., 0],
                np.minimum(line - below * squeeze + swell[..., 1], line),
            )
            mirrored = _read(array, source[0], source[1] - 0.5, cv2.BORDER_REFLECT)
            weight = water[band].reshape(*band.shape, *[1] * (array.ndim - 2))
            result[band] += (mirrored - result[band]) * weight
        return result

    return Reflected(image.filtered(flooded), Mask(water))


def _shore_rows(shore: Strokes, shape: Shape) -> Array:
    """How far down the water begins in each column. Beyond the strokes' ends it runs level."""
    points = np.array([p for stroke in shore.strokes for p in stroke.points] or [(0, 1)])
    x, y = points[points[:, 0].argsort()].T
    rows: Array = np.interp((np.arange(shape[1]) + 0.5) / shape[1], x, y.clip(0.05, 1)) * shape[0]
    return rows.astype(np.float32)


def _read(array: Array, x: Array, y: Array, border: int) -> Array:
    x, y = x.astype(np.float32), y.astype(np.float32)
    read: Array = cv2.remap(array, x, y, cv2.INTER_LINEAR, borderMode=border)
    return read
