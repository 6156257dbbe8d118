"""Keeping an answer on the same things when a sidecar turns or mirrors its photo."""

from dataclasses import replace
from typing import Any

import numpy as np

from photograft.engine.context import Photo
from photograft.values import Array, Labels, Mask, PhotoMap, Prompts, Region, Stroke, Strokes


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
        case Labels():
            return Labels(tuple(_region(each, by) for each in answer.regions))
    return answer


def _array(array: Array, by: PhotoMap) -> Array:
    linear = by.matrix[:2, :2].astype(int)
    across, down = linear.sum(axis=1)
    return np.ascontiguousarray((array if linear[0, 0] else array.T)[::down, ::across])


def _stroke(stroke: Stroke, by: PhotoMap) -> Stroke:
    """A turn leaves the diagonal as it is, and so the diameter."""
    moved = replace(stroke, on_photo=True).laid_on(by, (1, 1))
    return replace(stroke, points=moved.points, source=moved.source)


def _region(region: Region, by: PhotoMap) -> Region:
    left, top, right, bottom = np.sort(by.points(region.frame), axis=0).ravel().tolist()
    return replace(
        region,
        coverage=_array(region.coverage, by),
        frame=(left, top, right, bottom),
        points=None if region.points is None else by.points(region.points),
    )
