"""Snapping a path to the edges that it followed in the lessons, as an active shape model does."""

import numpy as np

from photograft.imaging.resample import blur, sample
from photograft.values import Array, Arrays
from photograft.values.vectors import normalised
from photograft_nodes.paths import normals, smoothed, stretched

_HALF_WIDTH = 6  # Steps to each side of a path that a profile shows.
_STATIONS = 6
_PULL = 0.3  # What the farthest move costs, where a perfect fit gains 1.
_FAINT = 1.5  # A change of L*a*b* per step that is more likely noise than an edge.


class EdgeProfiles:
    """A photo as seen across paths, in steps of so many pixels. `maps` are further features."""

    def __init__(self, lab: Array, path: Array, step: float, maps: Arrays) -> None:
        self.maps, self.size = maps, np.array(lab.shape[1::-1])
        margin = 40 * step + 2
        last = np.array(lab.shape[1::-1]) - 1
        self.origin = np.clip(path[:, :2].min(axis=0) - margin, 0, last).astype(int)
        right, bottom = np.clip(path[:, :2].max(axis=0) + margin, 0, last).astype(int) + 1
        self.lab = blur(lab[self.origin[1] : bottom, self.origin[0] : right], 0.7 * step)
        self.points, self.step = path[:, :2], step
        self.normals = normals(path, 0.06)

    def looks(self) -> Arrays:
        """What lessons keep: the mean pattern of edges, and of each map, across each stretch."""
        seen = {name: self._beside(values, 0)[:, 0] for name, values in self.maps.items()}
        return {
            name: smoothed(rows, 1 / _STATIONS, _STATIONS).astype(np.float32)
            for name, rows in {"edges": self._windows(0)[:, 0], **seen}.items()
        }

    def snapped(self, looks: Arrays, reach: int, stiffness: float) -> tuple[Array, float]:
        """The points, each moved by up to `reach` steps to where the lessons' looks fit best.

        Also the correlation of the edges there with the lessons', from -1 to 1.
        """
        expected, windows = stretched(looks["edges"], len(self.points)), self._windows(reach)
        fit = np.einsum("psac,pac->ps", windows, expected)
        for name in sorted(self.maps.keys() & looks.keys()):
            wanted = stretched(looks[name], len(self.points))
            gaps = self._beside(self.maps[name], reach) - wanted[:, None]
            fit -= (gaps**2).sum(axis=3).mean(axis=2) / 2
        shifts = np.arange(-reach, reach + 1)
        spacing = np.linalg.norm(np.diff(self.points, axis=0), axis=1).mean() / self.step
        bending = stiffness * ((shifts[:, None] - shifts) / max(spacing, 0.1)) ** 2
        best = shifts[_cheapest_chain(_PULL * (shifts / reach) ** 2 - fit, bending)]
        eased = smoothed(best, max(2 / max(spacing, 0.1), 0.5) / len(best))
        found = smoothed(windows[np.arange(len(best)), best + reach], 1 / _STATIONS, _STATIONS)
        match = normalised(found.ravel()) @ normalised(looks["edges"].ravel())
        return self.points + self.normals * eased[:, None] * self.step, float(match)

    def _beside(self, values: Array, reach: int) -> Array:
        """(points, shifts, across, channels): a map on the path and to either side of it."""
        steps = np.arange(-reach, reach + 1)[:, None] + _HALF_WIDTH / 2 * np.array([-1, 0, 1])
        across = (steps * self.step)[..., None] * self.normals[:, None, None]
        return sample(values, (self.points[:, None, None] + across + 0.5) / self.size)

    def _windows(self, reach: int) -> Array:
        """(points, shifts, across, channels): colour and its change, in local contrasts."""
        across = np.arange(-_HALF_WIDTH - reach, _HALF_WIDTH + reach + 1) * self.step
        places = self.points[:, None] + across[:, None] * self.normals[:, None] - self.origin
        colours = sample(self.lab, (places + 0.5) / self.lab.shape[1::-1])
        strength = np.linalg.norm(np.gradient(colours, axis=1), axis=-1, keepdims=True)
        channels = np.concatenate([colours / 2, strength], axis=-1)
        windows = np.lib.stride_tricks.sliding_window_view(channels, 2 * _HALF_WIDTH + 1, axis=1)
        windows = (windows - windows.mean(axis=-1, keepdims=True)).swapaxes(2, 3)
        contrast = np.sqrt((windows**2).sum(axis=(2, 3), keepdims=True))
        relative: Array = windows / (contrast + 2 * _FAINT)
        return relative


def _cheapest_chain(costs: Array, bending: Array) -> Array:
    """One choice for each row of costs, with `bending` between neighbours' choices (Viterbi)."""
    totals = [costs[0]]
    for row in costs[1:]:
        totals.append(row + (totals[-1] + bending).min(axis=1))
    chain = [totals.pop().argmin()]
    while totals:
        chain.append((totals.pop() + bending[chain[-1]]).argmin())
    return np.array(chain[::-1])
