"""From a rough mask to a matte at the photo's full size: crisp on a product, and soft in hair.

Each pixel near the outline is compared with known colours of both sides around it, and explained
as the object, the background or a mix of them, with the rough mask as the prior. Those estimates
are joined by the matting Laplacian (Levin, Lischinski and Weiss, 2008), each as firmly as it is
sure. That is solved at a working size, and then again tile by tile wherever the matte has detail.
"""

import math
from functools import cache
from threading import Lock

import cv2
import numpy as np

from photograft.imaging._matting_solver import Band, Sides, posterior
from photograft.imaging._silhouette import Silhouette, is_sky_like
from photograft.imaging.arrays import Array, Shape
from photograft.imaging.colour_space import quantise
from photograft.imaging.deferred import Deferred, assembled, supervisor
from photograft.imaging.edges import Picture
from photograft.imaging.odds import logit, sigmoid
from photograft.imaging.regions import distance_from, signed_distance
from photograft.imaging.resample import blur, resize, resize_part, sample_affine, shape_within
from photograft.imaging.tiles import plainly_enlarged, with_detail
from photograft.imaging.window import Window

REACH = 0.01
"""How far a segmenter's outline is usually off, hair included, as a fraction of the diagonal."""

_BACKGROUND, _UNKNOWN, _OBJECT = 0, 128, 255
_WORKING_SIZE, _TILE, _OVERLAP = 1024, 256, 12
_AROUND = np.ones((3, 3), np.uint8)

_MAX_PRIOR = 6.0
"""In log odds. Strong evidence of colour can outweigh it, as in a gap that the mask passed over."""
_PRIOR_PER_PIXEL = 0.7
"""How much stronger the prior may be for each pixel further from the outline."""
_SAMPLE_ODDS = 3.0
"""The log odds from which a pixel of the rough mask is a sample of its side."""
_OVERRULING_RATIO = 100
"""The likelihood ratio from which its colour overrules that."""
_SLIVER = 1 / 150
"""Of each side: a little more than one of a segmenter's cells."""
_PURE = 0.05
"""Coverage so near to 0 or 1 is taken for that."""
_BAND = 4
"""How far from its outline an enlarged matte is solved again, in its own pixels."""
_FAINT = 8, 18
"""The ranges of colour, in levels of 255, between which an edge comes out of the noise."""


def refine_edges(
    rough: Array, image: Picture, reach: float = REACH, marks: Array | None = None
) -> Array:
    """The coverage of each pixel of an image, from a rough mask.

    Parameters
    ----------
    rough
        A mask or a likelihood from 0 to 1, at any size. Where it is in doubt, colour counts more.
    reach
        How far from the rough outline hair and gaps are sought, as a fraction of the diagonal.
        At 0 the result is the rough outline, hard.
    marks
        Those of a `Trimap` at the image's size. They hold.
    """
    rough, shape = rough.astype(np.float32, copy=False), image.shape
    inside, window = rough > 0.5, Window.whole((0, 0))
    matte: Array | Deferred = rough
    marked = Window.whole((0, 0)) if marks is None else Window.covering(marks == _OBJECT)
    if reach == 0:
        window, matte = Window.whole(shape), resize(rough, shape) > 0.5
    elif inside.any() or not marked.is_empty:
        pixels = reach * math.hypot(*shape)
        window = _working_window(inside, marked, shape, pixels)
        part = image.changed(alpha=None).cropped(window)
        small = part.resized(shape_within(window.shape, _WORKING_SIZE))
        known = np.full(small.shape, _UNKNOWN, np.uint8)
        if marks is not None:
            known = cv2.resize(
                marks[window], small.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
            )
        colours, scale = small.srgb(), max(small.shape) / max(window.shape)
        likelihood = _resampled(_out_to_the_frame(rough), shape, window, small.shape)
        found = _matte(colours, likelihood, known, max(pixels * scale, 2))
        matte = _enlarged(found, part)
        if is_sky_like(inside):
            gaps = Silhouette(colours, found > 0.5, pixels * scale * min(REACH / reach, 1))
            matte = _with_gaps(matte, part, gaps, small.shape)

    def draw(band: Window) -> Array:
        coverage, shared = np.zeros(band.shape, np.float32), band & window
        if not shared.is_empty:
            coverage[shared.inside(band)] = matte[shared.inside(window)]
        if marks is not None:
            coverage *= marks[band] != _BACKGROUND
            np.maximum(coverage, marks[band] == _OBJECT, out=coverage)
        return coverage

    return assembled(shape, draw)


