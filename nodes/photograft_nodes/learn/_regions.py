"""Finding the regions that were treated differently, by expectation-maximisation from seeds.

A seed is a label, or a cluster of what changed. It grows or shrinks to the pixels that its own
regression explains best. It becomes a region if that mends a large error, and if it is a kind of
thing that can be found in other photos.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from photograft.imaging.attribution import chance_of_edit, squared_norm
from photograft.imaging.regions import border_share
from photograft.imaging.resample import blur
from photograft.values import Array, Shape
from photograft_nodes.learn._mixture import Grid, Mixture, opponent
from photograft_nodes.learn._samples import Pictures
from photograft_nodes.learn._scene import NAMES, Probe, Scene

_MOST_REGIONS = 5
_VISIBLE = 2.5
"""The least colour difference that shows."""
_LEAST_CONTRAST = 2.0
"""What a region's regression changes, over the error that it leaves."""
_LEAST_OVERLAP, _LEAST_OVERLAP_ON_A_FACE = 0.65, 0.45
"""The IoU with a label at which a region takes its name. Thin parts overlap less."""
_LEAST_CORRELATION = 0.6
"""Between a nameless region and what deep features predict of it, from the other pairs."""
_LEAST_PIXELS = 12


@dataclass(frozen=True)
class Region:
    name: str | None
    """A key of NAMES."""
    probe: Probe
    masks: Sequence[Array]
    """A rough one for each pair that it was found in."""

    def expected(self, scene: Scene, shape: Shape) -> Array:
        """The chance of each pixel being inside, going by the original alone."""
        return _prior(self.name, self.probe, scene, shape)


def find_regions(pairs: Sequence[Pictures], scenes: Callable[[], Sequence[Scene]]) -> list[Region]:
    """`scenes` is called only if a global edit leaves something visible, since it runs networks."""
    grids = [Grid.of(pair) for pair in pairs]
    mixture = Mixture(grids, [np.zeros(g.shape, np.uint8) for g in grids])
    regions: list[tuple[str | None, Probe, bool]] = []
    while len(regions) < _MOST_REGIONS and (state := _State(mixture, scenes)).leaves_something():
        if (found := state.next_region()) is None:
            break
        mixture = found[0]
        regions.append(found[1:])
    # A later region may have taken pixels from an earlier one.
    return [
        Region(
            name, probe, [((c == number) != outside).astype(np.float32) for c in mixture.classes]
        )
        for number, (name, probe, outside) in enumerate(regions, 1)
    ]


@dataclass(frozen=True)
class _Candidate:
    masks: Sequence[Array]
    mixture: Mixture
    gain: float
    """The fall in the negative log likelihood, summed over pixels."""
    effect: float
    error: float
    """Mean colour differences inside it: what its regression changes, and what that leaves."""


