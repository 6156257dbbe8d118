"""A recipe as an ordinary graph."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from photograft.sdk import Graph, Socket, installed, laid_out, unused_name
from photograft.values import Array, Curve
from photograft_nodes.adjust.colour import colour_balance, hue_range
from photograft_nodes.learn._recipe import Layer, Recipe, Step
from photograft_nodes.learn._samples import Samples
from photograft_nodes.learn._scene import NAMES
from photograft_nodes.learn._wording import title_of, words_for_change, words_for_step

PHOTO = "photo"


def analysis_graph() -> Graph:
    """Its node "labels" has all that a region can be named after, and "features" the patches."""
    builder = _Builder()
    builder.labels({"label.skin", "label.scene", "label.subject"})
    builder.add("features", "features.deep", image=Socket(PHOTO))
    return builder.graph


class _Builder:
    def __init__(self) -> None:
        self.graph = Graph().add(PHOTO, installed()["load.photo"])

    def add(self, name: str, kind: str, **inputs: Any) -> Socket:
        """Sockets are wired. Other values are set, unless the default will do."""
        name = unused_name(name, self.graph.nodes)
        self.graph = self.graph.add(name, installed()[kind])
        for port, value in inputs.items():
            if isinstance(value, Socket):
                self.graph = self.graph.connect(value, Socket(name, port))
            elif value is not None and (port == "guess" or value != self.graph[name].setting(port)):
                self.graph = self.graph.set(Socket(name, port), value)
        return Socket(name)

    def labels(self, labelers: set[str]) -> Socket:
        """In one node, which takes corrections. The skin labeler finds the faces' parts too."""
        kinds = sorted(labelers - {"label.face"} if "label.skin" in labelers else labelers)
        found = [
            self.add(f"find {k.removeprefix('label.')}", k, image=Socket(PHOTO)) for k in kinds
        ]
        return self.add(
            "labels", "label.merge", **dict(zip(("first", "second", "third"), found, strict=False))
        )


