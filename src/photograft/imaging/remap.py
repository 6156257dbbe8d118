"""OpenCV's `remap` for pictures of any size. Its own ends at 32,767 pixels a side."""

import cv2
import numpy as np

from photograft.imaging.arrays import Array

_LIMIT, _BLOCK, _MARGIN = 2**15 - 1, 2**14, 5


def remap(
    array: Array, x: Array, y: Array | None, border: int, method: int = cv2.INTER_LINEAR
) -> Array:
    """The array read at pixel coordinates, which are pairs in `x` if there is no `y`.

    `border` and `method` are OpenCV's constants.
    """
    if max(*array.shape[:2], *x.shape) < _LIMIT:
        whole: Array = cv2.remap(array, x, y, method, borderMode=border)
        return whole
    x, y = (x[..., 0], x[..., 1]) if y is None else (x, y)
    result = np.empty((x.size, *array.shape[2:]), array.dtype)
    across, down = x.ravel(), y.ravel()
    blocks = np.floor(across / _BLOCK) + np.floor(down / _BLOCK) * _BLOCK
    for block in np.unique(blocks):
        at = np.flatnonzero(blocks == block)
        part, places = array, []
        for axis, own in ((0, down[at]), (1, across[at])):
            start, stop = int(own.min()) - _MARGIN, int(own.max()) + _MARGIN + 1
            part = _padded_slice(part, axis, start, stop, border)
            width = min(len(at), _BLOCK)
            places.append(np.resize(own - start, (-(-len(at) // width), width)))
        read = cv2.remap(part, places[1], places[0], method)
        result[at] = read.reshape(-1, *array.shape[2:])[: len(at)]
    return result.reshape(*x.shape, *array.shape[2:])


def _padded_slice(array: Array, axis: int, start: int, stop: int, border: int) -> Array:
    """Some rows or columns, which may lie beyond the edges."""
    size = array.shape[axis]
    if start >= 0 and stop <= size:
        return array[:, start:stop] if axis else array[start:stop]
    indices = np.arange(start, stop)
    outside = np.flatnonzero((indices < 0) | (indices >= size))
    indices[outside] = [cv2.borderInterpolate(int(i), size, border) for i in indices[outside]]
    part = array.take(indices, axis)
    np.moveaxis(part, axis, 0)[indices < 0] = 0  # That is what OpenCV says for a constant border.
    return part
