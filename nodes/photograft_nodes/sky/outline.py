"""Making a sky's mask exact enough for another sky to be put there.

An edit that darkens a sky forgives a mask that a new sky does not: each gap that was missed stays
the old colour, and each mast that was covered is gone.
"""

from functools import partial
from itertools import chain, combinations_with_replacement
from typing import NamedTuple

import cv2
import numpy as np

from photograft.imaging.arithmetic import channel_sum
from photograft.imaging.deferred import assembled
from photograft.imaging.regions import Components, dilated, distance_from, eroded, opened
from photograft.imaging.resample import blur, resize, resize_part
from photograft.sdk import WORKING_SIZE, checkpoint, node
from photograft.values import Array, Assessment, Image, Labels, Mask, Window
from photograft_nodes.ranges import ramp
from photograft_nodes.sky._foreground import ridges_in, things_in
from photograft_nodes.sky._local import core_of, gradient_magnitude, horizon_of, local_mean

_SMOOTH = 0.6
"""The largest gradient of open sky, in L*a*b* for each pixel."""
_SOFT = 1.75
"""The most fine detail, in L*a*b*, of an edge that is out of focus."""
_NOISE = 0.06
"""How far any colour of the land may be from its samples."""
_MOST_TAKEN_OUT = 0.035
"""The share of the picture on which the mask and the photo's edges may disagree without a flag."""


class Outline(NamedTuple):
    result: Mask
    assessment: Assessment = Assessment()


@node("sky.outline", advanced=True)
def outline(
    image: Image, mask: Mask, labels: Labels = Labels(), keep_things: bool = True
) -> Outline:
    """Complete a sky's mask: out to the skyline, and into the gaps between leaves and twigs.

    Gaps are sought in what the labels call vegetation, and the sky does not spread over their water
    or ground. With `keep_things`, masts, wires, birds and far hills are taken out of the mask.
    If that is much of it, the photo is flagged, since a bank of cloud can look the same.
    """
    small = image.changed(alpha=None).within(WORKING_SIZE)
    coverage = mask.at(image.shape)
    inside = (shrunk := resize(coverage, small.shape)) > 0.5
    if inside.all() or not inside.any():
        return Outline(Mask(coverage))
    colours, lab = small.pixels, small.lab()
    gradient = gradient_magnitude(lab)
    things = hills = ridges = np.zeros_like(inside)
    if keep_things:
        ridges = ridges_in(inside, colours, gradient)
        things, hills = (
            each | ridges for each in things_in(inside & ~ridges, colours, lab, gradient)
        )
    sky = inside & ~things
    if not sky.any():
        return Outline(Mask(coverage))
    checkpoint()
    missed = _smooth_continuation(
        sky, lab, gradient, labels.mask(small.shape, "water", "ground").coverage > 0.5
    )
    sky |= missed
    allowed = np.maximum(
        _where_gaps_may_be(sky, labels.mask(small.shape, "vegetation").coverage),
        blur(_as_float(dilated((things & ~hills) | missed, 3)), 1),
    )
    allowed[allowed < 0.004] = 0  # So that most of a large photo needs no key.
    # Into the land, or a seam would open where a thing meets it.
    things = things | ((dilated(things, 2) | dilated(ridges, 8)) & ~sky)
    planes = allowed, blur(_as_float(~things), 0.7), blur(_as_float(missed), 1.5)
    key = _Key(colours, sky)

    def keyed(picture: Image, given: Array, band: Window) -> Array:
        allowed, kept, added = (resize_part(plane, picture.shape, band) for plane in planes)
        share: Array = np.maximum(given[band] * kept, added)
        part = Window.covering(allowed * (share < 1))
        if not part.is_empty:
            there = part.moved(*band.origin)
            found = key.share(picture.region(there), picture.shape, there) * allowed[part]
            share[part] = np.maximum(share[part], found)
        return share

    rough = assembled(small.shape, partial(keyed, small, shrunk))
    is_doubtful = (inside & (rough < 0.5)).mean() > _MOST_TAKEN_OUT
    assessment = Assessment(flag="much of the selected sky looks like land" if is_doubtful else "")
    if image.shape == small.shape:
        return Outline(Mask(rough), assessment)
    detail = blur(channel_sum(cv2.absdiff(blur(lab, 0.7), blur(lab, 1.6))), 1)
    calm = blur(_as_float(eroded(detail < _SOFT, 2) & dilated(rough < 0.999, 6)), 1)

    def draw(band: Window) -> Array:
        # Where there is no detail to find, a matte at full size would only follow the grain.
        share, weight = keyed(image, coverage, band), resize_part(calm, image.shape, band)
        if weight.any():
            share += weight * (resize_part(rough, image.shape, band) - share)
        return share

    return Outline(Mask(assembled(image.shape, draw)), assessment)


