"""Moving, scaling, turning and flipping a part."""

from typing import Annotated, NamedTuple

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.imaging.threads import side_by_side
from photograft.sdk import WORKING_SIZE, AtSize, Length, Range, Role, checkpoint, node
from photograft.values import Array, Box, Image, Mask, Placement, Shape, Sketch, Window
from photograft_nodes.composite.modes import as_rgb
from photograft_nodes.ranges import CentreX, CentreY, PivotX, PivotY, Rotation

_INVISIBLE = 1 / 512
_TILE = 384


@node("composite.place")
def place(
    x: CentreX = 0.5,
    y: CentreY = 0.5,
    scale: Annotated[float, Range(0.001, 100, slider=(0.05, 2)), Role("scale")] = 1.0,
    angle: Rotation = 0.0,
    flip: Annotated[bool, Role("flip")] = False,
    pivot_x: PivotX = 0.5,
    pivot_y: PivotY = 0.5,
) -> Placement:
    """Where a part goes: the pivot, a position in its own photo, lands at (x, y) on the canvas.

    At a scale of 1 the photo's diagonal is as long as the canvas's. The angle is clockwise.
    """
    return Placement(x, y, scale, angle, flip, pivot_x, pivot_y)


class Fit(NamedTuple):
    """The settings of `composite.place`."""

    x: float = 0.5
    y: float = 0.5
    scale: float = 1.0
    pivot_x: float = 0.5
    pivot_y: float = 0.5


@node("composite.fit")
def fit(
    mask: Annotated[Mask, AtSize(WORKING_SIZE)],
    sketch: Sketch | None = None,
    size: Annotated[float | None, Length(0.001, 10, slider=(0.02, 1))] = None,
) -> Fit:
    """Where to place a part so that it lies where it was sketched, and is as large.

    The sketch spans the canvas, and the mask the part's photo. `size` is the diagonal of the part's
    bounds, in place of the sketch's. With neither, the photo is laid over the whole canvas.
    """
    drawn = None if sketch is None or sketch.is_empty else sketch
    if not (inside := mask.coverage > 0.5).any():
        return Fit()
    if size is None:
        if drawn is None:
            return Fit()
        size = _diagonal(drawn.box, drawn.shape)
    here, there = Box.around(inside), drawn.box if drawn else Box()
    (x, y), (pivot_x, pivot_y) = (box.corners.mean(0).tolist() for box in (there, here))
    return Fit(x, y, size / _diagonal(here, mask.shape), pivot_x, pivot_y)


def _diagonal(box: Box, shape: Shape) -> float:
    """As a fraction of the diagonal of the picture that it lies in."""
    return float(np.hypot(*(box.size * shape[::-1])) / np.hypot(*shape))


class Patch(NamedTuple):
    """A part in the canvas's pixels, with a margin of its old surroundings."""

    window: Window
    pixels: Array
    coverage: Array


def placed(part: Image, mask: Mask | None, placement: Placement, canvas: Image) -> Patch | None:
    """The part where it lands, clipped to the canvas. None if nothing of it shows."""
    coverage = mask.at(part.shape) if mask else np.ones(part.shape, np.float32)
    coverage = coverage if part.alpha is None else coverage * part.alpha
    matrix = placement.matrix(part.shape, canvas.shape)
    zoom = float(np.hypot(*matrix[:, 0]))
    source = Window.covering(coverage)
    if source.is_empty:
        return None
    source = source.grown(3 + 3 / zoom, part.shape)
    (left, top), (height, width) = source.origin, source.shape
    matrix[:, 2] += matrix[:, :2] @ (left, top)
    corners = matrix @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
    window = Window.around(corners.T, 2 + 2 * zoom, canvas.shape)
    if window.is_empty:
        return None
    matrix[:, 2] -= window.origin
    photo = part.changed(alpha=None).cropped(source).in_profile(canvas.profile)
    pixels, landed = _landed(photo, coverage[source], matrix, window.shape)
    return Patch(window, pixels, landed) if landed.any() else None


