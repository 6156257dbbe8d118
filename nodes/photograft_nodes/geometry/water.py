"""Standing a picture in water."""

from typing import Annotated, NamedTuple

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least, log
from photograft.imaging.colour_space import to_unit
from photograft.imaging.remap import remap
from photograft.sdk import Length, check_size, node
from photograft.values import Array, Image, Mask, PhotoMap, Shape, Strokes, Window
from photograft_nodes.composite.modes import as_rgb
from photograft_nodes.geometry.warp import resampled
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
    depth: Fraction = 0.5,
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
    sideways, upwards = cv2.split(waves)
    # If the water is taller than the land, the reflection is drawn out to fill it.
    squeeze, deepest = min(1, float(line.mean() / (rows - line.mean()))), rows - float(line.min())
    cell, push = wavelength * image.diagonal / 4, ripples * image.diagonal
    stretch = deepest / (0.85 * cell)
    fade = 0.004 * image.diagonal

    def depths(window: Window) -> Array:
        below: Array = window.grid()[1] + 0.5 - line[window.columns]
        return at_least(below, 0)

    def is_open_water(window: Window) -> bool:
        return bool(window.rows.start >= line.max() + fade)

    def wetness(window: Window) -> Array:
        if is_open_water(window):
            return np.ones(window.shape, np.float32)
        return smoothstep(depths(window) / fade)

    def mirrored(array: Array, window: Window) -> Array:
        x, below, shore_here = window.grid()[0], depths(window), line[window.columns]
        nearness = 0.15 + below * (0.85 / deepest)
        on_water = (x + 0.5 - width / 2) / (7 * cell * nearness), log(nearness) * stretch
        # The waves repeat as mirror images. Reading them at negative places is seven times slower.
        on_waves = [np.abs(places + 0.5) - 0.5 for places in on_water]
        swell = push * (nearness - 0.1)
        across = x + 0.5 * swell * _read(sideways, *on_waves)
        down = np.minimum(swell * _read(upwards, *on_waves) - below * squeeze, 0) + shore_here
        return to_unit(_read(array, across, down - 0.5))

    def flooded(array: Array, window: Window) -> Array:
        if is_open_water(window):
            return mirrored(array, window)
        land = to_unit(array[np.minimum(range(rows)[window.rows], height - 1), window.columns])
        if window.rows.stop > line.min():
            weight = wetness(window) if array.ndim == 2 else as_rgb(wetness(window))
            land += (mirrored(array, window) - land) * weight
        return land

    wet = Window(slice(int(line.min()), rows), slice(0, width))
    water = Mask.deferred((rows, width), wetness, wet)
    moved = PhotoMap.to_window(Window.whole((rows, width)), image.shape)
    return Reflected(resampled(image, (rows, width), flooded, "mirror", moved), water)


def _shore_rows(shore: Strokes, shape: Shape) -> Array:
    """How far down the water begins in each column. Beyond the strokes' ends it runs level."""
    points = np.array([p for stroke in shore.strokes for p in stroke.points] or [(0, 1)])
    x, y = points[points[:, 0].argsort()].T
    rows: Array = np.interp((np.arange(shape[1]) + 0.5) / shape[1], x, y.clip(0.05, 1)) * shape[0]
    return rows.astype(np.float32)


def _read(array: Array, x: Array, y: Array) -> Array:
    return remap(array, x, y, cv2.BORDER_REFLECT)