class _State:
    """The regions so far, and the search for one more."""

    def __init__(self, mixture: Mixture, scenes: Callable[[], Sequence[Scene]]) -> None:
        self.mixture, self.grids, self._scenes = mixture, mixture.grids, scenes
        self.number = 1 + max(int(each.max()) for each in mixture.classes)
        self.residuals = mixture.residuals()
        # The pixels along an outline mix two edits, and would pass for a region of their own.
        self.counted = [
            grid.known & (cv2.morphologyEx(classes, cv2.MORPH_GRADIENT, np.ones((5, 5))) == 0)
            for grid, classes in zip(self.grids, mixture.classes, strict=True)
        ]
        self.losses = self._losses(self.residuals)

    @cached_property
    def scenes(self) -> Sequence[Scene]:
        return self._scenes()

    def leaves_something(self) -> bool:
        visible = [
            squared_norm(blur(off * counted[..., None], 1.5)) > 1.5 * _VISIBLE**2
            for off, counted in zip(self.residuals, self.counted, strict=True)
        ]
        return sum(each.sum() for each in visible) > _LEAST_PIXELS * len(visible)

    def next_region(self) -> tuple[Mixture, str | None, Probe, bool] | None:
        labelled = {
            name: [
                s.named(name, g.shape) > 0.5 for s, g in zip(self.scenes, self.grids, strict=True)
            ]
            for name in NAMES
        }
        suspects = sorted(labelled, key=lambda name: -self._excess(labelled[name]))[:5]
        starts: list[tuple[str | None, _Candidate]] = []
        for seeds in ([(n, labelled[n]) for n in suspects], [(None, s) for s in self._seeds()]):
            rated = [
                (name, self._rated(masks))
                for name, masks in seeds
                if self._size(masks) >= _LEAST_PIXELS
            ]
            hopeful = [
                (n, c) for n, c in rated if c.gain > 0 and c.effect > max(0.6 * _VISIBLE, c.error)
            ]
            starts += sorted(hopeful, key=lambda each: -each[1].gain)[:2]
        grown = [self._grown(candidate, name) for name, candidate in starts]
        for candidate in sorted(grown, key=lambda each: -each.gain):
            if self._is_distinct(candidate) and (region := self._recognised(candidate, labelled)):
                return candidate.mixture, *region
        return None

    def _is_distinct(self, candidate: _Candidate) -> bool:
        size = self._size(candidate.masks)
        return (
            size >= _LEAST_PIXELS
            and candidate.gain > 0.1 * size
            and candidate.effect > max(_VISIBLE, _LEAST_CONTRAST * candidate.error)
        )

    def _recognised(
        self, candidate: _Candidate, labelled: dict[str, list[Array]]
    ) -> tuple[str | None, Probe, bool] | None:
        """Its name and probe, and whether the thing is its complement. None if it is no thing."""
        certainty, masks = self._certainty(candidate), candidate.masks
        sides = [masks, [~mask for mask in masks]]
        overlaps = {
            (name, side): _overlap(sides[side], labelled[name], certainty)
            for name in labelled
            for side in (0, 1)
        }
        name: str | None
        name, side = max(overlaps, key=overlaps.__getitem__)
        least = _LEAST_OVERLAP_ON_A_FACE if NAMES[name].is_of_face else _LEAST_OVERLAP
        if overlaps[name, side] < least:
            name, side = None, int(np.mean([border_share(mask) for mask in masks]) > 0.5)
        probe = Probe(self.scenes, sides[side], certainty)
        if name is None and probe.held_out_correlation() < _LEAST_CORRELATION:
            return None
        return name, probe, bool(side)

    def _grown(self, candidate: _Candidate, name: str | None) -> _Candidate:
        mixture, masks, probe = candidate.mixture, candidate.masks, None
        for attempt in range(2 if name and NAMES[name].is_of_face else 4):
            if attempt == 2:
                probe = Probe(
                    self.scenes, masks, self._certainty(_Candidate(masks, mixture, 0, 0, 0))
                )
            masks = [
                chance_of_edit(
                    *self._alternatives(mixture, pair),
                    grid.seen,
                    grid.known,
                    _prior(name, probe, self.scenes[pair], grid.shape),
                )
                > 0.5
                for pair, grid in enumerate(self.grids)
            ]
            if self._size(masks) < _LEAST_PIXELS:
                break
            # A flexible shared regression would soak up the part of the region not yet found.
            mixture = Mixture(self.grids, self._classes(masks), rigid=not name and attempt < 1)
        return self._rated(masks, mixture)

    def _rated(self, masks: Sequence[Array], mixture: Mixture | None = None) -> _Candidate:
        mixture = mixture or Mixture(self.grids, self._classes(masks))
        residuals, effects, errors = mixture.residuals(), [], []
        for pair, (mask, counted) in enumerate(zip(masks, self.counted, strict=True)):
            if (inside := mask & counted).any():
                without = mixture.predicted(pair, self.mixture.classes[pair])[inside]
                within = self.grids[pair].seen[inside] - residuals[pair][inside]
                effects += [np.sqrt(squared_norm(within - without))]
                errors += [np.sqrt(squared_norm(residuals[pair][inside]))]
        gain = sum(map(np.sum, self.losses)) - sum(map(np.sum, self._losses(residuals)))
        effect, error = (
            float(np.concatenate(each or [np.zeros(1)]).mean()) for each in (effects, errors)
        )
        return _Candidate(masks, mixture, float(gain), effect, error)

    def _seeds(self) -> Iterator[list[Array]]:
        """What stayed as it was, what lost its detail, and clusters of what a rigid fit leaves."""
        from sklearn.cluster import KMeans

        changes = [blur(g.seen - opponent(g.before), 1) for g in self.grids]
        if self.number == 1:
            yield [blur(squared_norm(change), 1.5) < _VISIBLE**2 for change in changes]
        yield [_sharpness(g.after) < 0.5 * _sharpness(g.before) for g in self.grids]
        rigid = Mixture(self.grids, self.mixture.classes, rigid=True)
        residuals = [blur(each, 1.5) for each in rigid.residuals()]
        large = [
            c & (squared_norm(r) > 2 * _VISIBLE**2)
            for r, c in zip(residuals, self.counted, strict=True)
        ]
        yield large
        directions = [r / np.sqrt(squared_norm(r) + 25)[..., None] for r in residuals]
        rows = np.vstack([each[where] for each, where in zip(directions, large, strict=True)])
        if len(np.unique(rows, axis=0)) >= 3 * _LEAST_PIXELS:
            means = KMeans(3, n_init=1, random_state=0).fit(rows[:: len(rows) // 2000 + 1])
            nearest = [
                means.predict(each.reshape(-1, 3)).reshape(each.shape[:2]) for each in directions
            ]
            for cluster in range(3):
                yield [w & (n == cluster) for w, n in zip(large, nearest, strict=True)]

    def _alternatives(self, mixture: Mixture, pair: int) -> tuple[Array, Array]:
        """A pair's predictions without the new region, and with every pixel in it."""
        without = mixture.predicted(pair, self.mixture.classes[pair])
        return without, mixture.predicted(pair, self.number)

    def _certainty(self, candidate: _Candidate) -> list[Array]:
        """How clearly each pixel shows whether it is in the candidate."""
        gaps = (
            squared_norm(np.subtract(*self._alternatives(candidate.mixture, p)))
            for p in range(len(self.grids))
        )
        return [
            g.known * gap / (gap + 8 * g.noise) for g, gap in zip(self.grids, gaps, strict=True)
        ]

    def _classes(self, masks: Sequence[Array]) -> list[Array]:
        return [
            np.where(m, self.number, c) for m, c in zip(masks, self.mixture.classes, strict=True)
        ]

    def _losses(self, residuals: Sequence[Array]) -> list[Array]:
        return [
            np.log1p(squared_norm(off) / (2 * grid.noise)) * counted
            for off, grid, counted in zip(residuals, self.grids, self.counted, strict=True)
        ]

    def _size(self, masks: Sequence[Array]) -> int:
        return int(
            sum((mask & counted).sum() for mask, counted in zip(masks, self.counted, strict=True))
        )

    def _excess(self, masks: Sequence[Array]) -> float:
        """How far the error inside exceeds the usual, in the manner of a z-score."""
        usual = sum(map(np.sum, self.losses)) / self._size(self.counted)
        inside = sum(e[m].sum() for e, m in zip(self.losses, masks, strict=True))
        size = self._size(masks)
        return float(abs(inside - usual * size) / np.sqrt(size + 1))


def _prior(name: str | None, probe: Probe | None, scene: Scene, shape: Shape) -> Array:
    opinions = [scene.named(name, shape)] if name else []
    if probe and not (name and NAMES[name].is_of_face):
        opinions += [probe.chance(scene, shape)] * 2
    return 0.1 + 0.8 * np.mean(opinions, axis=0) if opinions else np.full(shape, 0.4, np.float32)


def _sharpness(srgb: Array) -> Array:
    return blur(np.sqrt(squared_norm(srgb - blur(srgb, 1))), 2) + 0.003


def _overlap(masks: Sequence[Array], others: Sequence[Array], certainty: Sequence[Array]) -> float:
    both = sum(t[a & b].sum() for a, b, t in zip(masks, others, certainty, strict=True))
    either = sum(t[a | b].sum() for a, b, t in zip(masks, others, certainty, strict=True))
    return float(both / (either + 1e-6))
