"""The Markov chain of the macros paper (Berthouzoz et al., 2011), section 4.3, steps 1 and 2.

Histograms of pairs of values, for each feature and each time, would be nearly empty and very
large. So a chain keeps the bins of the demonstrated points, and counts them when it is asked.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from photograft.sdk import checkpoint
from photograft.values import Array, Arrays, Features, Shape, Value
from photograft_nodes.paths import distances_along

NEIGHBOURS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
"""The eight orientations."""

_BINS = 128
_SMOOTHING = 12  # Bins.
_STAYING = 0.3  # The chance that a feature steps into just the bin that a lesson did.
_HOMOGENEOUS_STEPS = 5


@dataclass(frozen=True, eq=False)
class Walk(Value, tag="photograft.strokes.walk", formerly="Walk"):
    """A demonstrated stroke, pixel by pixel."""

    features: Arrays
    """Rows of each feature's channels."""
    orientations: Array
    """From each pixel to the next."""

    @classmethod
    def along(cls, points: Array, features: Features, shape: Shape) -> Self:
        pixels = eight_connected(points)
        steps = np.diff(pixels, axis=0)
        orientations = (steps[:, None] == NEIGHBOURS).all(axis=2).argmax(axis=1)
        seen = {name: _read(values, pixels, shape) for name, values in features.maps.items()}
        return cls(seen, orientations.astype(np.int8))


@dataclass(frozen=True, eq=False)
class Chain(Value, tag="photograft.strokes.chain", formerly="Chain"):
    names: tuple[str, ...]
    """The feature to which each column belongs."""
    lowest: Array
    bin_widths: Array
    bins: Array
    """A row for each point of every walk."""
    times: Array
    """How many steps lie before each point. This is also the paper's stroke length feature."""
    orientations: Array
    """Of the step from each point, or -1 where the stroke ends."""

    @classmethod
    def fitted(cls, walks: Sequence[Walk]) -> Self:
        """From the features that all walks have."""
        shapes = [{(n, rows.shape[1]) for n, rows in walk.features.items()} for walk in walks]
        shared = sorted(set.intersection(*shapes))
        times = np.concatenate([np.arange(len(walk.orientations) + 1) for walk in walks])
        columns = [np.vstack([walk.features[name] for walk in walks]) for name, _ in shared]
        values = np.hstack([np.zeros((len(times), 0)), *columns])
        lowest, widths = values.min(axis=0), np.maximum(np.ptp(values, axis=0), 0.01) / _BINS
        return cls(
            tuple(name for name, channels in shared for _ in range(channels)),
            lowest,
            widths,
            ((values - lowest) / widths).astype(np.uint8),
            times,
            np.concatenate([np.r_[walk.orientations, -1] for walk in walks]).astype(np.int8),
        )

    @property
    def shortest(self) -> int:
        """The number of pixels in the shortest walk."""
        return int(self.times[self.orientations < 0].min()) + 1


class Walker:
    """A chain at work on one picture's features."""

    def __init__(self, chain: Chain, features: Features, shape: Shape) -> None:
        self.chain, self.shape = chain, shape
        self.maps = {
            name: features.maps[name]
            for name in dict.fromkeys(chain.names)
            if name in features.maps and features.maps[name].shape[2] == chain.names.count(name)
        }
        self.columns = np.isin(chain.names, list(self.maps))
        self.bins = chain.bins[:, self.columns].astype(np.float32)

    def start_scores(self, pixels: Array) -> Array:
        """Step 1: log P(a stroke starts here), from a histogram of each feature at known starts."""
        axis = np.arange(-_BINS, 2 * _BINS, dtype=np.float32)
        starts = self.bins[self.chain.times == 0]
        histograms = np.log(_kernel(axis[:, None, None], starts).mean(1))
        bins = (self._bins(pixels) + _BINS).clip(0, len(axis) - 1).astype(np.intp)
        scores: Array = np.take_along_axis(histograms, bins, axis=0).sum(axis=1)
        return scores

    def walk(self, start: Array) -> Array:
        """Step 2: go to the likeliest neighbour, until ending is likelier (equation 4)."""
        path, heading = [tuple(start.tolist())], -1
        for time in range(int(self.chain.times.max())):
            checkpoint()
            around = path[-1] + NEIGHBOURS
            onwards, ending = self._transitions(time, np.vstack([path[-1], around]), heading)
            is_open = ((around >= 0) & (around < self.shape[::-1])).all(axis=1)
            is_open &= [pixel not in path[-8:] for pixel in map(tuple, around.tolist())]
            onwards[~is_open] = -np.inf
            if ending > onwards.max():
                break
            heading = int(onwards.argmax())
            path.append(tuple(around[heading].tolist()))
        return np.array(path)

    def _transitions(self, time: int, pixels: Array, heading: int) -> tuple[Array, float]:
        """The log probabilities of going from the first pixel to each other, and of ending."""
        chain, bins = self.chain, self._bins(pixels)
        rows = np.flatnonzero(np.abs(chain.times - time) <= _HOMOGENEOUS_STEPS // 2)
        ends = chain.orientations[rows] < 0
        here = _kernel(bins[0], self.bins[rows])
        here /= here.sum(axis=0)
        there = _kernel(bins[1:, None], self.bins[rows[~ends] + 1]) * _STAYING
        onwards = np.log((here[~ends] * there).sum(axis=1) + 1e-6).sum(axis=1)
        ending = np.log(here[ends].sum(axis=0) + 1e-6).sum()
        # Orientation and length change quickly, so only this very step of each walk counts.
        now = np.flatnonzero(chain.times == time)
        alike = np.where((time == 0) | (chain.orientations[now - 1] == heading), 1, 0.1)
        turns = np.bincount(chain.orientations[now] + 1, alike, 9) + 0.02
        turns /= turns.sum()
        stops = ((chain.orientations[now] < 0).sum() + 0.02) / (len(now) + 0.04)
        return onwards + np.log(turns[1:] * (1 - stops)), ending + np.log(turns[0] * stops)

    def _bins(self, pixels: Array) -> Array:
        none = np.zeros((len(pixels), 0), np.float32)
        values = np.hstack([none, *(_read(m, pixels, self.shape) for m in self.maps.values())])
        lowest, widths = self.chain.lowest[self.columns], self.chain.bin_widths[self.columns]
        bins: Array = np.floor((values - lowest) / widths).astype(np.float32)
        return bins


def eight_connected(points: Array) -> Array:
    """The pixels under a line, each a neighbour of the last."""
    along = distances_along(points)
    at = np.linspace(0, along[-1], int(along[-1] * 4) + 1)
    line = np.column_stack([np.interp(at, along, column) for column in points.T])
    pixels = [np.round(line[0])]
    for point in line:
        if np.abs(point - pixels[-1]).max() >= 0.9:
            pixels.append(pixels[-1] + np.round(point - pixels[-1]).clip(-1, 1))
    return np.array(pixels, int)


def _read(values: Array, pixels: Array, shape: Shape) -> Array:
    """A map of any size, at pixels (x, y) of a picture of that shape."""
    size = np.array(shape[::-1])
    x, y = ((2 * pixels.clip(0, size - 1) + 1) * values.shape[1::-1] // (2 * size)).T
    rows: Array = values[y, x]
    return rows


def _kernel(a: Array, b: Array) -> Array:
    """How much a value in one bin counts for another: this smooths the histograms."""
    weights: Array = 1 / (1 + ((a - b) / _SMOOTHING) ** 2)
    return weights
