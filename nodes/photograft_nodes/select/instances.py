"""Telling apart the things in one selection, even where they touch."""

from typing import Literal

import cv2
import numpy as np

from photograft.imaging.resample import blur, resize, shape_within
from photograft.sdk import WORKING_SIZE, PhotograftError, node
from photograft.values import Array, Image, Mask, Point, Trimap
from photograft_nodes.backbones.sam import DefaultSegmenter
from photograft_nodes.backbones.segmenter import PhotoEmbedding, Proposal
from photograft_nodes.select.objects import blobs, deepest

_SIDE = 256
_MOST_TRIED = 6
_MOSTLY = 0.6


@node("mask.instances")
def instances(
    image: Image,
    mask: Mask,
    keep: Literal["all", "largest", "clicked"] = "all",
    clicks: Trimap | None = None,
    *,
    segmenter: DefaultSegmenter,
) -> Mask:
    """Keep all the things of a selection, the largest, or those that are clicked.

    A segmenter tells apart things that touch. `clicks` is a trimap whose object marks are the
    clicks, as from `load.trimap` or `cutout.scribble`. The mask keeps its own edges.
    """
    selected = mask.at(shape_within(image.shape, _SIDE)) > 0.5
    if keep == "all" or not selected.any():
        return mask
    if keep == "clicked" and clicks is None:
        raise PhotograftError("To keep what is clicked, wire a trimap to its input 'clicks'.")
    embedding = segmenter.embed(image.within(WORKING_SIZE).srgb())
    if keep == "clicked" and clicks:
        kept = np.zeros_like(selected)
        for click in _positions(clicks.at(selected.shape) == Trimap.OBJECT, selected):
            kept |= _instance_at(click, selected, embedding)
    else:
        kept = _largest(selected, embedding)
    return Mask(mask.coverage * resize(_territory(kept, selected), mask.shape))


def whole_at(click: Point, selected: Array, embedding: PhotoEmbedding) -> Proposal | None:
    """The whole thing under a click, if the segmenter sees one that is mostly in a boolean mask."""
    rows, columns = selected.shape
    readings = [
        # The whole is wanted rather than a part, but a reading that spans two things is vague.
        (reading, (mask & selected).sum() * reading.stability**4)
        for reading in embedding.propose([click])[1:]
        if (mask := reading.logits_at((rows, columns)) > 0).any()
        and selected[mask].mean() > _MOSTLY
    ]
    return max(readings, key=lambda pair: pair[1])[0] if readings else None


def _instance_at(click: Point, selected: Array, embedding: PhotoEmbedding) -> Array:
    """The part of a mask that is one thing: the segmenter's, or else the click's connected part."""
    rows, columns = selected.shape
    _, numbers = cv2.connectedComponents(selected.astype(np.uint8))
    connected: Array = numbers == numbers[int(click[1] * rows), int(click[0] * columns)]
    whole = whole_at(click, selected, embedding)
    return connected if whole is None else selected & (whole.logits_at((rows, columns)) > 0)


def _territory(kept: Array, selected: Array) -> Array:
    """1 wherever the kept things are nearer than the other selected ones, and 0 elsewhere."""
    others = cv2.morphologyEx((selected & ~kept).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    to_kept, to_others = (
        cv2.distanceTransform((side == 0).astype(np.uint8), cv2.DIST_L2, 3)
        for side in (kept, others)
    )
    near = to_kept < np.minimum(to_others, 0.02 * max(kept.shape))
    return blur((near | kept).astype(np.float32), 0.5)


def _largest(selected: Array, embedding: PhotoEmbedding) -> Array:
    left, largest = selected.copy(), np.zeros_like(selected)
    for _ in range(_MOST_TRIED):
        if not left.any() or (blob := blobs(left, 0)[0]).sum() <= largest.sum():
            break
        instance = _instance_at(deepest(blob), selected, embedding)
        largest = instance if instance.sum() > largest.sum() else largest
        left &= ~instance
    return largest


def _positions(marked: Array, selected: Array) -> list[Point]:
    """A position for each mark that touches the selection."""
    return [deepest(mark & selected) for mark in blobs(marked, 0) if (mark & selected).any()]