def enlarge_matte_later(coverage: Array, image: Picture) -> Array | Deferred:
    """A smaller matte at the image's size, with the hairs and twigs that it could not hold.

    A flat or softly graded part stays as it is. A matte that is large enough is only resized, and
    a large result is worked out only where it is read.
    """
    if coverage.size >= math.prod(image.shape):
        return resize(coverage, image.shape)
    if coverage.min() == coverage.max():
        return plainly_enlarged(coverage, image.shape)
    return _enlarged(coverage, image.changed(alpha=None))


def _out_to_the_frame(rough: Array) -> Array:
    """A segmenter's mask stops just short of the frame. That sliver is left for colour to decide.

    Otherwise it would be a sample of the background, in the object's own colour.
    """
    rows, columns = (round(_SLIVER * side) for side in rough.shape)
    inner = rough[rows : len(rough) - rows, columns : rough.shape[1] - columns]
    extended = np.pad(inner, ((rows, rows), (columns, columns)), "edge")
    reaching: Array = np.maximum(rough, np.minimum(extended, 0.9))
    return reaching


def _with_gaps(matte: Array | Deferred, image: Picture, gaps: Silhouette, small: Shape) -> Deferred:
    bounds = gaps.bounds.scaled(small, image.shape)

    def draw(window: Window) -> Array:
        coverage, part = np.array(matte[window]), window & bounds
        if not part.is_empty:
            own = coverage[part.inside(window)]
            np.maximum(own, gaps.sky_in(image.cropped(part).srgb(), image.shape, part), out=own)
        return coverage

    return Deferred(image.shape, draw, ())


def _matte(colours: Array, rough: Array, marks: Array, reach: float) -> Array:
    """The coverage, found anew within `reach` pixels of the rough outline."""
    inside = np.where(marks == _UNKNOWN, rough > 0.5, marks == _OBJECT)
    coverage = inside.astype(np.float32)
    depth = signed_distance(inside)
    unknown = (marks == _UNKNOWN) & (np.abs(depth) <= reach)
    if not unknown.any():
        return coverage
    # A hard mask is as confident on its outline as anywhere, so the prior is capped there.
    limit = np.minimum(1 + _PRIOR_PER_PIXEL * np.abs(depth[unknown]), _MAX_PRIOR)
    prior = logit(rough[unknown]).clip(-limit, limit) + (depth[unknown] / reach).clip(-1, 1)
    odds = np.zeros(depth.shape, np.float32)
    odds[unknown] = prior
    sides = _samples(colours, depth, unknown, odds * _untraced(marks, reach))

    def estimated(region: Array) -> tuple[Array, Array]:
        found = Sides(colours, sides).explain(*_pixels_in(region, colours))
        return posterior(found, sigmoid(odds[region]))

    mean, variance = estimated(unknown)
    coverage[unknown] = mean
    mixed = unknown & _near_a_mix(coverage)
    Band(colours, mixed).solve(coverage, mean[mixed[unknown]], variance[mixed[unknown]])
    # Pixels that came out pure are nearer samples for a second round.
    sides[0] |= cv2.erode(coverage, _AROUND) > 0.98
    sides[1] |= cv2.dilate(coverage, _AROUND) < 0.02
    mixed = unknown & _near_a_mix(coverage)
    Band(colours, mixed).solve(coverage, *estimated(mixed))
    return _snapped(coverage)


def _near_a_mix(coverage: Array) -> Array:
    """Most of a wide band is plainly one side or the other, and solving it would change nothing."""
    square = np.ones((7, 7), np.uint8)
    near: Array = (cv2.erode(coverage, square) < 0.98) & (cv2.dilate(coverage, square) > 0.02)
    return near


def _samples(colours: Array, depth: Array, unknown: Array, odds: Array) -> list[Array]:
    """The pixels that show the object's colours, and those that show the background's.

    Where the log odds are sure, the unknown band gives samples too, unless they plainly have
    another colour than their side. Otherwise a dark nose on a pale head would have no samples.
    """
    # A thing that is thinner than the band has only its core to show.
    sides = [_or_core((depth * sign > 0) & ~unknown, depth * sign) for sign in (1, -1)]
    known = Sides(colours, sides)
    for own, sure in enumerate((odds > _SAMPLE_ODDS, odds < -_SAMPLE_ODDS)):
        likelihoods = known.explain(*_pixels_in(sure, colours))
        sides[own][sure] = likelihoods[[1 - own, 2]].max(0) < _OVERRULING_RATIO * likelihoods[own]
    return sides


