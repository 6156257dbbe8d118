"""Finding the whole thing that a sketch shows or some words name, also in a cluttered photo.

A map of evidence says where to prompt the segmenter. Its answers are rated as outlines of one whole
thing. SigLIP then looks at the few best by themselves, and the winner is completed.
"""

from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from photograft.imaging.resample import resize
from photograft.values import Array, Backbone, Box, Image, Window, patch_grid
from photograft.values.vectors import normalised
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.cutout.evidence import Query
from photograft_nodes.cutout.salience import cropped, salience_of, unframed
from photograft_nodes.cutout.things import GRID, Thing, answers, border_share, spread_points

_PATCHES, _SMALL = 500, (96, 96)
_SALIENCE, _IN_THE_BOX = 0.8, 1.0
"""Nats of evidence for a standard deviation of salience, and for lying in the match's box."""
_LEVELS, _CLICKED_ABOVE, _CLICKS = (0.35, 0.6), 0.65, 5
"""Heights on the map: at which its main hill is outlined, and above which it is clicked."""
_SAME_COLOUR = 0.04
_ALIKE = 0.8
"""Answers with a higher IoU are taken for one thing."""
_ASKED_AGAIN, _LOOKED_AT, _TRUST_IN_LOOKS = 5, 4, 1.3
_CLEAR, _DOUBT = 0.85, 0.5
"""A completion needs this share of the thing's stability, and may look worse by so many nats."""


class _Signs(NamedTuple):
    """What speaks for an answer, or against it. All but `votes` and `salience` run from 0 to 1."""

    overlap: float
    """Its IoU with the high ground of the map."""
    salience: float
    in_the_box: float
    stability: float
    votes: float
    """The log of the number of answers like it."""
    clicked: float
    """Its best IoU with the answer to one click. That gives one thing, where a box gives many."""
    part: float
    """The stability of a larger answer to one click, in which it lies."""
    several: float
    """How like the rest of it a clicked part of it is, as one chair is like its neighbours."""
    scattered: float
    """The share of it that lies apart from its largest piece."""
    border: float
    """The share of the photo's border that it covers, as sky, ground and walls do."""
    backdrop: float
    """The share of it that is of the photo's plain backdrop."""


_WEIGHTS = _Signs(
    overlap=3,
    salience=1,
    in_the_box=2,
    stability=7,
    votes=0.8,
    clicked=3,
    part=-3.5,
    several=-5,
    scattered=-10,
    border=-6,
    backdrop=-8,
)
"""In nats. They were fitted on the photos that the benchmark of cut-outs does not hold out."""


class _Map(NamedTuple):
    """Where the thing seems to be."""

    inner: Window
    """The window of `GRID` that the other arrays span."""
    features: Array
    salience: Array
    in_the_box: Array
    backdrop: Array
    height: Array
    """From 0 for the background to 1 for the likeliest place."""


def sought_thing(
    image: Image, query: Query, box: Box, backbone: Backbone, embedding: PhotoEmbedding
) -> Thing:
    """The segmenter's answer that best suits a query. The box is a hint, since it is coarse."""
    where = _mapped(image, query, box, backbone)
    things = _proposed(where, embedding)
    # Loose prompts give vague answers. Asked for by its own bounds, a thing comes out clearly.
    for bounds in _distinct_bounds(things, _rated(things, where)[0]):
        things += answers(embedding, box=bounds)
    merits, overlaps = _rated(things, where)
    small = image.within(2 * GRID[0])
    srgb = small.srgb()

    @cache
    def looks(thing: Thing) -> float:
        region = thing.at(small.shape)
        return query.of_cut_out(srgb, region) if region.any() else -np.inf

    shortlist = _distinct(merits, overlaps)
    best = things[max(shortlist, key=lambda at: merits[at] + _TRUST_IN_LOOKS * looks(things[at]))]
    whole = max(things, key=partial(_gain, best, where))
    return whole if _gain(best, where, whole) > 0 and looks(whole) > looks(best) - _DOUBT else best


def _distinct(merits: Array, overlaps: Array) -> list[int]:
    """The best answers that are not alike."""
    best: list[int] = []
    for index in np.argsort(-merits).tolist():
        if len(best) < _LOOKED_AT and (overlaps[index, best] < _ALIKE).all():
            best.append(index)
    return best


def _distinct_bounds(things: list[Thing], merits: Array) -> list[Box]:
    """Those of the best answers. A hull or a tail changes them, though it hardly changes an IoU."""
    found: list[Box] = []
    for index in np.argsort(-merits).tolist():
        if len(found) == _ASKED_AGAIN or merits[index] == -np.inf:
            break
        box = Box.around(things[index].likelihood(GRID) >= 0.5)
        if all((np.abs(box.corners - other.corners) > 0.06 * box.size).any() for other in found):
            found.append(box)
    return found


def _gain(thing: Thing, where: _Map, larger: Thing) -> float:
    """The high ground that a clear answer adds to a thing, such as a handle or a head."""
    own, other = thing.region[where.inner], larger.region[where.inner]
    added, area = other & ~own, np.count_nonzero(own)
    is_completion = 0.02 * area < added.sum() < 0.4 * area and (own & other).sum() > 0.93 * area
    if not is_completion or larger.proposal.stability < _CLEAR * thing.proposal.stability:
        return 0.0
    return float((resize(where.height, where.inner.shape)[added] - 0.5).sum())


