"""The inside of a stroke, as with a lasso."""

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.values import Array, Shape, Stroke, Window


def fill(stroke: Stroke, shape: Shape, canvas: Array, part: Window) -> None:
    """Add what a stroke encloses, or erase it, in place in the coverage of a part of a picture."""
    points, _ = stroke.in_pixels(shape)
    window = Window.around(points, 1, shape) & part
    if len(points) < 3 or window.is_empty:
        return
    finer = int(np.clip(8192 // max(shape), 2, 8))
    fine = np.zeros(np.multiply(window.shape, finer), np.uint8)
    corners = ((points - window.origin + 0.5) * finer - 0.5).clip(-1e6, 1e6)
    cv2.fillPoly(fine, [np.rint(corners * 16).astype(np.int32)], 255, shift=4)
    coverage, inside = canvas[window.inside(part)], resize(fine, window.shape) / np.float32(255)
    coverage += inside * (-coverage if stroke.erases else 1 - coverage)
