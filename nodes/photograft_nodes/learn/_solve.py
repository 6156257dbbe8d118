"""Fitting a recipe's numbers to samples, by Levenberg-Marquardt on the mean colour difference.

A step that varies has a mean and, for each pair, an offset that is drawn towards zero. The
offsets are eliminated pair by pair (the Schur complement), so the work is linear in the pairs.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from photograft.imaging.attribution import squared_norm
from photograft.sdk import checkpoint
from photograft.values import Array
from photograft_nodes.learn._recipe import Layer, Recipe, Step
from photograft_nodes.learn._samples import Samples, to_lab

OFFSET_PENALTY = 1.0
"""The colour difference that an offset of one unit has to mend, in its pair, to be worth it."""
_DELTA = 0.004


class Fit:
    """A recipe on some samples: its error, and how that changes with each number, in units."""

    def __init__(self, recipe: Recipe, samples: Samples) -> None:
        checkpoint()
        self.recipe, self.samples, self.steps = recipe, samples, recipe.steps
        self._trace = list(recipe.trace(samples))
        self._result = self._trace[-1][-1] if self._trace else samples.before
        self.residuals = to_lab(self._result) - samples.wanted
        # Smooth at zero, and only linear beyond: what no step explains does not pull the fit.
        self.distances = np.sqrt(squared_norm(self.residuals) + 1)
        self.start, self.low, self.high, self.unit = np.hstack(
            [np.zeros((4, 0)), *(step.kind.numbers for step in self.steps)]
        )
        self.numbers = np.hstack([np.zeros((len(samples), 0)), *(s.numbers for s in self.steps)])
        ends = np.cumsum([step.kind.size for step in self.steps]).tolist()
        self.parts = [slice(e - s.kind.size, e) for s, e in zip(self.steps, ends, strict=True)]
        count = len(self.start)
        self.varies, self.penalty = np.zeros(count, bool), np.zeros((count, count))
        for step, part in zip(self.steps, self.parts, strict=True):
            self.varies[part] = step.varies and not recipe.is_predicted
            self.penalty[part, part] = step.kind.penalty
        moves = (self.numbers - self.start) / self.unit
        self.mean, self.offsets = moves.mean(axis=0), moves - moves.mean(axis=0)
        self.error = float(self.distances.mean())
        of_offsets = OFFSET_PENALTY * (self.offsets**2).sum(axis=1).mean()
        self.cost = self.error + float(self.mean @ self.penalty @ self.mean + of_offsets) / 2

    def improved(self, rounds: int = 6, means_are_fixed: bool = False) -> "Fit":
        """The Jacobian is the slow part, so each round takes several steps with the same one."""
        fit, damping = self, 1e-3
        for _ in range(rounds if self.steps else 0):
            start = fit
            for _ in range(5):
                trial = fit._stepped(start.jacobian, damping, means_are_fixed)
                if trial.cost < fit.cost:
                    gain, fit, damping = fit.cost - trial.cost, trial, max(damping / 5, 1e-5)
                    if gain < 5e-4 * fit.cost:
                        break
                elif fit is start:
                    damping *= 15
                else:
                    break
            if start.cost - fit.cost < 2e-3 * fit.cost:
                break
        return fit

    @cached_property
    def optimism(self) -> float:
        """How much larger the error is on a pair that the means were not fitted to."""
        count = len(self.samples)
        if count < 2 or not self.steps:
            return 0.0
        hessian, gradient = self.reduced(*self.equations)
        free = ~self.is_pinned(gradient.mean(axis=0))
        hessian, gradient = hessian[:, free][:, :, free], gradient[:, free]
        gradient = gradient - gradient.mean(axis=0)
        others = (hessian.sum(axis=0) - hessian) / count + self.penalty[free][:, free]
        moves = np.linalg.solve(others, gradient[..., None] / count)[..., 0]
        rises = np.einsum("pi,pi->p", moves, gradient + (hessian @ moves[..., None])[..., 0] / 2)
        # The quadratic overstates a large rise, since the error grows only linearly.
        return float((np.sqrt(self.error**2 + 2 * self.error * rises) - self.error).mean())

    @cached_property
    def weights(self) -> Array:
        """(pairs, 1, 3 pixels): with these, least squares descends the mean distance."""
        weights = 1 / (self.distances * self.distances.shape[1])
        return np.repeat(weights, 3, axis=1)[:, None]

    @cached_property
    def equations(self) -> tuple[Array, Array]:
        """Each pair's Gauss-Newton Hessian (pairs, n, n) and gradient (pairs, n) of the error."""
        return self._equations(self.jacobian)

    @cached_property
    def travel(self) -> float:
        """How far the steps move a pixel in all. If they undo each other, it exceeds the edit."""
        pictures = [self.samples.before]
        for _, coverage, stages, _ in self._trace:
            pictures += [stages[0] + coverage * (each - stages[0]) for each in stages[1:]]
        moves = np.diff([to_lab(each) for each in pictures], axis=0)
        return float(np.sqrt(squared_norm(moves)).sum(axis=0).mean()) if self.steps else 0.0

    def reduced(self, hessian: Array, gradient: Array) -> tuple[Array, Array]:
        """The equations of the means alone: the Schur complement."""
        if not self.varies.any():
            return hessian, gradient
        own = np.flatnonzero(self.varies)
        coupling = hessian[:, :, own] @ np.linalg.inv(self._offset_hessian(hessian))
        penalised = gradient[:, own] + OFFSET_PENALTY * self.offsets[:, own]
        gradient = gradient - (coupling @ penalised[..., None])[..., 0]
        return hessian - coupling @ hessian[:, own], gradient

    def _offset_hessian(self, hessian: Array) -> Array:
        own = np.flatnonzero(self.varies)
        penalised: Array = hessian[:, own][:, :, own] + OFFSET_PENALTY * np.eye(len(own))
        return penalised

    def is_pinned(self, gradient: Array) -> Array:
        """Which numbers press against a bound."""
        at_low, at_high = (
            np.abs(self.numbers - end).max(axis=0) < 1e-9 for end in (self.low, self.high)
        )
        pinned: Array = (at_low & (gradient > 0)) | (at_high & (gradient < 0))
        return pinned

    def _equations(self, jacobian: Array) -> tuple[Array, Array]:
        weighted = jacobian * self.weights
        gradient = weighted @ self.residuals.reshape(len(weighted), -1, 1)
        return (weighted @ jacobian.mT).astype(float), gradient[..., 0].astype(float)

    def _stepped(self, jacobian: Array, damping: float, means_are_fixed: bool) -> "Fit":
        hessian, gradient = self._equations(jacobian)
        hessian = hessian * (1 + damping * np.eye(len(self.mean)))
        move = np.zeros_like(self.mean)
        if not means_are_fixed:
            shared, mean_gradient = (each.mean(axis=0) for each in self.reduced(hessian, gradient))
            mean_gradient = mean_gradient + self.penalty @ self.mean
            free = ~self.is_pinned(mean_gradient)
            shared = (shared + self.penalty)[free][:, free]
            move[free] = -np.linalg.solve(shared, mean_gradient[free])
        moves = np.tile(move, (len(gradient), 1))
        if self.varies.any():
            own = (gradient + hessian @ move + OFFSET_PENALTY * self.offsets)[:, self.varies, None]
            moves[:, self.varies] -= np.linalg.solve(self._offset_hessian(hessian), own)[..., 0]
        numbers = (self.numbers + moves * self.unit).clip(self.low, self.high)
        steps = [
            replace(s, numbers=numbers[:, p]) for s, p in zip(self.steps, self.parts, strict=True)
        ]
        return Fit(self.recipe.with_steps(steps), self.samples)

    @cached_property
    def jacobian(self) -> Array:
        """(pairs, numbers, 3 pixels), by the chain rule from the result backwards."""
        samples, places, rows = self.samples, self.recipe.places(self.samples), []
        effect = _pixel_derivatives(to_lab, self._result, self.residuals + samples.wanted)
        for layer, coverage, stages, _ in reversed(self._trace):
            inner = effect * coverage[..., None]
            for position, step in reversed(list(enumerate(layer.steps))):
                pixels, result = stages[position : position + 2]
                rows.append(_chained(inner, _number_derivatives(step, pixels, result, samples)))
                if not (step.kind.reads_neighbours or step.is_neutral):
                    apply = partial(step.apply, samples=samples)
                    inner = inner @ _pixel_derivatives(apply, pixels, result)
            if layer.shape:
                derivatives = _shape_derivatives(layer, places, coverage)
                rows.append(_chained(effect, derivatives * (stages[-1] - stages[0])[:, None]))
            effect = inner + effect * (1 - coverage[..., None])
        none = np.zeros((len(samples), 0, samples.before[0].size), np.float32)
        return np.concatenate([none, *rows[::-1]], axis=1)


