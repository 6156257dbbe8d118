"""Sketches and photos as thin lines, which is all that they have in common."""

import cv2
import numpy as np

from photograft.imaging.regions import dilated
from photograft.sdk import PhotograftError
from photograft.values import Array, Shape, Sketch

_WIDEST_PEN = 0.05
"""As a fraction of the drawing. Ink that is wider is a filled shape, and counts by its outline."""


def shape_at(shape: Shape, long_side: int) -> Shape:
    """Enlarged or shrunk until its longer side is just so."""
    rows, columns = (max(1, round(side * long_side / max(shape))) for side in shape)
    return rows, columns


def require_lines(sketch: Sketch) -> None:
    if sketch.is_empty:
        raise PhotograftError("The sketch is empty. Draw the outline of what you are looking for.")


def centre_lines(sketch: Sketch, long_side: int) -> Array:
    """The drawn part of a sketch, at this size and one pixel wide.

    So it does not matter where, how large or with what pen it was drawn.
    """
    from skimage.morphology import skeletonize

    require_lines(sketch)
    lines = sketch.lines.astype(np.uint8)
    x, y, width, height = cv2.boundingRect(lines)
    size, drawn = shape_at((height, width), long_side)[::-1], np.s_[y : y + height, x : x + width]
    if long_side > max(width, height):
        inked = cv2.resize(sketch.ink[drawn], size, interpolation=cv2.INTER_CUBIC) > 0.25
    else:  # Any trace counts, or fine lines would vanish.
        inked = cv2.resize(lines[drawn] * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 0
    padded = np.pad(inked, 1).astype(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)
    reach = round(_WIDEST_PEN * long_side / 2)
    filling = dilated(depth > reach, reach - 1) & (depth > 2)
    thin: Array = skeletonize(padded > filling)[1:-1, 1:-1]
    return thin


def orientation_map(lines: Array, cell: tuple[float, float], bins: int) -> Array:
    """(rows, columns, bins): the length of line at each angle, in cells of this size."""
    drawn = cv2.GaussianBlur(lines.astype(np.float32), (0, 0), 1.0)
    across, down = cv2.Sobel(drawn, cv2.CV_32F, 1, 0), cv2.Sobel(drawn, cv2.CV_32F, 0, 1)
    y, x = np.nonzero(lines)
    # The gradients on a line's two sides are opposite, so their doubled angles are averaged.
    cosine, sine = (cv2.blur(t, (5, 5))[y, x] for t in (across**2 - down**2, 2 * across * down))
    lower, share = np.divmod(np.arctan2(sine, cosine) * (bins / (2 * np.pi)), 1)
    rows, columns = np.ceil(np.divide(lines.shape, cell).round(6)).astype(int)
    first = ((y / cell[0]).astype(int) * columns + (x / cell[1]).astype(int)) * bins
    lengths = np.zeros(rows * columns * bins, np.float32)
    np.add.at(lengths, first + lower.astype(int) % bins, 1 - share)
    np.add.at(lengths, first + (lower.astype(int) + 1) % bins, share)
    return lengths.reshape(rows, columns, bins)
