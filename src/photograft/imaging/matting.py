"""From a rough mask to a matte at the photo's full size: crisp on a product, and soft in hair.

Each pixel near the outline is compared with known colours of both sides around it, and explained
as the object, the background or a mix of them, with the rough mask as the prior. Those estimates
are joined by the matting Laplacian (Levin, Lischinski and Weiss, 2008), each as firmly as it is
sure. That is solved at a working size, and then again tile by tile wherever the matte has detail.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Protocol, Self

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import supervisor
from photograft.imaging.resample import blur, resize, resize_part, shape_within
from photograft.imaging.threads import side_by_side
from photograft.imaging.window import Window

REACH = 0.01
"""How far a segmenter's outline is usually off, hair included, as a fraction of the diagonal."""

_BACKGROUND, _UNKNOWN, _OBJECT = 0, 128, 255
_WORKING_SIZE, _TILE, _OVERLAP = 1024, 256, 12
_AROUND = np.ones((3, 3), np.uint8)

_NOISE = 0.02
"""How far a colour may be from a sample of its own side, from 0 to 1."""
_UNLIKE_ANY = 1e-6
"""The least likelihood. For a colour that neither side explains, the prior decides."""
_MIXED = 0.3
"""The prior of a mixed pixel on the outline, against a pure one."""
_SUREST_PRIOR = 6.0
"""In log odds. Plain evidence of colour can outweigh it, as in a gap that the mask passed over."""
_SURER_BY_PIXEL = 0.7
_FLATNESS = 1e-6
"""The epsilon of Levin et al. Colours that vary less than its root say nothing of coverage."""
_FIRMNESS = 0.001
_PURE = 0.05
"""Coverage so near to 0 or 1 is taken for that."""


class Picture(Protocol):
    """What is needed here of `photograft.values.Image`, which is built on this package."""

    @property
    def shape(self) -> Shape: ...
    def changed(self, **fields: Any) -> Self: ...
    def cropped(self, window: Window) -> Self: ...
    def resized(self, shape: Shape) -> Self: ...
    def srgb(self) -> Array: ...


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
    rough = rough.astype(np.float32, copy=False)
    coverage, inside = np.zeros(image.shape, np.float32), rough > 0.5
    if reach == 0:
        np.greater(resize(rough, image.shape), 0.5, out=coverage, casting="unsafe")
    elif inside.any() or (marks is not None and _OBJECT in marks):
        pixels = reach * math.hypot(*image.shape)
        window = _workplace(inside, marks, image.shape, pixels)
        part = image.changed(alpha=None).cropped(window)
        small = part.resized(shape_within(window.shape, _WORKING_SIZE))
        known = np.full(small.shape, _UNKNOWN, np.uint8)
        if marks is not None:
            known = cv2.resize(
                marks[window], small.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
            )
        colours, scale = small.srgb(), max(small.shape) / max(window.shape)
        likelihood = _resampled(rough, image.shape, window, small.shape)
        matte = _matte(colours, likelihood, known, max(pixels * scale, 2))
        _enlarge(matte, colours, part, coverage[window])
    if marks is not None:
        np.copyto(coverage, marks == _OBJECT, where=marks != _UNKNOWN)
    return coverage


def enlarge_matte(coverage: Array, image: Picture) -> Array:
    """A smaller matte at the image's size, with the hairs and twigs that it could not hold.

    A flat or softly graded part stays as it is. A matte that is large enough is only resized.
    """
    if coverage.size >= math.prod(image.shape) or coverage.min() == coverage.max():
        return resize(coverage, image.shape)
    opaque, enlarged = image.changed(alpha=None), np.zeros(image.shape, np.float32)
    colours = opaque.resized((coverage.shape[0], coverage.shape[1])).srgb()
    _enlarge(coverage, colours, opaque, enlarged)
    return enlarged


