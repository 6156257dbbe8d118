"""The inner loops of content-aware fill. They run on one thread, so their result is repeatable."""

import numpy as np

from photograft.imaging.compiled import kernel
from photograft.values import Array

_ENDLESS = 1e9
_OPEN_END = 0.25
"""How unlike the ends of a line are taken to be, if one of them is beyond the picture."""
_COHERENCE = 0.9
"""A neighbour's offset wins even if it fits a little worse, since whole pieces stay sharp."""


@kernel
def _cost(
    planes: Array, trust: Array, y: int, x: int, v: int, u: int, radius: int, enough: float
) -> float:
    """The squared difference of the patches at (y, x) and (v, u). It gives up beyond `enough`."""
    height, width, channels = planes.shape
    left, right = max(-radius, -x), min(radius + 1, width - x)
    total = np.float32(0)
    for row in range(max(-radius, -y), min(radius + 1, height - y)):
        here, there, weights = planes[y + row], planes[v + row], trust[y + row]
        for column in range(left, right):
            squares = np.float32(0)
            for channel in range(channels):
                squares += (here[x + column, channel] - there[u + column, channel]) ** 2
            total += squares * weights[x + column]
        if total > enough:
            break
    return float(total)


@kernel
def search(
    planes: Array,
    trust: Array,
    usable: Array,
    targets: Array,
    offsets: Array,
    costs: Array,
    radius: int,
    reach: int,
    step: int,
    chance: Array,
) -> None:
    """One sweep of PatchMatch (Barnes et al., 2009), which improves `offsets` and `costs` in place.

    Each of the `targets` tries the offsets of the two neighbours that are `step` behind it, and
    then random ones from `reach` pixels down to 1. `chance` holds numbers from -1 to 1.
    """
    height, width = usable.shape
    for index in range(len(targets)):
        y, x = targets[index, 0], targets[index, 1]
        down, right = offsets[y, x, 0], offsets[y, x, 1]
        best, spread, trial = 1e30, 2 * reach, 0
        while trial < 3 or spread > 1:
            if trial < 3:
                row = min(max(y - step * (trial == 1), 0), height - 1)
                column = min(max(x - step * (trial == 2), 0), width - 1)
                v, u = y + offsets[row, column, 0], x + offsets[row, column, 1]
                favour = _COHERENCE if trial else 1.0
            else:
                spread //= 2
                at = (index * 29 + trial) % len(chance)
                v = y + down + round(chance[at, 0] * spread)
                u = x + right + round(chance[at, 1] * spread)
                favour = 1.0
            trial += 1
            if not (0 <= v < height and 0 <= u < width and usable[v, u]):
                continue
            if trial > 1 and v - y == down and u - x == right:
                best = min(best, costs[y, x] * favour)
                continue
            # Things at the same height are at the same distance, and so of the same size and focus.
            favour *= 1 + (1.5 * abs(v - y) + 0.3 * abs(u - x)) / max(height, width)
            cost = _cost(planes, trust, y, x, v, u, radius, best / favour)
            if cost * favour < best:
                best, down, right = cost * favour, v - y, u - x
                costs[y, x] = best / (_COHERENCE if 1 < trial <= 3 else 1.0)
        offsets[y, x, 0], offsets[y, x, 1] = down, right


@kernel
def vote(
    planes: Array,
    known: Array,
    targets: Array,
    offsets: Array,
    weights: Array,
    radius: int,
    stride: int,
) -> Array:
    """For each target, the weighted mean of what the offsets around it would copy there."""
    height, width, channels = planes.shape
    means = np.zeros((len(targets), channels), np.float32)
    for index in range(len(targets)):
        y, x, total = targets[index, 0], targets[index, 1], 0.0
        for row in range(y - radius * stride, y + radius * stride + 1, stride):
            for column in range(x - radius * stride, x + radius * stride + 1, stride):
                if not (0 <= row < height and 0 <= column < width and weights[row, column] > 0):
                    continue
                v, u = y + offsets[row, column, 0], x + offsets[row, column, 1]
                if 0 <= v < height and 0 <= u < width and known[v, u]:
                    total += weights[row, column]
                    for channel in range(channels):
                        means[index, channel] += weights[row, column] * planes[v, u, channel]
        for channel in range(channels):
            means[index, channel] = (
                means[index, channel] / total if total else planes[y, x, channel]
            )
    return means


@kernel
def bridge(
    planes: Array, known: Array, hole: Array, directions: Array, edges: Array, misfits: Array
) -> Array:
    """The planes with each pixel of the hole interpolated along straight lines across it.

    A line counts more the shorter it is and the more alike its ends, so a horizon or a shelf goes
    through, and more again if `edges` run along it at both. `directions` are rows of y, x and a
    weight. `misfits` gets the ends' mean difference.
    """
    height, width, channels = planes.shape
    bridged, ends, lengths = planes.copy(), np.zeros((2, channels), np.float32), np.zeros(2)
    support = np.zeros(2)
    for y, x in np.argwhere(hole):
        sums, total, misfit = np.zeros(channels), 1e-30, 0.0
        for index, (down, right, favour) in enumerate(directions):
            for end in range(2):
                lengths[end], step = _ENDLESS, 0
                while lengths[end] == _ENDLESS:
                    step += 1 - 2 * end
                    v, u = round(y + step * down), round(x + step * right)
                    if not (0 <= v < height and 0 <= u < width):
                        break
                    if known[v, u]:
                        lengths[end], ends[end] = abs(step), planes[v, u]
                        support[end] = edges[v, u, index]
            nearer = lengths.argmin()
            if lengths[nearer] == _ENDLESS:
                continue
            is_open = lengths.max() == _ENDLESS
            apart = _OPEN_END if is_open else np.sqrt(((ends[0] - ends[1]) ** 2).sum())
            span = 2 * lengths[nearer] + 2 if is_open else lengths.sum()
            weight = favour / ((apart + 0.03) * span) ** 3
            weight *= 1 if is_open else 1 + support.min()
            share = 0.0 if is_open else lengths[nearer] / span
            sums += weight * (ends[nearer] + share * (ends[1 - nearer] - ends[nearer]))
            total, misfit = total + weight, misfit + weight * apart
        bridged[y, x], misfits[y, x] = sums / total, misfit / total
    return bridged
