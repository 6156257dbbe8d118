"""Asking a segmenter about one thing, and choosing among its answers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.imaging.regions import Components, depth_in, distance_from, iou
from photograft.values import Array, Box, Point, Shape
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal
from photograft_nodes.segmentation.ranking import meant_by_click

GRID = (256, 256)
"""The size at which things are compared."""

_SPECK = 0.03
"""A piece is a speck below this share of the largest."""
_PINHOLE = 0.005
"""A hole that the segmenter is not sure of is filled below this share of the thing."""
_MARGIN, _TOUCH_UP = 0.2, 0.8
"""A mark within this share of the thing's greatest depth from its outline is a touch-up. An answer
to a touch-up must keep this IoU with the thing."""
_SAME = 0.9
"""Readings with a higher IoU are one."""


@dataclass(frozen=True, eq=False)
class Thing:
    """A segmenter's answer with the prompt behind it, so that more points can correct it."""

    proposal: Proposal
    inside: tuple[Point, ...] = ()
    outside: tuple[Point, ...] = ()
    box: Box | None = None

    @property
    def region(self) -> Array:
        """Whether each cell of `GRID` is part of it."""
        return self.at(GRID)

    def at(self, shape: Shape) -> Array:
        return self.proposal.logits_at(shape) > 0

    def likelihood(self, shape: Shape, keep: Array | None = None) -> Array:
        """From 0 to 1, without specks and pinholes. A piece that has a point or `keep` stays."""
        logits = self.proposal.logits_at(shape)
        inside = logits > 0
        pieces, gaps = Components(inside), Components(~inside)
        marked = np.zeros(shape, bool) if keep is None else keep.copy()
        for point in self.inside:
            marked[_cell(shape, point)] = True
        speck = (pieces.areas < _SPECK * pieces.areas.max(initial=0)) & (pieces.sums(marked) == 0)
        pinhole = (gaps.areas < _PINHOLE * np.count_nonzero(inside)) & (gaps.sums(logits < -2) == 0)
        return sigmoid(np.select([pieces.where(speck), gaps.where(pinhole)], [-4, 4], logits))

    def covers(self, point: Point) -> bool:
        return bool(value_at(self.proposal.logits, point) > 0)

    @property
    def mistakes(self) -> int:
        """How many of its points are on the wrong side."""
        return sum(not self.covers(p) for p in self.inside) + sum(map(self.covers, self.outside))

    def corrected(
        self, embedding: PhotoEmbedding, inside: Iterable[Point] = (), outside: Iterable[Point] = ()
    ) -> list[Self]:
        """The answers to more points, the likeliest first."""
        asked = replace(self, inside=(*self.inside, *inside), outside=(*self.outside, *outside))
        proposals = embedding.propose(asked.inside, asked.outside, self.box, self.proposal.logits)
        first, *others = (replace(asked, proposal=each) for each in proposals)
        others.sort(key=lambda thing: -thing.proposal.score)
        found = [first, *others]
        margin = self.margin(GRID)
        told = [(p, True) for p in asked.inside[len(self.inside) :]]
        told += [(p, False) for p in asked.outside[len(self.outside) :]]
        if all(self.covers(point) == on or value_at(margin, point) for point, on in told):
            # A touch-up at the outline must not make the segmenter jump to another reading.
            found = [each for each in found if iou(each.region, self.region) > _TOUCH_UP]
        return sorted(found, key=lambda thing: thing.mistakes) or [asked]

    def margin(self, shape: Shape) -> Array:
        """The pixels so near its outline that a mark there only touches the outline up."""
        region = self.at(shape)
        if region.all() or not region.any():
            return np.zeros(shape, bool)
        depth = distance_from(~region)
        near: Array = depth + distance_from(region) <= _MARGIN * depth.max()
        return near


def answers(
    embedding: PhotoEmbedding,
    inside: Iterable[Point] = (),
    box: Box | None = None,
) -> list[Thing]:
    """All that a first prompt may mean."""
    inside = tuple(inside)
    return [Thing(each, inside, (), box) for each in embedding.propose(inside, (), box)]


def pointed_at(embedding: PhotoEmbedding, points: Iterable[Point]) -> list[Thing]:
    """What points on a thing may mean, the likeliest first.

    People mean the dog more often than its ear, and a fitted model knows how often.
    """
    things = answers(embedding, points)
    meant = meant_by_click([thing.proposal for thing in things])
    return sorted((things[n] for n in np.argsort(-meant)), key=lambda thing: thing.mistakes)


def encircled(embedding: PhotoEmbedding, loop: Array) -> list[Thing]:
    """What a loose loop or a box may mean, the likeliest first. `loop` is true within it."""
    depth = depth_in(loop)
    line, core = loop & (depth < 2), depth > 0.25 * depth.max()

    def fit(thing: Thing) -> float:
        region, proposal = thing.at(loop.shape), thing.proposal
        within = np.count_nonzero(region & loop)
        # A thing fills much of the loop, but neither lies under its line nor goes on beyond it.
        filled, contained = within / np.count_nonzero(loop), within / max(region.sum(), 1)
        clear = 1.01 - region[line].mean()
        return float(
            (proposal.score * filled) ** 0.5 * proposal.stability**2 * contained**4 * clear
        )

    # A segmenter is trained on tight boxes, and in a loose one it may take the background.
    things = [thing for each in (loop, core) for thing in answers(embedding, box=Box.around(each))]
    return sorted([*things, *answers(embedding, spread_points(core, 1))], key=fit, reverse=True)


def at_extent(things: list[Thing], extent: int) -> tuple[Thing, int]:
    """The reading so many sizes above the first or below it, and how many steps there were."""
    distinct: list[Thing] = []
    for thing in things:
        is_new = all(iou(thing.region, other.region) < _SAME for other in distinct)
        if not distinct or (is_new and thing.region.any() and thing.mistakes <= things[0].mistakes):
            distinct.append(thing)
    distinct.sort(key=lambda thing: thing.proposal.area)
    start = distinct.index(things[0])
    chosen = int(np.clip(start + extent, 0, len(distinct) - 1))
    return distinct[chosen], chosen - start


def spread_points(region: Array, most: int) -> list[Point]:
    """Points that stand for a region: the deepest of each piece, then others far from those."""
    pieces = Components(region)
    rows, columns = np.nonzero(region)
    piece, depth = pieces.labels[region], depth_in(region)[region]
    peaks = np.zeros(len(pieces), np.float32)
    np.maximum.at(peaks, piece, depth)
    depth = depth / peaks[piece]
    places = np.c_[columns, rows] + 0.5
    apart, unseen = np.full(len(places), np.hypot(*region.shape)), np.ones(len(pieces), bool)
    closest = 0.04 * np.hypot(*region.shape)
    chosen: list[Array] = []
    while len(chosen) < most and len(places):
        worth = np.where(unseen[piece], apart + closest, apart) * depth**2
        if worth.max() < closest:
            break
        chosen.append(places[best := worth.argmax()])
        apart = np.minimum(apart, np.linalg.norm(places - places[best], axis=1))
        unseen[piece[best]] = False
    return [(x / region.shape[1], y / region.shape[0]) for x, y in np.array(chosen).tolist()]


def value_at(array: Array, point: Point) -> float:
    return float(array[_cell(array.shape, point)])


def _cell(shape: Shape, point: Point) -> tuple[int, int]:
    column, row = np.clip(np.multiply(point, shape[::-1]), 0, np.subtract(shape[::-1], 1))
    return int(row), int(column)
