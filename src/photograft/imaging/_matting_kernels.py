"""The inner loops of matting. They take flat lists of pixels, so their cost follows the outline."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np

from photograft.imaging.arrays import Array

_Kernel: TypeAlias = Callable[..., Any]
_kernel: Callable[[_Kernel], _Kernel] = numba.njit(
    cache=True, nogil=True, fastmath=True, error_model="numpy"
)

SAMPLES = 16
"""Colours of each side that a pixel is compared with."""


@_kernel
def _gather(
    photo: Array, nearest: Array, y: float, x: float, scatter: Array, colours: Array
) -> None:
    """Fill (3, SAMPLES) with the colours of one side's known pixels around a place."""
    height, width = nearest.shape
    closest = nearest[min(int(y), height - 1), min(int(x), width - 1)]
    spread = np.hypot(closest // width - y, closest % width - x) + 4
    for index in range(SAMPLES):
        row = min(max(int(y + spread * scatter[index, 0]), 0), height - 1)
        column = min(max(int(x + spread * scatter[index, 1]), 0), width - 1)
        for channel in range(3):
            colours[channel, index] = photo[nearest[row, column], channel]


@_kernel
def explain(
    pixels: Array,
    places: Array,
    photo: Array,
    nearest: Array,
    scatters: Array,
    noise: float,
    found: Array,
) -> None:
    """How well each pixel's colour is explained as object, as background and as a mix of them.

    The pixels lie at `places` in `photo`, which is flat and may be smaller than theirs. `nearest`
    holds, for the object and the background, the index of the known pixel nearest to each place.
    `found` gets the three likelihoods, then the mix's mean and mean square.
    """
    precision = np.float32(1 / noise**2)
    one, tiny = np.float32(1), np.float32(1e-12)
    front, back = np.empty((3, SAMPLES), np.float32), np.empty((3, SAMPLES), np.float32)
    for index in range(len(pixels)):
        y, x = places[index, 0], places[index, 1]
        scatter = scatters[(index + 7 * int(y)) % len(scatters)]
        _gather(photo, nearest[0], y, x, scatter, front)
        _gather(photo, nearest[1], y, x, scatter, back)
        for channel in range(3):
            for i in range(SAMPLES):
                front[channel, i] -= pixels[index, channel]
                back[channel, i] -= pixels[index, channel]
        as_front = as_back = as_mix = mean = square = tiny
        for i in range(SAMPLES):
            red, green, blue = back[0, i], back[1, i], back[2, i]
            off_back = red * red + green * green + blue * blue
            off_front = front[0, i] ** 2 + front[1, i] ** 2 + front[2, i] ** 2
            as_back += one / (one + off_back * precision) ** 3
            as_front += one / (one + off_front * precision) ** 3
            for j in range(SAMPLES):
                r, g, b = front[0, j] - red, front[1, j] - green, front[2, j] - blue
                span, along = r * r + g * g + b * b + tiny, -(r * red + g * green + b * blue)
                share = min(max(along / span, np.float32(0)), one)
                misfit = one + (off_back + share * (share * span - along - along)) * precision
                # A longer line of mixes spreads the same probability more thinly.
                weight = one / (misfit * misfit * misfit * np.sqrt(one + span * precision))
                as_mix += weight
                mean += weight * share
                square += weight * share * share
        found[0, index], found[1, index] = as_front / SAMPLES, as_back / SAMPLES
        found[2, index] = as_mix / SAMPLES**2
        found[3, index], found[4, index] = mean / as_mix, square / as_mix


@_kernel
def window_bases(pixels: Array, members: Array, flatness: float) -> Array:
    """For 3 x 3 windows, (n, 3, 9): their colours, centred and whitened.

    A window's matting Laplacian is the identity less the projection on these and on a constant.
    """
    bases, rows = np.empty((len(members), 3, 9), np.float32), np.empty((3, 12), np.float32)
    for window in range(len(members)):
        for row in range(3):
            mean = 0.0
            for i in range(9):
                mean += pixels[members[window, i], row] / 9
            for i in range(9):
                rows[row, i] = pixels[members[window, i], row] - mean
            # Each channel is lengthened by a place of its own, which holds the regulariser.
            rows[row, 9:] = 0
            rows[row, 9 + row] = np.sqrt(flatness)
            for earlier in range(row + 1):
                product = 0.0
                for i in range(12):
                    product += rows[row, i] * rows[earlier, i]
                for i in range(12):
                    if earlier < row:
                        rows[row, i] -= product * rows[earlier, i]
                    else:
                        rows[row, i] /= np.sqrt(product)
            bases[window, row] = rows[row, :9]
    return bases


@_kernel
def laplacian(values: Array, members: Array, bases: Array) -> Array:
    """The matting Laplacian times a vector, without forming the matrix."""
    product = np.zeros_like(values)
    for window in range(len(members)):
        mean = first = second = third = np.float32(0)
        for i in range(9):
            value = values[members[window, i]]
            mean += value
            first += value * bases[window, 0, i]
            second += value * bases[window, 1, i]
            third += value * bases[window, 2, i]
        mean *= np.float32(1 / 9)
        for i in range(9):
            fitted = first * bases[window, 0, i] + second * bases[window, 1, i]
            fitted += third * bases[window, 2, i] + mean
            product[members[window, i]] += values[members[window, i]] - fitted
    return product