def _landed(photo: Image, coverage: Array, matrix: Array, shape: Shape) -> tuple[Array, Array]:
    """Warped tile by tile, so that a large photo is never drawn whole."""
    ends_at_border = coverage[[0, -1]].any() or coverage[:, [0, -1]].any()
    whole, size = coverage, _averaged_shape(photo.shape, matrix)
    weighted = photo.redrawn(lambda window: photo.region(window) * as_rgb(whole[window]))
    plain, weighted, coverage = photo.resized(size), weighted.resized(size), resize(whole, size)
    forth = _from_resized(matrix, photo.shape, size)
    back = cv2.invertAffineTransform(forth)
    pixels, shares = np.empty((*shape, 3), np.float32), np.empty(shape, np.float32)

    def land(tile: Window) -> None:
        checkpoint()
        corners = (Box().corners * tile.shape[::-1] + tile.origin) @ back[:, :2].T + back[:, 2]
        source = Window.around(corners.clip(0, np.array(size[::-1]) - 1), 3, size)
        moved = np.c_[forth[:, :2], forth @ [*source.origin, 1] - tile.origin]
        colours, share = (
            _affine(a, moved, tile.shape) for a in (plain.region(source), coverage[source])
        )
        # On the rim, resample the object alone, so that its old background does not bleed into it.
        if (rim := np.flatnonzero((share > _INVISIBLE) & (share < 1 - _INVISIBLE))).size:
            own = _affine(weighted.region(source), moved, tile.shape).reshape(-1, 3)
            colours.reshape(-1, 3)[rim] = own[rim] / share.take(rim)[:, None]
        if ends_at_border:
            _clip_to_photo(share, tile, matrix, photo.shape)
        pixels[tile], shares[tile] = colours, (share * (share > _INVISIBLE)).clip(0, 1)

    side_by_side(land, Window.whole(shape).tiles(_TILE))
    return pixels, shares


def seen_from(shape: Shape, placement: Placement, canvas: Image) -> Image:
    """What lies behind each pixel of a placed photo of this shape."""
    back = cv2.invertAffineTransform(placement.matrix(shape, canvas.shape))
    return canvas.filtered(lambda array: _warped(array, back, shape))


def _clip_to_photo(landed: Array, window: Window, matrix: Array, shape: Shape) -> None:
    """End the coverage at the photo's border, within one pixel however much it is enlarged."""
    (x, y), zoom = window.grid(), float(np.hypot(*matrix[:, 0]))
    inverse = cv2.invertAffineTransform(matrix).tolist()
    for (a, b, c), size in zip(inverse, shape[::-1], strict=True):
        from_middle = np.abs(a * x + (b * y + (c - (size - 1) / 2)))
        landed *= np.clip((size / 2 - from_middle) * zoom + 0.5, 0, 1)


def _warped(array: Array, matrix: Array, shape: Shape) -> Array:
    """An affine warp that first averages what it would otherwise skip over."""
    before = array.shape[:2]
    size = _averaged_shape(before, matrix)
    return _affine(resize(array, size), _from_resized(matrix, before, size), shape)


def _averaged_shape(shape: Shape, matrix: Array) -> Shape:
    zoom = float(np.hypot(*matrix[:, 0]))
    return (max(round(shape[0] * zoom), 1), max(round(shape[1] * zoom), 1)) if zoom < 0.9 else shape


def _from_resized(matrix: Array, before: Shape, after: Shape) -> Array:
    """The same map, from the pixels of a picture that has been resized."""
    step = np.divide(before, after)[::-1]
    return np.column_stack([matrix[:, :2] * step, matrix @ [*(step - 1) / 2, 1]])


def _affine(array: Array, matrix: Array, shape: Shape) -> Array:
    warped: Array = cv2.warpAffine(array, matrix, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    return warped
