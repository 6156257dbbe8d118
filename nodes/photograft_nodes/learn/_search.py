"""Finding the shortest recipe that the pairs bear out, by stepwise selection.

The order of the steps is fixed, so the search only decides which are in. Each round fits the most
promising changes in full, and takes the best of those that lower `score`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from photograft_nodes.learn._family import EXPOSURE, USUAL, WHITE_BALANCE
from photograft_nodes.learn._proposals import proposals
from photograft_nodes.learn._recipe import Layer, Recipe, Step
from photograft_nodes.learn._samples import Samples
from photograft_nodes.learn._score import PRICE, is_better, score
from photograft_nodes.learn._solve import Fit

_MOST_ROUNDS = 30
_AT_ONCE, _MOST_TRIED = 3, 9


def search(sample: Callable[[Recipe], Samples], pairs: int) -> Fit:
    """`sample` measures the steps that read neighbours on what a recipe's earlier steps make.

    It starts from the steps that most edits have, lest several odd ones take the place of one.
    """
    corrections = (Step.neutral(kind, pairs) for kind in (WHITE_BALANCE, EXPOSURE))
    steps = [replace(step, varies=pairs > 1) for step in corrections]
    steps += [Step.neutral(kind, pairs) for kind in USUAL]
    recipe = Recipe(tuple(Layer((step,)) for step in steps))
    recipe = Fit(recipe, sample(Recipe())).improved().recipe
    fit = descended(Fit(recipe, sample(recipe)).improved(), plain=True)
    if any(step.kind.reads_neighbours for step in fit.steps):
        fit = Fit(fit.recipe, sample(fit.recipe)).improved()
    return descended(fit)


def descended(fit: Fit, plain: bool = False) -> Fit:
    """Changed until no small change helps."""
    for _ in range(_MOST_ROUNDS):
        # Beside predicted sliders, a new step would only be fitted to the predictions' errors.
        changes = () if fit.recipe.is_predicted else islice(proposals(fit, plain), _MOST_TRIED)
        candidates = filter(_corrects_first, chain(changes, _simplifications(fit)))
        while batch := [Fit(r, fit.samples).improved(2) for r in islice(candidates, _AT_ONCE)]:
            if better := [trial for trial in batch if is_better(trial, fit)]:
                fit = min(better, key=score).improved()
                break
        else:
            break
    return fit


def _corrects_first(recipe: Recipe) -> bool:
    """Whether a step of the whole photo's style varies only if exposure does.

    It would otherwise stand in for exposure, which has an estimate to follow and so is predicted.
    """
    whole = (step for layer in recipe.layers if not layer.is_local for step in layer.steps)
    varying = [step.kind for step in whole if step.varies and step.kind is not WHITE_BALANCE]
    return not varying or EXPOSURE in varying


def _simplifications(fit: Fit) -> Iterator[Recipe]:
    """What the quadratic cannot rate, as it knows neither other pairs nor steps that cancel."""
    recipe = fit.recipe
    for step in recipe.edits:
        if not (recipe.is_predicted and (step.varies or step.kind in USUAL)):
            yield recipe.replacing(step, step.shared() if step.varies else None)
    is_cropped = np.ptp(fit.samples.places, axis=2).max() > 0.02
    if is_cropped and any(layer.shape for layer in recipe.layers):
        yield replace(recipe, shapes_follow_crop=not recipe.shapes_follow_crop)


def without_idle_sliders(fit: Fit) -> Fit:
    """With those sliders at rest that do next to nothing."""
    while fit.steps:
        covariance = np.linalg.inv(fit.reduced(*fit.equations)[0].mean(axis=0) + fit.penalty)
        varied = np.einsum("pi,pij,pj->ij", fit.offsets, fit.equations[0], fit.offsets)
        options = []
        for step, part in zip(fit.steps, fit.parts, strict=True):
            kind = step.kind
            if step in fit.recipe.edits and len(kind.sliders) > 1 and not kind.keeps_sliders:
                for slider, own in zip(kind.sliders, kind.parts, strict=True):
                    places = np.r_[part][own]
                    block, move = np.ix_(places, places), fit.mean[places]
                    rise = move @ np.linalg.solve(covariance[block], move)  # Wald's test.
                    rise += varied[block].sum() / len(fit.offsets)
                    options.append((rise / 2 / fit.cost, step, slider, own))
        if not options or (idlest := min(options, key=lambda option: option[0]))[0] > PRICE / 2:
            break
        _, step, slider, own = idlest
        shorter = Step(step.kind.without(slider), np.delete(step.numbers, own, 1), step.varies)
        trial = Fit(fit.recipe.replacing(step, shorter), fit.samples).improved(1)
        if trial.cost > fit.cost * (1 + 2 * PRICE):
            break
        fit = trial
    return fit
