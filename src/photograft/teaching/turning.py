"""Keeping answers and steps on the same things when a sidecar turns or mirrors their photo."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from photograft.engine.context import Photo
from photograft.engine.graph import Node
from photograft.values import Array, Image, Labels, Mask, PhotoMap, Prompts, Region, Stroke, Strokes

_POSITIONS = ("x", "y"), ("start_x", "start_y"), ("end_x", "end_y")
_EDGES = "crop_left", "crop_top", "crop_right", "crop_bottom"


def sidecar_turn(photo: Photo | None) -> PhotoMap:
    """How a photo is turned from the picture that its identity names. Only a file can be."""
    orientation: PhotoMap = getattr(photo, "orientation", PhotoMap())
    return orientation


def is_anchored(value: object) -> bool:
    """Whether it stays on the same things in the photo, however that is cropped."""
    if isinstance(value, Strokes):
        return all(stroke.on_photo for stroke in value.strokes)
    if isinstance(value, Mask):
        return value.made_on is not None
    return not isinstance(value, Labels | Prompts)


def is_tied_to_frame(node: Node) -> bool:
    """Whether its settings name places in its picture, and not in the photo."""
    anchor = node.type.input_for("on_photo")
    if any(node.type.input_for(x) for x, _ in _POSITIONS) and not (anchor and node.setting(anchor)):
        return True
    return not all(map(is_anchored, node.settings.values()))


def turned_settings(node: Node, by: PhotoMap) -> dict[str, Any]:
    """Those of a node's settings that change when its picture is turned, with their new values."""
    ports = {name: port for name, port in node.type.inputs.items() if name not in node.wires}
    names = {port.role: name for name, port in ports.items() if port.role and port.is_setting}
    old = {role: node.setting(name) for role, name in names.items()}
    new: dict[str, float] = {}
    for x, y in _POSITIONS:
        if x in old and y in old:
            new[x], new[y] = by.points((old[x], old[y]))[0]
    if old.keys() >= {*_EDGES}:
        new |= zip(_EDGES, _frame([old[edge] for edge in _EDGES], by), strict=True)
    if old.keys() >= {"width", "height"} and not by.matrix[0, 0]:
        new["width"], new["height"] = old["height"], old["width"]
    if np.linalg.det(by.matrix) < 0:
        new |= {role: -old[role] for role in ("angle", "straighten") if role in old}
    marks = {name: turned(node.settings[name], by) for name in ports.keys() & node.settings.keys()}
    settings = marks | {names[role]: round(float(value), 8) for role, value in new.items()}
    return {name: value for name, value in settings.items() if value != node.setting(name)}


def turned(answer: Any, by: PhotoMap) -> Any:
    """Through a map of right angles and mirrors, with no loss. Other types stay as they are."""
    match answer:
        case Mask():
            return Mask(
                _array(answer.coverage, by),
                answer.prompts.moved(by),
                None if answer.unprompted is None else _array(answer.unprompted, by),
                tuple(replace(each, stroke=_stroke(each.stroke, by)) for each in answer.painted),
                turned(answer.found, by),
                # The photo has turned, and so has the image of it that the coverage spans.
                answer.made_on and by.inverse.then(answer.made_on).then(by),
            )
        case Strokes():
            return Strokes(tuple(_stroke(each, by) for each in answer.strokes))
        case Prompts():
            return answer.moved(by)
        case Image():
            alpha = None if answer.alpha is None else _array(answer.alpha, by)
            return answer.changed(pixels=_array(answer.pixels, by), alpha=alpha)
        case Labels():
            return Labels(tuple(_region(each, by) for each in answer.regions))
    return answer


def _array(array: Array, by: PhotoMap) -> Array:
    linear = by.matrix[:2, :2].astype(int)
    across, down = linear.sum(axis=1)
    return np.ascontiguousarray((array if linear[0, 0] else array.swapaxes(0, 1))[::down, ::across])


def _stroke(stroke: Stroke, by: PhotoMap) -> Stroke:
    """A turn leaves the diagonal as it is, and so the diameter."""
    moved = replace(stroke, on_photo=True).laid_on(by, (1, 1))
    return replace(stroke, points=moved.points, source=moved.source)


def _frame(edges: ArrayLike, by: PhotoMap) -> tuple[float, float, float, float]:
    left, top, right, bottom = np.sort(by.points(edges), axis=0).ravel().tolist()
    return left, top, right, bottom


def _region(region: Region, by: PhotoMap) -> Region:
    return replace(
        region,
        coverage=_array(region.coverage, by),
        frame=_frame(region.frame, by),
        points=None if region.points is None else by.points(region.points),
    )
