"""Making a sky's mask exact enough for another sky to be put there.

An edit that darkens a sky forgives a mask that a new sky does not: each gap that was missed stays
the old colour, and each mast that was covered is gone.
"""

import cv2
import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.imaging.deferred import assembled
from photograft.imaging.resample import blur, resize, resize_part
from photograft.sdk import WORKING_SIZE, checkpoint, node
from photograft.values import Array, Image, Labels, Mask, Window
from photograft_nodes.ranges import ramp
from photograft_nodes.sky._local import (
    core_of,
    disc,
    distance_from,
    grid_of,
    grown,
    horizon_of,
    local_mean,
)

_SMOOTH, _EDGE = 0.6, 1.6
"""Slopes of L*a*b* for each pixel: the most that open sky has, and the least of an outline."""
_SOFT = 0.7
"""The most fine detail, in L*a*b*, of an edge that is out of focus."""
_DARK = 0.62
"""A thing is at most this bright beside the sky around it. Clouds with crisp edges are brighter."""
_NOISE = 0.015


@node("sky.outline")
def outline(
    image: Image, mask: Mask, labels: Labels = Labels(), keep_things: bool = True
) -> Mask:
    """Complete a sky's mask: out to the skyline, and into the gaps between leaves and twigs.

    Gaps are sought in what the labels call vegetation, and the sky does not spread over their water
    or ground. With `keep_things`, masts, wires and birds that the mask covers are taken out of it.
    """
    small = image.changed(alpha=None).within(WORKING_SIZE)
    inside = mask.at(small.shape) > 0.5
    if inside.all() or not inside.any():
        return Mask(mask.at(image.shape))
    colours, lab = small.pixels, small.lab()
    slope = _slope(lab)
    value = np.maximum.reduce(cv2.split(colours))
    things = _things(inside, lab, value, slope) if keep_things else np.zeros_like(inside)
    level = labels.mask(small.shape, "water", "ground").coverage > 0.5
    sky, missed = inside & ~things, np.zeros_like(inside)
    if not sky.any():
        return Mask(mask.at(image.shape))
    for _ in range(2):  # A sky changes colour on its way down, so what is found leads further.
        checkpoint()
        missed |= _missed(sky, lab, slope, level)
        sky |= missed
    missed |= _wisps(sky, slope)
    sky |= missed
    foliage = labels.mask(small.shape, "vegetation").coverage
    allowed = np.maximum(_where_gaps_may_be(sky, foliage), _fading_into(sky, lab, level))
    allowed = np.maximum(allowed, blur(_unit(grown(things | missed, 3)), 1))
    planes = np.dstack([allowed, blur(_unit(~things), 0.7), blur(_unit(missed), 1.5)])
    key, coverage = _Key(colours, sky), mask.at(image.shape)

    def draw(band: Window) -> Array:
        allowed, kept, added = cv2.split(resize_part(planes, image.shape, band))
        share: Array = np.maximum(coverage[band] * kept, added)
        part = Window.covering(allowed * (share < 1))
        if not part.is_empty:
            there = part.moved(*band.origin)
            keyed = key.share(image.region(there), image.shape, there) * allowed[part]
            share[part] = np.maximum(share[part], keyed)
        return share

    return Mask(assembled(image.shape, draw))


class _Key:
    """How much of a pixel is sky, by Fisher's discriminant between the sky and the land near it.

    It looks across the land's own variation, so a sunlit leaf is not taken for a half-open gap.
    """

    def __init__(self, colours: Array, sky: Array) -> None:
        self.sky = local_mean(colours, core_of(sky, 2))
        unlike = np.square(colours - resize(self.sky, sky.shape)).sum(axis=2)
        weight = ~sky * (0.02 + np.minimum(unlike / 0.1, 1) ** 2)  # Gaps are no samples of land.
        red, green, blue = cv2.split(colours)
        products = [red * red, red * green, red * blue, green * green, green * blue, blue * blue]
        moments = local_mean(np.dstack([colours, *products]), weight, 2.5)
        land = moments[..., :3]
        covariance = moments[..., [[3, 4, 5], [4, 6, 7], [5, 7, 8]]]
        covariance -= land[..., :, None] * land[..., None, :]
        span = self.sky - land
        scatter = covariance + np.eye(3, dtype=np.float32) * (4 * _NOISE) ** 2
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


def _slope(lab: Array) -> Array:
    smooth = cv2.GaussianBlur(lab, (0, 0), 1)
    squares = sum(cv2.Sobel(smooth, -1, x, 1 - x, scale=1 / 8) ** 2 for x in (0, 1))
    slope: Array = np.sqrt(cv2.transform(squares, np.ones((1, 3))))
    return slope


