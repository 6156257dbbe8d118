"""Finding the shortest recipe that the pairs bear out, by stepwise selection.

Each round rates every kind of step at every place by linear least squares, as in orthogonal
matching pursuit, and fits the few best in full. A change stays if it lowers `score`.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeAlias

import numpy as np

from photograft.values import Array
from photograft_nodes.learn._family import BAND, BLUR, SHAPES, STEPS, Kind
from photograft_nodes.learn._recipe import Layer, Recipe, Step
from photograft_nodes.learn._samples import Samples
from photograft_nodes.learn._solve import PULL, Fit, Site, number_slopes, through

_PRICE = 0.006
"""The share of the error that a unit of complexity has to remove."""
_STEP, _NUMBER, _SHAPE, _REGION, _OUTSIDE, _VARYING = 2.0, 0.5, 1.5, 3.0, 1.0, 6.0
"""Units of complexity."""
_MOST_ROUNDS, _MOST_EXCHANGES, _TRIED = 14, 5, 3
_CLOSE_ENOUGH = math.hypot(1, 0.5)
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


_Preference: TypeAlias = Callable[[float, float], float]
"""Ranks changes by the share of the error that they remove and the complexity that they add."""


def search(samples: Samples) -> Fit:
    """The better of two greedy searches, since each has its way of going wrong.

    Taking the largest gain first spends a supple step where two plain ones would do. Taking the
    cheapest gain first piles up plain steps where one supple step would do.
    """
    start = Fit(Recipe(), samples)
    fit = _greedy(start, _per_complexity)
    if len(fit.steps) > (3 if fit.error < _CLOSE_ENOUGH else 2):
        fit = _exchanged(min(fit, _greedy(start, _net_of_price), key=score))
    return _without_idle_sliders(fit)


def _per_complexity(gain: float, complexity: float) -> float:
    return gain / complexity


def _net_of_price(gain: float, complexity: float) -> float:
    return gain - _PRICE * complexity


def score(fit: Fit) -> float:
    """The log of the error expected on other pairs, and the price of the recipe's complexity."""
    return math.log(fit.cost + fit.optimism) + _PRICE * _total_complexity(fit.recipe)


def _greedy(fit: Fit, preference: _Preference) -> Fit:
    for _ in range(_MOST_ROUNDS):
        better = _extended(fit, preference) or simplified(fit, thorough=True)
        if better is fit:
            break
        fit = simplified(better.improved(), thorough=False)
    return fit


def _exchanged(fit: Fit) -> Fit:
    """With one step in place of one or two that earlier choices forced on it."""
    tried: set[frozenset[Kind]] = set()
    for _ in range(_MOST_EXCHANGES):
        groups = (group for _, group in _dispensable(fit))
        group = next((g for g in groups if frozenset(s.kind for s in g) not in tried), None)
        if group is None:
            break
        tried.add(frozenset(step.kind for step in group))
        rest = Fit(_without(fit.recipe, group), fit.samples).improved(1)
        if (trial := _extended(rest, _net_of_price)) and _is_better(trial := trial.improved(), fit):
            fit = simplified(trial, thorough=False)
    return fit


def _extended(fit: Fit, preference: _Preference) -> Fit | None:
    """With the one addition that is best, if any is worth its price."""
    if fit.error < _CLOSE_ENOUGH:
        return None

    def expected(proposal: _Proposal) -> float:
        # A reweighted quadratic shows about half of what the mean distance really gains.
        return preference(2 * proposal.gain / fit.cost, proposal.complexity)

    def achieved(trial: Fit) -> float:
        added = _total_complexity(trial.recipe) - _total_complexity(fit.recipe)
        return preference(math.log(fit.cost / trial.cost), added)

    best: dict[tuple[Kind, int], Recipe] = {}
    for proposal in sorted(_proposals(fit), key=expected, reverse=True):
        if 4 * proposal.gain / fit.cost > _PRICE * proposal.complexity and not _repeats(
            proposal.recipe
        ):
            best.setdefault((proposal.kind, len(proposal.recipe.steps)), proposal.recipe)
    for start in (0, _TRIED):  # More are tried before giving up.
        trials = [Fit(r, fit.samples).improved(2) for r in [*best.values()][start : start + _TRIED]]
        for trial in sorted(trials, key=achieved, reverse=True):
            if _is_better(trial, fit):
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


def _is_better(trial: Fit, fit: Fit) -> bool:
    """The first test spares most trials the slopes that their optimism takes."""
    goal = score(fit) - 1e-3
    at_best = math.log(trial.cost) + _PRICE * _total_complexity(trial.recipe)
    return at_best < goal and score(trial) < goal


def _total_complexity(recipe: Recipe) -> float:
    complexity = sum(
        _complexity(step.kind, step.varies) for layer in recipe.layers for step in layer.steps
    )
    complexity += sum(_SHAPE + layer.shape.kind.surcharge for layer in recipe.layers if layer.shape)
    outside = sum(len(layer.steps) for layer in recipe.layers if layer.outside)
    return complexity + _OUTSIDE * outside + _REGION * len(recipe.regions)


