"""The installed nodes that can be a step by themselves, grouped by what they are for.

Nothing lists the nodes. One falls into place by its family and by the words that describe it.
"""

import re
from collections.abc import Iterable
from typing import Any

from photograft.editor.model.display.wording import title_of, type_title
from photograft.engine.declare import NodeType
from photograft.engine.ports import REQUIRED, fits
from photograft.values import Image, Mask

EFFECTS, GEOMETRY, SELECTION = "Effects", "Geometry", "Selection"

_PURPOSES = {
    "Light": "exposure auto brightness shadows whites curves levels luminosity contrast "
    "lighten darken expose highlights midtones tones",
    "Colour": "white vibrance saturation hue colour monochrome tint channel lut colours color",
    "Detail": "clarity dehaze sharpen unsharp denoise texture detail haze",
    "Blur": "gaussian lens blur soften",
    EFFECTS: "noise grain vignette glow invert threshold",
}
"""The words that tell each purpose. Those of the most used nodes come first."""
_TOLD_BY_WORDS = "adjust", "filter"
_FAMILIES = {"geometry": GEOMETRY, "mask": SELECTION}
_NOT_STEPS = "composite", "cutout", "flow", "generate", "paint", "save", "value"
"""These families have tools of their own, or only make sense wired in a graph."""


def by_purpose(types: Iterable[NodeType]) -> dict[str, list[NodeType]]:
    """A plug-in's own family is a purpose of that name, after the others."""
    groups: dict[str, list[NodeType]] = {name: [] for name in (*_PURPOSES, *_FAMILIES.values())}
    steps = (kind for kind in types if _is_a_step(kind))
    for kind in sorted(steps, key=lambda kind: (_place(kind), type_title(kind))):
        groups.setdefault(purpose_of(kind), []).append(kind)
    return {purpose: kinds for purpose, kinds in groups.items() if kinds}


def is_grade(kind: NodeType) -> bool:
    """Whether it is a step that changes how a picture looks, and leaves all in its place."""
    return _is_a_step(kind) and purpose_of(kind) in _PURPOSES


def purpose_of(kind: NodeType) -> str:
    return _place(kind)[0]


def _place(kind: NodeType) -> tuple[str, int]:
    """Its purpose, and its rank there, by the first word of its name or help that tells one."""
    family, _, name = kind.name.rpartition(".")
    if family and family not in _TOLD_BY_WORDS:
        return _FAMILIES.get(family) or title_of(family), 0
    named = re.findall("[a-z]+", name.lower())
    for word in [*named, *re.findall("[a-z]+", kind.summary.lower())]:
        for purpose, words in _PURPOSES.items():
            if word in (known := words.split()):
                return purpose, known.index(word) if word in named else len(known)
    return EFFECTS, len(_PURPOSES[EFFECTS].split())


def _is_a_step(kind: NodeType) -> bool:
    """Whether it changes a picture, or for a mask's node a selection, and needs nothing else."""
    family = kind.name.rpartition(".")[0]
    changed: Any = Mask if _FAMILIES.get(family) == SELECTION else Image
    needed = [p.type for p in kind.inputs.values() if p.default is REQUIRED and not p.derived_by]
    gives = kind.outputs.get(kind.main_output)
    suits = len(needed) == 1 and fits(changed, needed[0]) and fits(gives, changed)
    return suits and family not in _NOT_STEPS