def _things(inside: Array, lab: Array, value: Array, slope: Array) -> Array:
    """What the mask covers, but is outlined against the open sky and partly much darker than it."""
    _, cells, stats, _ = cv2.connectedComponentsWithStats(
        (inside & (slope < _EDGE)).view(np.uint8), connectivity=4
    )
    is_open = stats[:, cv2.CC_STAT_AREA] > 0.02 * inside.sum()
    is_open[0] = False
    open_sky = is_open[cells]
    usual = resize(local_mean(value[..., None], open_sky, 3), inside.shape)[..., 0]
    lines, side = _lines(inside, value, usual), max(3, max(inside.shape) // 12) | 1
    around = cv2.morphologyEx(value * inside, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    dark = (value < _DARK * np.minimum(around, 1.2 * usual)) & grown(slope > 3 * _EDGE, 2)
    dark = (inside & dark) | (lines & (value < 0.8 * usual))
    count, islands = cv2.connectedComponents((inside & ~open_sky).view(np.uint8))
    sizes, darks = (np.bincount(islands[part], minlength=count) for part in (inside, dark))
    is_thing = darks > 0.04 * sizes
    is_thing[0] = False
    # Sky that is shut in between trees and clouds is on such an island too.
    shut_in = grown(grown(_has_colours_of(open_sky, lab), -2), 2)
    # A cloud beside a tree is no part of it, but a white band between two dark ones is.
    between = cv2.morphologyEx(grown(dark, 2).view(np.uint8), cv2.MORPH_CLOSE, np.ones((2 * side + 1, 1)))
    belongs = (between > 0) | ((value < usual) & (distance_from(dark) < side / 2))
    things: Array = is_thing[islands] & belongs & ~shut_in
    return things | (grown(lines, 1) & inside)


def _lines(inside: Array, value: Array, usual: Array) -> Array:
    """Thin dark things. A faint one counts if it is long or plain somewhere, so wires stay whole.

    They must be darker than the `usual` sky, unlike a rift in a cloud, and stand out from the grain.
    """
    dips = cv2.morphologyEx(value, cv2.MORPH_BLACKHAT, disc(2))
    grain = cv2.medianBlur(quantise(dips), 21) / np.float32(255)
    darker = np.minimum(dips, usual + 0.01 - value) - 4 * grain
    inside = inside & (cv2.dilate(value, disc(3)) < usual + 0.12)  # Sharpening outlines clouds.
    faint, plain = (inside & (darker > least) for least in (0.016, 0.08))
    count, parts, stats, _ = cv2.connectedComponentsWithStats(faint.view(np.uint8))
    lengths = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    is_line = np.bincount(parts[plain], minlength=count) >= 2
    is_line |= lengths > 0.08 * max(inside.shape)
    lines: Array = faint & is_line[parts]
    return lines


def _has_colours_of(region: Array, lab: Array) -> Array:
    """Whether each pixel's colour is a common one in a region."""
    cells = ((blur(lab, 1) + np.float32([0, 128, 128])) / 4).astype(np.int32).clip(0, 63)
    bins = cells[..., 0] * 4096 + cells[..., 1] * 64 + cells[..., 2]
    common: Array = np.bincount(bins[region], minlength=64**3) > 0.001 * region.sum()
    return common[bins]


def _missed(sky: Array, lab: Array, slope: Array, level: Array) -> Array:
    """Smooth parts that go on from the sky with no edge between, and much in its colour."""
    expected = resize(local_mean(lab, core_of(sky, 2)), sky.shape)
    alike = np.square(lab - expected).sum(axis=2) < 22**2
    smooth = (slope < _SMOOTH) & alike & ~level
    smooth = grown(grown(smooth, -1), 1)  # The sky does not leak through a break in an outline.
    count, parts = cv2.connectedComponents((smooth & ~sky).view(np.uint8), connectivity=4)
    areas = np.bincount(parts.ravel(), minlength=count)
    contacts = np.bincount(parts[grown(smooth & sky, 1)], minlength=count)
    goes_on = contacts > 0.22 * np.sqrt(areas)
    goes_on[0] = False
    found = goes_on[parts]
    # A mask that stopped in open sky faded out there, so its soft rim is filled too.
    filled: Array = smooth & (found | (sky & (distance_from(found) < max(sky.shape) / 10)))
    return filled


def _wisps(sky: Array, slope: Array) -> Array:
    """Small, soft things that float in the sky, with their rims: scraps of its own clouds."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats((~sky).view(np.uint8))
    crisp = np.bincount(parts[slope > 3 * _EDGE], minlength=count) > 0
    is_wisp = ~crisp & (stats[:, cv2.CC_STAT_AREA] < 0.01 * sky.size)
    is_wisp[0] = is_wisp[parts[-1]] = False
    return grown(is_wisp[parts], 3) & (sky | is_wisp[parts])


def _where_gaps_may_be(sky: Array, foliage: Array) -> Array:
    """From 0 to 1: along the skyline, and in foliage above the horizon."""
    length, distance = max(sky.shape), distance_from(sky)
    heights = np.linspace(0, 1, len(sky), dtype=np.float32)[:, None]
    horizon = horizon_of(sky)
    wooded = ramp(blur(foliage, 0.01 * length), 0.2, 0.6) * (1 - ramp(heights, horizon - 0.01, horizon + 0.04))
    allowed: Array = np.maximum(1 - ramp(distance, 1.5, 4), wooded)
    return allowed


def _fading_into(sky: Array, lab: Array, level: Array) -> Array:
    """From 0 to 1: what fades into the sky with no crisp edge, as in mist or out of focus."""
    detail = np.abs(blur(lab, 0.7) - blur(lab, 1.6)).sum(axis=2)
    soft = grown(grown((detail < _SOFT) & ~level, -2), 2)
    _, parts = cv2.connectedComponents(soft.view(np.uint8), connectivity=4)
    joined = soft & ~sky & np.isin(parts, np.unique(parts[core_of(sky, 3)]))
    length = max(sky.shape)
    near = 1 - ramp(distance_from(sky), 0.02 * length, 0.07 * length)
    fading: Array = blur(_unit(grown(joined, 4)), 3) * near
    return fading


def _unit(region: Array) -> Array:
    return region.astype(np.float32)
