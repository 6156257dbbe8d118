"""Taking the old background's colour out of a soft edge."""

from typing import Annotated

import numpy as np

from photograft.imaging.colour_space import power
from photograft.imaging.resample import blur, resize, resize_part
from photograft.sdk import WORKING_SIZE, Range, node
from photograft.values import Array, Image, Mask, Window
from photograft_nodes.composite.modes import ceiling

_WIDE_GAP = 256


@node("cutout.defringe", advanced=True)
def defringe(image: Image, mask: Mask, purity: Annotated[float, Range(1, 8)] = 1.0) -> Image:
    """Take the old background's colour out of the pixels that a soft matte covers in part.

    This is blur fusion (Forte and Pitié, 2021). With more `purity`, each side's colours are taken
    more from the pixels that show it alone, which cleans a wide edge better.
    """
    coverage = mask.at(image.shape)
    window = Window.covering(_partly(coverage))
    if window.is_empty:
        return image
    window = window.grown(0.02 * image.diagonal, image.shape)
    small = image.cropped(window).within(WORKING_SIZE)
    share = resize(coverage[window], small.shape)[..., None]
    front = back = small.pixels
    for reach in (0.03, 0.003):
        smooth = [
            _weighted_blur(colours, power(weight.clip(0, 1), purity), reach * small.diagonal)
            for colours, weight in ((front, share), (back, 1 - share))
        ]
        front, back = _unmixed(small.pixels, share, *smooth), smooth[1]

    def draw(band: Window) -> Array:
        pixels, partly = image.region(band), _partly(coverage[band])
        if not partly.any():
            return pixels
        pixels = np.array(pixels)
        for part in _clusters(partly):
            at, there = np.nonzero(partly[part]), part.moved(*band.origin)
            sides = (resize_part(each, window.shape, there.inside(window))[at] for each in smooth)
            own = _unmixed(pixels[part][at], coverage[there][at][:, None], *sides)
            pixels[part][at] = own.clip(0, ceiling(image))
        return pixels

    return image.redrawn(draw)


def _partly(coverage: Array) -> Array:
    return (coverage > 0) & (coverage < 1)


def _clusters(marked: Array) -> list[Window]:
    """Tight windows around all that is marked, without the wide gaps between columns."""
    rows, columns = Window.covering(marked).rows, np.flatnonzero(marked.any(axis=0))
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > _WIDE_GAP) + 1)
    return [Window(rows, slice(int(run[0]), int(run[-1]) + 1)) for run in runs]


def _weighted_blur(colours: Array, weight: Array, sigma: float) -> Array:
    weight = weight + 1e-5
    return np.asarray(blur(colours * weight, sigma) / blur(weight, sigma))


def _unmixed(pixels: Array, share: Array, front: Array, back: Array) -> Array:
    """The colour in front, given guesses at it and at the colour behind."""
    return np.asarray(front + share * (pixels - share * front - (1 - share) * back))
