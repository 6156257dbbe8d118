"""Adding the one step to a recipe that is most worth its price.

Every kind of step is rated at every place by linear least squares, as in orthogonal matching
pursuit, and the few best are fitted in full.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from photograft.values import Array
from photograft_nodes.learn._family import BAND, BLUR, SHAPES, STEPS, Kind
from photograft_nodes.learn._recipe import Layer, Recipe, Step, merged
from photograft_nodes.learn._score import (
    OUTSIDE,
    PRICE,
    REGION,
    SHAPE,
    is_better,
    recipe_complexity,
    step_complexity,
)
from photograft_nodes.learn._solve import PULL, Fit, Site, number_slopes, through

_TRIED = 3
CLOSE_ENOUGH = math.hypot(1, 0.5)
"""The smoothed error at a colour difference of 0.5, which nobody can see."""
_FIRST_BLURS = 0.0015, 0.004, 0.012
"""A blur's effect is far from linear in its radius, so several radii are rated."""


@dataclass(frozen=True)
class _Proposal:
    gain: float
    """The fall in the mean colour difference that the linear model expects."""
    complexity: float
    recipe: Recipe
    kind: Kind


Preference: TypeAlias = Callable[[float, float], float]
"""Ranks changes by the share of the error that they remove and the complexity that they add."""


def extended(fit: Fit, preference: Preference) -> Fit | None:
    """With the one addition that is best, if any is worth its price."""
    if fit.error < CLOSE_ENOUGH:
        return None

    def expected(proposal: _Proposal) -> float:
        # A reweighted quadratic shows about half of what the mean distance really gains.
        return preference(2 * proposal.gain / fit.cost, proposal.complexity)

    def achieved(trial: Fit) -> float:
        added = recipe_complexity(trial.recipe) - recipe_complexity(fit.recipe)
        return preference(math.log(fit.cost / trial.cost), added)

    best: dict[tuple[Kind, int], Recipe] = {}
    for proposal in sorted(_proposals(fit), key=expected, reverse=True):
        if 4 * proposal.gain / fit.cost > PRICE * proposal.complexity and not _repeats(
            proposal.recipe
        ):
            best.setdefault((proposal.kind, len(proposal.recipe.steps)), proposal.recipe)
    for start in (0, _TRIED):  # More are tried before giving up.
        trials = [Fit(r, fit.samples).improved(2) for r in [*best.values()][start : start + _TRIED]]
        for trial in sorted(trials, key=achieved, reverse=True):
            if is_better(trial, fit):
                return trial
    return None


def _repeats(recipe: Recipe) -> bool:
    """Whether a kind of step comes twice in one place, or a region has two layers.

    Such twins mostly undo each other, and are hard to read.
    """
    layers = [
        (layer.region, layer.outside, layer.steps[0].kind.looks_around)
        for layer in recipe.layers
        if layer.region is not None
    ]
    steps = [
        (s.kind, each.region, each.outside, each.shape)
        for each in recipe.layers
        for s in each.steps
    ]
    return len(set(steps)) < len(steps) or len(set(layers)) < len(layers)


