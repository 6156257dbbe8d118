"""Framing a subject, so that every photo of a catalogue is cropped and padded alike."""

import math
from typing import Annotated, Literal, TypeAlias

from photograft.sdk import Range, RenderSize, node
from photograft.values import Image, Mask, Window
from photograft_nodes.geometry.frame import EdgeMode, cropped_to, extend
from photograft_nodes.geometry.resize import resize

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
    edges: EdgeMode = "transparent",
    size: Annotated[int | None, Range(1, 20_000, slider=(500, 4000))] = None,
    rendered: RenderSize = None,
) -> Image:
    """Centre what is masked in a frame of these proportions, as width to height.

    `padding` is the least share of the frame that is left free on each side. Where the photo's
    border cuts the subject off, as below a portrait, the frame ends there too. `edges` fills what
    lies beyond the photo. An empty mask leaves the photo uncropped. With a `size`, the longer side
    has exactly so many pixels, also if that enlarges it, and even an empty mask gets the frame.
    """
    framed = image
    if proportions != "uncropped":
        masked = mask.at(image.shape) > _VISIBLE
        bounds = Window.covering(masked if image.alpha is None else masked & (image.alpha > 0))
        if not bounds.is_empty or size:
            bounds = Window.whole(image.shape) if bounds.is_empty else bounds
            framed = _framed(image, bounds, proportions, padding, edges)
    if size is None:
        return framed
    if rendered and max(image.shape) >= rendered and max(framed.shape) < min(size, rendered):
        return framed  # The photo was shrunk. An export runs it larger, rather than enlarge this.
    rows, columns = (max(1, round(side * size / max(framed.shape))) for side in framed.shape)
    return resize(framed, rendered, columns, rows, "stretch")


def _framed(
    image: Image, bounds: Window, proportions: Proportions, padding: float, edges: EdgeMode
) -> Image:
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
