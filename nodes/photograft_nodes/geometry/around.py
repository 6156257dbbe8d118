"""Framing a subject, so that every photo of a catalogue is cropped and padded alike."""

import math
from typing import Annotated, Literal, TypeAlias

from photograft.sdk import Range, node
from photograft.values import Image, Mask, Window
from photograft_nodes.geometry.frame import Edges, cropped_to, extend

Proportions: TypeAlias = Literal[
    "uncropped", "tight", "1:1", "4:5", "3:4", "2:3", "9:16", "5:4", "4:3", "3:2", "16:9"
]

_VISIBLE = 0.25


@node("geometry.crop_to_mask")
def crop_to_mask(
    image: Image,
    mask: Mask,
    proportions: Proportions = "tight",
    padding: Annotated[float, Range(0, 0.4)] = 0.08,
    edges: Edges = "transparent",
) -> Image:
    """Centre what is masked in a frame of these proportions, as width to height.

    `padding` is the least share of the frame that is left free on each side. Where the photo's
    border cuts the subject off, as below a portrait, the frame ends there too. `edges` fills what
    lies beyond the photo. An empty mask leaves the photo uncropped.
    """
    if proportions == "uncropped":
        return image
    bounds = Window.covering(mask.at(image.shape) > _VISIBLE)
    if bounds.is_empty:
        return image
    cut = [
        (each.start == 0, each.stop == size) for each, size in zip(bounds, image.shape, strict=True)
    ]
    rows, columns = (
        size / (1 - padding * (2 - sum(ends))) for size, ends in zip(bounds.shape, cut, strict=True)
    )
    if proportions != "tight":
        across, down = map(int, proportions.split(":"))
        # A whole number of units, so that results scaled to one size have the very same shape.
        unit = math.ceil(max(columns / across, rows / down))
        rows, columns = unit * down, unit * across
    frame = Window(*map(_placed, bounds, (round(rows), round(columns)), cut))
    within = frame & Window.whole(image.shape)
    (height, width), inner = within.shape, within.inside(frame)
    left, top = inner.origin
    right, bottom = frame.shape[1] - inner.columns.stop, frame.shape[0] - inner.rows.stop
    margins = left / width, top / height, right / width, bottom / height
    return extend(cropped_to(image, within), *margins, edges)


def _placed(subject: slice, size: int, cut: tuple[bool, bool]) -> slice:
    """So many rows or columns around the subject's, flush with an end at which that is cut off."""
    spare = size - (subject.stop - subject.start)
    start = subject.start - (spare if cut[1] else 0 if cut[0] else spare // 2)
    return slice(start, start + size)
