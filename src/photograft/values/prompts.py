"""What a person does to point a thing out: clicks, boxes, lassos and scribbles."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

import msgspec
import numpy as np

from photograft.values.base import Setting
from photograft.values.photo_map import PhotoMap
from photograft.values.settings import Point

PromptKind = Literal["click", "box", "lasso", "scribble"]


@dataclass(frozen=True)
class Prompt:
    """One gesture that selects a thing, or with `erases` leaves it out.

    Parameters
    ----------
    kind
        A box is given by two opposite corners, and a lasso is a loose loop around the thing.
    points
        Positions, as fractions of the photo.
    diameter
        Of a click or a scribble, as a length. What lies under it always obeys it.
    extent
        Steps from the likeliest reading to a larger whole (above 0) or a smaller part (below).

    Examples
    --------
    >>> Prompts().plus(Prompt("click", ((0.4, 0.6),))).stepped(-1).items[0].extent
    -1
    """

    kind: PromptKind
    points: tuple[Point, ...]
    diameter: float = 0.004
    erases: bool = False
    extent: int = 0

    def __post_init__(self) -> None:
        if self.kind not in get_args(PromptKind):
            raise ValueError(f"a prompt is a click, a box, a lasso or a scribble, not {self.kind}")
        if not self.points or not np.isfinite(self.points).all():
            raise ValueError("a prompt needs at least one point, and finite ones")
        if not 0 < self.diameter < math.inf:
            raise ValueError("a prompt's diameter must be above 0")
        object.__setattr__(self, "points", tuple((float(x), float(y)) for x, y in self.points))


@dataclass(frozen=True)
class Prompts(Setting, tag="photograft.prompts"):
    """Prompts in the order in which they were made."""

    items: tuple[Prompt, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not self.items

    def plus(self, prompt: Prompt) -> Self:
        return replace(self, items=(*self.items, prompt))

    def moved(self, by: PhotoMap) -> Self:
        """With every point taken through a map."""
        items = (replace(p, points=tuple(map(tuple, by.points(p.points)))) for p in self.items)
        return replace(self, items=tuple(items))

    def stepped(self, steps: int) -> Self:
        """With the last prompt meaning a larger whole, or for negative steps a smaller part."""
        last = (replace(each, extent=each.extent + steps) for each in self.items[-1:])
        return replace(self, items=(*self.items[:-1], *last))

    @classmethod
    def from_json(cls, raw: Any) -> Self:
        return cls(msgspec.convert(raw, tuple[Prompt, ...]))

    def to_json(self) -> Any:
        serialised = msgspec.to_builtins(self.items)
        return [{name: item for name, item in prompt.items() if item} for prompt in serialised]
