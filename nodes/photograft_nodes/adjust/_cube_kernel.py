"""The inner loop of a 3D look-up."""

import numpy as np

from photograft.imaging.compiled import kernel
from photograft.values import Array


@kernel
def tetrahedral(pixels: Array, cube: Array, size: int, low: Array, scale: Array) -> Array:
    """Look up (n, 3) pixels in a flat cube of (size ** 3, 3), in which red changes fastest.

    Unlike trilinear interpolation, this reads a grey from the cube's greys alone.
    """
    found, last = np.empty_like(pixels), np.float32(size - 1)
    for index in range(len(pixels)):
        corner, stride = 0, 1
        first = second = third = (np.float32(-1), 0)
        for channel in range(3):
            place = (pixels[index, channel] - low[channel]) * scale[channel]
            place = min(place, last) if place > 0 else np.float32(0)
            cell = min(int(place), size - 2)
            corner += cell * stride
            # The walk to the far corner goes along the axes from the largest remainder down.
            step = (place - np.float32(cell), stride)
            if step[0] > first[0]:
                first, second, third = step, first, second
            elif step[0] > second[0]:
                second, third = step, second
            else:
                third = step
            stride *= size
        a = corner + first[1]
        b = a + second[1]
        c = b + third[1]
        for channel in range(3):
            found[index, channel] = (
                cube[corner, channel]
                + first[0] * (cube[a, channel] - cube[corner, channel])
                + second[0] * (cube[b, channel] - cube[a, channel])
                + third[0] * (cube[c, channel] - cube[b, channel])
            )
    return found
