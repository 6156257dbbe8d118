"""Correcting any mask by clicks, boxes, lassos and scribbles, one after another."""

from typing import Annotated, TypeAlias

import cv2
import numpy as np

from photograft.imaging.matting import REACH, refine_edges
from photograft.imaging.resample import resize, shape_within
from photograft.sdk import WORKING_SIZE, OnlyWith, Role, node
from photograft.values import Image, Mask, Prompts
from photograft_nodes.backbones.sam import Embedded
from photograft_nodes.cutout.marks import UNKNOWN, prompted_marks
from photograft_nodes.cutout.matte import Softness
from photograft_nodes.cutout.sequence import prompted

Gestures: TypeAlias = Annotated[Prompts, Role("prompts")]


@node("cutout.prompt")
def prompt(
    image: Image,
    mask: Mask | None = None,
    prompts: Gestures = Prompts(),
    softness: Softness = REACH,
    *,
    embedding: Annotated[Embedded | None, OnlyWith("prompts")],
) -> Mask:
    """Select things by clicks, boxes, loose lassos and scribbles, or correct a mask with them.

    A prompt on another thing adds that thing, and an erasing one takes a thing or a part away. The
    result remembers its prompts. Given as `mask` with those prompts and more, it goes on from them.
    """
    start = None if mask is None or mask.is_empty else mask.coverage
    if mask is not None and _continues(prompts, mask.prompts):
        start = mask.unprompted
    if prompts.is_empty or embedding is None:
        return Mask(
            np.zeros(image.shape, np.float32) if start is None else resize(start, image.shape)
        )
    shape = shape_within(image.shape, WORKING_SIZE)
    old = np.zeros(shape, np.float32) if start is None else resize(start, shape)
    rough, prompts = prompted(embedding, old, prompts)
    marks = prompted_marks(image.shape, prompts)
    coverage = refine_edges(rough, image, softness, marks)
    if start is not None:
        # Away from what the prompts changed, the mask stays exactly as it was.
        changed = (rough > 0.5) != (old > 0.5)
        reach = 2 * round(softness * np.hypot(*shape)) + 5
        near = cv2.dilate(changed.view(np.uint8), np.ones((reach, reach), np.uint8))
        untouched = (resize(near, image.shape) == 0) & (marks == UNKNOWN)
        np.copyto(coverage, resize(start, image.shape), where=untouched)
    return Mask(coverage, prompts, start)


def _continues(prompts: Prompts, earlier: Prompts) -> bool:
    """Whether the prompts are the earlier ones, perhaps with more, fewer or another extent."""
    pairs = zip(prompts.items, earlier.items, strict=False)
    same = [a.points == b.points for a, b in pairs]
    return bool(same) and all(same)
