"""What `select.deep` fits, and how it decides from its lessons which of its stages help."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.imaging.regions import iou
from photograft.imaging.resample import resize, shape_within
from photograft.values import Array, Value
from photograft_nodes.backbones.segmenter import Segmenter
from photograft_nodes.segmentation.confidence import expected_iou
from photograft_nodes.segmentation.evidence import PatchGraph
from photograft_nodes.segmentation.proposals import GRID, proposed
from photograft_nodes.segmentation.prototype import Patches, Prototype, background_of
from photograft_nodes.select.calibration import Calibration, folds
from photograft_nodes.select.samples import Example, Layout, Samples, Thing, training_set
from photograft_nodes.select.scorer import Scorer

_BACKDROP = 0.2
"""What usually lies along more than this share of the border, as a sky does, is no thing."""
_EXPLAINED_BY = {"label/sky": 0.6, "label/ground": 0.6, "label/water": 0.6, "guess": 0.8}
"""Nor is what one of these maps marks with such an IoU, though it be only a sliver of the photo."""
_OUTLINED = 0.7
_MOST_TRIALS = 3
_RECOGNISABLE = 0.45
_USUAL_WEIGHT, _WEIGHT_ON_SUBJECTS, _WEIGHT_WITHOUT_BACKGROUND = 1.0, 0.4, 0.6
_CALIBRATION_ROWS = 3000


@dataclass(frozen=True, eq=False)
class SelectionModel(Value, tag="photograft.select.model", version=2):
    scorer: Scorer
    calibration: Calibration = field(default_factory=Calibration)
    prototype: Prototype | None = None
    """None for what is no thing, such as the sky, or is better told by labels or landmarks."""
    prototype_weight: float = 0.0
    """How much its log odds count, from 0 to 1, beside the scorer's."""
    uses_segmenter: bool = False

    @classmethod
    def migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name != "least_peak"}


def fit_model(examples: Sequence[Example], segmenter: Segmenter) -> SelectionModel:
    scorer = Scorer.fitted(*training_set(examples))
    marked = [example for example in examples if not example.is_empty]
    plain = SelectionModel(scorer, _scorer_calibration(examples, scorer.layout.on_subjects))
    things = [example.thing for example in marked if example.thing]
    if (
        2 * len(things) <= len(marked)
        or np.median([thing.border for thing in things]) > _BACKDROP
        or 2 * sum(_is_explained(example.whole) for example in marked) > len(marked)
    ):
        return plain
    model = _with_prototype(plain, examples)
    has_outline = any(_is_outlined(thing, segmenter) for thing in things[:_MOST_TRIALS])
    return replace(model, uses_segmenter=has_outline)


def _is_explained(samples: Samples) -> bool:
    return any(
        expected_iou(marks[:, 0] > marks.max() / 2, samples.selected, samples.areas) > least
        for name, least in _EXPLAINED_BY.items()
        if (marks := samples.features.get(name)) is not None
    )


def _with_prototype(plain: SelectionModel, examples: Sequence[Example]) -> SelectionModel:
    """With a prototype, weighted by how it compares with the scorer on lessons left out."""
    background = background_of(examples[0].backbone)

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
    calibration = Calibration.of(trials)
    ours, theirs = calibration.quality, plain.calibration.quality
    if plain.scorer.layout.on_subjects:
        helps = ours is None or ours >= _RECOGNISABLE
        weight, calibration = _WEIGHT_ON_SUBJECTS * helps, plain.calibration
    else:
        lead = 0 if ours is None or theirs is None else theirs - max(ours, _RECOGNISABLE)
        usual = _USUAL_WEIGHT if background else _WEIGHT_WITHOUT_BACKGROUND
        weight = float(np.interp(lead, (0.1, 0.3), (usual, 0)))
    return SelectionModel(plain.scorer, calibration, prototype, weight) if weight else plain


def _trial(prototype: Prototype, look: Patches) -> tuple[float, float]:
    """The IoU that a prototype expects in a lesson, and that which it reaches."""
    truth = look.answer > look.answer.max() / 2
    likelihood = resize(prototype.likelihood(PatchGraph(look.vectors)), truth.shape)
    return expected_iou(likelihood > 0.5, likelihood), iou(likelihood > 0.5, truth)


def _scorer_calibration(examples: Sequence[Example], on_subjects: bool) -> Calibration:
    def fitted(layout: Layout, rows: Array, answers: Array) -> Callable[[Array], Array]:
        scorer = Scorer.fitted(layout, rows, answers)
        return lambda others: sigmoid(scorer.odds_of_rows(others))

    return calibration_of(fitted, examples, on_subjects)


def calibration_of(
    fitted: Callable[[Layout, Array, Array], Callable[[Array], Array]],
    examples: Sequence[Example],
    on_subjects: bool,
) -> Calibration:
    """Of any classifier of rows. `fitted` learns from rows and answers, and gives a likelihood."""
    pairs = []
    for taught, tried in folds(examples):
        if all(each.is_empty for each in taught):
            continue
        layout, rows, answers = training_set(taught, _CALIBRATION_ROWS)
        if layout.on_subjects != on_subjects:
            continue
        likelihood_of = fitted(layout, rows, answers)
        for samples in (s for each in tried for s in each.seen(on_subjects) if s.selected.any()):
            likelihood = likelihood_of(layout.rows(samples.features, len(samples.selected)))
            expected, reached = (
                expected_iou(likelihood > 0.5, truth, samples.areas)
                for truth in (likelihood, samples.selected)
            )
            pairs.append((expected, reached))
    return Calibration.of(pairs)


def _is_outlined(thing: Thing, segmenter: Segmenter) -> bool:
    """Whether a segmenter's proposals can make up a lesson's answer, which it is told coarsely."""
    answer = thing.answer.astype(np.float32) / thing.answer.max()
    coarse, truth = resize(answer, shape_within(answer.shape, 36)), resize(answer, GRID).ravel()
    masks = proposed(coarse, segmenter.embed(thing.picture / np.float32(255))).masks
    within = masks[masks @ truth > 0.75 * masks.sum(axis=1)]
    return iou(within.any(axis=0), truth > 0.5) > _OUTLINED
