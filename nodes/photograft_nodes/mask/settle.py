"""Hiding a mask's outline where the photo has no edge to hide it."""

from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.imaging.arithmetic import exp
from photograft.imaging.edges import follow_edges_later
from photograft.imaging.resample import resize, shape_within, shrunk_quickly
from photograft.imaging.threads import side_by_side
from photograft.sdk import WORKING_SIZE, AtSize, Length, PreparedBy, Range, node
from photograft.values import Array, Image, Mask, Window

Reach: TypeAlias = Annotated[float, Length(0, 0.3, (0, 0.1))]
Tolerance: TypeAlias = Annotated[float, Range(1, 30)]

_COLOURS = 32


def _evened(image: Image, mask: Mask, reach: Reach = 0.04, tolerance: Tolerance = 4.0) -> Mask:
    """At the working size. If there is nothing to even out, the mask itself."""
    small = image.within(WORKING_SIZE)
    coverage = mask.at(small.shape)
    if _is_settled(coverage, reach):
        return mask
    sigma, evened = reach * small.diagonal, np.zeros_like(coverage)
    near = Window.covering(coverage).grown(4 * sigma, small.shape)
    evened[near] = bilateral(coverage[near], small.cropped(near).lab(), sigma, tolerance)
    return Mask(evened)


def _is_settled(coverage: Array, reach: float) -> bool:
    return bool(not reach or coverage.max() < 0.5 or coverage.min() == coverage.max())


def _small(image: Image) -> Image:
    return image


@node("mask.settle", advanced=True)
def settle(
    image: Image,
    mask: Annotated[Mask, AtSize(WORKING_SIZE)],
    reach: Reach = 0.04,
    tolerance: Tolerance = 4.0,
    evened: Annotated[Mask | None, PreparedBy(_evened), AtSize(WORKING_SIZE)] = None,
    small: Annotated[Image | None, PreparedBy(_small), AtSize(WORKING_SIZE)] = None,
) -> Mask:
    """Even out a mask among nearby pixels of like colour, and leave it crisp along real edges.

    The sky's mask then takes in the gaps between leaves and fades out in haze, where a hard
    outline would show. `tolerance` is the colour difference that still counts as alike.
    """
    if _is_settled(mask.coverage, reach):
        return mask.resized(image.shape)
    evened = evened or _evened(image, mask, reach, tolerance)
    return Mask(follow_edges_later(evened.coverage, image, small))


def bilateral(coverage: Array, lab: Array, reach: float, tolerance: float) -> Array:
    """A joint bilateral filter, sampled only at the colours that are selected.

    A pixel unlike all of those, such as one that mixes sky and twig, keeps its value.
    """
    grid = shape_within(coverage.shape, max(8, round(3 * max(coverage.shape) / max(reach, 12))))
    sigma, scaled = reach * grid[0] / coverage.shape[0], lab / tolerance
    # The squared distance from any colour is this plane, plus a weighted sum of the channels.
    squares = cv2.transform(scaled * scaled, np.full((1, 3), -0.5))

    def sums(colours: list[Array]) -> Array:
        total, weight = both = np.zeros((2, *coverage.shape), np.float32)
        for colour in colours:
            centre = colour / tolerance
            # NumPy's product would start BLAS's threads, which spin long after it is done.
            exponent = cv2.transform(scaled, np.append(centre, centre @ centre / -2)[None])
            exponent += squares
            likeness = exp(exponent.clip(-30, 0, out=exponent))
            count, selected = (
                cv2.GaussianBlur(shrunk_quickly(plane, grid), (0, 0), sigma)
                for plane in (likeness, likeness * coverage)
            )
            share = resize(selected / (count + 1e-20), coverage.shape)
            cv2.accumulateProduct(likeness, share, total)
            weight += likeness
        return both

    colours = _spread_over(lab[::4, ::4][coverage[::4, ::4] > 0.5], tolerance)
    total, weight = np.add(*side_by_side(sums, (colours[::2], colours[1::2])))
    trust = np.minimum(1.2 * weight / (weight + 0.1), 1)
    change = trust * (total / np.maximum(weight, 1e-20) - coverage)
    evened: Array = (coverage + change).clip(0, 1)
    # Exactly 0 or 1, so that whole bands of a large photo need only one side of an edit.
    return np.where(evened > 0.99, np.float32(1), evened * (evened >= 0.01))


def _spread_over(colours: Array, spacing: float) -> list[Array]:
    """A few of the colours, each the commonest of those that no earlier one is near."""
    steps = np.rint(colours / spacing)
    # As single numbers, which are far quicker to sort than rows.
    _, first, counts = np.unique(steps @ [1e6, 1e3, 1], return_index=True, return_counts=True)
    cells = steps[first]
    chosen: list[Array] = []
    while counts.any() and len(chosen) < _COLOURS:
        chosen.append(cells[counts.argmax()] * spacing)
        counts[np.linalg.norm(cells * spacing - chosen[-1], axis=1) < 1.5 * spacing] = 0
    return chosen
