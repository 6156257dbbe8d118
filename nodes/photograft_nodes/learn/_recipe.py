"""A recipe: layers of steps with their numbers, and what it does to sampled pixels."""

from bisect import bisect
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from photograft.sdk import checkpoint
from photograft.values import Array, Image, Mask
from photograft_nodes.composite.apply import apply
from photograft_nodes.learn._family import EVERYWHERE, PROBE, Kind
from photograft_nodes.learn._samples import Samples
from photograft_nodes.mask import vignette
from photograft_nodes.ranges import smoothstep


@dataclass(frozen=True, eq=False)
class Step:
    kind: Kind
    numbers: Array
    """(pairs, numbers). Its rows are alike unless it varies."""
    varies: bool = False
    """Whether it was set photo by photo."""

    @classmethod
    def neutral(cls, kind: Kind, pairs: int) -> "Step":
        return cls(kind, np.tile(kind.numbers[0], (pairs, 1)))

    @property
    def is_neutral(self) -> bool:
        return bool((self.numbers == self.kind.numbers[0]).all())

    def shared(self) -> "Step":
        """With the mean of its numbers for every pair."""
        return Step(self.kind, np.tile(self.numbers.mean(axis=0), (len(self.numbers), 1)))

    def apply(self, pixels: Array, samples: Samples) -> Array:
        """On (pairs, pixels, 3). It is the node's own function, so the graph will do the same."""
        if self.kind.reads_neighbours:
            return pixels + self._from_neighbours(samples)
        if not self.varies:
            return self.render(Image(pixels)).pixels
        return np.vstack([self.render(Image(row[None]), i).pixels for i, row in enumerate(pixels)])

    def render(self, image: Image, pair: int = 0) -> Image:
        result: Image = self.kind.node(image, **self.kind.arguments(self.numbers[pair]))
        return result

    def draw(self, image: Image) -> Mask:
        """A shape's coverage of a whole picture."""
        mask: Mask = self.kind.node(image, **self.kind.arguments(self.numbers[0]))
        return mask

    def coverage(self, places: Array) -> Array:
        """That of a shape, at places (..., 3) of x, y and the frame's aspect."""
        (x, y, aspect), given = np.moveaxis(places, -1, 0), self.kind.arguments(self.numbers[0])
        if self.kind.node is vignette.vignette:
            return vignette.falloff(x - 0.5, y - 0.5, aspect, **given)
        across = (given["end_x"] - given["start_x"]) * aspect
        down = given["end_y"] - given["start_y"]
        x, y = (x - given["start_x"]) * aspect, y - given["start_y"]
        squared = across**2 + down**2 + 1e-6
        if given["spread"] == "radial":
            return smoothstep(1 - np.sqrt((x**2 + y**2) / squared))
        way = (x * across + y * down) / squared
        return smoothstep(1 - (np.abs(way) if given["spread"] == "mirrored" else way))

    def _from_neighbours(self, samples: Samples) -> Array:
        added, scale = np.zeros_like(samples.before), 1.0
        for slider, value in zip(self.kind.sliders, self.numbers[0].tolist(), strict=True):
            if not slider.tabulated:
                scale = value / PROBE
                continue
            values, table = slider.tabulated, samples.tables[f"{self.kind.title} {slider.port}"]
            low = min(max(bisect(values, value) - 1, 0), len(values) - 2)
            share = (value - values[low]) / (values[low + 1] - values[low])
            added += table[:, :, low] + share * (table[:, :, low + 1] - table[:, :, low])
        return scale * added


@dataclass(frozen=True, eq=False)
class Layer:
    """One step that is applied everywhere, or steps in a region or a shape, or outside one."""

    steps: tuple[Step, ...]
    region: int | None = None
    shape: Step | None = None
    outside: bool = False

    @property
    def is_local(self) -> bool:
        return self.region is not None or self.shape is not None

    @property
    def place(self) -> tuple[int | None, Kind | None, bool]:
        """Equal for layers that stand for the same part of the picture."""
        return self.region, self.shape.kind if self.shape else None, self.outside

    def coverage(self, places: Array, regions: Array) -> Array:
        """How far it applies to each pixel, as (..., 1)."""
        if self.shape:
            inside = self.shape.coverage(places)
        elif self.region is None:
            inside = np.ones_like(places[..., 0])
        else:
            inside = regions[..., self.region]
        return (1 - inside if self.outside else inside)[..., None]


