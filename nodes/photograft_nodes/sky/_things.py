"""Finding what a sky's mask covers by mistake, because it is thin, small or far away."""

import cv2
import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.imaging.regions import distance_from
from photograft.imaging.resample import blur, resize
from photograft.values import Array
from photograft_nodes.composite.modes import extremes
from photograft_nodes.sky._local import disc, grown, has_colours_of, local_mean

CRISP = 4.8
"""The least slope, in L*a*b* for each pixel, of the outline of a solid thing."""

_FAINT = 1.1
"""The same for an outline in haze."""
_DARK = 0.62
"""A thing is at most this bright beside the sky around it. Clouds with crisp edges are brighter."""
_CLOUDY = 0.015
"""The share of the upper sky that lies on islands."""
_TALLEST_HILL = 0.07
"""Of the picture's longer side. The labeler does not miss a taller one."""


def things_in(inside: Array, colours: Array, lab: Array, slope: Array) -> tuple[Array, Array]:
    """The pixels inside a mask that show no sky, and those of them that are hills, with no gaps.

    All are on islands that edges cut off from the open sky.
    """
    open_sky = _open_sky(inside, slope)
    if not open_sky.any():
        return open_sky, open_sky
    value = extremes(colours)[1]  # Alike for a blue sky and its clouds.
    usual = resize(local_mean([value], open_sky, 3), inside.shape)[..., 0]
    islands = inside & ~open_sky
    # Sky that is shut in between trees and clouds is on an island too.
    doubtful = islands & ~grown(grown(has_colours_of(open_sky, lab), -2), 2)
    lines = _lines(inside, value, usual)
    things = doubtful & _solid(inside, islands, lines, value, usual, slope)
    aloft = (distance_from(~inside) > _TALLEST_HILL * max(inside.shape)) & ~grown(things | lines, 4)
    near_dark = grown(inside & (value < _DARK * usual), 3)
    # Under crisp clouds, what is faint or lies on the skyline is most likely more of them.
    if (islands & aloft).sum() <= _CLOUDY * aloft.sum():
        hills = doubtful & _hills(inside, islands, lab, value < usual - 0.025)
    else:
        hills = np.zeros_like(inside)
        lines &= near_dark
    found = (things | hills | grown(lines, 1)) & inside
    return found & ~_dark_clouds(found | ~inside, value), hills & ~near_dark


def _open_sky(inside: Array, slope: Array) -> Array:
    """The large stretches with no edge in them that are more than a strip along the land."""
    smooth = inside & (slope < max(_FAINT, 1.5 * float(np.median(slope[inside][::7]))))
    count, cells = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)
    areas = np.bincount(cells[smooth], minlength=count)
    aloft = smooth & (distance_from(~inside) > _TALLEST_HILL * max(inside.shape))
    is_open = (areas > 0.02 * inside.sum()) & (np.bincount(cells[aloft], minlength=count) > 0)
    is_open[areas.argmax()] = True
    open_sky: Array = is_open[cells] & smooth
    return open_sky


def _solid(
    inside: Array, islands: Array, lines: Array, value: Array, usual: Array, slope: Array
) -> Array:
    """Islands that are in part much darker than the `usual` sky, such as towers and birds."""
    side = max(3, max(inside.shape) // 12) | 1
    around = cv2.morphologyEx(value * inside, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    dark = (value < _DARK * np.minimum(around, 1.2 * usual)) & grown(slope > CRISP, 2)
    dark = (inside & dark) | (lines & (value < 0.8 * usual))
    count, parts = cv2.connectedComponents(islands.view(np.uint8))
    sizes, darks = (np.bincount(parts[each], minlength=count) for each in (inside, dark))
    # A cloud beside a tree is no part of it, but a white band between two dark ones is.
    upright = np.ones((2 * side + 1, 1), np.uint8)
    between = cv2.morphologyEx(grown(dark, 2).view(np.uint8), cv2.MORPH_CLOSE, upright) > 0
    belongs = between | ((value < usual) & (distance_from(dark) < side / 2))
    solid: Array = (darks > 0.04 * sizes)[parts] & belongs
    return solid


def _hills(inside: Array, islands: Array, lab: Array, darker: Array) -> Array:
    """What rests on the land and is `darker` than the sky, or as pale and finely drawn as snow."""
    rows = np.arange(len(inside), dtype=np.int32)[:, None]

    def first_below(region: Array) -> Array:
        return np.minimum.accumulate(np.where(region, rows, 2 * len(rows))[::-1])[::-1]

    land = first_below(~inside)
    rests = land < np.minimum(
        first_below(inside & ~islands), rows + _TALLEST_HILL * max(inside.shape)
    )
    lightness, is_pale = lab[..., 0].copy(), np.hypot(lab[..., 1], lab[..., 2]) < 18
    detail = blur(np.abs(lightness - blur(lightness, 1)) * islands, 3)
    hills: Array = rests & (darker | (is_pale & (detail > 0.9)))
    return hills


def _dark_clouds(solid: Array, value: Array) -> Array:
    """The parts that float among clouds, and are nowhere as dark as a bird against them."""
    count, parts = cv2.connectedComponents(solid.view(np.uint8))
    clear = ~grown(solid, 2)
    moments = resize(local_mean([value, value * value], clear, 3), solid.shape)
    cloudy = moments[..., 1] - moments[..., 0] ** 2 > 0.05**2
    sizes, in_clouds, black = (
        np.bincount(parts[solid & each], minlength=count) for each in (solid, cloudy, value < 0.3)
    )
    is_cloud = (in_clouds > sizes / 2) & (black == 0) & (sizes < 0.01 * solid.size)
    clouds: Array = is_cloud[parts]
    return clouds


def _lines(inside: Array, value: Array, usual: Array) -> Array:
    """Thin dark things. A faint one counts if it is long or plain somewhere, so wires stay whole.

    They stand out from the grain, and are darker than the `usual` sky, unlike a rift in a cloud.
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
