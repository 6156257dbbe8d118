"""What `select.deep` fits, and how it decides from its lessons which of its stages help."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np

from photograft.imaging.resample import resize, shape_within
from photograft.values import Value
from photograft_nodes.backbones.segmenter import Segmenter
from photograft_nodes.select.calibration import Calibration, expected_iou, folds
from photograft_nodes.select.objects import Outlined, outline, sigmoid
from photograft_nodes.select.prototype import Patches, Prototype, background_of, peak
from photograft_nodes.select.recognise import GRID_SIDE, Recognised, as_odds
from photograft_nodes.select.samples import Example, Samples, Thing, training_set
from photograft_nodes.select.scorer import Scorer

Objects: TypeAlias = Literal["auto", "always", "never"]

_BACKDROP = 0.2
"""What usually lies along more than this share of the border, as a sky does, is no thing."""
_SCENERY = "label/sky", "label/ground", "label/water"
"""Nor is what these labels mark, though a lesson may show only a sliver of it."""
_GOOD_ENOUGH = 0.88
"""Patches that reach this IoU on lessons left out leave a segmenter too little to gain."""
_OUTLINED = 0.7
_MOST_TRIALS = 3
_RECOGNISABLE = 0.45
_LEAST_PEAK, _USUAL_PEAK = 0.37, 0.8
_USUAL_WEIGHT, _WEIGHT_ON_SUBJECTS, _WEIGHT_WITHOUT_BACKGROUND = 0.85, 0.4, 0.6
_CALIBRATION_ROWS = 3000


@dataclass(frozen=True, eq=False)
class SelectionModel(Value, tag="photograft.select.model"):
    scorer: Scorer
    calibration: Calibration = field(default_factory=Calibration)
    prototype: Prototype | None = None
    """None for what is no thing, such as the sky, or is better told by labels or landmarks."""
    prototype_weight: float = 0.0
    """How much its log odds count, from 0 to 1, beside the scorer's."""
    least_peak: float = _LEAST_PEAK
    """A photo whose best patches score less does not show the thing."""
    uses_segmenter: bool = False


def fit_model(
    examples: Sequence[Example], objects: Objects, segmenter: Segmenter
) -> SelectionModel:
    scorer = Scorer.fitted(*training_set(examples))
    marked = [example for example in examples if not example.is_empty]
    plain = SelectionModel(scorer, _scorer_calibration(examples, scorer.layout.on_subjects))
    things = [example.thing for example in marked if example.thing]
    if objects == "never" or 2 * len(things) <= len(marked):
        return plain
    along_border = np.median([thing.border for thing in things]) > _BACKDROP
    is_scenery = 2 * sum(_is_scenery(example.whole) for example in marked) > len(marked)
    if objects == "auto" and (along_border or is_scenery):
        return plain
    model = _with_prototype(plain, examples)
    if objects == "always":
        return replace(model, uses_segmenter=True)
    has_room = (model.calibration.quality or 0) < _GOOD_ENOUGH and not scorer.layout.on_subjects
    helps = has_room and any(_is_outlined(thing, segmenter) for thing in things[:_MOST_TRIALS])
    return replace(model, uses_segmenter=helps)


def _is_scenery(samples: Samples) -> bool:
    labels = (samples.features[name][:, 0] for name in _SCENERY if name in samples.features)
    return any(
        expected_iou(label > label.max() / 2, samples.selected, samples.areas) > 0.6
        for label in labels
    )


def _with_prototype(plain: SelectionModel, examples: Sequence[Example]) -> SelectionModel:
    """With a prototype, weighted by how it compares with the scorer on lessons left out."""
    background, on_subjects = background_of(examples[0].backbone), plain.scorer.layout.on_subjects

    def fitted(lessons: Sequence[Example]) -> Prototype | None:
        looks = [look for each in lessons if each.thing for look in each.thing.looks]
        return Prototype.fitted(looks, background)

    if not (prototype := fitted(examples)):
        return plain
    trials = [
        _trial(partial, each.thing.looks[-1])
        for taught, tried in folds([each for each in examples if not each.is_empty])
        if (partial := fitted(taught))
        for each in tried
        if each.thing and each.thing.looks
    ]
    calibration = Calibration.of([(seen.expected_iou(), reached) for seen, reached in trials])
    ours, theirs = calibration.quality, plain.calibration.quality
    if on_subjects:
        if ours is not None and ours < _RECOGNISABLE:
            return plain
        weight, calibration = _WEIGHT_ON_SUBJECTS, plain.calibration
    else:
        lead = 0 if ours is None or theirs is None else theirs - max(ours, _RECOGNISABLE)
        usual = _USUAL_WEIGHT if background else _WEIGHT_WITHOUT_BACKGROUND
        if not (weight := float(np.interp(lead, (0.1, 0.3), (usual, 0)))):
            return plain
    least_peak = _least_peak(prototype, examples, [seen.peak for seen, _ in trials])
    return SelectionModel(plain.scorer, calibration, prototype, weight, least_peak)


def _least_peak(prototype: Prototype, examples: Sequence[Example], usual: list[float]) -> float:
    """Above the peaks of lessons with an empty answer, as far as the thing's `usual` ones allow."""
    empty = (look for e in examples if e.is_empty and e.thing for look in e.thing.looks)
    decoy = max((peak(prototype.scores(look.vectors)) for look in empty), default=0)
    highest = 0.9 * float(np.median(usual or [_USUAL_PEAK]))
    return max(min(1.15 * decoy, highest), _LEAST_PEAK)


def _trial(prototype: Prototype, look: Patches) -> tuple[Recognised, float]:
    """What a prototype sees in a lesson, and the IoU that it reaches."""
    scores, truth = prototype.scores(look.vectors), look.answer > look.answer.max() / 2
    seen = Recognised(as_odds(resize(scores, truth.shape), peak(scores)), peak(scores))
    return seen, expected_iou(seen.odds > 0, truth)


def _scorer_calibration(examples: Sequence[Example], on_subjects: bool) -> Calibration:
    pairs = []
    for taught, tried in folds(examples):
        if all(each.is_empty for each in taught):
            continue
        layout, rows, answers = training_set(taught, _CALIBRATION_ROWS)
        if layout.on_subjects != on_subjects:
            continue
        scorer = Scorer.fitted(layout, rows, answers)
        for samples in (s for each in tried for s in each.seen(on_subjects) if s.selected.any()):
            rows = layout.rows(samples.features, len(samples.selected))
            likelihood = sigmoid(scorer.odds_of_rows(rows))
            expected, reached = (
                expected_iou(likelihood > 0.5, truth, samples.areas)
                for truth in (likelihood, samples.selected)
            )
            pairs.append((expected, reached))
    return Calibration.of(pairs)


def _is_outlined(thing: Thing, segmenter: Segmenter) -> bool:
    """Whether a segmenter finds a lesson's outline, given only which patches it covers."""
    answer, shape = thing.answer.astype(np.float32), thing.picture.shape[:2]
    coarse = resize(answer / answer.max(), shape_within(shape, 36))
    rough = resize(coarse, shape_within(shape, GRID_SIDE))
    pieces, rest = outline(rough, segmenter.embed(thing.picture / np.float32(255)))
    found = Outlined(pieces, np.zeros_like(rest)).likelihood(rough, answer.shape)
    return expected_iou(found > 0.5, answer > answer.max() / 2) > _OUTLINED
