"""From pairs to a graph and its lessons' answers: regions first, then steps, then exact masks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from photograft.imaging.colour_space import quantise, to_unit
from photograft.imaging.resample import blur
from photograft.learning import Explanation, Study, spread_over
from photograft.sdk import FileError, checkpoint
from photograft.values import Array, Features, Image, Mask
from photograft_nodes.features.region import region_features
from photograft_nodes.learn._family import TONE_MAP
from photograft_nodes.learn._following import fix_the_unpredictable
from photograft_nodes.learn._graph import RecipeGraph, analysis_graph
from photograft_nodes.learn._masks import FEATHERS, exact_masks
from photograft_nodes.learn._recipe import Recipe
from photograft_nodes.learn._regions import Region, find_regions
from photograft_nodes.learn._samples import Pictures, Samples
from photograft_nodes.learn._scene import Scene
from photograft_nodes.learn._search import search
from photograft_nodes.learn._solve import Fit

_MOST_SEARCHED = 10
"""The steps are chosen on so many pairs. Their numbers are then fitted to all."""
_PIXELS, _LEAST_PIXELS = 4000, 300
"""Sampled in all, and from each pair."""


def explain(study: Study) -> Explanation:
    """The shortest graph of ordinary steps that makes the study's edited photos."""
    count = len(study.pairs)
    searched = spread_over(count, _MOST_SEARCHED)
    regions, found = _searched(study, searched)
    starts = [
        found.only([searched.index(i)]) if i in searched else found.typical() for i in range(count)
    ]

    masks: list[dict[int, Array]] = [{} for _ in starts]
    errors = {region: np.zeros(len(FEATHERS)) for region in found.regions}
    for index, start in enumerate(starts if found.regions else []):
        study.progress("Outlining the regions", 0.6 + 0.3 * index / count)
        own, error = _masks_of(study, index, start, regions, searched)
        for region in errors:
            masks[index][region] = quantise(own[region])
            errors[region] += error[region]
    feathers = {region: FEATHERS[error.argmin()] for region, error in errors.items()}

    study.progress("Setting the sliders", 0.9)
    samples, features = _sampled(study, found, masks, feathers)
    steps = [
        replace(each[0], numbers=np.vstack([step.numbers for step in each]))
        for each in zip(*(start.steps for start in starts), strict=True)
    ]
    fit, erratic = fix_the_unpredictable(Fit(found.with_steps(steps), samples).improved(), features)
    recipe = fit.recipe
    if not recipe.layers:
        raise FileError(
            "The edited photos do not differ from their originals in any way that they share, "
            "so there is nothing to learn."
        )
    built = RecipeGraph(recipe, samples, {r: regions[r].name for r in recipe.regions}, feathers)

    def answers(pair: int) -> dict[str, Any]:
        own = {region: to_unit(mask) for region, mask in masks[pair].items()}
        selections = {each.node: Mask(own[region]) for region, each in built.selections.items()}
        return {**built.sliders(recipe, pair, own), **selections}

    def sliders_without(held_out: int) -> dict[int, Mapping[str, Any]]:
        rest = [pair for pair in range(count) if pair != held_out]
        refitted = Fit(recipe.only(rest), samples.only(rest)).improved(2).recipe
        return {pair: built.sliders(refitted, row, masks[pair]) for row, pair in enumerate(rest)}

    erratic_names = list(dict.fromkeys(kind.title.lower() for kind in erratic))
    return Explanation(built.graph, built.steps, erratic_names, answers, sliders_without)


def _sampled(
    study: Study,
    recipe: Recipe,
    masks: Sequence[Mapping[int, Array]],
    feathers: Mapping[int, float],
) -> tuple[Samples, dict[int | None, list[Features]]]:
    """Pixels of all pairs, and what the learners of varying steps would see of each."""
    tones, parts = any(step.kind.node is TONE_MAP.node for step in recipe.steps), []
    features: dict[int | None, list[Features]] = {
        layer.region: [] for layer in recipe.layers if any(step.varies for step in layer.steps)
    }
    for index, own in enumerate(masks):
        checkpoint()
        pair, pixels = _pictures(study, index), max(2 * _PIXELS // len(masks), _LEAST_PIXELS)
        soft = {r: blur(to_unit(m), feathers[r] * np.hypot(*m.shape)) for r, m in own.items()}
        parts.append(Samples.of(pair, _in_order(soft), pixels, tones))
        for region, seen in features.items():
            mask = None if region is None else Mask(to_unit(own[region]))
            seen.append(region_features(Image(pair.before), mask))
    return Samples.joined(parts), features


def _searched(study: Study, chosen: Sequence[int]) -> tuple[list[Region], Recipe]:
    pairs = [_pictures(study, index) for index in chosen]

    @cache
    def scenes() -> list[Scene]:
        return [_scene(study, index) for index in chosen]

    study.progress("Looking for regions", 0.0)
    regions = find_regions(pairs, scenes)
    study.progress("Choosing the steps", 0.3)
    parts = [
        Samples.of(pair, [region.masks[row] for region in regions], _PIXELS // len(pairs), True)
        for row, pair in enumerate(pairs)
    ]
    return regions, search(Samples.joined(parts)).recipe


def _masks_of(
    study: Study, index: int, recipe: Recipe, regions: Sequence[Region], searched: Sequence[int]
) -> tuple[dict[int, Array], dict[int, Array]]:
    pair, scene = _pictures(study, index), _scene(study, index)
    expected = {r: regions[r].expected(scene, pair.shape) for r in recipe.regions}
    if index in searched:
        rough = {r: regions[r].masks[searched.index(index)] for r in expected}
    else:
        rough = {r: (chance > 0.5).astype(np.float32) for r, chance in expected.items()}
        if any(step.varies for step in recipe.steps):
            samples = Samples.of(pair, _in_order(rough), 2 * _LEAST_PIXELS, False)
            recipe = Fit(recipe, samples).improved(means_are_fixed=True).recipe
    return exact_masks(recipe, pair, rough, expected)


def _in_order(masks: Mapping[int, Array]) -> list[Array]:
    """A region that the recipe does not use is empty."""
    return [
        masks.get(region, np.zeros((1, 1), np.float32))
        for region in range(max(masks, default=-1) + 1)
    ]


def _pictures(study: Study, index: int) -> Pictures:
    return Pictures.of(*study.pairs[index].load())


def _scene(study: Study, index: int) -> Scene:
    labels, features = study.evaluate(_analysis(), ("labels", "features"), study.pairs[index])
    return Scene(labels, features.maps["deep"])


_analysis = cache(analysis_graph)