@dataclass(frozen=True, eq=False)
class Recipe:
    layers: tuple[Layer, ...] = ()
    shapes_follow_crop: bool = False
    """Whether vignettes and gradients were laid on after cropping."""
    is_predicted: bool = False
    """Whether the differences between pairs are a learner's predictions, and so are not fitted."""

    @property
    def steps(self) -> list[Step]:
        """All that has numbers, in the order of a fit's unknowns: a shape before its steps."""
        return [s for layer in self.layers for s in (layer.shape, *layer.steps) if s]

    @property
    def edits(self) -> list[Step]:
        """The steps that are not shapes."""
        return [step for layer in self.layers for step in layer.steps]

    @property
    def regions(self) -> list[int]:
        return sorted({layer.region for layer in self.layers if layer.region is not None})

    def with_steps(self, steps: Sequence[Step | None]) -> "Recipe":
        """With others in the places of `steps`. None drops a step, and a layer left empty goes."""
        new, layers = iter(steps), []
        for layer in self.layers:
            shape = next(new) if layer.shape else None
            if kept := tuple(step for _ in layer.steps if (step := next(new))):
                layers.append(replace(layer, shape=shape, steps=kept))
        return replace(self, layers=tuple(layers))

    def replacing(self, old: Step, new: Step | None) -> "Recipe":
        return self.with_steps([new if step is old else step for step in self.steps])

    def only(self, pairs: Sequence[int]) -> "Recipe":
        return self.with_steps([replace(s, numbers=s.numbers[list(pairs)]) for s in self.steps])

    def typical(self) -> "Recipe":
        """For one more pair, of which nothing is known yet."""
        means = [replace(s, numbers=s.numbers.mean(axis=0, keepdims=True)) for s in self.steps]
        return self.with_steps(means)

    def places(self, samples: Samples) -> Array:
        return samples.places[:, :, int(self.shapes_follow_crop)]

    def trace(self, samples: Samples) -> Iterator[tuple[Layer, Array, list[Array], Array]]:
        """Each layer, its coverage, its pixels before and after each step, and its result."""
        pixels = samples.before
        for layer in self.layers:
            stages = [pixels]
            for step in layer.steps:
                stages.append(step.apply(stages[-1], samples))
            coverage = layer.coverage(self.places(samples), samples.regions)
            pixels = pixels + coverage * (stages[-1] - pixels) if layer.is_local else stages[-1]
            yield layer, coverage, stages, pixels

    def apply(self, samples: Samples) -> Array:
        return [samples.before, *(pixels for *_, pixels in self.trace(samples))][-1]

    def render(self, image: Image, masks: Mapping[int, Array]) -> Image:
        """The first pair's edit on a whole picture, with a mask for each region."""
        for layer in self.layers:
            edit = image
            for step in layer.steps:
                edit = step.render(edit)
            if layer.is_local:
                inside = layer.shape.draw(image) if layer.shape else Mask(masks[layer.region or 0])
                edit = apply(edit, image, inside) if layer.outside else apply(image, edit, inside)
            image = edit
        return image

    def tabulate(
        self, image: Image, at: tuple[Array, ...], kinds: Collection[str]
    ) -> dict[str, Array]:
        """What the kinds with these titles would add to some pixels of the first pair's picture.

        Each is measured where it stands in the recipe, on what the steps before it have made.
        """
        tables, wanted = {}, [kind for kind in EVERYWHERE if kind.title in kinds]
        present = {e.steps[0].kind.title: e.steps[0] for e in self.layers if not e.is_local}
        for kind in EVERYWHERE[: EVERYWHERE.index(wanted[-1]) + 1] if wanted else ():
            checkpoint()
            for slider in (s for s in kind.sliders if s.tabulated and kind in wanted):
                neutral = kind.arguments(kind.numbers[0])
                neutral |= {s.port: PROBE for s in kind.sliders if not s.tabulated}
                added = [
                    kind.node(image, **neutral | {slider.port: value}).pixels[at] - image.pixels[at]
                    for value in slider.tabulated
                ]
                tables[f"{kind.title} {slider.port}"] = np.stack(added, axis=1)[None]
            if step := present.get(kind.title):
                image = step.render(image)
        return tables
