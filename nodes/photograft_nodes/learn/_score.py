"""What a recipe is judged by: the error that it leaves, and the price of its complexity."""

import math

from photograft_nodes.learn._family import Kind
from photograft_nodes.learn._recipe import Recipe
from photograft_nodes.learn._solve import Fit

PRICE = 0.006
"""The share of the error that a unit of complexity has to remove."""
_STEP, _NUMBER, SHAPE, REGION, OUTSIDE, _VARYING = 2.0, 0.5, 1.5, 3.0, 1.0, 6.0
"""Units of complexity."""


def score(fit: Fit) -> float:
    """The log of the error expected on other pairs, and the price of the recipe's complexity."""
    return math.log(fit.cost + fit.optimism) + PRICE * recipe_complexity(fit.recipe)


def is_better(trial: Fit, fit: Fit) -> bool:
    """The first test spares most trials the slopes that their optimism takes."""
    goal = score(fit) - 1e-3
    at_best = math.log(trial.cost) + PRICE * recipe_complexity(trial.recipe)
    return at_best < goal and score(trial) < goal


def recipe_complexity(recipe: Recipe) -> float:
    complexity = sum(
        step_complexity(step.kind, step.varies) for layer in recipe.layers for step in layer.steps
    )
    complexity += sum(SHAPE + layer.shape.kind.surcharge for layer in recipe.layers if layer.shape)
    outside = sum(len(layer.steps) for layer in recipe.layers if layer.outside)
    return complexity + OUTSIDE * outside + REGION * len(recipe.regions)


def step_complexity(kind: Kind, varies: bool) -> float:
    return _STEP + kind.surcharge + _NUMBER * kind.size + varies * (_VARYING + 2 * kind.size)
