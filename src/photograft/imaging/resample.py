"""Moving arrays between sizes, and reading them between pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from photograft.imaging.arrays import Array, Shape
from photograft.imaging.window import Window


def shape_within(shape: Shape, long_side: int | None) -> Shape:
    """The shape shrunk, never enlarged, until its longer side fits."""
    scale = 1 if long_side is None else min(1, long_side / max(shape))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def same_proportions(a: Shape, b: Shape) -> bool:
    """Whether one shape could be the other, scaled and rounded to whole pixels."""
    small, large = sorted((a, b), key=max)
    scaled = shape_within(large, max(small))
    return abs(scaled[0] - small[0]) + abs(scaled[1] - small[1]) <= max(1, 0.005 * max(small))


def nearest_shape(shape: Shape, candidates: Sequence[Shape]) -> int:
    """The index of the first candidate that is closest in size."""
    return int(np.abs(np.subtract(candidates, shape)).sum(axis=1).argmin())


def resize(array: Array, shape: Shape) -> Array:
    """Average when shrinking and interpolate when enlarging, for up to four channels."""
    if array.shape[:2] == shape:
        return array
    shrinks = shape[0] * shape[1] < array.shape[0] * array.shape[1]
    # At exactly half the size, interpolating is averaging, and for floats seven times as quick.
    halves = array.dtype == np.float32 and array.shape[:2] == (2 * shape[0], 2 * shape[1])
    method = cv2.INTER_AREA if shrinks and not halves else cv2.INTER_LINEAR
    resized: Array = cv2.resize(array, shape[::-1], interpolation=method)
    return resized.reshape(*shape, *array.shape[2:])


def shrunk_quickly(array: Array, shape: Shape) -> Array:
    """As `resize`, though a little softer, for a far smaller shape. It halves the array first."""
    halved, step = array, 1
    while halved.shape[0] >= 4 * shape[0] and halved.shape[1] >= 4 * shape[1]:
        rows, columns = halved.shape[0] // 2, halved.shape[1] // 2
        halved, step = resize(halved[: 2 * rows, : 2 * columns], (rows, columns)), 2 * step
    if step == 1:
        return resize(array, shape)
    # Halving drops an odd last row. Scaling by factors, not to a size, keeps the rest in place.
    down, across = (step * shape[axis] / array.shape[axis] for axis in (0, 1))
    small: Array = cv2.resize(halved, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)
    return small.reshape(*shape, *array.shape[2:])


def resize_part(array: Array, shape: Shape, window: Window) -> Array:
    """A window of the array enlarged to a shape, without making the rest.

    Two channels take ten times as long as one or three, so give those as separate planes.
    """
    if array.shape[:2] == shape:
        return array[window]
    (left, top), down, across = window.origin, array.shape[0] / shape[0], array.shape[1] / shape[1]
    inverse = np.array(
        [[across, 0, (left + 0.5) * across - 0.5], [0, down, (top + 0.5) * down - 0.5]]
    )
    return sample_affine(array, inverse, window.shape)


def sample_affine(
    array: Array,
    inverse: Array,
    shape: Shape,
    border: int = cv2.BORDER_REPLICATE,
    method: int = cv2.INTER_LINEAR,
) -> Array:
    """An array of `shape`. The (2, 3) matrix takes each pixel's x and y to where it is read."""
    flags = method | cv2.WARP_INVERSE_MAP
    sampled: Array = cv2.warpAffine(array, inverse, shape[::-1], flags=flags, borderMode=border)
    return sampled


def centres(shape: Shape) -> Array:
    """The position of every pixel, as an array of (height, width, 2)."""
    y, x = (((np.arange(size) + 0.5) / size).astype(np.float32) for size in shape)
    return np.stack(np.meshgrid(x, y), axis=-1)


def sample(array: Array, positions: Array) -> Array:
    """Interpolate an array at positions (..., 2). Outside, the nearest edge counts."""
    last = np.array(array.shape[1::-1]) - 1
    at = np.clip(positions * (last + 1) - 0.5, 0, last)
    low = at.astype(np.intp)
    (x0, y0), (x1, y1) = np.moveaxis(low, -1, 0), np.moveaxis(np.minimum(low + 1, last), -1, 0)
    rest = np.moveaxis((at - low).astype(np.float32), -1, 0)
    right, down = rest.reshape(*rest.shape, *[1] * (array.ndim - 2))
    upper = array[y0, x0] * (1 - right) + array[y0, x1] * right
    lower = array[y1, x0] * (1 - right) + array[y1, x1] * right
    sampled: Array = upper * (1 - down) + lower * down
    return sampled


def blur(array: Array, sigma: float) -> Array:
    """A Gaussian blur of `sigma` pixels, whose cost does not grow with `sigma`."""
    if sigma < 0.2:
        return array
    height, width = array.shape[:2]
    step = max(1, min(int(sigma / 4), height // 2, width // 2))
    small = resize(array, (round(height / step), round(width / step)))
    # Shrinking and enlarging blur a little by themselves.
    rest = np.sqrt(sigma**2 - (step**2 / 4 if step > 1 else 0))
    across, down = rest * small.shape[1] / width, rest * small.shape[0] / height
    blurred = cv2.GaussianBlur(small, (0, 0), across, sigmaY=down, borderType=cv2.BORDER_REFLECT)
    return resize(blurred.reshape(small.shape), (height, width))
