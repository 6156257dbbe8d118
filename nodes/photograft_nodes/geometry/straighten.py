"""Levelling a photo, and giving it other proportions."""

import math
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.colour_space import LUMA, quantise
from photograft.imaging.resample import sample_affine
from photograft.sdk import Range, Role, WorkingImage, node
from photograft.values import Array, Image, PhotoMap, Window
from photograft_nodes.geometry.frame import Picture, crop
from photograft_nodes.geometry.warp import resampled
from photograft_nodes.ranges import Fraction

_SIZE = 640
_TILTS = np.linspace(-10, 10, 401)
"""The angles that a camera is held at by mistake. Beyond them it was meant."""
_SCATTER = 0.5
"""In degrees: how far lines that are truly parallel lie apart, as they are measured."""
_CONVERGENCES = np.linspace(-40, 40, 41)
"""By how many degrees upright lines may fan out over the length of the diagonal."""
_HORIZON = 3.0
_LEAST_LEAD = 0.1
"""How much more line, in diagonals, has to speak for an angle than for any other."""


@node("geometry.straighten")
def straighten(
    image: Picture,
    angle: Annotated[float, Range(-45, 45, slider=(-10, 10)), Role("straighten")] = 0.0,
) -> Picture:
    """Turn an image or a mask clockwise by some degrees, and trim it so that no corner is empty.

    It keeps its proportions and its scale, so it gets a little smaller.
    """
    if not angle:
        return image
    size = np.array(image.shape[::-1])
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(abs(angle)))
    kept = np.maximum(np.floor(size / (cos + sin * size.max() / size.min())), 1)
    turn = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2]
    # Cubic is sharper, but it overshoots, and coverage must stay between 0 and 1.
    is_opaque = isinstance(image, Image) and image.alpha is None
    method = cv2.INTER_CUBIC if is_opaque else cv2.INTER_LINEAR

    def warp(array: Array, window: Window) -> Array:
        shift = (size - 1) / 2 + turn @ (window.origin - (kept - 1) / 2)
        return sample_affine(array, np.c_[turn, shift], window.shape, method=method)

    shape, back = (int(kept[1]), int(kept[0])), np.c_[turn, (size - 1 - turn @ (kept - 1)) / 2]
    moved = PhotoMap.from_pixels(back, shape, image.shape).inverse
    return resampled(image, shape, warp, "stretch", moved)


@node("geometry.crop_to_ratio")
def crop_to_ratio(
    image: Picture,
    ratio: Annotated[float, Range(0.05, 20, slider=(0.5, 2))] = 1.0,
    either_way: bool = True,
    x: Fraction = 0.5,
    y: Fraction = 0.5,
) -> Picture:
    """Keep the largest part of an image or a mask whose width is `ratio` times its height.

    With `either_way`, an upright photo gets an upright crop and a wide one a wide crop. `x` and
    `y` slide the crop from the left or the top, at 0, to the other side.
    """
    own = image.shape[1] / image.shape[0]
    if either_way and (own - 1) * (ratio - 1) < 0:
        ratio = 1 / ratio
    width, height = min(ratio / own, 1), min(own / ratio, 1)
    left, top = x * (1 - width), y * (1 - height)
    return crop(image, left, top, left + width, top + height)


@node("measure.tilt")
def tilt(image: WorkingImage) -> float:
    """The angle that would straighten a photo, going by its nearly level and upright lines.

    Long lines count most. It is 0 for a photo that has few.
    """
    small = image.within(_SIZE)
    lines = cv2.createLineSegmentDetector().detect(quantise(small.srgb() @ LUMA))[0]
    if lines is None:
        return 0.0
    starts, ends = np.moveaxis(lines.reshape(-1, 2, 2), 1, 0)
    # A border, or the rim of a scan, runs along the frame whatever the tilt.
    far_side = np.array(small.shape[::-1]) - 1
    margins = np.minimum(np.maximum(starts, ends), far_side - np.minimum(starts, ends))
    is_inner = margins.min(axis=1) > 0.01 * small.diagonal
    across, down = (ends - starts)[is_inner].T / small.diagonal
    sideways = ((starts + ends - far_side) / 2)[is_inner, 0] / small.diagonal
    angles = 45 - (np.degrees(np.arctan2(down, across)) + 45) % 90
    lengths, is_upright = np.hypot(across, down), np.abs(down) > np.abs(across)

    def support(tilts: Array, weights: Array) -> Array:
        votes: Array = np.exp(-0.5 * ((_TILTS[:, None] - tilts) / _SCATTER) ** 2) @ weights
        return votes

    # Upright lines converge where the camera looks up or down, and show its tilt in the middle.
    upright = is_upright & (lengths > 0.025)
    votes = np.max(
        [
            support((angles - c * sideways)[upright], lengths[upright]) / (1 + (c / 40) ** 2)
            for c in _CONVERGENCES
        ],
        axis=0,
    )
    # Level lines slope as they recede, so only one as long as a horizon says much.
    votes += support(angles[~is_upright], _HORIZON * lengths[~is_upright] ** 3)
    votes *= np.exp(-0.5 * (_TILTS / 6) ** 2)  # Small tilts are the likelier.
    best = _TILTS[votes.argmax()]
    lead = votes.max() - votes[np.abs(_TILTS - best) > 3 * _SCATTER].max()
    return round(float(best), 2) if lead > _LEAST_LEAD else 0.0
