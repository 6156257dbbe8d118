"""EXIF's eight orientations, on arrays and as maps."""

from collections.abc import Mapping

import numpy as np

from photograft.imaging.arrays import Array
from photograft.values import PhotoMap

UPRIGHT = {
    1: PhotoMap(),
    2: PhotoMap.of([[-1, 0, 1], [0, 1, 0]]),
    3: PhotoMap.of([[-1, 0, 1], [0, -1, 1]]),
    4: PhotoMap.of([[1, 0, 0], [0, -1, 1]]),
    5: PhotoMap.of([[0, 1, 0], [1, 0, 0]]),
    6: PhotoMap.of([[0, -1, 1], [1, 0, 0]]),
    7: PhotoMap.of([[0, -1, 1], [-1, 0, 1]]),
    8: PhotoMap.of([[0, 1, 0], [-1, 0, 1]]),
}
"""By EXIF's orientation: from the stored pixels to the upright photo."""

OF_LIBRAW = 1, 2, 4, 3, 5, 8, 6, 7
"""The orientation for each of LibRaw's codes. Their bits mirror columns, mirror rows, and swap."""


def orientation_of(exif: Mapping[str, str]) -> int:
    """From EXIF's values as text. One that is absent or not valid is 1."""
    return int(stated) if (stated := exif.get("Orientation", "")) in [*"12345678"] else 1


def orientation_with(turn: PhotoMap) -> int:
    """The inverse of `UPRIGHT`."""
    return next(orientation for orientation, each in UPRIGHT.items() if each == turn)


def upright(stored: Array, orientation: int) -> Array:
    bits = OF_LIBRAW.index(orientation)
    mirrored = stored[:: -1 if bits & 2 else 1, :: -1 if bits & 1 else 1]
    return np.ascontiguousarray(mirrored.swapaxes(0, 1) if bits & 4 else mirrored)


def as_stored(array: Array, orientation: int) -> Array:
    """The inverse of `upright`."""
    return upright(array, {6: 8, 8: 6}.get(orientation, orientation))
