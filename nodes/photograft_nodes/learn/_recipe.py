"""A recipe: layers of steps with their numbers, and what it does to sampled pixels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from photograft.values import Array, Image
from photograft_nodes.learn._family import BLUR, TONE_MAP, Kind
from photograft_nodes.learn._samples import RADII, Samples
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

    def shared(self) -> "Step":
        """With the mean of its numbers for every pair."""
        return Step(self.kind, np.tile(self.numbers.mean(axis=0), (len(self.numbers), 1)))

    def apply(self, pixels: Array, samples: Samples) -> Array:
        """On (pairs, pixels, 3). It is the node's own function, so the graph will do the same."""
        if self.kind.looks_around:
            return pixels + self._from_neighbours(samples)
        if not self.varies:
            return self.render(Image(pixels)).pixels
        return np.vstack([self.render(Image(row[None]), i).pixels for i, row in enumerate(pixels)])

    def render(self, image: Image, pair: int = 0) -> Image:
        result: Image = self.kind.node(image, **self.kind.arguments(self.numbers[pair]))
        return result

    def draw(self, image: Image) -> Array:
        """A shape's coverage of a whole picture."""
        coverage: Array = self.kind.node(image, **self.kind.arguments(self.numbers[0])).coverage
        return coverage

    def coverage(self, places: Array) -> Array:
        """That of a shape, at places (..., 3) of x, y and the frame's aspect."""
        (x, y, aspect), given = np.moveaxis(places, -1, 0), self.kind.arguments(self.numbers[0])
        if self.kind.node is vignette.vignette:
            return vignette.falloff(x - 0.5, y - 0.5, aspect, **given)
        across, down = (
            (given["end_x"] - given["start_x"]) * aspect,
            given["end_y"] - given["start_y"],
        )
        x, y, squared = (
            (x - given["start_x"]) * aspect,
            y - given["start_y"],
            across**2 + down**2 + 1e-6,
        )
        if given["spread"] == "radial":
            return smoothstep(1 - np.sqrt((x**2 + y**2) / squared))
        way = (x * across + y * down) / squared
        return smoothstep(1 - (np.abs(way) if given["spread"] == "mirrored" else way))

    def _from_neighbours(self, samples: Samples) -> Array:
        given = self.kind.arguments(self.numbers[0])
        if self.kind.node is TONE_MAP.node:
            amounts = np.array([given["shadows"], given["highlights"]], np.float32)
            lifted: Array = amounts @ samples.tone_mapped
            return lifted
        place = float(np.interp(given["radius"], RADII, range(len(RADII))))
        low = min(int(place), len(RADII) - 2)
        nearer, further = samples.blurred[:, :, low], samples.blurred[:, :, low + 1]
        softening: Array = nearer + (place - low) * (further - nearer)
        return softening if self.kind.node is BLUR.node else -given["amount"] * softening


@dataclass(frozen=True, eq=False)
class Layer:
    """Steps that are applied everywhere, or in a region or a shape, or outside one."""

    steps: tuple[Step, ...]
    region: int | None = None
    shape: Step | None = None
    outside: bool = False

    @property
    def is_local(self) -> bool:
        return self.region is not None or self.shape is not None

    def coverage(self, places: Array, regions: Array) -> Array:
        """(..., 1)"""
        if self.shape:
            inside = self.shape.coverage(places)
        else:
            inside = (
                np.ones_like(places[..., 0]) if self.region is None else regions[..., self.region]
            )
        return (1 - inside if self.outside else inside)[..., None]


@dataclass(frozen=True, eq=False)
class Recipe:
    layers: tuple[Layer, ...] = ()
    shapes_follow_crop: bool = False
    """Whether vignettes and gradients were laid on after cropping."""

    @property
    def steps(self) -> list[Step]:
        """All that has numbers, in the order of a fit's unknowns: a shape before its steps."""
        return [s for layer in self.layers for s in (layer.shape, *layer.steps) if s]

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
        """The first pair's edit on a whole picture, with a mask of its size for each region."""
        for layer in self.layers:
            edit = image
            for step in layer.steps:
                edit = step.render(edit)
            if layer.is_local:
                inside = layer.shape.draw(image) if layer.shape else masks[layer.region or 0]
                weight = (1 - inside if layer.outside else inside)[..., None]
                edit = Image(image.pixels + weight * (edit.pixels - image.pixels))
            image = edit
        return image


def merged(recipe: Recipe) -> Recipe:
    """With one layer for each region, where nothing global or shaped comes between its steps."""
    layers: list[Layer] = []
    for layer in recipe.layers:
        run = len(layers)
        while run and layers[run - 1].region is not None:
            run -= 1
        same = [
            index
            for index, other in enumerate(layers[run:], run)
            if (other.region, other.outside) == (layer.region, layer.outside)
            and not other.steps[0].kind.looks_around
        ]
        if same:
            layers[same[0]] = replace(layer, steps=layers[same[0]].steps + layer.steps)
        else:
            layers.append(layer)
    return replace(recipe, layers=tuple(layers))
