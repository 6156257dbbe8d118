"""Blurring water along its flow, as a long exposure does."""

import math
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.remap import remap
from photograft.imaging.resample import blur, resize, resize_part, shape_within
from photograft.sdk import Length, checkpoint, node
from photograft.values import Array, Image, Mask, Window
from photograft_nodes.composite.apply import mix
from photograft_nodes.composite.modes import luminosity
from photograft_nodes.ranges import Angle, Fraction

_SIZE = 1536
_STEPS = 16


@node("filter.flow_blur")
def flow_blur(
    image: Image,
    mask: Mask,
    distance: Annotated[float, Length(0, 0.3, slider=(0, 0.1))] = 0.05,
    angle: Angle = 90.0,
    follow: Fraction = 0.8,
) -> Image:
    """Smear what is selected along its own streaks, and mix in nothing from around it.

    Where it has no streaks, or if `follow` is 0, the smear runs at the angle: 90 is upright.
    """
    if mask.is_empty or not distance:
        return image
    small = image.within(_SIZE)
    weight, reach = mask.at(small.shape) + np.float32(1e-4), distance * small.diagonal
    flow = _directions(luminosity(small.pixels), weight, math.radians(angle), follow)
    near = Window.covering(weight > 1e-4).grown(reach + 2, small.shape)
    sums = np.dstack([small.pixels[near] * weight[near][..., None], weight[near]])
    # The short pass fills the gaps between the steps of the long one.
    for way, steps in ((reach, _STEPS), (2 * reach / _STEPS, 3)):
        sums = _along(sums, np.ascontiguousarray(flow[near]), way, steps)
    sums, silk = blur(sums, 0.02 * reach), small.pixels.copy()
    silk[near] = sums[..., :3] / sums[..., 3:]
    return mix(image, lambda window: resize_part(silk, image.shape, window), mask)


def _directions(tones: Array, weight: Array, angle: float, follow: float) -> Array:
    """Unit vectors along the streaks, from the structure tensor, drawn towards one angle."""
    shape = shape_within(tones.shape, 384)
    plane, size = blur(resize(tones, shape), 0.8), math.hypot(*shape)
    slope = cv2.Sobel(plane, -1, 0, 1) - 1j * cv2.Sobel(plane, -1, 1, 0)
    # Squaring doubles each angle, so that the two sides of a streak agree.
    share = resize(weight, shape)
    doubled = slope**2 / (np.abs(slope) ** 2 + 0.01) * share
    doubled += doubled.sum() / share.sum()  # The overall direction keeps the flow from curling.
    planes = blur(np.dstack([doubled.real, doubled.imag]).astype(np.float32), 0.03 * size)
    preferred = np.array([np.cos(2 * angle), np.sin(2 * angle)], np.float32)
    planes = follow * planes + (1.001 - follow) * preferred
    across, down = cv2.split(resize(planes, tones.shape[:2]))
    turn = np.arctan2(down, across) / 2
    return np.dstack([np.cos(turn), np.sin(turn)])


def _along(planes: Array, flow: Array, way: float, steps: int) -> Array:
    """The mean over a stretch of the flow line through each pixel, fading towards both ends."""
    total = planes.copy()
    start = np.dstack(np.broadcast_arrays(*Window.whole(flow.shape[:2]).grid()))
    for sign in (1, -1):
        at, heading = start.copy(), flow * sign
        for step in range(1, steps // 2 + 2):
            checkpoint()
            at += heading * np.float32(way / steps)
            seen = remap(planes, at, None, cv2.BORDER_REPLICATE)
            cv2.scaleAdd(seen, 1 - step / (steps // 2 + 2), total, total)
            ahead = remap(flow, at, None, cv2.BORDER_REPLICATE, cv2.INTER_NEAREST)
            heading = ahead * np.sign(cv2.transform(ahead * heading, np.ones((2, 2))))
    return total
