"""The inner loops of `gamut`, on flat lists of pixels."""

import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.compiled import kernel

_HEADROOM = 0.2
"""How far above 1 a pure colour counts as vivid and not as overexposed. Adobe RGB's red is 1.16."""


@kernel
def bound(pixels: Array) -> Array:
    """Move vivid colours, in place, to the nearest of sRGB. Returns their indices."""
    beyond, count = np.empty(len(pixels), np.uint32), 0
    zero, one = np.float32(0), np.float32(1)
    for index in range(len(pixels)):
        red, green, blue = pixels[index, 0], pixels[index, 1], pixels[index, 2]
        low, high = min(red, green, blue), max(red, green, blue)
        if low < zero or high > one:
            beyond[count], count = index, count + 1
            headroom = np.float32(_HEADROOM) * (
                min(max(high, zero), one) - min(max(low, zero), one)
            )
            for channel in range(3):
                value = pixels[index, channel]
                pixels[index, channel] = max(min(max(value, zero), one), value - headroom)
    return beyond[:count]


@kernel
def give_back(pixels: Array, before: Array, after: Array, beyond: Array) -> None:
    """Add to the recoloured `after`, in place, a share of what `bound` took from the pixels."""
    zero, one, third, tiny = np.float32(0), np.float32(1), np.float32(1 / 3), np.float32(1e-9)
    for index in beyond:
        old, new = (
            (before[index, 0], before[index, 1], before[index, 2]),
            (after[index, 0], after[index, 1], after[index, 2]),
        )
        old_grey, new_grey = (old[0] + old[1] + old[2]) * third, (new[0] + new[1] + new[2]) * third
        along = length = zero
        for channel in range(3):
            along += (old[channel] - old_grey) * (new[channel] - new_grey)
            length += (old[channel] - old_grey) ** 2
        chroma = along / max(length, tiny)
        purity = chroma * max(old) / max(max(new), np.float32(1e-6))
        share = min(max(chroma, zero), one) * min(max(purity + purity - one, zero), one)
        for channel in range(3):
            after[index, channel] += (pixels[index, channel] - old[channel]) * share