def _mapped(image: Image, query: Query, box: Box, backbone: Backbone) -> _Map:
    photo = cropped(image, inner := unframed(image))
    patches = backbone.embed(photo.srgb(), patch_grid(photo.shape, _PATCHES)).patches
    features = normalised(patches - patches.mean(axis=(0, 1)))
    boxed = np.zeros(GRID, np.float32)
    boxed[Window.around(box.corners * GRID, 4, GRID)] = 1
    salience, boxed = salience_of(patches, _SMALL), resize(boxed[inner], _SMALL)
    evidence = resize(query.of_places(photo, features), _SMALL)
    evidence += _SALIENCE * salience + _IN_THE_BOX * cv2.blur(boxed, (15, 15))
    evidence -= np.percentile(evidence, 20)
    # A network keeps notes about a thing in the blank patches around it, so those look like it.
    backdrop = _plain_backdrop(photo)
    evidence = evidence.clip(0) * (1 - backdrop)
    return _Map(inner, features, salience, boxed, backdrop, evidence / (evidence.max() + 1e-9))


def _plain_backdrop(photo: Image) -> Array:
    """1 where the photo is flat, and of a colour that much of its border has, and otherwise 0."""
    pixels = resize(photo.srgb(), _SMALL)
    rim = np.concatenate([pixels[1], pixels[-2], pixels[:, 1], pixels[:, -2]])[::4].astype(float)
    like_rim = [cv2.inRange(pixels, each - _SAME_COLOUR, each + _SAME_COLOUR) > 0 for each in rim]
    square = np.ones((3, 3), np.uint8)
    spread = cv2.erode(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square).max(axis=2), square)
    plain: Array = (np.mean(like_rim, axis=0) > 0.25) & (spread < _SAME_COLOUR / 2)
    return plain.astype(np.float32)


def _proposed(where: _Map, embedding: PhotoEmbedding) -> list[Thing]:
    """The answers to clicks on the high ground, and to boxes and points that span its main hill."""
    height = np.zeros(GRID, np.float32)
    height[where.inner] = resize(where.height, where.inner.shape)
    clicks = spread_points(height >= _CLICKED_ABOVE * height.max(), _CLICKS)
    things = [thing for click in clicks for thing in answers(embedding, [click])]
    for level in _LEVELS:
        above = height >= level * height.max()
        hills = cv2.connectedComponents(above.view(np.uint8))[1]
        hill = hills == 1 + np.bincount(hills[above] - 1, height[above] ** 4).argmax()
        points, bounds = spread_points(hill, 3), Box.around(hill)
        things += answers(embedding, box=bounds) + answers(embedding, points, bounds)
        things += answers(embedding, points)
    return things


def _scattered(coverage: Array) -> float:
    """Narrow gaps, as where a pole stands before a thing, do not part it."""
    bridged = cv2.dilate((coverage > 0).view(np.uint8), np.ones((4, 4), np.uint8))
    areas = np.bincount(cv2.connectedComponents(bridged)[1].ravel(), coverage.ravel())
    return float(1 - areas.max() / (areas.sum() + 1e-6))


def _rated(things: list[Thing], where: _Map) -> tuple[Array, Array]:
    """The merit of each in nats, and the IoU of each with each."""
    regions = [thing.region[where.inner].astype(np.float32) for thing in things]
    cells, patches = (
        np.array([resize(region, shape).ravel() for region in regions])
        for shape in (_SMALL, (where.features.shape[0], where.features.shape[1]))
    )
    features = where.features.reshape(patches.shape[1], -1)
    areas = cells.sum(axis=1) + 1e-6
    shared = np.array([np.minimum(each, cells).sum(axis=1) for each in cells])
    overlaps = shared / (areas[:, None] + areas - shared)
    stability = np.array([thing.proposal.stability for thing in things])
    clicked = np.array([len(thing.inside) == 1 and thing.box is None for thing in things])
    scattered = np.array([_scattered(each.reshape(_SMALL)) for each in cells])
    high = np.clip((where.height.ravel() - 0.3) / 0.4, 0, 1)

    def several(index: int) -> float:
        if (overlaps[index, clicked] > _ALIKE).any():
            return 0.0
        size = areas / areas[index]
        within = (shared[index] > 0.85 * areas) & (size > 0.1) & (size < 0.7)
        parts = patches[clicked & within & (stability > 0.8)]
        own, rest = (normalised(p @ features) for p in (parts, (patches[index] - parts).clip(0)))
        return float(2 * (own * rest).sum(axis=1).max(initial=0.5) - 1)

    def signs(index: int) -> _Signs:
        own, area = cells[index], areas[index]
        wholes = clicked & (shared[index] > 0.9 * area) & (areas > 1.15 * area)
        return _Signs(
            overlap=np.minimum(own, high).sum() / (np.maximum(own, high).sum() + 1e-6),
            salience=own @ where.salience.ravel() / area,
            in_the_box=own @ where.in_the_box.ravel() / area,
            stability=stability[index],
            votes=np.log((overlaps[index] > _ALIKE).sum().clip(1)),
            clicked=overlaps[index, clicked].max(initial=0),
            part=(stability * (1 - 2 * scattered))[wholes].max(initial=0),
            several=several(index),
            scattered=scattered[index],
            border=border_share(regions[index][2:-2, 2:-2]),
            backdrop=own @ where.backdrop.ravel() / area,
        )

    merits = np.array([*map(signs, range(len(things)))]) @ _WEIGHTS
    return np.where(areas < 1, -np.inf, merits), overlaps
