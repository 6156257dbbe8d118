"""Judging a segmenter's proposals by a likelihood, and joining them into one outline."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from photograft.imaging.odds import logit, sigmoid
from photograft.imaging.regions import Components, dilated
from photograft.imaging.resample import blur, resize
from photograft.values import Array
from photograft_nodes.backbones.segmenter import Proposal
from photograft_nodes.segmentation.mlp import fitted
from photograft_nodes.segmentation.proposals import GRID, Pool

_SUREST_LOGIT = 6
_MOST_PIECES, _LEAST_GAIN = 12, 0.005
_FIRMNESS = 2.0
"""The log odds that the likeliest union of proposals adds to a place, or takes from it."""
_COARSE = (32, 32)


class Ranks(NamedTuple):
    """What is estimated of each proposal."""

    precision: Array
    """The share of it that is wanted."""
    wholeness: Array
    """Its IoU with one whole wanted thing."""


def shape_features(pool: Pool, zoom: float = 1.0) -> Array:
    """What each proposal is like by itself, and among the others.

    The segmenter saw `zoom` of the photo's area.
    """
    planes, areas = pool.masks.reshape(-1, *GRID), pool.shared.diagonal().clip(1)
    stability = np.array([each.stability for each in pool.proposals])
    scores = np.array([each.score for each in pool.proposals])
    within, others = pool.shared / areas[:, None], ~np.eye(len(areas), dtype=bool)
    wholes, parts = others & (within > 0.9), others & (within.T > 0.9)
    largest = [Components(plane > 0).areas.max(initial=0) for plane in planes]
    columns = (
        scores,
        scores - scores.max(),
        stability,
        stability - stability.max(),
        np.log(zoom * areas / planes[0].size),
        np.log(pool.votes),
        np.log(np.maximum(pool.overlaps**4 @ pool.votes, 1)),
        largest / areas,
        planes[:, -1].mean(axis=1),
        (planes[:, 0].mean(axis=1) + planes[:, :, [0, -1]].mean(axis=(1, 2))) / 2,
        (wholes * stability * scores).max(axis=1),
        (parts * stability * scores * within).max(axis=1),
    )
    return np.stack(columns, axis=1)


def rank_features(pool: Pool, likelihood: Array, zoom: float = 1.0) -> Array:
    """Its shape, and how the likelihood lies in it, around it, and in its parts and wholes."""
    chance = resize(likelihood, GRID).ravel()
    masks, areas, top = pool.masks, pool.shared.diagonal(), chance.max()
    rings = np.array([dilated(mask.reshape(GRID) > 0, 3).ravel() for mask in masks]) - masks
    levels = np.c_[chance, logit(chance), chance > top / 2, chance < top / 10].astype(np.float32)
    inside, around = masks @ levels / areas[:, None], rings @ levels / rings.sum(1)[:, None].clip(1)
    held, within = inside[:, 0] * areas, pool.shared / areas[:, None]
    match = held / (areas + chance.sum() - held)
    clarity = np.array([each.clarity for each in pool.proposals])
    unwanted = (within.T > 0.9) * within * (1 - inside[:, 2])
    columns = (
        np.full(len(areas), logit(top)),
        held / chance.sum(),
        match,
        match - match.max(),
        ((within > 0.9) * clarity * inside[:, 2]).max(axis=1),
        ((within > 0.9) * match).max(axis=1) - match,
        unwanted.max(axis=1),
    )
    return np.column_stack([shape_features(pool, zoom), inside, around, *columns])


def pixel_features(pool: Pool, ranks: Ranks, likelihood: Array) -> Array:
    """For each cell of the proposals' own grid: the likelihood, and what those there say of it."""
    shape = pool.proposals[0].logits.shape
    best, sums = np.zeros((4, *shape), np.float32), np.full((4, *shape), 1e-9, np.float32)
    for proposal, precision, wholeness in zip(
        pool.proposals, *map(np.ndarray.tolist, ranks), strict=True
    ):
        logits = proposal.logits.clip(-_SUREST_LOGIT, _SUREST_LOGIT)
        inside, clarity = (0.5 + logits / 2).clip(0, 1), proposal.clarity
        # A proposal also says that what lies just beside it, or in its holes, is not the thing.
        near = resize(np.minimum(4 * blur(resize(inside, _COARSE), 1), 1), shape)
        claims = precision, wholeness, (1 - precision) * clarity
        for plane, claim in zip(best, claims, strict=False):
            np.maximum(plane, inside * claim, out=plane)
        np.maximum(best[3], near * wholeness, out=best[3])
        as_a_part = inside * (clarity**2 / (proposal.area + 1e-3) ** 0.5)
        as_a_whole = near * (wholeness * precision) ** 6
        sums += np.stack([as_a_part * precision, as_a_part, as_a_whole * logits, as_a_whole])
    odds = cv2.resize(logit(likelihood), shape[::-1], interpolation=cv2.INTER_CUBIC)
    means = sums[0] / (sums[1] + 0.1), sums[2] / (sums[3] + 1e-6)
    planes = odds, np.full(shape, odds.max()), *best, *means, sums[1] / (sums[1] + 1)
    return np.stack(planes, axis=-1, dtype=np.float32)


def as_whole_things(odds: Array, pool: Pool) -> Array:
    """Joined log odds, in which what is in doubt goes by whole proposals and so leaves no scraps.

    Proposals are added and taken away greedily, for as long as that makes the outline likelier.
    """
    worth = np.tanh(resize(odds, GRID).ravel() / 2)
    chosen, logits = np.zeros(len(worth), np.float32), np.full(odds.shape, -_SUREST_LOGIT, "f")
    for _ in range(_MOST_PIECES):
        gains = np.array([pool.masks @ (worth * (1 - chosen)), pool.masks @ (-worth * chosen)])
        if gains.max() <= _LEAST_GAIN * worth.clip(0).sum():
            break
        removes, best = divmod(int(gains.argmax()), len(pool.proposals))
        mask, own = pool.masks[best], pool.proposals[best].logits
        chosen = chosen * (1 - mask) if removes else np.maximum(chosen, mask)
        logits = np.minimum(logits, -own) if removes else np.maximum(logits, own)
    firmed: Array = odds + _FIRMNESS * logits.clip(-1, 1)
    return firmed


def click_features(readings: Sequence[Proposal]) -> Array:
    """The shapes of a segmenter's answers to one click, and how each compares in size."""
    features = shape_features(Pool(readings, np.ones(len(readings))))
    areas = np.array([each.area for each in readings]) + 1e-4
    return np.column_stack([features, np.log(areas / areas.max()), np.log(areas / areas.min())])


def meant_by_click(readings: Sequence[Proposal]) -> Array:
    """For each answer to a click, the IoU to expect with the thing that was clicked."""
    return sigmoid(fitted("click")(click_features(readings))[:, 0])
