"""The change from before to after as a mixture of regressions: one for all, and one a region.

The shared regression can imitate nearly any edit that goes by colour, tone, place in the frame or
sharpness. So what a region's own regression adds is something that no global edit would do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import cv2
import numpy as np

from photograft.imaging.attribution import noise_variance, squared_norm
from photograft.imaging.resample import blur, centres
from photograft.sdk import checkpoint
from photograft.values import Array
from photograft_nodes.learn._samples import DENOISING, Pictures

_SIDE = 210
_OPPONENTS = 100 * np.array([[0.3, 0.59, 0.11], [1, -1.1, 0.1], [0.35, 0.45, -0.8]])
"""From RGB to a linear approximation of L*a*b*."""
_PER_PAIR, _PER_REGION, _PLAIN = 10, 22, 30
"""How many of the first terms each pair has of its own, each region, and a rigid fit."""
_ROWS = 7000


@dataclass(frozen=True)
class Grid:
    """Every few pixels of a pair. They are picked, not averaged, so that a blur still shows."""

    before: Array
    after: Array
    seen: Array
    """The edited photo in opponent colours."""
    known: Array
    noise: Array
    terms: Array
    """(rows, columns, terms) of the regressions."""

    @classmethod
    def of(cls, pair: Pictures) -> "Grid":
        stride, diagonal = max(1, round(max(pair.shape) / _SIDE)), np.hypot(*pair.shape)
        at = np.s_[stride // 2 :: stride, stride // 2 :: stride]
        before, after = blur(pair.before, DENOISING), blur(pair.after, DENOISING)
        details = [(blur(before, r * diagonal) - before)[at] for r in (0.002, 0.005, 0.014)]
        before, seen = np.ascontiguousarray(before[at]), opponent(after)
        terms = _terms(before, np.dstack(details), centres(pair.shape)[at])
        return cls(before, after[at], seen[at], pair.known[at], noise_variance(seen)[at], terms)

    @property
    def shape(self) -> tuple[int, int]:
        return self.known.shape[:2]

    def predicted(self, weights: Array) -> Array:
        """In opponent colours."""
        change = self.terms.reshape(self.known.size, -1) @ weights
        return opponent((self.before + change.reshape(self.before.shape)).clip(0, 1))


class Mixture:
    """Fitted to pixels that each belong to a class: 0 for none, or a region's number from 1."""

    def __init__(
        self, grids: Sequence[Grid], classes: Sequence[Array], rigid: bool = False
    ) -> None:
        checkpoint()
        self.grids, self.classes = grids, classes
        pairs, regions = len(grids), max(int(each.max()) for each in classes)
        width = grids[0].terms.shape[2]
        ridge = np.r_[
            np.where(np.arange(width) < _PLAIN, 1e-5, 100 if rigid else 3e-5),
            np.full(pairs * _PER_PAIR, 1e-3),
            np.tile(np.r_[np.full(_PER_REGION, 2e-5), np.full(pairs, 3e-3)], regions),
        ]
        if rigid:
            ridge[4:13] = 100

        def uses(pair: int, region: int) -> Array:
            """(terms, unknowns): the unknowns whose sum is each term's weight."""
            sums = np.eye(width, len(ridge))
            sums[:_PER_PAIR] += np.eye(_PER_PAIR, len(ridge), width + pair * _PER_PAIR)
            if region:
                start = width + pairs * _PER_PAIR + (region - 1) * (_PER_REGION + pairs)
                sums[:_PER_REGION] += np.eye(_PER_REGION, len(ridge), start)
                sums[0, start + _PER_REGION + pair] = 1
            return sums

        sums = [[uses(pair, region) for region in range(regions + 1)] for pair in range(pairs)]
        groups, solution = self._sampled(regions), np.zeros((len(ridge), 3))
        for attempt in range(4):  # Reweighted for Student's t, so that a wrong class does no harm.
            normal, right = np.diag(ridge), np.zeros_like(solution)
            for pair, region, share, terms, change, noise in groups:
                own = sums[pair][region]
                errors = squared_norm(
                    (terms @ (own @ solution).astype(np.float32) - change) @ _OPPONENTS.T
                )
                weights = 1 / (2 * noise + errors * (attempt > 0))
                weighted = terms.T * (weights * share / weights.sum()).astype(np.float32)
                normal += own.T @ (weighted @ terms) @ own
                right += own.T @ (weighted @ change)
            solution = np.linalg.solve(normal, right)
        self._weights = [[(own @ solution).astype(np.float32) for own in row] for row in sums]

    def predicted(self, pair: int, classes: Array | int | None = None) -> Array:
        """In opponent colours, with the pixels in their own classes or in others."""
        grid, weights = self.grids[pair], self._weights[pair]
        classes = self.classes[pair] if classes is None else classes
        if isinstance(classes, int):
            return grid.predicted(weights[min(classes, len(weights) - 1)])
        predicted = grid.predicted(weights[0])
        for region in range(1, len(weights)):
            if (inside := classes == region).any():
                change = grid.terms[inside] @ weights[region]
                predicted[inside] = (grid.before[inside] + change).clip(0, 1) @ _OPPONENTS.T
        return predicted

    def residuals(self) -> list[Array]:
        return [
            (grid.seen - self.predicted(pair)) * grid.known[..., None]
            for pair, grid in enumerate(self.grids)
        ]

    def _sampled(self, regions: int) -> list[tuple[int, int, float, Array, Array, Array]]:
        random, groups = np.random.default_rng(0), []
        for region in range(regions + 1):
            places = [
                np.flatnonzero((c == region) & g.known)
                for g, c in zip(self.grids, self.classes, strict=True)
            ]
            total, everything = sum(map(len, places)), sum(g.known.sum() for g in self.grids)
            share = max(total / everything, 0.1)
            for pair, (grid, own) in enumerate(zip(self.grids, places, strict=True)):
                if len(own):
                    part = share * len(own) / total
                    at = np.unravel_index(random.choice(own, int(_ROWS * part) + 1), grid.shape)
                    change = grid.after[at] - grid.before[at]
                    groups.append((pair, region, part, grid.terms[at], change, grid.noise[at]))
        return groups