def _matte(colours: Array, rough: Array, marks: Array, reach: float) -> Array:
    """The coverage, found anew within `reach` pixels of the rough outline."""
    inside = np.where(marks == _UNKNOWN, rough > 0.5, marks == _OBJECT)
    coverage = inside.astype(np.float32)
    depth = _distance_from(~inside) - _distance_from(inside)
    unknown = (marks == _UNKNOWN) & (np.abs(depth) <= reach)
    if not unknown.any():
        return coverage
    # A thing that is thinner than the reach has only its core to learn its colours from.
    sides = [_or_core(side & ~unknown, depth * sign) for side, sign in ((inside, 1), (~inside, -1))]
    likely = rough[unknown].clip(1e-4, 1 - 1e-4)
    # A hard mask is as sure on its outline as anywhere, which is not to be believed.
    limit = np.minimum(1 + _SURER_BY_PIXEL * np.abs(depth[unknown]), _SUREST_PRIOR)
    prior = np.log(likely / (1 - likely)).clip(-limit, limit) + depth[unknown] / reach
    band, chance = _Band(colours, unknown), 1 / (1 + np.exp(-prior))
    places = np.argwhere(unknown) + 0.5
    for round_ in range(2):
        nearest = np.stack([_nearest(side) for side in sides])
        mean, variance = _estimate(colours[unknown], places, colours, nearest, chance)
        coverage[unknown] = coverage[unknown] if round_ else mean
        band.solve(coverage, mean, variance)
        # Pixels that came out pure are nearer samples for the second round.
        sides[0] |= cv2.erode(coverage, _AROUND) > 0.98
        sides[1] |= cv2.dilate(coverage, _AROUND) < 0.02
    return _purified(coverage)


def _enlarge(matte: Array, colours: Array, image: Picture, enlarged: Array) -> None:
    """Fill `enlarged`, which is zeros of the image's shape, from a matte of the small `colours`."""
    if matte.shape == image.shape:
        enlarged[:] = matte
        return
    detailed = cv2.dilate((np.abs(matte - blur(matte, 1)) > 0.03).view(np.uint8), _AROUND)
    scale = np.divide(matte.shape, image.shape)
    sides = [_or_core(cv2.erode(side, _AROUND) > 1 - _PURE, side) for side in (matte, 1 - matte)]
    nearest = np.stack([_nearest(side) for side in sides])
    # Between two greys, as where a painted mask steps from 20% to 40%, there is nothing to find.
    apart = [cv2.dilate(side, np.ones((61, 61), np.uint8)) > 0.9 for side in (matte, 1 - matte)]
    open_ = (detailed * (apart[0] & apart[1])).astype(np.float32)

    def solved(tile: Window) -> Array:
        window = tile.grown(_OVERLAP, image.shape)
        coverage = resize_part(matte, image.shape, window)
        unknown = resize_part(open_, image.shape, window) > 0.5
        if unknown[tile.inside(window)].any():
            pixels = image.cropped(window).srgb()
            places = (np.argwhere(unknown) + window.origin[::-1] + 0.5) * scale
            chance = coverage[unknown].clip(0.02, 0.98)
            mean, variance = _estimate(pixels[unknown], places, colours, nearest, chance)
            _Band(pixels, unknown).solve(coverage, mean, variance)
            coverage[unknown] = _purified(coverage[unknown])
        return coverage[tile.inside(window)]

    solve = supervisor.get()(solved)

    def fill(tile: Window) -> None:
        enlarged[tile] = solve(tile)

    rows, columns = (
        [slice(at, min(at + _TILE, n)) for at in range(0, n, _TILE)] for n in image.shape
    )
    side_by_side(fill, [Window(row, column) for row in rows for column in columns])


def _estimate(
    pixels: Array, places: Array, colours: Array, nearest: Array, chance: Array
) -> tuple[Array, Array]:
    """The posterior mean and variance of the coverage of pixels at places (row, column)."""
    from photograft.imaging._matting_kernels import explain

    found = np.empty((5, len(pixels)), np.float32)
    places = np.ascontiguousarray(places, np.float32)
    explain(pixels, places, colours.reshape(-1, 3), nearest, _scatters(), _NOISE, found)
    priors = chance, 1 - chance, _MIXED * chance * (1 - chance)
    posterior = (found[:3] + _UNLIKE_ANY) * priors
    pure, _, mixed = posterior / posterior.sum(0)
    mean = pure + mixed * found[3]
    return mean, np.maximum(pure + mixed * found[4] - mean**2, 0)


