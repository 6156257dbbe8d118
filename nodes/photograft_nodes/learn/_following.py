"""Deciding which of the steps that differ between pairs should follow the photo.

The search lets steps vary so that those differences do not mislead it. But a slider helps on a new
photo only if its learner can predict it, and one value fitted to all pairs beats a poor prediction.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from photograft.values import Array, Features
from photograft_nodes.learn._family import Kind, Slider
from photograft_nodes.learn._pruning import simplified
from photograft_nodes.learn._recipe import Step
from photograft_nodes.learn._solve import Fit
from photograft_nodes.parameters.base import Table
from photograft_nodes.parameters.linear import Auto, LeastSquares

_MARGIN = 1.04
"""A step follows the photo only if it lowers the error on pairs held out by this factor."""
_FOLDS = 10
_PLAIN_RULE = 0.8
"""The share of a slider's variance that one feature must predict, on pairs held out, to rule it."""
_LEARNERS: dict[str, type[Auto | LeastSquares]] = {
    "parameter.auto": Auto,
    "parameter.least_squares": LeastSquares,
}


def fix_the_unpredictable(
    fit: Fit, features: Mapping[int | None, Sequence[Features]]
) -> tuple[Fit, list[Kind]]:
    """The fit with one value for each step that cannot be predicted, and the kinds of those steps.

    Parameters
    ----------
    features
        What a slider's learner sees of each pair: by region, and under None for the whole photo.
    """
    varying = [index for index, step in enumerate(fit.steps) if step.varies]
    if not varying:
        return fit, []
    recipe = fit.recipe
    for layer in recipe.layers:
        for step in (step for step in layer.steps if step.varies):
            columns = zip(step.kind.sliders, step.numbers.T, strict=True)
            sliders = tuple(_with_rule(*column, features[layer.region]) for column in columns)
            recipe = recipe.replacing(step, replace(step, kind=replace(step.kind, sliders=sliders)))
    fit = Fit(recipe, fit.samples)

    def following(kept: Sequence[int]) -> Fit:
        steps = [step if index in kept else step.shared() for index, step in enumerate(fit.steps)]
        return Fit(fit.recipe.with_steps(steps), fit.samples).improved(4)

    options = sorted({(), tuple(varying), *((index,) for index in varying)})
    fits = {kept: following(kept) for kept in options}
    best = min(fits, key=lambda kept: _error_held_out(fits[kept], features) * _MARGIN ** len(kept))
    fixed = [fit.steps[index].kind for index in varying if index not in best]
    return simplified(fits[best], thorough=True) if fixed else fit, fixed


def _with_rule(slider: Slider, answers: Array, features: Sequence[Features]) -> Slider:
    """Tied to one feature if that plainly rules it. The usual learner wants more pairs for that."""
    if len(answers) < 4 or not np.ptp(answers):
        return slider
    examples = [Auto.examples(*each) for each in zip(answers.tolist(), features, strict=True)]

    def error_held_out(feature: str) -> float:
        """Of a straight line, by the PRESS statistic."""
        rows = np.c_[np.ones(len(answers)), Table.of(examples, feature).features]
        hat = rows @ np.linalg.pinv(rows)
        return float((((answers - hat @ answers) / (1 + 1e-9 - hat.diagonal())) ** 2).mean())

    best = min(slider.follows.split(", "), key=error_held_out)
    if error_held_out(best) > (1 - _PLAIN_RULE) * answers.var() * (1 - 1 / len(answers)) ** -2:
        return slider
    return replace(slider, follows=best, learner="parameter.least_squares")


def _error_held_out(fit: Fit, features: Mapping[int | None, Sequence[Features]]) -> float:
    recipe = fit.recipe
    for layer in recipe.layers:
        for step in layer.steps:
            if step.varies:
                numbers = _predicted(step, features[layer.region])
                recipe = recipe.replacing(step, replace(step, numbers=numbers))
    return Fit(recipe, fit.samples).error + fit.optimism


def _predicted(step: Step, features: Sequence[Features]) -> Array:
    """Each pair's numbers, as the graph's learners would give them if taught by the others."""
    predicted, folds = step.numbers.copy(), np.arange(len(features)) % _FOLDS
    for column, slider in enumerate(step.kind.sliders):
        answers, learner = step.numbers[:, column].tolist(), _LEARNERS[slider.learner]
        examples = [Auto.examples(*each) for each in zip(answers, features, strict=True)]
        for fold in np.unique(folds):
            model = learner.fit(
                [examples[i] for i in np.flatnonzero(folds != fold)], slider.follows
            )
            for pair in np.flatnonzero(folds == fold).tolist():
                predicted[pair, column] = Auto.predict(model, features[pair]).answer
    return predicted
