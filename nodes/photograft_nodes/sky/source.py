"""The picture that a new sky is taken from."""

from pathlib import Path

import cv2
import numpy as np

from photograft.imaging.regions import Components
from photograft.imaging.resample import shape_within
from photograft.sdk import RenderSize, node, read_photo
from photograft.values import Array, Image, Labels, Window

DEFAULT_SKY = Path(__file__).with_name("default.jpg")
"""From scripts/make_default_sky.py."""

_GRID = 128
_MARGIN = 1
"""Cells of the grid that are kept between the crop and the land."""
_LEAST_SHARE = 0.04


@node("load.sky")
def load_sky(size: RenderSize, path: Path | None = None) -> Image:
    """A picture of a sky, from a file. Without one, a blue sky with light clouds."""
    return read_photo(path or DEFAULT_SKY, size)


@node("sky.crop", advanced=True)
def crop_to_sky(image: Image, labels: Labels) -> Image:
    """The largest rectangle of open sky in a picture, so that any landscape can lend its sky.

    A picture that is all sky stays whole, and so does one in which no sky is recognised.
    """
    grid = shape_within(image.shape, _GRID)
    land = labels.mask(grid, "sky").coverage < 0.5
    # Land stands on the ground. What floats is a cloud or a sun that the labeler took for a thing.
    if not land[-1].any():
        return image
    standing = _reaching_the_bottom(land)
    depths = np.where(standing.any(axis=0), standing.argmax(axis=0) - _MARGIN, grid[0])
    depth, left, right = _largest_rectangle(depths)
    if depth * (right - left) < _LEAST_SHARE * land.size:
        return image
    down, across = np.divide(image.shape, grid)
    columns = slice(round(left * across), round(right * across))
    return image.cropped(Window(slice(0, round(depth * down)), columns))


def _reaching_the_bottom(land: Array) -> Array:
    parts = Components(land)
    standing = parts.where(parts.tops + parts.heights == len(land))
    wider: Array = cv2.dilate(standing.view(np.uint8), np.ones((1, 2 * _MARGIN + 1))) > 0
    return wider


def _largest_rectangle(depths: Array) -> tuple[int, int, int]:
    """The depth and the two ends of the largest rectangle that hangs within these depths."""
    best = 0, 0, 0
    for left in range(len(depths)):
        lowest = np.minimum.accumulate(depths[left:])
        areas = lowest * np.arange(1, len(lowest) + 1)
        if areas.max() > best[0] * (best[2] - best[1]):
            best = int(lowest[areas.argmax()]), left, left + int(areas.argmax()) + 1
    return best
