"""The thing that a trimap means, whether it holds clicks, scribbles, a loose loop or a band."""

import numpy as np

from photograft.imaging.regions import border_share, distance_from
from photograft.values import Array, Box, Point
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, UNKNOWN
from photograft_nodes.cutout.things import (
    Thing,
    answers,
    encircled,
    pointed_at,
    spread_points,
    value_at,
)

_MOST_POINTS = 8
_MOST_CLICKS = 4
"""Up to so many points, every order in which they could have been clicked is worth trying."""
_ROUNDS = 3


def marked_thing(embedding: PhotoEmbedding, marks: Array) -> Thing:
    """The segmenter's answer that best agrees with the marks. They need an object or a loop."""
    inside = spread_points(marks == OBJECT, _MOST_POINTS)
    if is_enclosed(marks):
        loop = marks != BACKGROUND
        things = [] if is_band(marks) else encircled(embedding, loop)[:1]
        things += answers(embedding, inside, Box.around(loop)) if inside else []
    else:
        outside = spread_points(marks == BACKGROUND, _MOST_POINTS)
        if len(inside) + len(outside) <= _MOST_CLICKS:
            things = _without_oversized(
                [_replayed(embedding, first, inside, outside) for first in inside]
            )
        else:
            # Many points, and above all those on the background, shrink a segmenter's masks. So
            # the other marks only rank its answers, and become prompts where one contradicts them.
            counts = sorted({1, min(3, len(inside)), len(inside)})
            things = [thing for count in counts for thing in answers(embedding, inside[:count])]
    return _agreeing(embedding, things, marks)


def _without_oversized(things: list[Thing]) -> list[Thing]:
    """Without those many times as large as the most stable, if every click is on or near that.

    A click on a thin tail can mean the ground behind it to the segmenter, and bring all of that in.
    """
    most_stable = max(things, key=lambda thing: thing.proposal.stability)
    if not (region := most_stable.region).any() or region.all():
        return things
    near = distance_from(region) <= distance_from(~region).max()
    if not all(value_at(near, point) for point in most_stable.inside):
        return things
    return [thing for thing in things if thing.proposal.area < 3 * most_stable.proposal.area]


def _agreeing(embedding: PhotoEmbedding, things: list[Thing], marks: Array) -> Thing:
    """The best of some answers, corrected wherever it goes against the marks."""

    def cost(thing: Thing) -> float:
        missed, spilt = _errors(thing, marks)
        area = int(np.count_nonzero(thing.at(marks.shape))) or 1
        wrong = missed.sum() / max((marks == OBJECT).sum(), 1)
        wrong += spilt.sum() / min(max((marks == BACKGROUND).sum(), 1), area)
        # Of answers that agree as well, people mean the whole more often than a part, but hardly
        # ever the whole picture.
        wrong += max(max(border_share(thing.region), thing.proposal.area) - 0.7, 0)
        return float(
            wrong - 0.05 * (thing.proposal.score + 2 * thing.proposal.stability + np.log(area))
        )

    best = latest = min(things, key=cost)
    for _ in range(_ROUNDS):
        inside, outside = (spread_points(wrong, 2) for wrong in _errors(latest, marks))
        if not inside and not outside:
            break
        latest = min(latest.corrected(embedding, inside, outside), key=cost)
        best = min(best, latest, key=cost)
    return best


def is_enclosed(marks: Array) -> bool:
    """Whether the background is marked as an area around the thing, and not just scribbled on."""
    return max(border_share(marks == BACKGROUND), float((marks == BACKGROUND).mean())) > 0.2


def is_band(marks: Array) -> bool:
    """Whether both sides are marked as areas, so that the unknown is where the outline runs."""
    return is_enclosed(marks) and bool((marks == OBJECT).sum() > 0.15 * (marks == UNKNOWN).sum())


def _errors(thing: Thing, marks: Array) -> tuple[Array, Array]:
    """The marks that it misses and those that it spills over. Touch-ups by dots do not count."""
    region = thing.at(marks.shape)
    far = is_enclosed(marks) or ~thing.margin(marks.shape)
    return far & ~region & (marks == OBJECT), far & region & (marks == BACKGROUND)


def _replayed(
    embedding: PhotoEmbedding, first: Point, inside: list[Point], outside: list[Point]
) -> Thing:
    """Clicks in a likely order: each next one where the answer so far is wrong."""
    thing = pointed_at(embedding, [first])[0]
    clicks = [(p, True) for p in inside if p != first] + [(p, False) for p in outside]
    while clicks:
        point, on = click = min(clicks, key=lambda c: thing.covers(c[0]) == c[1])
        clicks.remove(click)
        thing = thing.corrected(embedding, [point] * on, [point] * (not on))[0]
    return thing
