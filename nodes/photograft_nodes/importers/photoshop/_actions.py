"""What was done to a photo, in our own terms: repeats merged, and several photos' aligned."""

import math
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any, TypeAlias

import numpy as np

from photograft.values import Curve
from photograft_nodes.importers.photoshop._selection import Selection


@dataclass(frozen=True)
class Part:
    """One node. Its settings tell it from others of its type; its values can be learned."""

    type: str
    values: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def signature(self) -> Hashable:
        return self.type, *self.settings.items()


@dataclass
class Action:
    """A command or a layer: some steps, whose result is blended in through a mask."""

    name: str
    steps: "list[Part | Action]" = field(default_factory=list)
    selection: Selection | None = None
    inverted: bool = False
    """Whether the mask is the opposite of the selection, which without one is to hide all."""
    brushed: bool = False
    softness: float = 0.0
    opacity: float = 1.0
    blend: str = "normal"

    @property
    def signature(self) -> Hashable:
        return self.name, self.blend, self.selection is None, self.inverted


Step: TypeAlias = Part | Action
Column: TypeAlias = dict[int, Any]
"""The same step in each of the demonstrations that have it, by their number."""


def aligned(sequences: Mapping[int, Sequence[Step]]) -> list[Column]:
    """One order that holds every sequence, with like steps side by side."""
    columns: list[Column] = []
    for number, steps in sequences.items():
        known = [next(iter(column.values())).signature for column in columns]
        matcher = SequenceMatcher(None, known, [step.signature for step in steps], autojunk=False)
        for tag, start, end, first, last in reversed(matcher.get_opcodes()):
            if tag == "equal":
                for column, step in zip(columns[start:end], steps[first:last], strict=True):
                    column[number] = step
            else:
                columns[end:end] = [{number: step} for step in steps[first:last]]
    return columns


def merged(steps: Sequence[Step]) -> list[Step]:
    """With each run of the same adjustment or brush, in the same selection, as one."""
    result: list[Step] = []
    for step in steps:
        if isinstance(step, Action):
            step = replace(step, steps=merged(step.steps))
            if result and isinstance(last := result[-1], Action) and (both := _joined(last, step)):
                step = replace(step, steps=both)
                result.pop()
        result.append(step)
    return result


def _joined(first: Action, second: Action) -> list[Step] | None:
    plain = first.opacity == 1 and first.blend == "normal" and not first.brushed
    if not plain or replace(first, steps=[]) != replace(second, steps=[]):
        return None
    parts: dict[Hashable, Part] = {}
    for part in first.steps + second.steps:
        if not isinstance(part, Part):
            return None
        if earlier := parts.get(part.signature):
            if (values := _composed(part.type, earlier.values, part.values)) is None:
                return None
            part = replace(part, values=values)
        parts[part.signature] = part
    # A channel's curve and that of all channels cannot change places.
    ordered = first.name in ("curves", "levels") and len(parts) > 1
    return None if ordered else [*parts.values()]


def _composed(kind: str, a: Mapping[str, Any], b: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The values of one node that does what two do in a row, or nearly."""
    if kind.startswith("paint."):
        return a if a == b else None
    if kind == "adjust.levels":
        if (a["output_black"], a["output_white"]) != (0, 1) or (a["gamma"] != 1 and b["black"]):
            return None
        ends = {
            end: a["black"] + (a["white"] - a["black"]) * b[end] ** a["gamma"]
            for end in ("black", "white")
        }
        return {**b, **ends, "gamma": a["gamma"] * b["gamma"]}
    if kind not in _COMPOSE:
        return None
    both = {
        name: (_saturations if name == "saturation" else _COMPOSE[kind])(a[name], b[name])
        for name in a
    }
    # Sums are true only of moderate values, and must stay within the sliders.
    summed = _COMPOSE[kind] is operator.add and kind != "adjust.exposure"
    too_far = summed and any(abs(v) > (180 if name == "hue" else 1) for name, v in both.items())
    return None if too_far else both


def _saturations(a: float, b: float) -> float:
    gain = math.prod(1 + s if s < 0 else 1 / max(1 - s, 0.01) for s in (a, b))
    return gain - 1 if gain < 1 else 1 - 1 / gain


def _curves(a: Curve, b: Curve) -> Curve:
    inputs = np.linspace(0, 1, 17)
    return Curve(tuple(zip(inputs.tolist(), b(a(inputs)).clip(0, 1).tolist(), strict=True)))


_COMPOSE: dict[str, Callable[[Any, Any], Any]] = {
    "adjust.curves": _curves,
    "filter.gaussian_blur": math.hypot,
    "adjust.exposure": operator.add,
    "adjust.brightness_contrast": operator.add,
    "adjust.colour_balance": operator.add,
    "adjust.hue_saturation": operator.add,
}
