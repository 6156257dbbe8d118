"""Sketches and photos as thin lines, which is all that they have in common."""

import cv2
import numpy as np

from photograft.sdk import PhotograftError
from photograft.values import Array, Sketch

_WIDEST_PEN = 0.05
"""As a fraction of the drawing. Ink that is wider is a filled shape, and counts by its outline."""


def centre_lines(sketch: Sketch, long_side: int) -> Array:
    """The drawn part of a sketch, at this size and one pixel wide.

    So it does not matter where, how large or with what pen it was drawn.
    """
    from skimage.morphology import skeletonize

    if sketch.is_empty:
        raise PhotograftError("The sketch is empty. Draw the outline of what you are looking for.")
    lines = sketch.lines.astype(np.uint8)
    x, y, width, height = cv2.boundingRect(lines)
    scale = long_side / max(width, height)
    size, drawn = (
        (max(1, round(width * scale)), max(1, round(height * scale))),
        np.s_[y : y + height, x : x + width],
    )
    if scale > 1:
        inked = cv2.resize(sketch.ink[drawn], size, interpolation=cv2.INTER_CUBIC) > 0.25
    else:  # Any trace counts, or fine lines would vanish.
        inked = cv2.resize(lines[drawn] * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 0
    padded = np.pad(inked, 1).astype(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, 3)
    reach = round(_WIDEST_PEN * long_side / 2)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach - 1,) * 2)
    filling = cv2.dilate((depth > reach).astype(np.uint8), disc) & (depth > 2)
    thin: Array = skeletonize(padded > filling)[1:-1, 1:-1]
    return thin
