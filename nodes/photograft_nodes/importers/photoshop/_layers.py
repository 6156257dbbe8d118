"""Photoshop's Layers panel."""

from collections import Counter
from dataclasses import dataclass, field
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
        self._made: Counter[str] = Counter()

    @property
    def steps(self) -> list[Step]:
        return self.stack[0].action.steps + [s for layer in self.stack[1:] for s in layer.steps]

    @property
    def above(self) -> list[Layer]:
        return self.stack[self.stack.index(self.active) + 1 :] if self.active in self.stack else []

    def add(self, layer: Layer, title: str = "Layer") -> None:
        """Above the active one, and under the name that Photoshop would give it."""
        if not layer.name:
            self._made[title] += 1
            layer.name = f"{title} {self._made[title]}"
        self.stack.insert(len(self.stack) - len(self.above), layer)
        self.active = layer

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
        for layer in reversed(self.stack):
            by_number = isinstance(layer.identifier, float) and layer.identifier in known
            if by_number or layer.name == target.value or len(self.stack) == 1:
                return layer
        raise NotCarriedError(f"it is unclear which layer '{target.value}' is")

    def remove(self, layer: Layer) -> None:
        if layer not in self.stack[1:]:
            raise NotCarriedError("that layer cannot be removed from the graph")
        if self.active is layer:
            self.active = self.stack[self.stack.index(layer) - 1]
        self.stack.remove(layer)

    def merge_down(self) -> None:
        upper = self.active
        self.remove(upper)
        if self.active.kind != "pixels":
            self.add(upper)
            raise NotCarriedError("the layers are kept apart")
        self.active.action.steps += upper.steps

    def flatten(self) -> None:
        self.active = Layer("pixels", Action("layer", self.steps), "Background")
        self.stack = [self.active]