def _complexity(kind: Kind, varies: bool) -> float:
    return _STEP + kind.surcharge + _NUMBER * kind.size + varies * (_VARYING + 2 * kind.size)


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
        extra = _SHAPE + layer.shape.kind.surcharge if layer.shape else 0
        extra += _OUTSIDE * layer.outside + _REGION * (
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
                price = _complexity(kind, False) + extra
                yield _Proposal(gain, price, self._with(step, layer), kind)
            if kind.may_vary and len(samples) > 1 and not layer.is_local:
                within = slice(own + part.start, own + part.stop)
                gain += _gain_of_varying(curvature[:, within, within], slope[:, within])
                varying = self._with(replace(step, varies=True), layer)
                yield _Proposal(gain, _complexity(kind, True), varying, kind)

    def _with(self, step: Step, layer: Layer) -> Recipe:
        layers, index, position = list(self.fit.recipe.layers), self.site.layer, self.site.position
        if position is None:
            layers.insert(index, replace(layer, steps=(step,)))
        else:
            steps = layers[index].steps
            layers[index] = replace(
                layers[index], steps=(*steps[:position], step, *steps[position:])
            )
        return _merged(replace(self.fit.recipe, layers=tuple(layers)))


def _variations(fit: Fit) -> Iterator[_Proposal]:
    """Letting a step that all pairs share be set photo by photo."""
    curvature, slope = fit.reduced(*fit.equations)
    for step, part in zip(fit.steps, fit.parts, strict=True):
        if step.kind.may_vary and not step.varies and len(slope) > 1:
            gain = _gain_of_varying(curvature[:, part, part], slope[:, part])
            price = _complexity(step.kind, True) - _complexity(step.kind, False)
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


def simplified(fit: Fit, thorough: bool) -> Fit:
    """Without steps that later ones made needless. If thorough, other orders are tried too."""
    for _ in range(3):
        trials = (Fit(r, fit.samples).improved(2) for r in _alternatives(fit, thorough))
        better = next((trial for trial in trials if _is_better(trial, fit)), None)
        if better is None:
            break
        fit = better.improved()
    return fit


def _alternatives(fit: Fit, thorough: bool) -> Iterator[Recipe]:
    recipe, layers = fit.recipe, fit.recipe.layers
    edits = [step for layer in layers for step in layer.steps]
    for loss, group in _dispensable(fit)[: 3 if thorough else 1]:
        if loss < (8 if thorough else 1.5):
            yield _without(recipe, group)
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
            yield _merged(replace(recipe, layers=(*layers[:index], b, a, *layers[index + 2 :])))


def _dispensable(fit: Fit) -> list[tuple[float, tuple[Step, ...]]]:
    """Steps and pairs of steps, by what would be lost without them over their price.

    Pairs count because two steps may undo each other, so that neither can go alone.
    """
    edits = [step for layer in fit.recipe.layers for step in layer.steps]
    numbers = {step: np.r_[part] for step, part in zip(fit.steps, fit.parts, strict=True)}
    loss_without, rated = _wald_test(fit), []
    for group in (*combinations(edits, 1), *combinations(edits, 2)):
        price = _PRICE * sum(_complexity(step.kind, step.varies) for step in group)
        rated.append((loss_without(np.concatenate([numbers[s] for s in group])) / price, group))
    return sorted(rated, key=lambda each: each[0])


def _without(recipe: Recipe, steps: tuple[Step, ...]) -> Recipe:
    return _merged(recipe.with_steps([None if step in steps else step for step in recipe.steps]))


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


def _without_idle_sliders(fit: Fit) -> Fit:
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
        if not options or (idlest := min(options, key=lambda option: option[0]))[0] > _PRICE / 2:
            break
        _, step, slider, own = idlest
        shorter = Step(step.kind.without(slider), np.delete(step.numbers, own, 1), step.varies)
        trial = Fit(fit.recipe.replacing(step, shorter), fit.samples).improved(1)
        if trial.cost > fit.cost * (1 + 2 * _PRICE):
            break
        fit = trial
    return fit


def _merged(recipe: Recipe) -> Recipe:
    """With one layer for each region, where nothing global or shaped comes between its steps."""
    layers: list[Layer] = []
    for layer in recipe.layers:
        run = len(layers)
        while run and layers[run - 1].region is not None:
            run -= 1
        same = [
            index
            for index, other in enumerate(layers[run:], run)
            if (other.region, other.outside) == (layer.region, layer.outside)
            and not other.steps[0].kind.looks_around
        ]
        if same:
            layers[same[0]] = replace(layer, steps=layers[same[0]].steps + layer.steps)
        else:
            layers.append(layer)
    return replace(recipe, layers=tuple(layers))