def _proposals(fit: Fit) -> Iterator[_Proposal]:
    layers, pairs = fit.recipe.layers, len(fit.samples)
    # A step that reads neighbours is modelled on the original's, so no other may come before it.
    head = sum(layer.steps[0].kind.looks_around for layer in layers)
    between = [site for site in fit.sites if site.position is None][head:]
    first, last = between[0], between[-1]
    everywhere = Layer(())
    regions = [
        Layer((), region, outside=outside)
        for region in range(fit.samples.regions.shape[2])
        for outside in (False, True)
    ]
    shapes = [Layer((), shape=Step.neutral(kind, pairs)) for kind in SHAPES]
    shapes.append(Layer((), shape=Step.neutral(BAND, pairs), outside=True))
    plain = [kind for kind in STEPS if not kind.looks_around]

    for index in sorted({0, len(between) // 2, len(between) - 1}):
        site = between[index]
        rater = _Rater(fit, site, plain)
        for layer in [everywhere, *(regions if site in (first, last) else [])]:
            yield from rater.proposals(layer)
    rater = _Rater(fit, last, [kind for kind in plain if kind.in_shapes])
    for layer in shapes:
        yield from rater.proposals(layer)
    rater = _Rater(fit, first, [kind for kind in STEPS if kind.looks_around])
    for layer in [everywhere, *regions, *shapes[:2], shapes[-1]]:
        yield from rater.proposals(layer)
    for site in fit.sites:
        if site.position is not None and site.layer >= head:
            layer = layers[site.layer]
            if site.position == len(layer.steps) or (site.position == 0 and not layer.shape):
                kinds = [kind for kind in plain if kind.in_shapes or not layer.shape]
                yield from _Rater(fit, site, kinds).proposals(everywhere)
    yield from _variations(fit)


class _Rater:
    """What each of some kinds of step would gain at a site."""

    def __init__(self, fit: Fit, site: Site, kinds: list[Kind]) -> None:
        self.fit, self.site = fit, site
        self.options: list[tuple[Step, slice]] = []
        slopes, count = [], 0
        for kind in kinds:
            neutral = Step.neutral(kind, len(fit.samples))
            for radius in _FIRST_BLURS if kind is BLUR else [0]:
                step = replace(neutral, numbers=neutral.numbers + radius)
                if radius:
                    change = step.apply(site.pixels, fit.samples) - site.pixels
                    slopes.append(change[:, None] * float(kind.numbers[3, 0] / radius))
                else:
                    slopes.append(
                        number_slopes(
                            step, site.pixels, step.apply(site.pixels, fit.samples), fit.samples
                        )
                    )
                self.options.append((step, slice(count, count := count + kind.size)))
        self.rows = through(site.effect, np.concatenate(slopes, axis=1))

    def proposals(self, layer: Layer) -> Iterator[_Proposal]:
        """For a step in a new, empty layer. Within an existing layer, that one's mask counts."""
        fit, samples, rows, own = self.fit, self.fit.samples, self.rows, len(self.fit.mean)
        if layer.is_local:
            coverage = layer.coverage(fit.recipe.places(samples), samples.regions)
            rows = rows * np.repeat(coverage[..., 0], 3, axis=1)[:, None]
        weighted = rows * fit.weights
        cross, (curvature, slope) = weighted @ fit.jacobian.mT, fit.equations
        curvature = np.block([[curvature, cross.mT], [cross, weighted @ rows.mT]])
        slope = np.c_[slope, (weighted @ fit.residuals.reshape(len(rows), -1, 1))[..., 0]]
        curvature, slope = fit.reduced(curvature, slope)
        # What the present steps could do just as well is no gain.
        mean, gradient = curvature.mean(axis=0), slope.mean(axis=0)
        absorbed = np.linalg.solve(mean[:own, :own] + fit.stiffness, mean[:own, own:])
        rest = mean[own:, own:] - mean[own:, :own] @ absorbed
        pull = gradient[own:] - (gradient[:own] + fit.stiffness @ fit.mean) @ absorbed
        extra = SHAPE + layer.shape.kind.surcharge if layer.shape else 0
        extra += OUTSIDE * layer.outside + REGION * (
            layer.region not in (None, *fit.recipe.regions)
        )
        for step, part in self.options:
            kind, (start, low, high, unit) = step.kind, step.kind.numbers
            stiff, bounds = (
                rest[part, part] + kind.stiffness,
                ((low - start) / unit, (high - start) / unit),
            )
            move = _bounded_minimum(stiff, pull[part], *bounds)
            gain = -(move @ pull[part] + move @ stiff @ move / 2)
            if gain > 0:
                price = step_complexity(kind, False) + extra
                yield _Proposal(gain, price, self._with(step, layer), kind)
            if kind.may_vary and len(samples) > 1 and not layer.is_local:
                within = slice(own + part.start, own + part.stop)
                gain += _gain_of_varying(curvature[:, within, within], slope[:, within])
                varying = self._with(replace(step, varies=True), layer)
                yield _Proposal(gain, step_complexity(kind, True), varying, kind)

    def _with(self, step: Step, layer: Layer) -> Recipe:
        layers, index, position = list(self.fit.recipe.layers), self.site.layer, self.site.position
        if position is None:
            layers.insert(index, replace(layer, steps=(step,)))
        else:
            steps = layers[index].steps
            layers[index] = replace(
                layers[index], steps=(*steps[:position], step, *steps[position:])
            )
        return merged(replace(self.fit.recipe, layers=tuple(layers)))


def _variations(fit: Fit) -> Iterator[_Proposal]:
    """Letting a step that all pairs share be set photo by photo."""
    curvature, slope = fit.reduced(*fit.equations)
    for step, part in zip(fit.steps, fit.parts, strict=True):
        if step.kind.may_vary and not step.varies and len(slope) > 1:
            gain = _gain_of_varying(curvature[:, part, part], slope[:, part])
            price = step_complexity(step.kind, True) - step_complexity(step.kind, False)
            varied = fit.recipe.replacing(step, replace(step, varies=True))
            yield _Proposal(gain, price, varied, step.kind)


def _gain_of_varying(curvature: Array, slope: Array) -> float:
    slope = slope - slope.mean(axis=0)
    moves = np.linalg.solve(curvature + PULL * np.eye(slope.shape[1]), slope[..., None])[..., 0]
    return float((moves * slope).sum(axis=1).mean() / 2)


def _bounded_minimum(curvature: Array, slope: Array, low: Array, high: Array) -> Array:
    """Near enough to rate a step: numbers that would leave their bounds at once stay put."""
    move = -np.linalg.solve(curvature, slope)
    free = ~(((low == 0) & (move < 0)) | ((high == 0) & (move > 0)))
    if not free.all():
        move[~free], move[free] = 0, -np.linalg.solve(curvature[free][:, free], slope[free])
    bounded: Array = move.clip(low, high)
    return bounded