class RecipeGraph(_Builder):
    """The graph, and which of its learners stands for what in the recipe."""

    def __init__(
        self,
        recipe: Recipe,
        samples: Samples,
        names: Mapping[int, str | None],
        feathers: Mapping[int, float],
    ) -> None:
        """`names` and `feathers` are by region: its key in NAMES, and its edge's radius."""
        super().__init__()
        self.recipe, self.names = recipe, names
        self.steps: list[str] = []
        self.selections: dict[int, Socket] = {}
        self._sliders: dict[str, tuple[int, int, Layer]] = {}
        self._masks: dict[tuple[int, bool], Socket] = {}
        labelers = {NAMES[name].labeler for name in names.values() if name}
        labels = self.labels(labelers) if labelers else None
        for region in names:
            self._add_region(region, labels, feathers[region])
        image = Socket(PHOTO)
        for layer, coverage, stages, _ in recipe.trace(samples):
            image = self._add_layer(image, layer, coverage, stages)
        strength = self.add("strength", "value.amount")
        result = self.add(
            "result", "composite.apply", image=Socket(PHOTO), edit=image, opacity=strength
        )
        description = f"Learned from your edits. {'. '.join(self.steps)}."
        self.graph = laid_out(replace(self.graph.with_output(result), description=description))

    def sliders(
        self, recipe: Recipe, pair: int, masks: Mapping[int, Array]
    ) -> dict[str, float | Curve]:
        """A pair's values, from this recipe or a refit of it. A region that it lacks has none."""
        values = {}
        for name, (step, slider, layer) in self._sliders.items():
            if layer.region is None or ((masks[layer.region] > 0.5) != layer.outside).any():
                values[name] = _rounded(
                    recipe.steps[step], slider, recipe.steps[step].numbers[pair]
                )
        return values

    def _add_region(self, region: int, labels: Socket | None, feather: float) -> None:
        name, photo, guess = self.names[region], Socket(PHOTO), None
        title = self._place(Layer((), region)).lower()
        if name:
            guess = self.add(
                f"{title} label", "mask.label", image=photo, labels=labels, names=NAMES[name].labels
            )
        mask = self.selections[region] = self.add(
            title, "select.deep", image=photo, labels=labels, guess=guess
        )
        if feather:
            mask = self.add(f"{title} feathered", "mask.feather", mask=mask, radius=feather)
        self._masks[region, False] = mask
        if any(layer.region == region and layer.outside for layer in self.recipe.layers):
            self._masks[region, True] = self.add(f"all but {title}", "mask.invert", mask=mask)

    def _add_layer(
        self, image: Socket, layer: Layer, coverage: Array, stages: list[Array]
    ) -> Socket:
        place, edit, is_alone = self._place(layer), image, len(layer.steps) == 1
        for step, before, after in zip(layer.steps, stages, stages[1:], strict=False):
            title = f"{place} {title_of(step)}".strip().capitalize()
            title = place if place and is_alone and not step.varies else title
            name = f"{title}: {words_for_step(step, before, after, coverage)}"
            inputs = {**step.kind.settings, **self._add_sliders(step, layer)}
            edit = self.add(name, _type_of(step), image=edit, **inputs)
        if not is_alone:
            name = f"{place}: {words_for_change(stages[0], stages[-1], coverage)}"
        self.steps.append(name)
        if not layer.is_local:
            return edit
        name = f"{place} layer" if is_alone else name
        return self.add(name, "composite.apply", image=image, edit=edit, mask=self._mask(layer))

    def _add_sliders(self, step: Step, layer: Layer) -> dict[str, Socket]:
        # Several steps have a hue or a cyan-red, so those are told apart by their step.
        is_ambiguous = step.kind.node in (hue_range, colour_balance)
        place = f"{self._place(layer)} {title_of(step) if is_ambiguous else ''}".strip()
        sockets = {}
        for index, slider in enumerate(step.kind.sliders):
            name = f"{place} {slider.title or slider.port.replace('_', ' ')}".strip().lower()
            sockets[slider.port] = learner = self.add(
                name,
                slider.learner,
                image=Socket(PHOTO),
                mask=None if layer.region is None else self.selections[layer.region],
                guess=_rounded(step, index, step.numbers.mean(axis=0)),
                use=slider.follows,
            )
            self._sliders[learner.node] = self.recipe.steps.index(step), index, layer
        return sockets

    def _mask(self, layer: Layer) -> Socket:
        if layer.shape is None:
            return self._masks[layer.region or 0, layer.outside]
        title = layer.shape.kind.title.lower()
        settings = layer.shape.kind.arguments(layer.shape.numbers[0].round(3))
        mask = self.add(f"{title} mask", _type_of(layer.shape), image=Socket(PHOTO), **settings)
        return self.add(f"all but {title}", "mask.invert", mask=mask) if layer.outside else mask

    def _place(self, layer: Layer) -> str:
        if layer.shape:
            return (
                f"Outside the {layer.shape.kind.title.lower()}"
                if layer.outside
                else layer.shape.kind.title
            )
        if layer.region is None:
            return ""
        name = self.names[layer.region]
        if name is None:
            unnamed = [region for region, each in self.names.items() if each is None]
            name = "Selection" + (f" {unnamed.index(layer.region) + 1}" if len(unnamed) > 1 else "")
        if not layer.outside:
            return name
        return "Background" if name in ("Subject", "Selection") else f"All but {name.lower()}"


def _type_of(step: Step) -> str:
    name: str = step.kind.node.__node_type__.name  # type: ignore[attr-defined]
    return name


def _rounded(step: Step, slider: int, numbers: Array) -> float | Curve:
    """To about a thousandth of its unit, so that the file reads well."""
    own = step.kind.sliders[slider]
    return own.value(numbers[step.kind.parts[slider]].round(3 - round(math.log10(own.unit))))
