"""How far pixels are from a region."""

import cv2
import numpy as np

from photograft.imaging.arrays import Array

_FARTHEST = 1e5
"""The distance from an empty region, which is then still safe to calculate with."""


def distance_from(region: Array) -> Array:
    """In pixels, to within a few percent, from the nearest true one."""
    distance: Array = cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, 3)
    return np.minimum(distance, _FARTHEST)
