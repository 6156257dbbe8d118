"""Deciding which of the steps that differ between pairs should follow the photo.

The search lets steps vary so that those differences do not mislead it. But a slider helps on a new
photo only if its learner can predict it, and one value fitted to all pairs beats a poor prediction.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from photograft.imaging.attribution import squared_norm
from photograft.values import Array, Features
from photograft_nodes.learn._family import EXPOSURE, Kind, Slider
from photograft_nodes.learn._recipe import Layer, Step
from photograft_nodes.learn._samples import to_lab
from photograft_nodes.learn._score import HARM
from photograft_nodes.learn._search import descended
from photograft_nodes.learn._solve import Fit
from photograft_nodes.parameters.guided import Guided

_NOTICED = 0.08
"""The share of the edit that has to hang on a step's differences for them to be the user's own.
Smaller ones come from a fixed step that ours only resemble."""
_MARGIN, _ALLOWANCE = 1.1, 0.85
"""A step follows the photo only if it lowers the error on pairs held out by the first factor.
Exposure that the user did set has the second, since the next photo may be darker than any pair."""
_STRENGTHS = 1.0, 0.9

SliderInputs: TypeAlias = Callable[[int, Layer, Slider], tuple[Features, float]]
"""What the learner of a slider in a layer sees of a pair: its features, and its estimate."""


def fix_the_unpredictable(fit: Fit, inputs_of: SliderInputs) -> tuple[Fit, list[Kind]]:
    """The fit with one value for each step that cannot be predicted, and the kinds that matter."""
    erratic, start = [], fit
    untouched = Fit(replace(fit.recipe, layers=()), fit.samples).error
    while varying := [step for step in fit.steps if step.varies]:
        trials = {
            s: Fit(fit.recipe.replacing(s, s.shared()), fit.samples).improved() for s in varying
        }
        least = fit.error + max(_NOTICED * untouched, 1)
        noticed = [step for step in varying if trials[step].error > least]
        errors = {
            step: _error_held_out(trial, inputs_of)
            / (_ALLOWANCE if step.kind is EXPOSURE and step in noticed else _MARGIN)
            for step, trial in trials.items()
        }
        goal = _error_held_out(fit, inputs_of)
        if not (idle := [step for step in varying if errors[step] <= goal]):
            break
        # Exposure goes last, since it takes over what another step of tone did photo by photo.
        step = min(idle, key=lambda each: (each.kind is EXPOSURE, errors[each]))
        erratic += [step.kind] * (step in noticed)
        fit = trials[step]
    if any(step.varies for step in start.steps):
        # What is worth its price beside a pair's own sliders may not be beside predicted ones.
        recipe = descended(_as_predicted(fit, inputs_of).improved()).recipe
        fit = Fit(replace(recipe, is_predicted=False), fit.samples).improved()
    return fit, erratic


def safest_strength(fit: Fit, inputs_of: SliderInputs) -> float:
    """Where sliders are hard to predict, a little less than the whole edit harms fewer photos."""
    if not any(step.varies for step in fit.steps):
        return 1.0
    samples = fit.samples
    edit = _as_predicted(fit, inputs_of).recipe.apply(samples).clip(0, 1) - samples.before

    def errors(strength: float) -> Array:
        off = to_lab(samples.before + strength * edit) - samples.wanted
        means: Array = np.sqrt(squared_norm(off)).mean(axis=1)
        return means

    return min(_STRENGTHS, key=lambda s: (errors(s) + HARM * (errors(s) - errors(0)).clip(0)).sum())


def _error_held_out(fit: Fit, inputs_of: SliderInputs) -> float:
    return _as_predicted(fit, inputs_of).error + fit.optimism


def _as_predicted(fit: Fit, inputs_of: SliderInputs) -> Fit:
    recipe = fit.recipe
    for layer in recipe.layers:
        for step in (step for step in layer.steps if step.varies):
            recipe = recipe.replacing(
                step, replace(step, numbers=_predicted(step, layer, inputs_of))
            )
    return Fit(replace(recipe, is_predicted=True), fit.samples)


def _predicted(step: Step, layer: Layer, inputs_of: SliderInputs) -> Array:
    """Each pair's numbers, as the graph's learners would give them if taught by the others."""
    misses = []
    for slider, answers in zip(step.kind.sliders, step.numbers.T.tolist(), strict=True):
        examples = [
            Guided.examples(a, *inputs_of(pair, layer, slider)) for pair, a in enumerate(answers)
        ]
        misses.append(Guided.fit(examples, slider.follows)[0].table.misses)
    _, low, high, _ = step.kind.numbers
    predicted: Array = (step.numbers + np.hstack(misses)).clip(low, high)  # type: ignore[arg-type]
    return predicted