def _number_derivatives(step: Step, pixels: Array, result: Array, samples: Samples) -> Array:
    """(pairs, numbers, pixels, 3): how a step's result changes with each number."""
    changes = [(moved.apply(pixels, samples) - result) / by for moved, by in _perturbed(step)]
    return np.stack(changes, axis=1)


def _chained(effect: Array, derivatives: Array) -> Array:
    """Derivatives of intermediate pixels as those of the result: (pairs, numbers, 3 pixels)."""
    carried = effect @ derivatives.transpose(0, 2, 3, 1)
    rows: Array = carried.transpose(0, 3, 1, 2).reshape(*derivatives.shape[:2], -1)
    return rows


def _perturbed(step: Step) -> list[tuple[Step, Array]]:
    """The step with each number moved a little within its bounds, and by how many units."""
    _, _, high, unit = step.kind.numbers
    by = np.where(step.numbers + _DELTA * unit > high, -_DELTA, _DELTA).astype(np.float32)
    return [
        (replace(step, numbers=step.numbers + by * unit * one), by[:, index, None, None])
        for index, one in enumerate(np.eye(len(unit)))
    ]


def _shape_derivatives(layer: Layer, places: Array, coverage: Array) -> Array:
    assert layer.shape
    moved = [(replace(layer, shape=shape), by) for shape, by in _perturbed(layer.shape)]
    return np.stack([(each.coverage(places, places) - coverage) / by for each, by in moved], axis=1)


def _pixel_derivatives(function: Callable[[Array], Array], pixels: Array, result: Array) -> Array:
    """(pairs, pixels, 3 outputs, 3 inputs). Pixels move towards grey, away from clipping."""
    by = np.where(pixels > 0.5, np.float32(-_DELTA), np.float32(_DELTA))
    derivatives = [
        (function(pixels + by * one) - result) / by[..., c, None]
        for c, one in enumerate(np.eye(3, dtype=np.float32))
    ]
    return np.stack(derivatives, axis=-1)
