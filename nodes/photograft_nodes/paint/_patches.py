"""Filling a hole with patches from around it, from coarse to fine.

The method is that of Wexler, Shechtman and Irani (2007), with the texture features of Newson and
others (2014), which keep a smooth patch from winning over grass or gravel. The coarsest sizes
follow a layout, made of straight lines across the hole, so that sources suit their surroundings.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from photograft.imaging.regions import distance_from
from photograft.imaging.resample import blur, resize
from photograft.sdk import checkpoint
from photograft.values import Array, Shape

RADIUS = 3
"""Of a patch, in pixels."""

_TEXTURE = 5.0
"""The weight of roughness beside that of colour."""
_LEEWAY = 0.1
"""How far a fill's broad colours may stray from its layout. Less would flatten its texture."""
_BATCH = 50_000
"""So many pixels are done between two chances to cancel."""


class Level:
    """A picture at one size, and for each patch that overlaps its hole the offset of a source."""

    def __init__(self, planes: Array, hole: Array, known: Array) -> None:
        self.planes, self.hole, self.known = np.array(planes, np.float32, order="C"), hole, known
        patch = np.ones((2 * RADIUS + 1,) * 2, np.uint8)
        self.usable = cv2.erode(known.view(np.uint8), patch, borderValue=0) > 0
        self.overlapping = cv2.dilate(hole.view(np.uint8), patch) > 0
        self.offsets = np.zeros((*hole.shape, 2), np.int32)
        self.weights = self.overlapping.astype(np.float32)

    @property
    def shape(self) -> Shape:
        return self.hole.shape[:2]

    def begin(self, layout: Array, random: np.random.Generator) -> None:
        """With a rough fill and random sources."""
        self.planes[self.hole] = resized(layout, self.shape)[self.hole]
        self._redirect(self.overlapping, random)

    def take_over(self, coarser: "Level", random: np.random.Generator) -> None:
        self.offsets = enlarged_offsets(coarser, self.shape)
        places = np.argwhere(self.overlapping)
        sources = places + self.offsets[self.overlapping]
        within = sources.clip(0, np.subtract(self.shape, 1))
        lost = np.zeros_like(self.hole)
        lost[self.overlapping] = ~self.usable[*within.T] | (within != sources).any(axis=1)
        self.weights[lost] = 1e-6
        self._redirect(lost, random)
        self.planes[self.hole] = self.voted(self.hole, RADIUS)

    def improve(
        self, rounds: int, reach: int, random: np.random.Generator, layout: Array | None = None
    ) -> None:
        """Find better sources for the fill as it stands, and fill again from those.

        With a `layout`, the fill is drawn towards that, so the next sources are those that suit it.
        """
        from photograft_nodes.paint._patch_kernels import search

        targets, costs = np.argwhere(self.overlapping), np.zeros(self.shape, np.float32)
        depth = distance_from(~self.hole)
        trust = np.where(self.hole, 0.5, self.known).astype(np.float32)
        # What lies nearer the rim knows more, so structure grows inwards.
        nearness = 0.1 ** (depth[self.overlapping] / depth.max())
        for round_ in range(rounds):
            step = -1 if round_ % 2 else 1
            for batch in _batches(targets[::step]):
                chance = random.uniform(-1, 1, (4093, 2))
                arrays = self.planes, trust, self.usable, batch, self.offsets, costs
                search(*arrays, RADIUS, reach, step, chance)
            found = costs[self.overlapping]
            fit = np.exp(-np.minimum(found / (np.quantile(found, 0.75) + 1e-9), 8))
            self.weights[self.overlapping] = fit * nearness
            self.planes[self.hole] = self.voted(self.hole, RADIUS)
            if layout is not None:
                lacking = (resized(layout, self.shape) - self.planes) * self.hole[..., None]
                broad = blurred(lacking, 1.5)[self.hole]
                broad[:, :3] -= broad[:, :3].clip(-_LEEWAY, _LEEWAY)
                self.planes[self.hole] += broad

    def voted(self, where: Array, radius: int) -> Array:
        return copied(self.planes, self.known, where, self.offsets, self.weights, radius, 1)

    def _redirect(self, where: Array, random: np.random.Generator) -> None:
        places = np.argwhere(where)
        self.offsets[where] = random.choice(np.argwhere(self.usable), len(places)) - places


def with_texture(colours: Array, known: Array) -> Array:
    """Colours, and how rough the picture is across and down."""
    grey = colours.mean(axis=2)
    inner = cv2.erode(known.view(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)
    slopes = (np.abs(cv2.Sobel(grey, -1, x, 1 - x, ksize=1)) * inner for x in (1, 0))
    roughness = [_TEXTURE / 2 * blur(slope, 2) / (blur(inner, 2) + 1e-4) for slope in slopes]
    return np.dstack([colours, *roughness])


def resized(planes: Array, shape: Shape) -> Array:
    return np.dstack([resize(np.ascontiguousarray(p), shape) for p in np.dsplit(planes, [3])])


def blurred(planes: Array, sigma: float) -> Array:
    return np.dstack([blur(np.ascontiguousarray(p), sigma) for p in np.dsplit(planes, [3])])


def enlarged_offsets(level: Level, shape: Shape) -> Array:
    scaled = np.rint(level.offsets * np.divide(shape, level.shape)).astype(np.int32)
    offsets: Array = cv2.resize(scaled, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return offsets


def copied(
    planes: Array,
    known: Array,
    where: Array,
    offsets: Array,
    weights: Array,
    radius: int,
    stride: int,
) -> Array:
    """What the offsets within `radius` strides of some pixels would put there, on average."""
    from photograft_nodes.paint._patch_kernels import vote

    batches = _batches(np.argwhere(where))
    return np.concatenate(
        [vote(planes, known, b, offsets, weights, radius, stride) for b in batches]
    )


def _batches(places: Array) -> Iterator[Array]:
    for start in range(0, len(places), _BATCH):
        checkpoint()
        yield np.ascontiguousarray(places[start : start + _BATCH])
