"""Fitting a recipe that was found on some pairs to all of them, one picture in memory at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from photograft.imaging.colour_space import quantise, to_unit
from photograft.imaging.resample import blur
from photograft.learning import Study
from photograft.values import Array, Image
from photograft_nodes.learn._masks import FEATHERS, exact_masks
from photograft_nodes.learn._observer import Observer
from photograft_nodes.learn._recipe import Recipe
from photograft_nodes.learn._regions import Region
from photograft_nodes.learn._samples import Pictures, Samples
from photograft_nodes.learn._solve import Fit
from photograft_nodes.parameters.caution import lost_shares

_PIXELS, _LEAST_PIXELS = 12000, 300
"""Sampled in all, and from each pair."""
_LEEWAY = 0.04
"""How much more of a photo may turn black or white than of any pair."""


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    masks: Sequence[Mapping[int, Array]]
    """For each pair and region, in 8 bits."""
    feathers: Mapping[int, float]
    lost: tuple[float, float]
    """The shares of a photo that the user lets turn black, and white."""

    def render(self, pair: int, image: Image) -> Image:
        return self.fit.recipe.only([pair]).render(
            image, _softened(self.masks[pair], self.feathers)
        )


def fitted_to_all(
    study: Study,
    observer: Observer,
    found: Recipe,
    searched: Sequence[int],
    regions: Sequence[Region],
) -> Fitted:
    count = len(study.pairs)
    starts, masks = [], []
    errors = {region: np.zeros(len(FEATHERS)) for region in found.regions}
    for index in range(count):
        study.progress("Fitting each pair", 0.6 + 0.2 * index / count)
        row = searched.index(index) if index in searched else None
        start, own, error = _of_one_pair(observer, index, found, row, regions)
        starts.append(start)
        masks.append({region: quantise(mask) for region, mask in own.items()})
        errors = {region: total + error[region] for region, total in errors.items()}
    feathers = {region: FEATHERS[error.argmin()] for region, error in errors.items()}

    parts, lost = [], []
    for index, start in enumerate(starts):
        study.progress("Setting the sliders", 0.8 + 0.1 * index / count)
        pair, pixels = observer.pictures(index), max(_PIXELS // count, _LEAST_PIXELS)
        parts.append(_sampled(pair, start, _softened(masks[index], feathers), pixels))
        before, after = (Image(each).lab()[pair.known, 0] for each in (pair.before, pair.after))
        lost.append(lost_shares(before, after))
    steps = [
        replace(each[0], numbers=np.vstack([step.numbers for step in each]))
        for each in zip(*(start.steps for start in starts), strict=True)
    ]
    fit = Fit(found.with_steps(steps), Samples.joined(parts)).improved()
    black, white = (np.max(lost, axis=0) + _LEEWAY).clip(0, 1).tolist()
    return Fitted(fit, masks, feathers, (black, white))


def _of_one_pair(
    observer: Observer, index: int, found: Recipe, row: int | None, regions: Sequence[Region]
) -> tuple[Recipe, dict[int, Array], dict[int, Array]]:
    """Its own recipe, masks and errors by feather. `row` is its place among the searched pairs."""
    recipe = found.typical() if row is None else found.only([row])
    is_unfitted = row is None and any(step.varies for step in found.steps)
    if not (found.regions or is_unfitted):
        return recipe, {}, {}
    pair, expected = observer.pictures(index), {}
    if found.regions:
        scene = observer.scene(index)
        expected = {r: regions[r].expected(scene, pair.shape) for r in found.regions}
    rough = {
        r: (chance > 0.5).astype(np.float32) if row is None else regions[r].masks[row]
        for r, chance in expected.items()
    }
    if is_unfitted:
        samples = _sampled(pair, recipe, rough, 2 * _LEAST_PIXELS)
        recipe = Fit(recipe, samples).improved(means_are_fixed=True).recipe
    return recipe, *exact_masks(recipe, pair, rough, expected)


def _sampled(pair: Pictures, recipe: Recipe, masks: Mapping[int, Array], pixels: int) -> Samples:
    """A region that the recipe does not use is empty."""
    empty = np.zeros((1, 1), np.float32)
    kinds = [step.kind.title for step in recipe.edits if step.kind.reads_neighbours]
    in_order = [masks.get(region, empty) for region in range(max(masks, default=-1) + 1)]
    return Samples.of(pair, in_order, pixels, partial(recipe.tabulate, kinds=kinds))


def _softened(masks: Mapping[int, Array], feathers: Mapping[int, float]) -> dict[int, Array]:
    return {
        r: blur(to_unit(mask), feathers[r] * np.hypot(*mask.shape)) for r, mask in masks.items()
    }
