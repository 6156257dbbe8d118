"""The blur of a lens that is focused on something else."""

import math
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.arithmetic import at_least
from photograft.imaging.colour_space import from_linear, to_linear
from photograft.imaging.resample import blur, resize, resize_part, shape_within
from photograft.sdk import Length, Range, checkpoint, node
from photograft.values import Array, Image, Mask, Shape, Window
from photograft_nodes.composite.apply import mix
from photograft_nodes.composite.defringe import defringe
from photograft_nodes.composite.modes import as_rgb, extremes
from photograft_nodes.ranges import Fraction

_STEPS = (0.0, 0.125, 0.25, 0.5, 0.75, 1.0)
"""The shares of the radius at which the picture is blurred. Those between are mixed from them."""
_DISC = 12
"""A wider disc is drawn at this radius in pixels, on a smaller picture."""
_KNEE, _MOST_GAIN = 0.8, 30
"""Light above the knee was squeezed to fit the file, and is stretched again by up to this gain."""
_MARGIN = 0.002
"""The length within which what lies beside the subject may still be tinged by it."""
_GRAIN_ROWS, _MOST_GRAIN = 256, 0.012


@node("filter.lens_blur")
def lens_blur(
    image: Image,
    keep: Mask | None = None,
    depth: Mask | None = None,
    radius: Annotated[float, Length(0, 0.1, slider=(0, 0.04))] = 0.012,
    amount: Fraction = 1.0,
    highlights: Fraction = 0.3,
    grain: Annotated[float, Range(0, 2)] = 1.0,
) -> Image:
    """Blur as a lens does, in linear light and by a disc, all but what the mask `keep` selects.

    None of what is kept bleeds into the blur, so it has no halo. The radius is scaled by `amount`,
    and from place to place by the mask `depth`. With `highlights`, lights that the camera clipped
    grow into bright discs. At a `grain` of 1 the blur is as noisy as the photo.
    """
    reach = radius * amount * image.diagonal
    if not reach or (depth is not None and depth.is_empty):
        return image
    image = image.in_working_space()
    is_even = depth is None or depth.coverage.min() == 1
    # The least disc needs a few pixels of its own.
    shape = _shape_for(image.shape, reach, _DISC if is_even else 2 * _DISC)
    gain = 0 if image.depth == 32 else highlights * _MOST_GAIN
    share = np.ones(shape, np.float32) if depth is None else depth.at(shape)
    light = _blurred(
        _weighted_light(image, keep, shape, gain), share, reach * shape[0] / image.shape[0]
    )
    soft = from_linear(_stretched(light, 1 / (1 + gain)))
    noise = grain * _noise_level(image) * _unit_noise(image.shape[1])
    begun = np.minimum(share / _STEPS[1], 1) * min(reach, 1)

    def background(window: Window) -> Array:
        pixels = resize_part(soft, image.shape, window)
        rows = np.arange(window.rows.start, window.rows.stop) % _GRAIN_ROWS
        return np.asarray(pixels + noise[rows, window.columns])

    blurred = mix(image, background, None if is_even and reach >= 1 else Mask(begun))
    return blurred if keep is None else mix(blurred, defringe(image, keep, purity=6).region, keep)


def _shape_for(shape: Shape, radius: float, wanted: float) -> Shape:
    """A shape, shrunk until a radius in its pixels is no more than that wanted."""
    return shape_within(shape, math.ceil(max(shape) * wanted / radius))


def _weighted_light(image: Image, keep: Mask | None, shape: Shape, gain: float) -> Array:
    """Linear light times how surely each pixel is background, with that as a fourth channel."""
    linear = image.changed(alpha=None).mapped(to_linear, channelwise=True, any_gamut=True)
    light = _stretched(linear.resized(shape).pixels, 1 + gain)
    weight = np.ones(shape, np.float32) if image.alpha is None else resize(image.alpha, shape)
    if keep is not None:
        kept, side = keep.at(shape), 2 * math.ceil(_MARGIN * math.hypot(*shape)) + 1
        clear = 1 - cv2.dilate(kept, np.ones((side, side), np.uint8))
        # A gap that is narrower than the margin has only its own pixels to go by.
        weight = weight * (clear**8 + 0.02 * (1 - kept) ** 8)
    return np.dstack([light * weight[..., None], weight])


def _stretched(light: Array, slope: float) -> Array:
    """With another slope above the knee, alike in all channels so that no hue changes."""
    peak = at_least(extremes(light)[1], _KNEE)
    return np.asarray(light * as_rgb((_KNEE + slope * (peak - _KNEE)) / peak))


def _blurred(weighted: Array, share: Array, radius: float) -> Array:
    """The weighted mean within each pixel's share of a radius: normalised convolution."""
    shape = weighted.shape[:2]
    # Behind a mass of hair no background may be in reach, so the mean of a wider area stands in.
    coarse = resize(weighted, _shape_for(shape, radius, 2))
    wider = 1e-3 * blur(coarse, 4) + 1e-6 * coarse.mean(axis=(0, 1))
    total = np.zeros((*shape, 3), np.float32)
    for index, step in enumerate(_STEPS[1:], 1):
        checkpoint()
        below, above = _STEPS[index - 1], (*_STEPS, 2.0)[index + 1]
        rising = (share - below) / (step - below) if below else 1
        part = np.minimum(rising, (above - share) / (above - step)).clip(0, 1)
        if (window := Window.covering(part)).is_empty:
            continue
        size = _shape_for(shape, step * radius, _DISC)
        disc = _disc(step * radius * size[0] / shape[0])
        sums = cv2.filter2D(resize(weighted, size), -1, disc, borderType=cv2.BORDER_REFLECT)
        sums += resize(wider, size)
        mean = sums[..., :3] / as_rgb(at_least(sums[..., 3], 1e-7))
        total[window] += resize_part(mean, shape, window) * as_rgb(part[window])
    return total


def _disc(radius: float) -> Array:
    offsets = np.arange(-math.ceil(radius), math.ceil(radius) + 1)
    disc: Array = (radius + 0.5 - np.hypot(offsets, offsets[:, None])).clip(0, 1)
    return np.asarray(disc / disc.sum(), np.float32)


def _noise_level(image: Image) -> float:
    """The spread of the photo's noise, from the flatter blocks in a few strips of it."""
    rows, columns, side = *image.shape, 16
    if min(rows, columns) < side:
        return 0.0
    tops = np.linspace(0, rows - side, 12).astype(int).tolist()
    width = slice(0, columns // side * side)
    strips = [image.region(Window(slice(top, top + side), width))[..., 1] for top in tops]
    detail = np.array([strip - cv2.blur(strip, (5, 5)) for strip in strips])
    spreads = detail.reshape(len(tops), side, -1, side).std(axis=(1, 3))
    return min(float(np.percentile(spreads, 15)), _MOST_GRAIN)


def _unit_noise(columns: int) -> Array:
    """A strip of grey noise, a little coarser than a pixel as that of a developed photo is."""
    noise = blur(np.random.default_rng(0).standard_normal((_GRAIN_ROWS, columns), np.float32), 0.5)
    return as_rgb(noise / noise.std())
