"""How far `strokes.transfer` misses: on held-out lessons, and by estimate on another photo."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from photograft.values import Array, Shape, Stroke
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.label.landmarks import owner
from photograft_nodes.strokes.canvas import Canvas, Placed, Placements
from photograft_nodes.strokes.confidence import (
    chance_in_place,
    confidence_from,
    miss_between,
    points_along,
)
from photograft_nodes.strokes.guides import FEATURES, FRAME, HAND_ERROR, credits
from photograft_nodes.strokes.inputs import StoredLesson


class Trial(NamedTuple):
    """A lesson's subject or scene, painted from the other lessons. Misses are in brush widths."""

    estimated: float
    real: float
    match: float | None


def trials_on(model: Placements, lesson: StoredLesson) -> tuple[list[Trial], dict[str, float]]:
    """One for each painted subject of a lesson and its scene. Then each explanation's miss."""
    if model.in_scene and not lesson.features:
        model = replace(model, in_scene=())
    canvas = Canvas(lesson.inputs(), DINOV2_SMALL)
    answers = lesson.answer.strokes
    owners = [owner(stroke.in_pixels(lesson.shape)[0], canvas.subjects) for stroke in answers]
    wanted = {
        key: [s for s, on in zip(answers, owners, strict=True) if on == key] for key in owners
    }
    placed, rivals = canvas.place(model, False), canvas.place_in_scene(model)
    trials = [
        Trial(
            fmean(each.miss for each in own),
            _miss(own, wanted[subject], lesson.shape),
            _match_on_subject(own),
        )
        for subject, own in _by_subject([*placed, *rivals[FEATURES]]).items()
        if subject in wanted
    ]
    if not (model.in_scene and None in wanted):
        return trials, {}
    on_guesses = _by_subject(placed).get(None, [])
    return trials, {
        name: _miss([*on_guesses, *own], wanted[None], lesson.shape) for name, own in rivals.items()
    }


def confidences(placed: Sequence[Placed], model: Placements) -> list[float]:
    """One for each painted subject, and one for the strokes on guesses."""
    return [
        confidence_from(_estimated_miss(own, model), number is not None)
        * chance_in_place(_match_on_subject(own), model.matches)
        for number, own in _by_subject(placed).items()
    ]


def confidence_in_scene(
    chosen: Sequence[Placed], rivals: Mapping[str, list[Placed]], model: Placements, shape: Shape
) -> float:
    """The mean over the explanations, by their credit, of the confidence if that one is right."""
    strokes, confidence = [each.stroke for each in chosen], 0.0
    # The lessons vouch for a move only as large as theirs. Beyond it, the miss grows in proportion.
    beyond = 1.0
    if FRAME in rivals:
        moved = _miss(rivals[FRAME], strokes, shape)
        beyond = max(moved / (model.guided[FRAME].miss + HAND_ERROR), 1)
    for name, credit in credits(model.guided).items():
        if own := rivals[name]:
            miss = math.hypot(_estimated_miss(own, model) * beyond, _miss(own, strokes, shape))
            confidence += credit * confidence_from(miss, by_landmarks=False)
    return confidence


def _estimated_miss(placed: Sequence[Placed], model: Placements) -> float:
    """A guide's miss was measured on the lessons, so it needs no correcting by them."""
    return fmean(p.miss * (1 if p.by in model.guided else model.miss_factor) for p in placed)


def _miss(placed: Sequence[Placed], wanted: Sequence[Stroke], shape: Shape) -> float:
    width = fmean(stroke.diameter for stroke in wanted) * math.hypot(*shape)
    found = _points((each.stroke for each in placed), shape, width)
    return miss_between(found, _points(wanted, shape, width), width)


def _match_on_subject(placed: Sequence[Placed]) -> float | None:
    matches = [each.match for each in placed if each.subject is not None and each.match is not None]
    return fmean(matches) if matches else None


def _points(strokes: Iterable[Stroke], shape: Shape, width: float) -> Array:
    return points_along((stroke.in_pixels(shape)[0] for stroke in strokes), width / 8)


def _by_subject(placed: Sequence[Placed]) -> dict[int | None, list[Placed]]:
    subjects = dict.fromkeys(each.subject for each in placed)
    return {subject: [each for each in placed if each.subject == subject] for subject in subjects}
