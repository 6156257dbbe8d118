"""Making masks follow a photo's edges."""

import math
from collections.abc import Sequence
from itertools import chain, combinations_with_replacement
from typing import Any, Protocol, Self

import cv2
import numpy as np

from photograft.imaging.arithmetic import log
from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import Deferred, whole
from photograft.imaging.resample import blur, resize, resize_part, shape_within
from photograft.imaging.threads import side_by_side
from photograft.imaging.tiles import plainly_enlarged, with_detail
from photograft.imaging.window import Window

_TILE = 128
_PAIRS = list(combinations_with_replacement(range(3), 2))
"""The channels of each distinct entry in a covariance."""
_SUM = np.ones((1, 3), np.float32)


class Picture(Protocol):
    """What is needed here of `photograft.values.Image`, which is built on this package."""

    @property
    def shape(self) -> Shape: ...
    @property
    def pixels(self) -> Array: ...
    def changed(self, **fields: Any) -> Self: ...
    def resized(self, shape: Shape) -> Self: ...
    def region(self, window: Window) -> Array: ...
    def lab(self) -> Array: ...
    def srgb(self) -> Array: ...


def follow_edges(coverage: Array, image: Picture) -> Array:
    """A mask at the image's size. An enlarged one gains the detail of the edges that it lies on.

    Around each edge the mask is regressed on colour, as in the guided filter (He, Sun and Tang,
    2010), and the slope is applied to the detail that the small mask could not hold. So a flat
    or softly graded mask stays as it is, and shrinking the result gives the small mask back.
    """
    return whole(follow_edges_later(coverage, image))


def follow_edges_later(
    coverage: Array, image: Picture, small: Picture | None = None
) -> Array | Deferred:
    """`follow_edges` for a `Mask` to hold. A large one is worked out only where it is read.

    `small` is the image at the mask's size, if that is at hand.
    """
    if coverage.size >= math.prod(image.shape):
        return resize(coverage, image.shape)
    around = np.ones((3, 3), np.uint8)
    lowest, highest = cv2.erode(coverage, around), cv2.dilate(coverage, around)
    on_edge = cv2.dilate((highest - lowest > 0.02).view(np.uint8), around) > 0
    if not on_edge.any():
        return plainly_enlarged(coverage, image.shape)
    colours = (small or image).changed(alpha=None).resized(on_edge.shape).pixels
    slope, near = np.zeros_like(colours), Window.covering(on_edge).grown(2, on_edge.shape)
    slope[near] = _slope_on_colour(coverage[near], colours[near], on_edge[near])
    offset = coverage - cv2.transform(slope * colours, _SUM)

    def detail(tile: Window) -> Array:
        gains, fine, low, high = (
            resize_part(each, image.shape, tile) for each in (slope, offset, lowest, highest)
        )
        fine += cv2.transform(gains * image.region(tile), _SUM)
        return np.minimum(np.maximum(fine, low), high)

    return with_detail(coverage, image.shape, on_edge, detail, _TILE)


def snap_to_edges(likelihood: Array, image: Picture, reach: float, trust: float = 1.0) -> Array:
    """A crisp mask at the image's size, from a rough one that may be `reach` pixels off.

    Near the rough outline, each pixel goes to the side whose nearby colours it resembles. Pixels
    that mix both sides, along an edge or among twigs, are then covered in part. With less `trust`
    in colour, it takes a plainer edge to move the outline.
    """
    prior = resize(likelihood.astype(np.float32), image.shape)
    if prior.min() > 0.5 or prior.max() < 0.5:
        return (prior > 0.5).astype(np.float32)
    lab = image.lab()
    odds = np.log(prior.clip(0.02, 0.98) / (1 - prior.clip(0.02, 0.98)))
    inside = prior > 0.5
    nearness = np.clip(2 - _distance_to_outline(inside) / (1.5 * reach), 0, 1)
    for margin in (reach / 2, 1.5):
        evidence = _colour_evidence(lab, inside, margin, reach, nearness > 0)
        inside = blur(odds + trust * evidence * nearness, 0.6) > 0
    return _matte(inside, image.srgb(), trust)


