"""Hiding a mask's outline where the photo has no edge to hide it."""

from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.edges import follow_edges_later
from photograft.imaging.resample import resize, shape_within
from photograft.imaging.threads import side_by_side
from photograft.sdk import WORKING_SIZE, AtSize, Length, Range, node
from photograft.values import Array, Image, Mask, Window

_COLOURS = 32


@node("mask.settle")
def settle(
    image: Image,
    mask: Annotated[Mask, AtSize(WORKING_SIZE)],
    reach: Annotated[float, Length(0, 0.3, (0, 0.1))] = 0.04,
    tolerance: Annotated[float, Range(1, 30)] = 4.0,
) -> Mask:
    """Even out a mask among nearby pixels of like colour, and leave it crisp along real edges.

    The sky's mask then takes in the gaps between leaves and fades out in haze, where a hard
    outline would show. `tolerance` is the colour difference that still counts as alike.
    """
    small = image.within(WORKING_SIZE)
    coverage = mask.at(small.shape)
    if not reach or coverage.max() < 0.5 or coverage.min() == coverage.max():
        return mask.resized(image.shape)
    sigma, evened = reach * small.diagonal, np.zeros_like(coverage)
    near = Window.covering(coverage).grown(4 * sigma, small.shape)
    evened[near] = bilateral(coverage[near], small.cropped(near).lab(), sigma, tolerance)
    return Mask(follow_edges_later(evened, image))


def bilateral(coverage: Array, lab: Array, reach: float, tolerance: float) -> Array:
    """A joint bilateral filter, sampled only at the colours that are selected.

    A pixel unlike all of those, such as one that mixes sky and twig, keeps its value.
    """
    grid = shape_within(coverage.shape, max(8, round(3 * max(coverage.shape) / max(reach, 12))))
    sigma = reach * grid[0] / coverage.shape[0]

    def sums(colours: list[Array]) -> Array:
        total, weight = both = np.zeros((2, *coverage.shape), np.float32)
        for colour in colours:
            offset = cv2.subtract(lab, (*colour.tolist(), 0))
            squared = cv2.transform(offset * offset, np.full((1, 3), -0.5 / tolerance**2))
            likeness = cv2.exp(np.maximum(squared, -30))
            count, selected = (
                cv2.GaussianBlur(resize(plane, grid), (0, 0), sigma)
                for plane in (likeness, likeness * coverage)
            )
            total += likeness * resize(selected / (count + 1e-20), coverage.shape)
            weight += likeness
        return both

    colours = _spread_over(lab[::4, ::4][coverage[::4, ::4] > 0.5], tolerance)
    total, weight = np.add(*side_by_side(sums, (colours[::2], colours[1::2])))
    trust = np.minimum(1.2 * weight / (weight + 0.1), 1)
    change = trust * (total / np.maximum(weight, 1e-20) - coverage)
    evened: Array = (coverage + change).clip(0, 1)
    return np.where(evened < 0.01, 0, evened)


def _spread_over(colours: Array, spacing: float) -> list[Array]:
    """A few of the colours, each the commonest of those that no earlier one is near."""
    cells, counts = np.unique(np.rint(colours / spacing), axis=0, return_counts=True)
    chosen: list[Array] = []
    while counts.any() and len(chosen) < _COLOURS:
        chosen.append(cells[counts.argmax()] * spacing)
        counts[np.linalg.norm(cells * spacing - chosen[-1], axis=1) < 1.5 * spacing] = 0
    return chosen
