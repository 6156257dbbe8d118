"""Names for arrays and their sizes."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from photograft.errors import PhotograftError

Array: TypeAlias = NDArray[Any]
"""A NumPy array."""
Arrays: TypeAlias = Mapping[str, Array]
"""NumPy arrays by name."""
Shape: TypeAlias = tuple[int, int]
"""Height and width, in pixels."""

MAX_PIXELS = 300_000_000
"""The most that a photo or a result may have."""


def check_size(shape: Shape) -> None:
    """Refuse a picture that is past the limit. Call it before making one.

    Parameters
    ----------
    shape
        Height and width, in pixels.
    """
    if shape[0] * shape[1] > MAX_PIXELS:
        raise PhotograftError(
            f"The picture would have {shape[1]:,} x {shape[0]:,} pixels, "
            f"and the limit is {MAX_PIXELS // 10**6} megapixels."
        )


def require_numbers(pixels: Array) -> None:
    """Refuse NaN, which a file would show as black."""
    if np.isnan(pixels.min(initial=0)):
        raise PhotograftError("Some pixels of the result are NaN, as from dividing 0 by 0.")


def read_only(content: Any) -> Any:
    """The same content behind views that cannot be written to."""
    if isinstance(content, np.ndarray) and content.flags.writeable:
        content = content.view()
        content.flags.writeable = False
    elif isinstance(content, dict):
        return {name: read_only(item) for name, item in content.items()}
    return content
