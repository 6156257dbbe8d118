"""What a recipe is judged by: the error that it leaves, and the price of its complexity."""

import math
from collections.abc import Iterable

from photograft_nodes.learn._recipe import Layer, Step
from photograft_nodes.learn._solve import Fit

PRICE = 0.005
"""The share of the error that a unit of complexity has to remove."""
_STEP, _NUMBER, _SHAPE, _REGION, _OUTSIDE = 2.0, 0.5, 1.5, 3.0, 1.0
"""Units of complexity."""
_CORRECTING, _RESTYLING = 6.0, 20.0
"""Those of varying a step. People set exposure and white balance photo by photo, seldom more."""
HARM = 2.0
"""How many times over it counts if a pair is left worse off."""
_CLOSE_ENOUGH = math.hypot(1, 0.5)
"""The smoothed error at a colour difference of 0.5, which nobody can see."""
_DETOUR = 0.2
"""The weight of the log of `Fit.travel`, which penalises steps that cancel each other."""


def score(fit: Fit) -> float:
    """The log of the error expected on other pairs, and the price of being hard to read."""
    return math.log(fit.cost + fit.optimism) + _price(fit)


def is_better(trial: Fit, fit: Fit) -> bool:
    """The cost is tested before the score, whose optimism needs the slow Jacobian."""
    goal = score(fit) - 1e-3
    if len(trial.steps) > len(fit.steps):
        if fit.error < _CLOSE_ENOUGH:
            return False
        # A step that is really there helps every pair. One that fits by chance harms some.
        rises = trial.distances.mean(axis=1) - fit.distances.mean(axis=1)
        goal -= HARM * float(rises.clip(0).mean()) / fit.cost
    return math.log(trial.cost) + _price(trial) < goal and score(trial) < goal


def complexity(placed: Iterable[tuple[Layer, Step]]) -> float:
    """Of some steps, each with the layer that it is in."""
    total, shapes, regions = 0.0, set(), set()
    for layer, step in placed:
        total += step_complexity(step) + _OUTSIDE * layer.outside
        shapes |= {layer.shape.kind} if layer.shape else set()
        regions |= {layer.region} - {None}
    return total + sum(_SHAPE + kind.surcharge for kind in shapes) + _REGION * len(regions)


def step_complexity(step: Step) -> float:
    kind = step.kind
    varying = (_CORRECTING if kind.sliders[0].estimate else _RESTYLING) + 2 * kind.size
    return _STEP + kind.surcharge + _NUMBER * kind.size + step.varies * varying


def _price(fit: Fit) -> float:
    placed = ((layer, step) for layer in fit.recipe.layers for step in layer.steps)
    return PRICE * complexity(placed) + _DETOUR * math.log(fit.travel + 3)
