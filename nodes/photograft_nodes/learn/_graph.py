"""A recipe as an ordinary graph."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from photograft.sdk import Graph, Socket, installed, laid_out, unused_name
from photograft.values import Array, Curve
from photograft_nodes.learn._detail import Finish
from photograft_nodes.learn._framing import Reframing
from photograft_nodes.learn._recipe import Layer, Recipe, Step
from photograft_nodes.learn._scene import NAMES
from photograft_nodes.learn._solve import Fit
from photograft_nodes.learn._wording import words_for_change, words_for_step

PHOTO, LIGHT, TILT = "photo", "light", "tilt"
_OBVIOUS_DIFFERENCE = 6.0
"""The colour difference that a slider's tolerance may cause."""


def analysis_graph() -> Graph:
    """With "labels" to name regions after, "features" of the patches, and the estimates."""
    builder = _Builder()
    builder.light()
    builder.add(TILT, "measure.tilt", image=Socket(PHOTO))
    builder.labels({"label.skin", "label.scene"})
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

    def light(self) -> Socket:
        """Without restraint: the pairs will show how far the user goes."""
        if LIGHT not in self.graph.nodes:
            self.add(LIGHT, "measure.light", image=Socket(PHOTO), restraint=0.0)
        return Socket(LIGHT)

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
    """The graph, and which of its learners stands for what in the recipe.

    `finish`, `hold_back` and `reframe` each add to its end.
    """

    def __init__(
        self, fit: Fit, names: Mapping[int, str | None], feathers: Mapping[int, float]
    ) -> None:
        """`names` and `feathers` are by region: its key in NAMES, and its edge's radius."""
        super().__init__()
        self.fit, self.names, self.tip = fit, names, Socket(PHOTO)
        self.steps: list[str] = []
        self.selections: dict[int, Socket] = {}
        self.caution: Socket | None = None
        self.angle: Socket | None = None
        self._sliders: dict[str, tuple[int, int, Layer]] = {}
        self._masks: dict[tuple[int, bool], Socket] = {}
        labelers = {NAMES[name].labeler for name in names.values() if name}
        labels = self.labels(labelers) if labelers else None
        for region in names:
            self._add_region(region, labels, feathers[region])
        for layer, coverage, stages, _ in fit.recipe.trace(fit.samples):
            self.tip = self._add_layer(self.tip, layer, coverage, stages)

    def finish(self, finish: Finish, settings: Mapping[str, Any]) -> None:
        self._add_step(finish.title, _type_of(finish.node), **settings)

    def hold_back(self, strength: float, shadows: float, highlights: float) -> None:
        """With the shares of a photo that the edit may turn black, and white."""
        limits = {"shadows": round(shadows, 3), "highlights": round(highlights, 3)}
        self.tip = self.caution = self.add(
            "caution",
            "composite.caution",
            image=Socket(PHOTO),
            edit=self.tip,
            strength=strength,
            **limits,
        )

    def reframe(self, reframing: Reframing) -> None:
        strength = self.add("strength", "value.amount")
        self.tip = self.add(
            "result", "composite.apply", image=Socket(PHOTO), edit=self.tip, opacity=strength
        )
        if angles := reframing.angles:
            tilt = self.add(TILT, "measure.tilt", image=Socket(PHOTO))
            self.angle = self.add(
                "angle",
                "parameter.guided",
                image=Socket(PHOTO),
                guess=tilt,
                use="size",
                tolerance=1.0,
            )
            words = "photo by photo" if np.ptp(angles) > 0.2 else f"by {np.mean(angles):.1f}°"
            self._add_step(f"Straighten: {words}", "geometry.straighten", angle=self.angle)
        if crop := reframing.crop:
            ratio = Fraction(crop["ratio"]).limit_denominator(10)
            is_plain = abs(ratio / crop["ratio"] - 1) < 0.01
            words = (
                f"{ratio.numerator} by {ratio.denominator}" if is_plain else f"{crop['ratio']} by 1"
            )
            self._add_step(f"Crop: {words}", "geometry.crop_to_ratio", **crop)

    def completed(self, error: float = 0.0, untouched: float = 0.0) -> Graph:
        """With what its confidence goes by, if it was tried on pairs held out."""
        graph = self.graph.with_output(self.tip)
        if untouched and self.caution:
            for port, value in (("error", error), ("untouched", untouched)):
                graph = graph.set(Socket(self.caution.node, port), round(value, 2))
        description = f"Learned from your edits. {'. '.join(self.steps)}."
        return laid_out(replace(graph, description=description))

    def _add_step(self, name: str, kind: str, **inputs: Any) -> None:
        self.tip = self.add(name, kind, image=self.tip, **inputs)
        self.steps.append(name)

    def sliders(
        self, recipe: Recipe, pair: int, masks: Mapping[int, Array]
    ) -> dict[str, float | Curve]:
        """A pair's values, from this recipe or a refit of it. Its masks are in 8 bits.

        A region that it lacks has none.
        """
        values = {}
        for name, (step, slider, layer) in self._sliders.items():
            if layer.region is None or ((masks[layer.region] > 127) != layer.outside).any():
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
        if any(layer.region == region and layer.outside for layer in self.fit.recipe.layers):
            self._masks[region, True] = self.add(f"all but {title}", "mask.invert", mask=mask)

    def _add_layer(
        self, image: Socket, layer: Layer, coverage: Array, stages: list[Array]
    ) -> Socket:
        place, edit, is_alone = self._place(layer), image, len(layer.steps) == 1
        for step, before, after in zip(layer.steps, stages, stages[1:], strict=False):
            title = f"{place} {step.kind.title}".strip().capitalize()
            title = place if place and is_alone and not step.varies else title
            name = f"{title}: {words_for_step(step, before, after, coverage)}"
            inputs = {**step.kind.settings, **self._add_sliders(step, layer)}
            edit = self.add(name, _type_of(step.kind.node), image=edit, **inputs)
        if not is_alone:
            name = f"{place}: {words_for_change(stages[0], stages[-1], coverage)}"
        self.steps.append(name)
        if not layer.is_local:
            return edit
        name = f"{place} layer" if is_alone else name
        return self.add(name, "composite.apply", image=image, edit=edit, mask=self._mask(layer))

    def _add_sliders(self, step: Step, layer: Layer) -> dict[str, Socket]:
        # Several steps have a hue or a radius, so those are told apart by their step.
        is_ambiguous = any(slider.is_placement for slider in step.kind.sliders)
        place = f"{self._place(layer)} {step.kind.title * is_ambiguous}".strip()
        sockets = {}
        for index, slider in enumerate(step.kind.sliders):
            name = f"{place} {slider.title or slider.port.replace('_', ' ')}".strip().lower()
            guess: float | Curve | Socket = _rounded(step, index, step.numbers.mean(axis=0))
            light = self.light().node if step.varies and not layer.is_local else None
            if light and slider.estimate:
                guess = Socket(light, slider.estimate)
            sockets[slider.port] = learner = self.add(
                name,
                "parameter.guided" if step.varies else "parameter.auto",
                image=Socket(PHOTO),
                mask=None if layer.region is None else self.selections[layer.region],
                features=Socket(light, "levels") if light else None,
                guess=guess,
                use=slider.follows,
                tolerance=self._tolerance(step, index),
            )
            self._sliders[learner.node] = self.fit.steps.index(step), index, layer
        return sockets

    def _tolerance(self, step: Step, slider: int) -> float:
        """The change of a slider that makes an obvious difference to the pictures."""
        rows = self.fit.jacobian[:, self.fit.parts[self.fit.steps.index(step)]]
        rows = rows[:, step.kind.parts[slider]]
        effect = (
            np.linalg.norm(rows.reshape(*rows.shape[:2], -1, 3), axis=3).mean(axis=(0, 2)).max()
        )
        share = _OBVIOUS_DIFFERENCE / max(effect, _OBVIOUS_DIFFERENCE)
        return float(f"{step.kind.sliders[slider].unit * share:.2g}")

    def _mask(self, layer: Layer) -> Socket:
        if layer.shape is None:
            return self._masks[layer.region or 0, layer.outside]
        title = layer.shape.kind.title.lower()
        settings = layer.shape.kind.arguments(layer.shape.numbers[0].round(3))
        mask = self.add(
            f"{title} mask", _type_of(layer.shape.kind.node), image=Socket(PHOTO), **settings
        )
        return self.add(f"all but {title}", "mask.invert", mask=mask) if layer.outside else mask

    def _place(self, layer: Layer) -> str:
        if layer.shape:
            title = layer.shape.kind.title
            return f"Outside the {title.lower()}" if layer.outside else title
        if layer.region is None:
            return ""
        name = self.names[layer.region]
        if name is None:
            unnamed = [region for region, each in self.names.items() if each is None]
            name = "Selection" + (f" {unnamed.index(layer.region) + 1}" if len(unnamed) > 1 else "")
        if not layer.outside:
            return name
        return "Background" if name in ("Subject", "Selection") else f"All but {name.lower()}"


def _type_of(node: Callable[..., Any]) -> str:
    name: str = node.__node_type__.name  # type: ignore[attr-defined]
    return name


def _rounded(step: Step, slider: int, numbers: Array) -> float | Curve:
    """To about a thousandth of its unit, so that the file reads well."""
    own = step.kind.sliders[slider]
    return own.value(numbers[step.kind.parts[slider]].round(3 - round(math.log10(own.unit))))
