"""A perspective warp, window by window."""

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.deferred import Draw
from photograft.imaging.window import Window


def warped(region: Draw, shape: Shape, matrix: Array, window: Window) -> Array:
    """A window of a warped picture, for which only as much is read of the old one as shows in it.

    `region` gives windows of the old picture, which has `shape`, and `matrix` takes its pixel
    coordinates to the new one's. What lies beyond the old picture is 0.
    """
    (left, top), (rows, columns), back = window.origin, window.shape, np.linalg.inv(matrix)
    corners = np.array([[0, 0], [columns, 0], [0, rows], [columns, rows]], float) + window.origin
    source = Window.around(cv2.perspectiveTransform(corners[None], back)[0], 3, shape)
    source = Window.whole((1, 1)) if source.is_empty else source

    def drawn(array: Array, origin: tuple[int, int], method: int, border: int) -> Array:
        between = _shift(-origin[0], -origin[1]) @ back @ _shift(left, top)
        flags = method | cv2.WARP_INVERSE_MAP
        part: Array = cv2.warpPerspective(array, between, (columns, rows), None, flags, border)
        return part

    # The outermost pixels reach to the picture's edge, and must not fade before it.
    new = drawn(region(source), source.origin, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    inside = np.ones(source.shape, np.uint8)
    new[drawn(inside, source.origin, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT) == 0] = 0
    return new


def _shift(right: float, down: float) -> Array:
    return np.array([[1, 0, right], [0, 1, down], [0, 0, 1]], float)