def _colour_evidence(lab: Array, inside: Array, margin: float, reach: float, where: Array) -> Array:
    """The log ratio of each colour's likelihood under the two sides' local Gaussians."""
    rows, columns = np.nonzero(where)
    grid = shape_within(inside.shape, round(max(inside.shape) * 2 / max(reach, 4)))
    cell = rows * grid[0] // inside.shape[0] * grid[1] + columns * grid[1] // inside.shape[1]
    sure = np.clip(_distance_to_outline(inside) / margin - 0.5, 0.01, 1)
    channels = cv2.split(lab)
    colours = np.array([channel[where] for channel in channels])

    def score(side: Array) -> Array:
        mean, covariance = _local_gaussian(channels, sure * side, grid)
        covariance += np.eye(3) * 4
        precision, log_volume = np.linalg.inv(covariance), np.linalg.slogdet(covariance)[1]
        offset = colours - mean.T.take(cell, 1)
        terms = (precision * (2 - np.eye(3))).astype(np.float32)
        distance = sum(terms[:, i, j].take(cell) * offset[i] * offset[j] for i, j in _PAIRS)
        students_t: Array = -0.5 * log_volume.take(cell) - 5.5 * log(np.add(1, distance / 8))
        return students_t

    scores = side_by_side(score, (inside, ~inside))
    evidence = np.zeros(inside.shape, np.float32)
    evidence[where] = np.clip(scores[0] - scores[1], -6, 6)
    return evidence


def _local_gaussian(channels: Sequence[Array], weight: Array, grid: Shape) -> tuple[Array, Array]:
    """The mean and covariance of the weighted colours around each cell of a grid, flattened."""
    weighted = [weight * channel for channel in channels]
    planes = chain([weight], weighted, (weighted[i] * channels[j] for i, j in _PAIRS))
    cells = np.dstack([resize(plane, grid) for plane in planes]).astype(np.float64)
    moments = cv2.GaussianBlur(cells, (0, 0), 2.5) + 0.01 * cv2.GaussianBlur(cells, (0, 0), 8)
    moments = (moments + 1e-5 * cells.mean(axis=(0, 1))).reshape(-1, 10)
    moments /= np.maximum(moments[:, :1], 1e-12)
    mean, products = moments[:, 1:4], moments[:, [[4, 5, 6], [5, 7, 8], [6, 8, 9]]]
    return mean.astype(np.float32), products - mean[:, :, None] * mean[:, None, :]


def _matte(inside: Array, pixels: Array, trust: float) -> Array:
    """Near the outline, where each colour lies between those of the two sides."""
    distance = _distance_to_outline(inside)
    near, channels = distance < 4, cv2.split(pixels)

    def local_colour(side: Array) -> Array:
        weight = np.clip(distance - 1, 0.02, 1) ** 2 * side
        planes = cv2.merge([*(channel * weight for channel in channels), weight])
        local = (blur(planes, 2) + 0.02 * blur(planes, 8))[near]
        colour: Array = local[:, :3] / np.maximum(local[:, 3:], 1e-9)
        return colour

    sides = side_by_side(local_colour, (inside, ~inside))
    span = sides[0] - sides[1]
    contrast = (span**2).sum(axis=1)
    share = np.clip(((pixels[near] - sides[1]) * span).sum(axis=1) / (contrast + 1e-9), 0, 1)
    # Where the sides look alike, colour says nothing and the edge is only softened.
    weight_of_colour = (
        trust * contrast / (contrast + 0.003) * np.clip((4 - distance[near]) / 2, 0, 1)
    )
    coverage = np.array(blur(inside.astype(np.float32), 0.8))
    coverage[near] += weight_of_colour * (np.clip(share * 1.1 - 0.05, 0, 1) - coverage[near])
    return coverage.clip(0, 1)


def _slope_on_colour(coverage: Array, pixels: Array, where: Array) -> Array:
    at = np.flatnonzero(where)

    def local_mean(plane: Array) -> Array:
        mean: Array = cv2.blur(plane, (5, 5)).reshape(where.size, *plane.shape[2:]).take(at, 0)
        return mean

    colour, amount = local_mean(pixels), local_mean(coverage)
    *products, with_coverage = (
        local_mean(pixels * cv2.merge([plane] * 3)) for plane in (*cv2.split(pixels), coverage)
    )
    covariance = np.stack(products, 1) - colour[:, :, None] * colour[:, None, :] + 3e-4 * np.eye(3)
    with_mask = with_coverage - colour * amount[:, None]
    slope = np.zeros_like(pixels)
    slope[where] = np.linalg.solve(covariance, with_mask[..., None])[..., 0]
    return slope


def _distance_to_outline(inside: Array) -> Array:
    """In pixels, for both sides. The pixels beside the outline are at 1."""
    inward, outward = (
        cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 3) for side in (inside, ~inside)
    )
    distance: Array = np.minimum(inward + outward, sum(inside.shape))
    return distance
