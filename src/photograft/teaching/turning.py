"""Keeping answers and steps on the same things when a sidecar turns or mirrors their photo."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from photograft.engine.context import Photo
from photograft.engine.graph import Node
from photograft.values import Array, Image, Labels, Mask, PhotoMap, Prompts, Region, Stroke, Strokes

_POSITIONS = ("x", "y"), ("start_x", "start_y"), ("end_x", "end_y")
_CORNERS = {"top_left": (0, 0), "top_right": (1, 0), "bottom_right": (1, 1), "bottom_left": (0, 1)}
_MOVES = ("shift_x", "shift_y"), ("source_x", "source_y")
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


def may_not_follow(node: Node) -> bool:
    """Whether a turn may leave it misplaced. A margin or a stretch has no role to turn by."""
    if is_tied_to_frame(node):
        return True
    numbers = (port for port in node.type.inputs.values() if port.type is float and not port.role)
    is_set = (
        port.name in node.wires or node.setting(port.name) != port.default for port in numbers
    )
    return node.type.name.startswith("geometry.") and any(is_set)


def turned_settings(node: Node, by: PhotoMap) -> dict[str, Any]:
    """Those of a node's settings that change when its picture is turned, with their new values."""
    ports = {name: port for name, port in node.type.inputs.items() if name not in node.wires}
    names = {port.role: name for name, port in ports.items() if port.role and port.is_setting}
    old = {role: node.setting(name) for role, name in names.items()}
    new = _turned_numbers(old, by)
    settings = {
        name: turned(node.settings[name], by) for name in ports.keys() & node.settings.keys()
    }
    settings |= {names[role]: round(float(value), 8) for role, value in new.items()}
    if node.type.name == "geometry.turn" and "quarters" in ports and _mirrors(by):
        settings["quarters"] = -node.setting("quarters")
    if node.type.name == "geometry.flip" and "direction" in ports and not by.matrix[0, 0]:
        is_across = node.setting("direction") == "horizontal"
        settings["direction"] = "vertical" if is_across else "horizontal"
    return {name: value for name, value in settings.items() if value != node.setting(name)}


def _turned_numbers(old: dict[str, Any], by: PhotoMap) -> dict[str, float]:
    """Both are by role."""
    new: dict[str, float] = {}
    linear = by.matrix[:2, :2]
    # Without a shift, the pivot lies in a pasted part, which has not turned.
    for x, y in (*_POSITIONS, *[("pivot_x", "pivot_y")] * ("shift_x" in old)):
        if x in old and y in old:
            new[x], new[y] = by.points((old[x], old[y]))[0]
    for x, y in _MOVES:
        if x in old and y in old:
            new[x], new[y] = linear @ (old[x], old[y])
    if all(f"{corner}_{axis}" in old for corner in _CORNERS for axis in "xy"):
        corner_at = {place: corner for corner, place in _CORNERS.items()}
        for corner, place in _CORNERS.items():
            to = corner_at[tuple(by.points(place)[0])]
            new[f"{to}_x"], new[f"{to}_y"] = linear @ (old[f"{corner}_x"], old[f"{corner}_y"])
    if old.keys() >= {*_EDGES}:
        new |= zip(_EDGES, _frame([old[edge] for edge in _EDGES], by), strict=True)
    if old.keys() >= {"width", "height"} and not by.matrix[0, 0]:
        new["width"], new["height"] = old["height"], old["width"]
    if _mirrors(by):
        new |= {role: -old[role] for role in ("angle", "straighten") if role in old}
    return new


def _mirrors(by: PhotoMap) -> bool:
    return bool(np.linalg.det(by.matrix) < 0)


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
