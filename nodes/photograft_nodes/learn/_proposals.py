"""Rating every small change of a recipe at once, by least squares.

All steps that the recipe lacks are put in at their neutral values. The gradient and Hessian of that
full recipe give the error of any subset of its steps, to second order, without touching a pixel.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TypeAlias

import numpy as np

from photograft.values import Array
from photograft_nodes.learn._family import (
    BAND,
    EVERYWHERE,
    EXPOSURE,
    FILTERS,
    FLEXIBLE,
    IN_REGIONS,
    IN_SHAPES,
    LIGHT,
    SHAPES,
    Kind,
)
from photograft_nodes.learn._recipe import Layer, Recipe, Step
from photograft_nodes.learn._score import PRICE, complexity, step_complexity
from photograft_nodes.learn._solve import OFFSET_PENALTY, Fit

_SHORTLIST = 16
_GAIN_FACTOR = 2
"""A reweighted quadratic shows about half of what the mean distance really gains."""

Choice: TypeAlias = frozenset[int]
"""Some of the full recipe's edits, by their places in it."""


def proposals(fit: Fit, plain: bool) -> Iterator[Recipe]:
    """Recipes that differ a little from the fit's, the most promising first.

    If `plain`, no step that can imitate many others is added.
    """
    model = _Model(fit, plain)
    present = model.present
    absent = sorted(model.absent, key=lambda edit: model.score(present | {edit}))[:_SHORTLIST]
    choices = {present | {edit} for edit in absent} | {
        present - {edit} for edit in present - model.varying
    }
    choices |= {model.pruned(present | {edit}, keep=edit) for edit in absent}
    choices |= {model.grown(present - {edit}) for edit in present - model.varying}
    rated = [
        (model.score(choice) - model.score(present), model.recipe(choice))
        for choice in sorted(choices - {present}, key=sorted)
    ]
    rated += model.variations()
    yield from (recipe for _, recipe in sorted(rated, key=lambda each: round(each[0], 4)))


def _full(fit: Fit) -> Recipe:
    """The recipe with every step that it could have."""
    pairs, layers = len(fit.samples), fit.recipe.layers

    def filled(kinds: tuple[Kind, ...], empty: Layer) -> Layer:
        same = [each for each in layers if each.place == empty.place]
        own = {step.kind: step for layer in same for step in layer.steps}
        steps = tuple(own.get(kind) or Step.neutral(kind, pairs) for kind in kinds)
        return replace(same[0] if same else empty, steps=steps)

    def outline(kind: Kind) -> Step:
        """A shape that was fitted before the tones is tried after them too, and the reverse."""
        twins = [
            each.shape for each in layers if each.shape and each.shape.kind.title == kind.title
        ]
        return Step(kind, twins[0].numbers) if twins else Step.neutral(kind, pairs)

    full = [filled((kind,), Layer(())) for kind in EVERYWHERE]
    filters = (Layer((), shape=outline(kind)) for kind in FILTERS)
    full[len(LIGHT) : len(LIGHT)] = [filled((EXPOSURE,), empty) for empty in filters]
    for region in range(fit.samples.regions.shape[2]):
        full += [filled(IN_REGIONS, Layer((), region, outside=side)) for side in (True, False)]
    for kind in (BAND, *SHAPES):
        empty = Layer((), shape=outline(kind), outside=kind is BAND)
        full.append(filled(IN_SHAPES, empty))
    return replace(fit.recipe, layers=tuple(full))


