"""Names for arrays and their sizes."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays: TypeAlias = Mapping[str, Array]
Shape: TypeAlias = tuple[int, int]
"""Height and width, in pixels."""


def read_only(content: Any) -> Any:
    """The same content behind views that cannot be written to."""
    if isinstance(content, np.ndarray) and content.flags.writeable:
        content = content.view()
        content.flags.writeable = False
    elif isinstance(content, dict):
        return {name: read_only(item) for name, item in content.items()}
    return content
