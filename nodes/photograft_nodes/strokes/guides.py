"""What strokes in a scene may follow besides its features: the frame, or an edge of a label.

Two lessons rarely show which was meant. So each guide is a rival explanation of them, believed as
far as it predicts each lesson from the others. The most credible one places the strokes, and the
others lower the confidence wherever they would have put them elsewhere.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from photograft.values import Array, Labels, Shape, Value
from photograft_nodes.paths import smoothed
from photograft_nodes.strokes.confidence import WORST_MISS
from photograft_nodes.strokes.traces import Drawing, Trace

FEATURES, FRAME = "features", "the frame"
HAND_ERROR = 0.25
"""By how many brush widths a hand misses. A smaller miss is no better evidence."""

_GRID = 96, 128
_BAND = 0.5  # Only a stroke across more of the photo's width than this can follow an edge.
_LEAST_SEEN = 0.7  # The share of a band's columns in which its edge must show.
_PRIOR_OF_FEATURES, _PRIOR_OF_FRAME, _PRIOR_OF_EDGES = 0.6, 0.1, 0.3
_EVIDENCE = 4  # A lesson counts as about so many independent measurements of the miss.
_UNTRIED_MISS = 0.7


@dataclass(frozen=True, eq=False)
class Guided(Value, tag="photograft.strokes.guided"):
    """A scene's strokes, as positions whose y counts from a guide."""

    traces: tuple[Trace, ...]
    miss: float = _UNTRIED_MISS
    """By how many brush widths it is expected to miss, if it is what was meant."""
    credit: float = 0.0
    """The chance that it is."""


class Guides:
    """Those of one photo."""

    def __init__(self, labels: Labels, shape: Shape) -> None:
        self._labels, self._shape = labels, shape

    def study(self, drawing: Drawing) -> dict[str, Guided]:
        """A drawing in positions, counted from each guide that it could be following."""
        bare = [replace(trace, looks={}) for trace in drawing]
        studied = {FRAME: Guided(tuple(bare))}
        if all(np.ptp(trace.path[:, 0]) > _BAND for trace in bare):
            for name in self._edges:
                if all(self._shows(name, trace) for trace in bare):
                    studied[name] = Guided(tuple(self._counted_from(name, t) for t in bare))
        return studied

    def place(self, name: str, traces: Drawing) -> list[Trace]:
        """As positions in this photo. There are none if it lacks the guide."""
        if name == FRAME:
            return list(traces)
        if not all(self._shows(name, trace) for trace in traces):
            return []
        heights = [self._heights(name, trace, trace.path[:, 1].mean()) for trace in traces]
        return [
            trace.moved(np.c_[trace.path[:, 0], (trace.path[:, 1] + height).clip(0, 1)])
            for trace, height in zip(traces, heights, strict=True)
        ]

    @cached_property
    def _edges(self) -> dict[str, Array]:
        """For each column, the y of a label's top or bottom. NaN where the photo shows none."""
        edges = {}
        for name in self._labels.names:
            inside = self._labels.mask(_GRID, name).coverage > 0.5
            top, bottom = inside.argmax(axis=0), len(inside) - inside[::-1].argmax(axis=0)
            for side, rows in (("top", top), ("bottom", bottom)):
                is_edge = inside.any(axis=0) & (rows > 0) & (rows < len(inside))
                edges[f"the {side} of the {name}"] = np.where(is_edge, rows / len(inside), np.nan)
        return edges

    def _shows(self, name: str, trace: Trace) -> bool:
        columns = (trace.path[:, 0] * _GRID[1]).astype(int).clip(0, _GRID[1] - 1)
        return name in self._edges and np.isfinite(self._edges[name][columns]).mean() > _LEAST_SEEN

    def _counted_from(self, name: str, trace: Trace) -> Trace:
        x, y = trace.path[:, :2].T
        offset = (y - self._heights(name, trace, 0)).mean()
        # The guide follows the next photo's detail itself: only the broad offset is kept.
        return trace.moved(np.c_[x, smoothed(y - self._heights(name, trace, offset), 0.3)])

    def _heights(self, name: str, trace: Trace, offset: float) -> Array:
        """The edge's y under each point. A wider or a farther brush follows it more loosely."""
        edge, x = self._edges[name], (np.arange(_GRID[1]) + 0.5) / _GRID[1]
        seen, (rows, columns) = np.isfinite(edge), self._shape
        reach = max(trace.diameter * np.hypot(rows, columns) / 2, abs(offset) * rows, 1) / columns
        loose = smoothed(np.interp(x, x[seen], edge[seen]), reach)
        heights: Array = np.interp(trace.path[:, 0], x, loose)
        return heights


def credited(
    guides: Mapping[str, Guided], trials: Sequence[Mapping[str, float]]
) -> dict[str, Guided]:
    """With their misses and credits, from each explanation's misses on held-out lessons."""
    edges = [name for name in guides if name != FRAME]
    weights = {FEATURES: _PRIOR_OF_FEATURES, FRAME: _PRIOR_OF_FRAME}
    weights |= {name: _PRIOR_OF_EDGES / len(edges) for name in edges}
    misses = {
        name: [trial.get(name, WORST_MISS) for trial in trials] for name in (FEATURES, *guides)
    }
    if trials:  # Each lesson is predicted from the others, so n trials are n - 1 comparisons.
        power = _EVIDENCE * max(len(trials) - 1, 1)
        weights = {
            name: weights[name] / (fmean(misses[name]) + HAND_ERROR) ** power for name in misses
        }
    return {
        name: replace(
            guide,
            miss=fmean([*misses[name], _UNTRIED_MISS]),
            credit=weights[name] / sum(weights.values()),
        )
        for name, guide in guides.items()
    }


def credits(guides: Mapping[str, Guided]) -> dict[str, float]:
    """Of every explanation. What the guides leave is that of the features."""
    of_guides = {name: guide.credit for name, guide in guides.items()}
    return {FEATURES: max(1 - sum(of_guides.values()), 0), **of_guides}
