"""Taking out of a recipe the steps and sliders that are not worth their price."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from photograft.values import Array
from photograft_nodes.learn._recipe import Layer, Recipe, Step, merged
from photograft_nodes.learn._score import (
    PRICE,
    is_better,
    step_complexity,
)
from photograft_nodes.learn._solve import Fit


def simplified(fit: Fit, thorough: bool) -> Fit:
    """Without steps that later ones made needless. If thorough, other orders are tried too."""
    for _ in range(3):
        trials = (Fit(r, fit.samples).improved(2) for r in _alternatives(fit, thorough))
        better = next((trial for trial in trials if is_better(trial, fit)), None)
        if better is None:
            break
        fit = better.improved()
    return fit


def _alternatives(fit: Fit, thorough: bool) -> Iterator[Recipe]:
    recipe, layers = fit.recipe, fit.recipe.layers
    edits = [step for layer in layers for step in layer.steps]
    for loss, group in dispensable(fit)[: 3 if thorough else 1]:
        if loss < (8 if thorough else 1.5):
            yield without(recipe, group)
    if not thorough:
        return
    for step in edits:
        if step.varies:
            yield recipe.replacing(step, step.shared())
    if any(layer.shape for layer in layers) and np.ptp(fit.samples.places, axis=2).max() > 0.02:
        yield replace(recipe, shapes_follow_crop=not recipe.shapes_follow_crop)
    for index, layer in enumerate(layers):
        if layer.outside and len(layers) > 1 and not layer.steps[0].kind.looks_around:
            everywhere = (Layer((step,)) for step in layer.steps)
            yield replace(recipe, layers=(*layers[:index], *everywhere, *layers[index + 1 :]))
    for index in range(len(layers) - 1):
        a, b = layers[index : index + 2]
        apart = a.region is not None and b.region is not None
        if not (apart or a.steps[0].kind.looks_around):
            yield merged(replace(recipe, layers=(*layers[:index], b, a, *layers[index + 2 :])))


def dispensable(fit: Fit) -> list[tuple[float, tuple[Step, ...]]]:
    """Steps and pairs of steps, by what would be lost without them over their price.

    Pairs count because two steps may undo each other, so that neither can go alone.
    """
    edits = [step for layer in fit.recipe.layers for step in layer.steps]
    numbers = {step: np.r_[part] for step, part in zip(fit.steps, fit.parts, strict=True)}
    loss_without, rated = _wald_test(fit), []
    for group in (*combinations(edits, 1), *combinations(edits, 2)):
        price = PRICE * sum(step_complexity(step.kind, step.varies) for step in group)
        rated.append((loss_without(np.concatenate([numbers[s] for s in group])) / price, group))
    return sorted(rated, key=lambda each: each[0])


def without(recipe: Recipe, steps: tuple[Step, ...]) -> Recipe:
    return merged(recipe.with_steps([None if step in steps else step for step in recipe.steps]))


def _wald_test(fit: Fit) -> Callable[[Array], float]:
    """Gives the share by which the error would rise if the numbers at some places were neutral."""
    covariance = np.linalg.inv(fit.reduced(*fit.equations)[0].mean(axis=0) + fit.stiffness)
    varied = np.einsum("pi,pij,pj->ij", fit.offsets, fit.equations[0], fit.offsets) / len(
        fit.offsets
    )

    def loss_without(places: Array) -> float:
        block, move = np.ix_(places, places), fit.mean[places]
        rise = move @ np.linalg.solve(covariance[block], move) + varied[block].sum()
        return float(rise) / 2 / fit.cost

    return loss_without


def without_idle_sliders(fit: Fit) -> Fit:
    """A mixer keeps all of its sliders: with some missing, it would be harder to read."""
    while fit.steps:
        edits, loss_without = (
            [s for layer in fit.recipe.layers for s in layer.steps],
            _wald_test(fit),
        )
        options = [
            (loss_without(np.r_[part][own]), step, slider, own)
            for step, part in zip(fit.steps, fit.parts, strict=True)
            if step in edits and 1 < len(step.kind.sliders) <= 6
            for slider, own in zip(step.kind.sliders, step.kind.parts, strict=True)
        ]
        if not options or (idlest := min(options, key=lambda option: option[0]))[0] > PRICE / 2:
            break
        _, step, slider, own = idlest
        shorter = Step(step.kind.without(slider), np.delete(step.numbers, own, 1), step.varies)
        trial = Fit(fit.recipe.replacing(step, shorter), fit.samples).improved(1)
        if trial.cost > fit.cost * (1 + 2 * PRICE):
            break
        fit = trial
    return fit
