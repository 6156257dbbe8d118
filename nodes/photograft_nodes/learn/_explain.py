"""From pairs to a graph and its lessons' answers: regions, steps, exact masks, detail and frame."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from photograft.imaging.colour_space import to_unit
from photograft.learning import Explanation, Study, spread_over
from photograft.sdk import FileError
from photograft.values import Features, Image, Mask
from photograft_nodes.features.region import region_features
from photograft_nodes.learn._detail import GRAIN, finishing_steps
from photograft_nodes.learn._family import BLUR, EVERYWHERE, SHARPENING, Slider
from photograft_nodes.learn._fitting import fitted_to_all
from photograft_nodes.learn._following import fix_the_unpredictable, safest_strength
from photograft_nodes.learn._framing import reframing
from photograft_nodes.learn._graph import RecipeGraph
from photograft_nodes.learn._observer import Observer
from photograft_nodes.learn._recipe import Layer, Recipe
from photograft_nodes.learn._regions import Region, find_regions
from photograft_nodes.learn._samples import Samples
from photograft_nodes.learn._search import search, without_idle_sliders
from photograft_nodes.learn._solve import Fit

_MOST_WITH_REGIONS, _MOST_SEARCHED = 10, 20
"""Regions and steps are chosen on so many pairs. The numbers are then fitted to all."""
_PIXELS = 5000
_READING_NEIGHBOURS = [kind.title for kind in EVERYWHERE if kind.reads_neighbours]
_NOTHING = (
    "The edited photos do not differ from their originals in any way that they share and that it "
    "can predict, so there is nothing to learn."
)
_FINEST_BLUR = 0.0025
"""A smaller radius is left to noise reduction, which is judged at full size."""


def explain(study: Study) -> Explanation:
    """The shortest graph of ordinary steps that makes the study's edited photos."""
    from threadpoolctl import threadpool_limits

    # Threads round their sums differently, which must not decide between two nearly equal steps.
    with threadpool_limits(1, "blas"):
        observer = Observer(study)
        searched, regions, found, erratic, strength = _searched(study, observer)
        fitted = fitted_to_all(study, observer, found, searched, regions)
    study.progress("Looking at the detail", 0.9)
    frame = reframing([pair.framing for pair in study.pairs], observer.tilt)
    names = {region: regions[region].name for region in found.regions}
    built, notes = RecipeGraph(fitted.fit, names, fitted.feathers), list(frame.notes)
    finishes = dict(finishing_steps(study.pairs, fitted.render))
    grain = finishes.pop(GRAIN, None)
    for finish, settings in finishes.items():
        built.finish(finish, settings)
    if built.steps:
        built.hold_back(strength, *fitted.lost)
    if strength < 1:
        notes.append(f"It applies {strength:.0%} of the edit, since the whole harmed more pairs.")
    if grain:
        built.finish(GRAIN, grain)
        notes.append("The grain is matched in strength and size, and left out of the figures.")
    built.reframe(frame)
    if not built.steps:
        raise FileError(" ".join([_NOTHING, *notes]))

    def answers(pair: int) -> dict[str, Any]:
        own = fitted.masks[pair]
        selections = {each.node: Mask(to_unit(own[r])) for r, each in built.selections.items()}
        angle = {built.angle.node: frame.angles[pair]} if built.angle else {}
        return {**built.sliders(fitted.fit.recipe, pair, own), **selections, **angle}

    def sliders_without(held_out: int) -> dict[int, Mapping[str, Any]]:
        rest, fit = [pair for pair in range(len(study.pairs)) if pair != held_out], fitted.fit
        refitted = Fit(fit.recipe.only(rest), fit.samples.only(rest)).improved(2).recipe
        return {p: built.sliders(refitted, row, fitted.masks[p]) for row, p in enumerate(rest)}

    return Explanation(
        built.completed(),
        built.caution,
        built.steps,
        erratic,
        notes,
        answers,
        sliders_without,
        built.completed,
        frame.applied if frame.angles or frame.crop else None,
    )


def _searched(
    study: Study, observer: Observer
) -> tuple[list[int], list[Region], Recipe, list[str], float]:
    """The pairs searched, the regions, the recipe, what differs unpredictably, and the strength."""
    pictures, chosen = cache(observer.pictures), spread_over(len(study.pairs), _MOST_WITH_REGIONS)
    study.progress("Looking for regions", 0.0)
    scenes = cache(lambda: [observer.scene(index) for index in chosen])
    regions = find_regions([pictures(index) for index in chosen], scenes)
    chosen = chosen if regions else spread_over(len(study.pairs), _MOST_SEARCHED)

    def sample(recipe: Recipe) -> Samples:
        kinds = _READING_NEIGHBOURS if recipe.layers else []
        return Samples.joined(
            [
                Samples.of(
                    pictures(index),
                    [region.masks[row] for region in regions],
                    _PIXELS // len(chosen),
                    partial(recipe.only([row]).tabulate, kinds=kinds),
                )
                for row, index in enumerate(chosen)
            ]
        )

    @cache
    def features(row: int, region: int) -> Features:
        mask = Mask(regions[region].masks[row])
        return region_features(Image(pictures(chosen[row]).before), mask)

    def inputs_of(row: int, layer: Layer, slider: Slider) -> tuple[Features, float]:
        if layer.region is not None:
            return features(row, layer.region), 0.0
        light = observer.light(chosen[row])
        return light.levels, getattr(light, slider.estimate, 0.0)

    study.progress("Choosing the steps", 0.3)
    fit, erratic = fix_the_unpredictable(search(sample, len(chosen)), inputs_of)
    strength = safest_strength(fit, inputs_of)
    names = list(dict.fromkeys(kind.title.lower() for kind in erratic))
    return chosen, regions, without_idle_sliders(_without_fine_steps(fit)).recipe, names, strength


def _without_fine_steps(fit: Fit) -> Fit:
    """The search has them only so as not to take them for others. They are set at full size."""
    recipe = fit.recipe
    for step in (layer.steps[0] for layer in recipe.layers if not layer.is_local):
        if step.kind is SHARPENING or (step.kind is BLUR and step.numbers[0, 0] < _FINEST_BLUR):
            recipe = recipe.replacing(step, None)
    return Fit(recipe, fit.samples)
