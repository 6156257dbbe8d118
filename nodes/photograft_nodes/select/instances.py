"""Telling apart the things in one selection, even where they touch."""

from typing import Literal

import numpy as np

from photograft.imaging.regions import Components, deepest_point, distance_from, opened
from photograft.imaging.resample import blur, resize, shape_within
from photograft.sdk import WORKING_SIZE, PhotograftError, node
from photograft.values import Array, Image, Mask, Point, Trimap
from photograft_nodes.backbones.sam import DefaultSegmenter
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.segmentation.pipeline import whole_at

_SIDE = 256
_MOST_TRIED = 6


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


def _instance_at(click: Point, selected: Array, embedding: PhotoEmbedding) -> Array:
    """The part of a mask that is one thing: the segmenter's, or else the click's connected part."""
    rows, columns = selected.shape
    clicked = np.zeros_like(selected)
    clicked[int(click[1] * rows), int(click[0] * columns)] = True
    connected = Components(selected).touching(clicked)
    whole = whole_at(click, selected, embedding)
    return connected if whole is None else selected & (whole.logits_at((rows, columns)) > 0)


def _territory(kept: Array, selected: Array) -> Array:
    """1 wherever the kept things are nearer than the other selected ones, and 0 elsewhere."""
    to_kept, to_others = distance_from(kept), distance_from(opened(selected & ~kept, 1))
    near = to_kept < np.minimum(to_others, 0.02 * max(kept.shape))
    return blur((near | kept).astype(np.float32), 0.5)


def _largest(selected: Array, embedding: PhotoEmbedding) -> Array:
    left, largest = selected.copy(), np.zeros_like(selected)
    for _ in range(_MOST_TRIED):
        if not left.any() or (blob := Components(left, 4).largest()).sum() <= largest.sum():
            break
        instance = _instance_at(deepest_point(blob), selected, embedding)
        largest = instance if instance.sum() > largest.sum() else largest
        left &= ~instance
    return largest


def _positions(marked: Array, selected: Array) -> list[Point]:
    """A position for each mark that touches the selection."""
    marks = (mark & selected for mark in Components(marked, 4).by_area())
    return [deepest_point(mark) for mark in marks if mark.any()]