def _untraced(marks: Array, reach: float) -> Array | np.bool_:
    """Whether a side has no marks nearby. Where both have, they are the better samples."""
    if _OBJECT not in marks or _BACKGROUND not in marks:
        return np.True_
    farther: Array = np.maximum(*(distance_from(marks == m) for m in (_OBJECT, _BACKGROUND)))
    return farther > 3 * reach


def _enlarged(matte: Array, image: Picture) -> Array | Deferred:
    """A smaller matte, solved again at the image's size wherever it has detail."""
    if matte.shape == image.shape:
        return matte
    detailed = cv2.dilate((np.abs(matte - blur(matte, 1)) > 0.03).view(np.uint8), _AROUND)
    scale = np.divide(matte.shape, image.shape)
    # Between two greys, as where a painted mask steps from 20% to 40%, there is nothing to find.
    apart = [cv2.dilate(s.view(np.uint8), np.ones((61, 61))) for s in (matte > 0.9, matte < 0.1)]
    open_ = (detailed * (apart[0] & apart[1])).astype(np.float32)

    lock = Lock()

    @cache
    def samples() -> Sides:
        sides = [_or_core(cv2.erode(s, _AROUND) > 1 - _PURE, s) for s in (matte, 1 - matte)]
        return Sides(image.resized(matte.shape[:2]).srgb(), sides)

    def solved(tile: Window) -> Array:
        window = tile.grown(_OVERLAP, image.shape)
        coverage = resize_part(matte, image.shape, window)
        unknown = resize_part(open_, image.shape, window) > 0.5
        if unknown[tile.inside(window)].any():
            with lock:
                known = samples()
            pixels = image.cropped(window).srgb()
            own, places = _pixels_in(unknown, pixels)
            found = known.explain(own, (places + window.origin[::-1]) * scale)
            mean, variance = posterior(found, coverage[unknown].clip(0.02, 0.98))
            plain = coverage[unknown]
            Band(pixels, unknown).solve(coverage, mean, variance)
            trust = _visible_edges(pixels, min(math.ceil(_BAND / scale.min()), _OVERLAP))[unknown]
            coverage[unknown] = plain + trust * (_snapped(coverage[unknown]) - plain)
        return coverage[tile.inside(window)]

    return with_detail(matte, image.shape, open_ > 0, supervisor.get()(solved), _TILE)


def _visible_edges(pixels: Array, radius: int) -> Array:
    """From 0 where an outline crosses a plain surface, and a matte would follow the noise, to 1."""
    square = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
    ranges = cv2.morphologyEx(cv2.blur(quantise(pixels), (3, 3)), cv2.MORPH_GRADIENT, square)
    contrast = np.maximum(np.maximum(ranges[..., 0], ranges[..., 1]), ranges[..., 2])
    visible: Array = cv2.LUT(contrast, np.interp(np.arange(256), _FAINT, (0, 1)).astype("f"))
    return visible


def _working_window(inside: Array, marked: Window, shape: Shape, reach: float) -> Window:
    """The window of a picture that holds a small mask and the object's marks, with a margin."""
    corners = []
    for bounds, size in ((Window.covering(inside), inside.shape), (marked, shape)):
        if not bounds.is_empty:
            first, scale = np.array(bounds.origin), np.divide(shape, size)[::-1]
            corners += [(first - 1) * scale, (first + bounds.shape[::-1] + 1) * scale]
    return Window.around(np.array(corners), 1.5 * reach + 8, shape)


def _resampled(array: Array, shape: Shape, window: Window, size: Shape) -> Array:
    """A window of an array that spans a picture of `shape`, at another size."""
    zoom = np.divide(size, window.shape)
    whole = resize(
        array, tuple(np.minimum(array.shape, np.ceil(zoom * shape)).astype(int).tolist())
    )
    step = (np.divide(whole.shape, shape) / zoom)[::-1]
    start = np.multiply(window.origin, np.divide(whole.shape, shape)[::-1]) + step / 2 - 0.5
    return sample_affine(whole, np.c_[np.diag(step), start], size)


def _pixels_in(region: Array, colours: Array) -> tuple[Array, Array]:
    """The colours of a region's pixels, and the row and column of their centres."""
    indices = np.flatnonzero(region)
    places = np.stack(np.divmod(indices.astype(np.int32), region.shape[1]), 1, dtype=np.float32)
    return colours.reshape(-1, 3).take(indices, 0), places + 0.5


def _or_core(region: Array, depth: Array) -> Array:
    return region if region.any() else depth >= depth.max() - 0.3 * abs(depth.max())


def _snapped(coverage: Array) -> Array:
    snapped: Array = ((coverage - _PURE) / (1 - 2 * _PURE)).clip(0, 1)
    return snapped
