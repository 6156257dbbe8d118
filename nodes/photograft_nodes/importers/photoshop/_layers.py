"""Photoshop's Layers panel."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from photograft_nodes.importers.photoshop._actions import Action, Step
from photograft_nodes.importers.photoshop._script import Descriptor, Target
from photograft_nodes.importers.photoshop._selection import NotCarriedError


@dataclass(eq=False)
class Layer:
    """One of pixels is taken to start as all that lies below it. A foreign one is left out."""

    kind: Literal["pixels", "empty", "adjustment", "foreign"]
    action: Action = field(default_factory=lambda: Action("layer"))
    name: str = ""
    identifier: Any = None
    settings: Descriptor = field(default_factory=Descriptor)
    visible: bool = True
    on_mask: bool = False
    """Whether edits go to its mask."""
    clipped: bool = False
    """Whether it shows only where, and as far as, the layer below it does."""

    @property
    def is_plain(self) -> bool:
        """Whether it hides all that lies below it."""
        return self.kind == "pixels" and self.action == Action("layer", self.action.steps)

    @property
    def is_masked(self) -> bool:
        return bool(self.action.selection or self.action.inverted or self.action.brushed)

    @property
    def steps(self) -> list[Step]:
        """What it adds to the picture."""
        action = self.action
        hidden = action.inverted and not (action.selection or action.brushed)
        shows = self.visible and not hidden and self.kind in ("pixels", "adjustment")
        return [action] if shows and (action.steps or action.blend != "normal") else []


class Layers:
    def __init__(self) -> None:
        self.stack = [Layer("pixels", name="Background")]
        self.active = self.stack[0]
        self.also_selected: list[Layer] = []
        self._made: Counter[str] = Counter()

    @property
    def steps(self) -> list[Step]:
        bases: list[Layer] = []
        for layer in self.stack:
            if layer.clipped and bases:
                action = replace(bases[-1].action, steps=bases[-1].action.steps + layer.steps)
                bases[-1] = replace(bases[-1], action=action)
            else:
                bases.append(layer)
        return bases[0].action.steps + [step for layer in bases[1:] for step in layer.steps]

    @property
    def selected(self) -> list[Layer]:
        """From the bottom up."""
        others = [layer for layer in self.stack if layer in (self.active, *self.also_selected)]
        return others if self.active in self.stack else [*others, self.active]

    def base_of(self, layer: Layer) -> Layer:
        """The one that a clipped layer shows through."""
        below = self.stack[: self.stack.index(layer)] if layer in self.stack else []
        return next((each for each in reversed(below) if not each.clipped), layer)

    @property
    def above(self) -> list[Layer]:
        return self.stack[self.stack.index(self.active) + 1 :] if self.active in self.stack else []

    def add(self, layer: Layer, title: str = "Layer") -> None:
        """Above the active one, and under the name that Photoshop would give it."""
        if not layer.name:
            self._made[title] += 1
            layer.name = f"{title} {self._made[title]}"
        self.stack.insert(len(self.stack) - len(self.above), layer)
        self.active, self.also_selected = layer, []

    def find_all(self, target: Target) -> list[Layer]:
        """A command that names no layer acts on all that are selected."""
        return self.selected if target[1:] == ("Enumerated", "targetEnum") else [self.find(target)]

    def select(self, layers: list[Layer], modifier: Any = None) -> None:
        """As by a click, or with Ctrl or Shift held."""
        if modifier == "addToSelection":
            layers = [*self.selected, *layers]
        elif modifier == "addToSelectionContinuous":
            ends = [i for i, each in enumerate(self.stack) if each in (self.active, *layers)]
            layers = [*self.selected, *self.stack[ends[0] : ends[-1] + 1], *layers]
        elif modifier == "removeFromSelection":
            layers = [each for each in self.selected if each not in layers] or self.selected
        *self.also_selected, self.active = layers

    def find(self, target: Target, identifiers: Any = None) -> Layer:
        place = len(self.stack) - len(self.above) - 1
        places = {"forwardEnum": place + 1, "backwardEnum": place - 1, "front": -1}
        match target:
            case (_, "Enumerated", "targetEnum") | (_, "" | "Class", _):
                return self.active
            case (_, _, "background" | "back") | (_, "Index", 0):
                return self.stack[0]
            case _, "Enumerated", str(way) if way in places:
                return self.stack[places[way] % len(self.stack)]
            case _, "Index", float(index) if 0 < index < len(self.stack):
                return self.stack[int(index)]
        known = identifiers if isinstance(identifiers, list) else [target.value]
        by_name = [layer for layer in self.stack if layer.name == target.value]
        by_number = [
            layer
            for layer in by_name or self.stack
            if isinstance(layer.identifier, float) and layer.identifier in known
        ]
        # With several layers selected, the numbers are those of them all.
        if found := (by_number if by_name or len(known) == 1 else []) or by_name:
            return found[-1]
        if len(self.stack) == 1:
            return self.stack[0]
        raise NotCarriedError(f"it is unclear which layer '{target.value}' is")

    def remove(self, layer: Layer) -> None:
        if layer not in self.stack[1:]:
            raise NotCarriedError("that layer cannot be removed from the graph")
        if self.active is layer:
            self.active = self.stack[self.stack.index(layer) - 1]
        self.stack.remove(layer)

    def merge(self) -> None:
        """The selected layers into the lowest of them, or a single one into the one below."""
        selected, self.also_selected = self.selected, []
        places = [index for index, layer in enumerate(self.stack) if layer in selected]
        if len(selected) > 1 and (not places or places[-1] - places[0] >= len(selected)):
            raise NotCarriedError("the layers are kept apart")
        self.active = selected[-1]
        for _ in selected[1:] or selected:
            self._merge_down()

    def _merge_down(self) -> None:
        upper = self.active
        self.remove(upper)
        if self.active.kind != "pixels":
            self.add(upper)
            raise NotCarriedError("the layers are kept apart")
        self.active.action.steps += upper.steps

    def flatten(self) -> None:
        self.active = Layer("pixels", Action("layer", self.steps), "Background")
        self.stack, self.also_selected = [self.active], []
