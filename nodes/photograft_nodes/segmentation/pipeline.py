"""From a likelihood to an outline, and the IoU to expect of it."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from photograft.imaging.odds import logit, sigmoid
from photograft.imaging.regions import Components
from photograft.imaging.resample import resize
from photograft.values import Array, Box, Image, Point, Shape, Window
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal, Segmenter
from photograft_nodes.segmentation.confidence import outline_features
from photograft_nodes.segmentation.mlp import fitted
from photograft_nodes.segmentation.proposals import Pool, proposed
from photograft_nodes.segmentation.ranking import (
    Ranks,
    as_whole_things,
    meant_by_click,
    pixel_features,
    rank_features,
)

Source: TypeAlias = Literal["lessons", "words", "subject"]
"""Where a likelihood comes from. The models know how far each can be trusted."""

WORTH_A_LOOK = 0.3
"""Under this likelihood everywhere, the segmenter is not asked."""
_LEAST_PRESENCE = {"lessons": 0.7, "words": 0.83, "subject": 0.7}
"""From here on, at most a tenth of the held-out trials that lack the thing get a selection.

For words it is a twentieth, since few of those trials show anything like the thing.
"""
_LIKELY = 2.5
"""The log odds of the likeliest place, where the thing is known to be there."""
_FOREMOST, _BEHIND = 4.5, -5.5
"""The usual log odds of a clear subject, and of its background."""
_MARGIN, _SMALL = 0.35, 0.4
"""The segmenter sees only what is likely and this margin, if that is so small a share."""


class Outline(NamedTuple):
    chance: Array
    """That each place is on the thing. It is sharp where a proposal fits, and soft elsewhere."""
    expected_iou: float


def find_outline(
    likelihood: Array, source: Source, image: Image, segmenter: Segmenter
) -> Outline | None:
    """All that a likelihood shows, at the image's size. None if there is probably nothing."""
    if likelihood.max() < WORTH_A_LOOK:
        return None
    whole = resize(likelihood, image.shape)
    window = close_up(whole > whole.max() / 4)
    near, zoom = whole[window], float(np.prod(window.shape) / whole.size)
    pool = proposed(near, segmenter.embed(image.cropped(window).srgb()))
    if not (found := joined(pool, near, source, zoom)):
        return None
    chance = np.zeros(image.shape, np.float32)
    chance[window] = resize(found.chance, window.shape)
    return Outline(chance, found.expected_iou)


def pick_one(
    likelihood: Array, source: Source, embedding: PhotoEmbedding, insists: bool
) -> Outline | None:
    """The one whole thing that best suits a likelihood. If it `insists`, however unlikely."""
    if not insists and likelihood.max() < WORTH_A_LOOK:
        return None
    raised = sigmoid(logit(likelihood) + max(_LIKELY - logit(likelihood.max()), 0))
    pool = proposed(raised, embedding)
    if not pool.proposals or not (insists or joined(pool, likelihood, source)):
        return None

    def shortlist(pool: Pool, count: int) -> list[tuple[Proposal, float]]:
        """The best that are not alike, each with its wholeness."""
        wholeness = ranked(pool, for_outlining(raised, source), source).wholeness
        stability = [each.stability for each in pool.proposals]
        # Of two things that are as clear, the larger is meant.
        merits = wholeness * stability * pool.shared.diagonal() ** 0.2
        best: list[int] = []
        for index in np.argsort(-merits).tolist():
            if len(best) < count and (pool.overlaps[index, best] < 0.8).all():
                best.append(index)
        return [(pool.proposals[n], float(wholeness[n])) for n in best]

    # Loose prompts give vague answers. Asked for by its own bounds, a thing comes out clearly.
    boxes = (Box.around(Components(p.logits > 0).largest()) for p, _ in shortlist(pool, 3))
    again = [answer for box in boxes for answer in embedding.propose(box=box)]
    [(best, wholeness)] = shortlist(Pool.of([*pool.proposals, *again]), 1)
    return Outline(sigmoid(2 * best.logits), wholeness)


def whole_at(click: Point, selected: Array, embedding: PhotoEmbedding) -> Proposal | None:
    """The whole thing under a click, if the segmenter sees one that is mostly in a boolean mask."""
    readings, shape = embedding.propose([click]), (selected.shape[0], selected.shape[1])
    ranking: list[int] = np.argsort(-meant_by_click(readings)).tolist()
    for reading in (readings[index] for index in ranking):
        if (mask := reading.logits_at(shape) > 0).any() and selected[mask].mean() > 0.6:
            return reading
    return None


def joined(pool: Pool, likelihood: Array, source: Source, zoom: float = 1.0) -> Outline | None:
    """The outline that a likelihood and its proposals give together, on the proposals' grid."""
    if not pool.proposals:
        return None
    likelihood = resize(likelihood, pool.proposals[0].logits.shape)
    weighed = for_outlining(likelihood, source)
    pixels = pixel_features(pool, ranked(pool, weighed, source, zoom), weighed)
    chance = chance_from(pixels, pool, source)
    if not (chance > 0.5).any():
        return None
    features = with_source(outline_features(chance, likelihood, pixels, zoom), source)
    expected, presence = sigmoid(fitted("confidence")(features)).tolist()
    return Outline(chance, expected) if presence > _LEAST_PRESENCE[source] else None


def for_outlining(likelihood: Array, source: Source) -> Array:
    """The subject is what stands out most, however much or little that is."""
    if source != "subject":
        return likelihood
    odds = logit(likelihood)
    below_top = (odds.max() - odds) / max(float(odds.max() - np.percentile(odds, 10)), 3)
    return sigmoid(_FOREMOST + below_top * (_BEHIND - _FOREMOST))


def ranked(pool: Pool, likelihood: Array, source: Source, zoom: float = 1.0) -> Ranks:
    features = with_source(rank_features(pool, likelihood, zoom), source)
    return Ranks(*sigmoid(fitted(model_for("rank", source))(features)).T)


def chance_from(pixels: Array, pool: Pool, source: Source) -> Array:
    odds = fitted(model_for("join", source))(with_source(pixels, source))[..., 0]
    return sigmoid(as_whole_things(odds, pool))


def model_for(step: str, source: Source) -> str:
    """A subject has an exact outline, and so is judged apart from the things of a class."""
    return f"{step}_subject" if source == "subject" else f"{step}_things"


def with_source(features: Array, source: Source) -> Array:
    which = np.array(get_args(Source)) == source
    return np.concatenate(
        [features, np.broadcast_to(which, (*features.shape[:-1], len(which)))], -1, dtype=np.float32
    )


def close_up(likely: Array) -> Window:
    """The window around a region, or the whole photo if that would gain little."""
    shape: Shape = likely.shape[0], likely.shape[1]
    size, bounds = np.array(shape[::-1]), Box.around(likely)
    margin = max(_MARGIN * (bounds.size * size).max(), 0.1 * max(shape))
    window = Window.around(bounds.corners * size, margin, shape)
    return window if np.prod(window.shape) < _SMALL * likely.size else Window.whole(shape)