class _Key:
    """How much of a pixel is sky, by Fisher's discriminant between the sky and the land near it.

    It looks across the land's own variation, so a sunlit leaf is not taken for a half-open gap.
    """

    def __init__(self, colours: Array, sky: Array) -> None:
        self.sky = local_mean(channels := cv2.split(colours), core_of(sky, 2))
        unlike = channel_sum(np.square(colours - resize(self.sky, sky.shape)))
        weight = ~sky * (0.02 + np.minimum(unlike / 0.1, 1) ** 2)  # Gaps are no samples of land.
        products = (a * b for a, b in combinations_with_replacement(channels, 2))
        moments = local_mean(chain(channels, products), weight, 2.5)
        land = moments[..., :3]
        covariance = moments[..., [[3, 4, 5], [4, 6, 7], [5, 7, 8]]]
        covariance -= land[..., :, None] * land[..., None, :]
        span = self.sky - land
        scatter = covariance + np.eye(3, dtype=np.float32) * _NOISE**2
        direction = np.linalg.solve(scatter, span[..., None])[..., 0]
        separation = np.maximum((direction * span).sum(axis=2), 1e-3)
        direction /= separation[..., None]
        # The share is 1 at the sky's colour. What the land's own spread reaches is cut off.
        floor = np.minimum(1.1 / np.sqrt(separation), 0.8)
        self.line = np.dstack([direction, floor]).astype(np.float32)
        self.span = span

    def share(self, pixels: Array, shape: tuple[int, int], window: Window) -> Array:
        line, sky, span = (resize_part(p, shape, window) for p in (self.line, self.sky, self.span))
        offset = pixels - sky
        lacking, floor = -np.einsum("ijc,ijc->ij", offset, line[..., :3]), line[..., 3]
        share = ((1 - lacking - floor) / (0.94 - floor)).clip(0, 1)
        # A white wall under a blue sky is as far from the land, but is no mix of the two.
        offset += span * lacking.clip(-0.1, 1)[..., None]
        share *= 1 - ramp(np.einsum("ijc,ijc->ij", offset, offset), 0.12**2, 0.3**2)
        result: Array = share
        return result


def _smooth_continuation(sky: Array, lab: Array, gradient: Array, level: Array) -> Array:
    """Smooth parts that go on from the sky with no edge between, and much in its colour."""
    expected = resize(local_mean(cv2.split(lab), core_of(sky, 2)), sky.shape)
    alike = channel_sum(np.square(lab - expected)) < 22**2
    smooth = (gradient < _SMOOTH) & alike & ~level
    smooth = opened(smooth, 1)  # The sky does not leak through a break in an outline.
    parts = Components(smooth & ~sky, 4)
    found = parts.where(parts.sums(dilated(smooth & sky, 1)) > 0.22 * np.sqrt(parts.areas))
    # A mask that stopped in open sky faded out there, so its soft rim is filled too.
    filled: Array = smooth & (found | (sky & (distance_from(found) < max(sky.shape) / 10)))
    return filled


def _where_gaps_may_be(sky: Array, foliage: Array) -> Array:
    """From 0 to 1: along the skyline, and in foliage above the horizon."""
    length, distance = max(sky.shape), distance_from(sky)
    heights = np.linspace(0, 1, len(sky), dtype=np.float32)[:, None]
    horizon = horizon_of(sky)
    above = 1 - ramp(heights, horizon - 0.01, horizon + 0.04)
    wooded = ramp(blur(foliage, 0.01 * length), 0.2, 0.6) * above
    allowed: Array = np.maximum(1 - ramp(distance, 1.5, 4), wooded)
    return allowed


def _as_float(region: Array) -> Array:
    return region.astype(np.float32)
