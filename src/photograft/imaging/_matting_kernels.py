"""The inner loops of matting. They take flat lists of pixels, so their cost follows the outline."""

import numpy as np

from photograft.imaging.arrays import Array
from photograft.imaging.compiled import kernel

SAMPLES = 16
"""Colours of each side that a pixel is compared with."""


_LEVELS = 1023
"""Known colours are packed into 32 bits, ten for each channel, so that one read fetches each."""
_PARTNERS = 4
"""How many colours of the object each of the background's is mixed with."""
_BLOCK = 64
"""Pixels that are explained together. Loops over them become vector instructions."""


@kernel
def spread_known(
    pixels: Array, known: Array, labels: Array, nearest: Array, colours: Array
) -> None:
    """Fill the flat `nearest` and `colours` for one side. `labels` count its pixels from 1."""
    packed = np.zeros(len(known), np.int32)
    for index in range(len(known)):
        for channel in range(3):
            packed[index] |= np.int32(pixels[known[index], channel] * _LEVELS + 0.5) << 10 * channel
    for index in range(len(labels)):
        nearest[index], colours[index] = known[labels[index] - 1], packed[labels[index] - 1]


@kernel
def _gather(places: Array, nearest: Array, colours: Array, scatters: Array, packed: Array) -> None:
    """Fill (SAMPLES, _BLOCK) with the colours of one side's known pixels around some places."""
    height, width = nearest.shape
    top, lowest, last = np.float32(0), np.float32(height - 1), np.float32(width - 1)
    spots = np.empty(SAMPLES, np.uint32)
    for lane in range(len(places)):
        y, x = places[lane, 0], places[lane, 1]
        spiral = scatters[(lane + 7 * int(y)) % len(scatters)]
        closest = nearest[min(int(y), height - 1), min(int(x), width - 1)]
        down, right = np.float32(closest // width) - y, np.float32(closest % width) - x
        spread = np.sqrt(down * down + right * right) + np.float32(4)
        for sample in range(len(spots)):
            row = np.int32(min(max(y + spread * spiral[0, sample], top), lowest))
            column = np.int32(min(max(x + spread * spiral[1, sample], top), last))
            spots[sample] = row * np.int32(width) + column
        for sample in range(SAMPLES):
            packed[sample, lane] = colours[spots[sample]]


@kernel
def explain(
    pixels: Array,
    places: Array,
    nearest: Array,
    colours: Array,
    scatters: Array,
    noise: float,
    found: Array,
) -> None:
    """How well each pixel's colour is explained as object, as background and as a mix of them.

    The pixels lie at `places` in a photo that may be smaller than theirs. For the object and the
    background, `nearest` holds the index of the known pixel nearest to each place, and `colours`,
    which is flat, its packed colour. `found` gets the three likelihoods, then the mix's mean and
    mean square.
    """
    precision, level = np.float32(1 / noise**2), np.float32(1 / _LEVELS)
    zero, one, tiny = np.float32(0), np.float32(1), np.float32(1e-12)
    packed, own = np.zeros((SAMPLES, _BLOCK), np.int32), np.zeros((3, _BLOCK), np.float32)
    offsets = np.zeros((2, SAMPLES, 3, _BLOCK), np.float32)
    front, back, sums = offsets[0], offsets[1], np.empty((5, _BLOCK), np.float32)
    for first in range(0, len(pixels), _BLOCK):
        count = min(_BLOCK, len(pixels) - first)
        for k in range(count):
            for channel in range(3):
                own[channel, k] = pixels[first + k, channel]
        sums[:] = tiny
        for side in range(2):
            _gather(places[first : first + count], nearest[side], colours[side], scatters, packed)
            for i in range(SAMPLES):
                away, likeness = offsets[side, i], sums[side]
                for channel in range(3):
                    shift = np.int32(10 * channel)
                    for k in range(count):
                        known = np.float32(np.int32(packed[i, k] >> shift & _LEVELS))
                        away[channel, k] = known * level - own[channel, k]
                for k in range(count):
                    misfit = one + (away[0, k] ** 2 + away[1, k] ** 2 + away[2, k] ** 2) * precision
                    likeness[k] += one / (misfit * misfit * misfit)
        for i in range(SAMPLES):
            for partner in range(_PARTNERS):
                j = (i + partner * SAMPLES // _PARTNERS) % SAMPLES
                for k in range(count):
                    red, green, blue = back[i, 0, k], back[i, 1, k], back[i, 2, k]
                    r, g, b = front[j, 0, k] - red, front[j, 1, k] - green, front[j, 2, k] - blue
                    span, along = r * r + g * g + b * b + tiny, -(r * red + g * green + b * blue)
                    share = min(max(along / span, zero), one)
                    off_back = red * red + green * green + blue * blue
                    misfit = one + (off_back + share * (share * span - along - along)) * precision
                    # A longer line of mixes spreads the same probability more thinly.
                    weight = one / (misfit * misfit * misfit * np.sqrt(one + span * precision))
                    sums[2, k] += weight
                    sums[3, k] += weight * share
                    sums[4, k] += weight * share * share
        for k in range(count):
            index, as_mix = first + k, sums[2, k]
            found[0, index], found[1, index] = sums[0, k] / SAMPLES, sums[1, k] / SAMPLES
            found[2, index] = as_mix / (SAMPLES * _PARTNERS)
            found[3, index], found[4, index] = sums[3, k] / as_mix, sums[4, k] / as_mix


@kernel
def _centred(planes: Array, corners: Array, width: int, rows: Array) -> None:
    """Fill the first nine of (channels, places, _BLOCK) with 3 x 3 windows, less their means."""
    count, mean = len(corners), np.empty(_BLOCK, np.float32)
    for channel in range(len(planes)):
        plane, row = planes[channel], rows[channel]
        for i in range(9):
            step = np.uint32(i // 3 * width + i % 3)
            for k in range(count):
                row[i, k] = plane[corners[k] + step]
        mean[:] = 0
        for i in range(9):
            for k in range(count):
                mean[k] += row[i, k] * np.float32(1 / 9)
        for i in range(9):
            for k in range(count):
                row[i, k] -= mean[k]


@kernel
def window_bases(planes: Array, corners: Array, width: int, flatness: float) -> Array:
    """For 3 x 3 windows, (blocks, 3, 9, _BLOCK): their colours, centred and whitened.

    A window's matting Laplacian is the identity less the projection on these and on a constant.
    `planes` are the flat channels, and `corners` the indices of the windows' first pixels.
    """
    bases = np.zeros((-(-len(corners) // _BLOCK), 3, 9, _BLOCK), np.float32)
    rows, product = np.zeros((3, 12, _BLOCK), np.float32), np.empty(_BLOCK, np.float32)
    for block in range(len(bases)):
        some = corners[block * _BLOCK : (block + 1) * _BLOCK]
        _centred(planes, some, width, rows)
        for channel in range(3):
            # Each channel is lengthened by a place of its own, which holds the regulariser.
            row = rows[channel]
            row[9:] = 0
            row[9 + channel] = np.sqrt(flatness)
            for earlier in range(channel + 1):
                product[:] = 0
                for i in range(12):
                    for k in range(len(some)):
                        product[k] += row[i, k] * rows[earlier, i, k]
                for i in range(12):
                    if earlier < channel:
                        for k in range(len(some)):
                            row[i, k] -= product[k] * rows[earlier, i, k]
                    else:
                        for k in range(len(some)):
                            row[i, k] /= np.sqrt(product[k])
            for i in range(9):
                for k in range(len(some)):
                    bases[block, channel, i, k] = row[i, k]
    return bases


@kernel
def diagonal(corners: Array, width: int, bases: Array, size: int) -> Array:
    """That of the matting Laplacian, for a flat picture of `size` pixels."""
    total = np.zeros(size, np.float32)
    for block in range(len(bases)):
        some = corners[block * _BLOCK : (block + 1) * _BLOCK]
        first, second, third = bases[block, 0], bases[block, 1], bases[block, 2]
        for i in range(9):
            step = np.uint32(i // 3 * width + i % 3)
            for k in range(len(some)):
                explained = first[i, k] ** 2 + second[i, k] ** 2 + third[i, k] ** 2
                total[some[k] + step] += np.float32(8 / 9) - explained
    return total


@kernel
def laplacian(values: Array, corners: Array, width: int, bases: Array, product: Array) -> None:
    """Add the matting Laplacian times a vector to `product`, without forming the matrix."""
    rows, slopes = np.zeros((1, 9, _BLOCK), np.float32), np.empty((3, _BLOCK), np.float32)
    planes, rest = values.reshape(1, -1), rows[0]
    for block in range(len(bases)):
        some, basis = corners[block * _BLOCK : (block + 1) * _BLOCK], bases[block]
        _centred(planes, some, width, rows)
        slopes[:] = 0
        for channel in range(3):
            for i in range(9):
                for k in range(len(some)):
                    slopes[channel, k] += rest[i, k] * basis[channel, i, k]
        for i in range(9):
            for channel in range(3):
                for k in range(len(some)):
                    rest[i, k] -= slopes[channel, k] * basis[channel, i, k]
            step = np.uint32(i // 3 * width + i % 3)
            for k in range(len(some)):
                product[some[k] + step] += rest[i, k]
