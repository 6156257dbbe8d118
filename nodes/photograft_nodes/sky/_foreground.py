"""Finding what a sky's mask covers by mistake, because it is thin, small or far away."""

import cv2
import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.imaging.regions import Components, closed, dilated, disc, distance_from, opened
from photograft.imaging.resample import blur, resize
from photograft.values import Array
from photograft_nodes.composite.modes import extremes
from photograft_nodes.sky._local import has_colours_of, local_mean

_FAINT_EDGE = 1.1
"""The least gradient, in L*a*b* for each pixel, of an outline in haze."""
_DARK = 0.62
"""A thing is at most this bright beside the sky around it. Clouds with crisp edges are brighter."""
_RIDGE = 0.8
"""The same for a ridge, which rests on the land."""
_EDGE_WIDTH, _SHORTEST_CREST = 3, 0.1
"""In pixels to either side, and as a share of the picture's longer side."""
_CLOUDY = 0.015
"""The share of the upper sky that lies on islands."""
_TALLEST_HILL = 0.07
"""Of the picture's longer side. The labeler does not miss a taller one."""


def things_in(inside: Array, colours: Array, lab: Array, gradient: Array) -> tuple[Array, Array]:
    """The pixels inside a mask that show no sky, and those of them that are hills, with no gaps.

    All are on islands that edges cut off from the open sky.
    """
    open_sky = _open_sky(inside, gradient)
    if not open_sky.any():
        return open_sky, open_sky
    value = extremes(colours)[1]  # Alike for a blue sky and its clouds.
    usual = resize(local_mean([value], open_sky, 3), inside.shape)[..., 0]
    islands = inside & ~open_sky
    # Sky that is shut in between trees and clouds is on an island too.
    doubtful = islands & ~opened(has_colours_of(open_sky, lab), 2)
    lines, wires = _thin_lines(inside, value, usual)
    aloft = distance_from(~inside) > _TALLEST_HILL * max(inside.shape)
    aloft &= ~dilated(lines, 4)
    near_dark = dilated(inside & (value < _DARK * usual), 3)
    # Under crisp clouds, what is faint or lies on the skyline is most likely more of them.
    if (islands & aloft).sum() <= _CLOUDY * aloft.sum():
        hills = doubtful & _hills(inside, islands, lab, value < usual - 0.025)
    else:
        hills = np.zeros_like(inside)
        lines = wires | (lines & near_dark)
    found = (hills | dilated(lines, 1)) & inside
    return found, hills & ~near_dark


def ridges_in(inside: Array, colours: Array, gradient: Array) -> Array:
    """What lies under a crisp edge and is darker, all the way down to the land, than the sky above.

    A labeler takes a far, smooth ridge for sky. A dark cloud has brighter sky under it.
    """
    land, rows = Components(~inside), np.arange(len(inside))
    above = ~land.where(land.tops + land.heights == len(inside))
    value = blur(extremes(colours)[1], 1)
    up, down = ((rows + by).clip(0, rows[-1]) for by in (-_EDGE_WIDTH, _EDGE_WIDTH))
    higher, lower = value[up], value[down]
    sky = np.minimum(higher, np.cumsum(higher * inside, 0) / (np.cumsum(inside, 0) + 1e-6))
    broad, brightest = blur(value, 2)[down[down]], np.zeros_like(value)
    for row in rows[-2::-1]:  # From each pixel down to the land.
        brightest[row] = np.maximum(brightest[row + 1], broad[row]) * above[down[down[row]]]
    is_step = (lower < np.minimum(_RIDGE * sky, sky - 0.1)) & (2 * value < higher + lower)
    crests = is_step & above & ~above[-1] & (brightest < 0.95 * sky)
    last_crest, last_land = (np.maximum.accumulate(r * rows[:, None]) for r in (crests, ~above))
    beneath = closed(last_crest > last_land, _EDGE_WIDTH) & inside
    # A cloud's edge is crisp only in places, and along the mask's own skyline lies only a sliver.
    lines = Components(dilated(crests & (distance_from(~above) > 3 * _EDGE_WIDTH), _EDGE_WIDTH))
    long = lines.where(lines.widths > _SHORTEST_CREST * max(inside.shape))
    ridges = Components(beneath).touching(long)
    # Where a crest is hidden or steep, the ridge goes on as far as it has no edge.
    cells = Components(inside & (gradient < _FAINT_EDGE), 4)
    rest = cells.where(cells.sums(ridges) > 0.25 * cells.areas)
    found: Array = ridges | (dilated(rest, _EDGE_WIDTH) & inside & (value < _RIDGE * sky))
    return found


def _open_sky(inside: Array, gradient: Array) -> Array:
    """The large stretches with no edge in them that are more than a strip along the land."""
    smooth = inside & (gradient < max(_FAINT_EDGE, 1.5 * float(np.median(gradient[inside][::7]))))
    cells = Components(smooth, 4)
    aloft = distance_from(~inside) > _TALLEST_HILL * max(inside.shape)
    is_open = (cells.areas > 0.02 * inside.sum()) & (cells.sums(aloft) > 0)
    return cells.where(is_open) | cells.largest()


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


def _thin_lines(inside: Array, value: Array, usual: Array) -> tuple[Array, Array]:
    """Thin dark things, and those of them that are too long and too plain to be part of a cloud.

    They stand out from the grain, and are darker than the `usual` sky, unlike a rift in a cloud.
    A faint one counts if it is long or plain somewhere, so that wires stay whole.
    """
    dips = cv2.morphologyEx(value, cv2.MORPH_BLACKHAT, disc(2))
    grain = cv2.medianBlur(quantise(dips), 21) / np.float32(255)
    darker = np.minimum(dips, usual + 0.01 - value) - 4 * grain
    inside = inside & (cv2.dilate(value, disc(3)) < usual + 0.12)  # Sharpening outlines clouds.
    faint, plain = (inside & (darker > least) for least in (0.016, 0.08))
    parts = Components(faint)
    is_long = np.maximum(parts.widths, parts.heights) > 0.08 * max(inside.shape)
    is_wire = is_long & (parts.sums(plain) > 0.1 * parts.areas)
    return parts.where(is_long | (parts.sums(plain) >= 2)), parts.where(is_wire)
