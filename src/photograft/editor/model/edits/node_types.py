"""The only place where the editor names particular nodes and graphs: those that it builds with.

It sets their inputs by name, as any graph file does. Other nodes it knows by types and roles.
"""

from typing import Any

from photograft.engine.declare import FunctionType, NodeType
from photograft.engine.registry import installed
from photograft.values import Colour, Curve, Mask, Strokes

EMPTY_GRAPH = "convert"
PHOTO = "load.photo"
APPLY = "composite.apply"
APPLY_IMAGE, APPLY_EDIT, APPLY_MASK = "image", "edit", "mask"
"""Its inputs."""

LEARNERS: dict[Any, str] = {
    Mask: "select.deep",
    Strokes: "strokes.transfer",
    **dict.fromkeys((float, Colour, Curve), "parameter.auto"),
}
FACE_LABELER, SCENE_LABELER, LABEL_CORRECTIONS = "label.face", "label.scene", "label.merge"

FILL_OUTLINE, PAINT_MASK, CUT_OUT = "mask.polygon", "paint.mask", "cutout.deep"
BRUSHES = {
    "paint": "paint.colour",
    "dodge": "paint.dodge",
    "burn": "paint.burn",
    "blur": "paint.blur",
    "clone": "paint.clone",
    "heal": "paint.heal",
}
REFRAMING = "geometry."
"""After a node of this category, things are no longer where they were in the photo."""
ADJUSTMENTS = {"Tone and colour": "adjust.", "Filter": "filter.", "Geometry": REFRAMING}
SELECTION_CHANGES = "mask."

SKETCH, SEARCH, PICK, PART = "sketch.draw", "search.deep", "search.pick", "parts/part"
INDEXERS = "photograft.indexers"


def kind(name: str) -> NodeType:
    return installed()[name]


def call(name: str, **inputs: Any) -> Any:
    """A node's plain function, outside any graph."""
    found = kind(name)
    assert isinstance(found, FunctionType)
    return found.stage.function(**inputs)
