"""Moving, scaling, turning and flipping a part."""

from typing import Annotated, NamedTuple, TypeAlias

import cv2
import numpy as np

from photograft.sdk import Range, node
from photograft.values import Array, Image, Mask, Placement, Shape
from photograft.values.resample import resize
from photograft_nodes.cutout.marks import Window, window_around

Position: TypeAlias = Annotated[float, Range(-10, 10, slider=(0, 1))]

_INVISIBLE = 1 / 512


@node("composite.place")
def place(
    x: Position = 0.5,
    y: Position = 0.5,
    scale: Annotated[float, Range(0.001, 100, slider=(0.05, 2))] = 1.0,
    angle: Annotated[float, Range(-360, 360, slider=(-180, 180))] = 0.0,
    flip: bool = False,
    pivot_x: Position = 0.5,
    pivot_y: Position = 0.5,
) -> Placement:
    """Where a part goes: the pivot, a position in its own photo, lands at (x, y) on the canvas.

    At a scale of 1 the photo's diagonal is as long as the canvas's. The angle is clockwise.
    """
    return Placement(x, y, scale, angle, flip, pivot_x, pivot_y)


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
    source = window_around(coverage > _INVISIBLE, margin=int(3 + 3 / zoom))
    left, top, right, bottom = source[1].start, source[0].start, source[1].stop, source[0].stop
    corners = matrix @ [[left, right] * 2, [top, top, bottom, bottom], [1] * 4]
    reach = 2 + 2 * zoom
    low = np.clip(corners.min(1) - reach, 0, canvas.shape[::-1]).astype(int)
    high = np.clip(corners.max(1) + reach, 0, canvas.shape[::-1]).astype(int)
    if (low == high).any():
        return None
    matrix[:, 2] += matrix[:, :2] @ (left, top) - low
    shape = int(high[1] - low[1]), int(high[0] - low[0])
    coverage = coverage[source]
    landed = _warped(coverage, matrix, shape, cv2.BORDER_CONSTANT)
    shows = landed > _INVISIBLE
    if not shows.any():
        return None
    colours = Image(part.pixels[source], profile=part.profile).in_profile(canvas.profile).pixels
    pixels = _warped(colours, matrix, shape, cv2.BORDER_REPLICATE)
    # Inside, resample the object alone, so that its old background does not bleed into its edge.
    for channel in range(3):
        weighted = _warped(colours[..., channel] * coverage, matrix, shape, cv2.BORDER_CONSTANT)
        np.divide(weighted, landed, out=pixels[..., channel], where=shows)
    window = slice(low[1], high[1]), slice(low[0], high[0])
    return Patch(window, pixels, np.minimum(landed * shows, 1))


def seen_from(shape: Shape, placement: Placement, canvas: Image) -> Image:
    """What lies behind each pixel of a placed photo of this shape."""
    back = cv2.invertAffineTransform(placement.matrix(shape, canvas.shape))
    return canvas.filtered(lambda array: _warped(array, back, shape, cv2.BORDER_REPLICATE))


def _warped(array: Array, matrix: Array, shape: Shape, border: int) -> Array:
    """An affine warp that first averages what it would otherwise skip over."""
    zoom = np.hypot(*matrix[:, 0])
    if zoom < 0.9:
        size = np.array(array.shape[1::-1])
        small = np.maximum(np.round(size * zoom), 1).astype(int)
        array, step = resize(array, (int(small[1]), int(small[0]))), size / small
        matrix = np.column_stack([matrix[:, :2] * step, matrix @ [*(step - 1) / 2, 1]])
    warped: Array = cv2.warpAffine(array, matrix, shape[::-1], borderMode=border)
    return warped