class _Model:
    """The score of any choice of steps, as a quadratic in their numbers."""

    def __init__(self, fit: Fit, plain: bool) -> None:
        self.fit, self.full = fit, (full := Fit(_full(fit), fit.samples))
        self.placed = [(layer, step) for layer in full.recipe.layers for step in layer.steps]
        self.present = frozenset(i for i, (_, s) in enumerate(self.placed) if s in fit.steps)
        # The quadratic is of the means alone. A step has to stop varying before it can go.
        self.varying = {edit for edit in self.present if self.placed[edit][1].varies}
        self.absent = [
            edit
            for edit, (layer, step) in enumerate(self.placed)
            if edit not in self.present
            and not (plain and step.kind in FLEXIBLE and layer.region is None)
        ]
        self.hessians, self.gradients = full.reduced(*full.equations)
        self.hessian = self.hessians.mean(axis=0) + full.penalty
        gradient = self.gradients.mean(axis=0) + full.penalty @ full.mean

        free = ~full.is_pinned(gradient)
        places = {s: np.r_[part] for s, part in zip(full.steps, full.parts, strict=True)}
        self.numbers = [
            {int(n) for each in (step, layer.shape) if each for n in places[each] if free[n]}
            for layer, step in self.placed
        ]
        # To drop a step is to zero its amounts. Where it would have acted makes no difference.
        placements = [
            s.is_placement for step in full.steps for s in step.kind.sliders for _ in s.start
        ]
        self.amounts = np.where(free & ~np.array(placements), full.mean, 0)
        self.right_side = self.hessian @ self.amounts - gradient
        self.score = cache(self._score)

    def _solved(self, choice: Choice) -> tuple[list[int], Array]:
        chosen = sorted(set().union(*(self.numbers[edit] for edit in choice)))
        hessian = self.hessian[np.ix_(chosen, chosen)]
        return chosen, np.linalg.solve(hessian, self.right_side[chosen])

    def _score(self, choice: Choice) -> float:
        chosen, best = self._solved(choice)
        gain = float(best @ self.right_side[chosen]) / 2
        price = PRICE * complexity(self.placed[edit] for edit in sorted(choice))
        return price - _GAIN_FACTOR * gain / self.fit.cost

    def pruned(self, choice: Choice, keep: int) -> Choice:
        """Without the steps that a newcomer has made needless."""
        smaller = (choice - {edit} for edit in sorted(choice - self.varying - {keep}))
        best = min([choice, *smaller], key=self.score)
        return choice if best == choice else self.pruned(best, keep)

    def grown(self, choice: Choice) -> Choice:
        """With the one or two absent steps that best make up for a loss."""
        for _ in range(2):
            choice = min([choice, *(choice | {edit} for edit in self.absent)], key=self.score)
        return choice

    def recipe(self, choice: Choice) -> Recipe:
        """With the numbers that the quadratic expects to be best."""
        full, (chosen, best) = self.full, self._solved(choice)
        moves = -self.amounts
        moves[chosen] += best
        numbers = (full.numbers + moves * full.unit).clip(full.low, full.high)
        dropped = {step for edit, (_, step) in enumerate(self.placed) if edit not in choice}
        return full.recipe.with_steps(
            [
                None if step in dropped else replace(step, numbers=numbers[:, part])
                for step, part in zip(full.steps, full.parts, strict=True)
            ]
        )

    def variations(self) -> Iterator[tuple[float, Recipe]]:
        """Letting a step be set photo by photo, or no longer. With its change of score."""
        full, recipe = self.full, self.fit.recipe
        for edit, (layer, step) in enumerate(self.placed):
            is_offered = edit in self.present or not layer.is_local
            if layer.shape or not (is_offered and step.kind.may_vary and len(self.gradients) > 1):
                continue
            part, varying = full.parts[full.steps.index(step)], replace(step, varies=True)
            if step.varies:
                offsets, hessians = full.offsets[:, part], full.equations[0][:, part, part]
                loss = np.einsum("pi,pij,pj", offsets, hessians, offsets) / 2 / len(offsets)
                saved = step_complexity(step) - step_complexity(step.shared())
                yield loss / self.fit.cost - PRICE * saved, recipe.replacing(step, step.shared())
                continue
            gradients = self.gradients[:, part] - self.gradients[:, part].mean(axis=0)
            penalised = self.hessians[:, part, part] + OFFSET_PENALTY * np.eye(step.kind.size)
            moves = np.linalg.solve(penalised, gradients[..., None])[..., 0]
            gain = (moves * gradients).sum(axis=1).mean() / 2
            price = step_complexity(varying) - (edit in self.present) * step_complexity(step)
            kept = [varying if s is step else s if s in recipe.steps else None for s in full.steps]
            yield PRICE * price - _GAIN_FACTOR * gain / self.fit.cost, full.recipe.with_steps(kept)