class _Band:
    """The matting Laplacian of the 3 x 3 windows that hold an unknown pixel."""

    def __init__(self, colours: Array, unknown: Array) -> None:
        from photograft.imaging._matting_kernels import laplacian, window_bases

        centres = cv2.dilate(unknown.view(np.uint8), _AROUND)
        centres[[0, -1]] = centres[:, [0, -1]] = 0
        steps = np.add.outer(np.arange(-1, 2) * unknown.shape[1], np.arange(-1, 2)).ravel()
        members = np.add.outer(np.flatnonzero(centres), steps).astype(np.int32)
        bases = window_bases(colours.reshape(-1, 3), members, _FLATNESS)
        self.places = np.flatnonzero(unknown)
        self.times: Callable[[Array], Array] = partial(laplacian, members=members, bases=bases)
        own = 8 / 9 - np.square(bases).sum(1)
        self.diagonal = np.bincount(members.ravel(), own.ravel(), unknown.size)[self.places]

    def solve(self, coverage: Array, mean: Array, variance: Array, steps: int = 20) -> None:
        """Move the unknown coverage, in place, to the estimates and to what the windows imply."""
        flat, places = coverage.reshape(-1), self.places
        weight = (_FIRMNESS / (variance + 0.005)).astype(np.float32)
        inverse = (1 / (self.diagonal.clip(0) + weight)).astype(np.float32)
        values, spread = flat[places], np.zeros_like(flat)
        residual = weight * (mean - values) - self.times(flat)[places]
        direction, before = np.zeros_like(values), 1.0
        for _ in range(steps):  # Conjugate gradients, with Jacobi's preconditioner.
            if (size := float(residual @ (inverse * residual))) < 1e-12:
                break
            direction, before = inverse * residual + size / before * direction, size
            spread[places] = direction
            change = self.times(spread)[places] + weight * direction
            step = size / float(direction @ change)
            values, residual = values + step * direction, residual - step * change
        flat[places] = values.clip(0, 1)


@cache
def _scatters() -> Array:
    """Where to look for samples: 25 spirals, so that neighbouring pixels err differently."""
    from photograft.imaging._matting_kernels import SAMPLES

    sample, spiral = np.arange(SAMPLES), np.arange(25)[:, None]
    radius = 0.3 * 20 ** ((sample + spiral * 7 % 25 / 25) / SAMPLES)
    angle = np.pi * (sample * (3 - np.sqrt(5)) + spiral * 11 % 25 * 2 / 25)
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], -1).astype(np.float32)


def _workplace(inside: Array, marks: Array | None, shape: Shape, reach: float) -> Window:
    """The window of a picture that holds a small mask and the object's marks, with a margin."""
    corners = []
    for region in (inside, np.zeros((1, 1), bool) if marks is None else marks == _OBJECT):
        if not (bounds := Window.covering(region)).is_empty:
            first = np.array(bounds.origin)
            scale = np.divide(shape, region.shape)[::-1]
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
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    part: Array = cv2.warpAffine(
        whole, np.c_[np.diag(step), start], size[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return part


def _or_core(region: Array, depth: Array) -> Array:
    return region if region.any() else depth >= depth.max() - 0.3 * abs(depth.max())


def _purified(coverage: Array) -> Array:
    purified: Array = ((coverage - _PURE) / (1 - 2 * _PURE)).clip(0, 1)
    return purified


def _distance_from(region: Array) -> Array:
    distance: Array = cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, 3)
    return np.minimum(distance, 1e5)


def _nearest(region: Array) -> Array:
    """For each pixel, the flat index of the region's nearest one."""
    _, labels = cv2.distanceTransformWithLabels(
        (~region).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    nearest: Array = np.flatnonzero(region).astype(np.int32)[labels - 1]
    return nearest
