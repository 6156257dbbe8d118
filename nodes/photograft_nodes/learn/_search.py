"""Finding the shortest recipe that the pairs bear out, by stepwise selection.

Each round grows the recipe by a step and then prunes it. A change stays if it lowers `score`.
"""

from photograft_nodes.learn._family import Kind
from photograft_nodes.learn._growing import CLOSE_ENOUGH, Preference, extended
from photograft_nodes.learn._pruning import dispensable, simplified, without, without_idle_sliders
from photograft_nodes.learn._recipe import Recipe
from photograft_nodes.learn._samples import Samples
from photograft_nodes.learn._score import PRICE, is_better, score
from photograft_nodes.learn._solve import Fit

_MOST_ROUNDS, _MOST_EXCHANGES = 14, 5


def search(samples: Samples) -> Fit:
    """The better of two greedy searches, since each has its way of going wrong.

    Taking the largest gain first spends a supple step where two plain ones would do. Taking the
    cheapest gain first piles up plain steps where one supple step would do.
    """
    start = Fit(Recipe(), samples)
    fit = _greedy(start, _per_complexity)
    if len(fit.steps) > (3 if fit.error < CLOSE_ENOUGH else 2):
        fit = _exchanged(min(fit, _greedy(start, _net_of_price), key=score))
    return without_idle_sliders(fit)


def _per_complexity(gain: float, complexity: float) -> float:
    return gain / complexity


def _net_of_price(gain: float, complexity: float) -> float:
    return gain - PRICE * complexity


def _greedy(fit: Fit, preference: Preference) -> Fit:
    for _ in range(_MOST_ROUNDS):
        better = extended(fit, preference) or simplified(fit, thorough=True)
        if better is fit:
            break
        fit = simplified(better.improved(), thorough=False)
    return fit


def _exchanged(fit: Fit) -> Fit:
    """With one step in place of one or two that earlier choices forced on it."""
    tried: set[frozenset[Kind]] = set()
    for _ in range(_MOST_EXCHANGES):
        groups = (group for _, group in dispensable(fit))
        group = next((g for g in groups if frozenset(s.kind for s in g) not in tried), None)
        if group is None:
            break
        tried.add(frozenset(step.kind for step in group))
        rest = Fit(without(fit.recipe, group), fit.samples).improved(1)
        if (trial := extended(rest, _net_of_price)) and is_better(trial := trial.improved(), fit):
            fit = simplified(trial, thorough=False)
    return fit
