"""A result in small: enough to tell that it has changed, and blind to how processors round."""

from typing import Any, TypeAlias

import numpy as np

from photograft.imaging.colour_space import LUMA
from photograft.imaging.resample import blur, resize, shape_within
from photograft.values import Array, Image, Mask, Shape, codec

Signature: TypeAlias = tuple[Shape, Array] | str
"""For a picture or a mask, its shape and the mean of each cell. For any other value, its digest."""
Several: TypeAlias = dict[str, Signature]

_CELLS = 64
_STEPS = 16
"""Means are kept in these parts of an 8-bit level, since a small dab moves its cell very little."""
_TOLERANCE = 0.25 * _STEPS


def signature_of(result: Any) -> Signature:
    if isinstance(result, Mask):
        planes = result.coverage[..., None]
    elif isinstance(result, Image):
        alpha = np.ones(result.shape, np.float32) if result.alpha is None else result.alpha
        visible = result.srgb() * alpha[..., None]
        grey = np.asarray(visible @ LUMA, np.float32)
        detail = np.abs(grey - blur(grey, 1))  # Sharpening and grain move no mean colour.
        planes = np.dstack([visible, alpha, detail])
    else:
        return codec.digest(result)
    grid = shape_within(result.shape, _CELLS)
    cells = np.dstack([resize(planes[..., index], grid) for index in range(planes.shape[2])])
    return result.shape, np.rint(cells.clip(0, 1) * 255 * _STEPS).astype(np.int16)


def together(signatures: list[Signature]) -> Several:
    return {str(index): signature for index, signature in enumerate(signatures)}


def looks_same(a: Signature | Several, b: Signature | Several) -> bool:
    if isinstance(a, dict) or isinstance(b, dict):
        if not (isinstance(a, dict) and isinstance(b, dict) and a.keys() == b.keys()):
            return False
        return all(looks_same(a[index], b[index]) for index in a)
    if isinstance(a, str) or isinstance(b, str):
        return isinstance(a, str) and isinstance(b, str) and a == b
    if (tuple(a[0]), a[1].shape) != (tuple(b[0]), b[1].shape):
        return False
    return bool(np.abs(a[1] - b[1]).max() <= _TOLERANCE)