def opponent(srgb: Array) -> Array:
    colours: Array = cv2.transform(srgb, _OPPONENTS)
    return colours


def _terms(srgb: Array, details: Array, places: Array) -> Array:
    channels = list(np.moveaxis(2 * srgb - 1, -1, 0))
    red, green, blue = channels
    x, y = np.moveaxis(2 * places - 1, -1, 0)
    one, tone, far = np.ones_like(x), (red + green + blue) / 3, (x * x + y * y) / 2
    hue = cv2.cvtColor(srgb, cv2.COLOR_RGB2HSV)[..., 0]
    chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    sectors = [
        chroma * (1 - np.abs((hue - h + 180) % 360 - 180) / 30).clip(0) for h in range(0, 360, 30)
    ]
    terms = [
        *(one, red, green, blue, red * red, green * green, blue * blue),
        *np.moveaxis(2 * (np.sqrt(srgb) - srgb), -1, 0),
        *(red * green, green * blue, blue * red),
        *np.moveaxis(5 * details, -1, 0),
        *(a * b for a in (far, far * far) for b in (one, *channels)),
        *(a * b for a in (y, y * y, y * y * y, x) for b in (one, tone)),
        *(a * b * c for a, b, c in combinations_with_replacement(channels, 3)),
        *((c - knee).clip(0) for c in channels for knee in (-0.75, -0.4, 0, 0.4, 0.75)),
        *sectors,
        *(sector * tone for sector in sectors[::2]),
    ]
    return np.stack(terms, axis=-1, dtype=np.float32)
