"""The parts of a car: a linear head on a close-up, from scripts/fit_car_head.py."""

from pathlib import Path

import numpy as np

from photograft.imaging.matting import refine_edges
from photograft.imaging.odds import sigmoid
from photograft.imaging.regions import deepest_point, depth_in, dilated, distance_from
from photograft.imaging.resample import blur, resize, shape_within
from photograft.sdk import SavedNode, WorkingImage, node
from photograft.values import Array, Box, Image, Labels, Region, Shape, Window, patch_grid
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.backbones.sam import DefaultSegmenter
from photograft_nodes.backbones.segmenter import PhotoEmbedding
from photograft_nodes.label.heads import (
    chief_blob,
    firmed,
    kind_chances,
    load_head,
    patches_of,
    without_scraps,
)
from photograft_nodes.ranges import ramp
from photograft_nodes.segmentation.confidence import expected_iou
from photograft_nodes.segmentation.pipeline import whole_at
from photograft_nodes.segmentation.salience import HEADS_BACKBONE

HEAD = Path(__file__).with_name("car_head.txt")
KINDS = ("other", "paint", "glass", "trim")
PATCHES = 1000

_PATCH = 14
_MARGIN = 0.12
_LEAST_OF_BLOB = 0.1
"""An outline that takes in less is that of a lamp or a window, as happens at night."""
_NECK = 0.45
"""Of the thickest car's thickness: anything narrower is where two cars meet."""


def _retire_separate(saved: SavedNode) -> None:
    saved.retire("separate")


@node("label.car", version=3, migrations={2: _retire_separate})
def car(
    image: WorkingImage,
    labels: Labels,
    backbone: DefaultBackbone = DINOV2_SMALL,
    *,
    segmenter: DefaultSegmenter,
) -> Labels:
    """Look closely at the chief car among the labels, and find its paintwork and windows.

    A segmenter tells it from the cars that it touches. The head was fitted on DINOv2-small, and
    refuses any other backbone.
    """
    backbone.require(HEADS_BACKBONE, "The car labeler")
    cars = labels.mask(shape_within(image.shape, 256), "car").coverage > 0.5
    if not cars.any():
        return Labels()
    chief = chief_blob(cars)
    outline = _outline(chief, segmenter.embed(image.srgb()), image.shape)
    box, size = Box.around(chief if outline is None else outline > 0.5), np.array(image.shape[::-1])
    window = Window.around(box.corners * size, _MARGIN * (box.size * size).max(), image.shape)
    close = close_up(image.cropped(window), PATCHES)
    chances = kind_chances(patches_of(close, backbone, PATCHES), load_head(HEAD))
    near = _without_neighbours(chances[..., KINDS.index("other")] < 0.5) if outline is None else 1
    left, top = window.origin / size
    frame = left, top, window.columns.stop / size[0], window.rows.stop / size[1]
    paint, glass = (
        refine_edges(chances[..., KINDS.index(kind)] * near, close, 0.7 * _PATCH / close.diagonal)
        for kind in ("paint", "glass")
    )
    paint = without_scraps(_with_fringes(paint, close), 0.06)
    within = 1 if outline is None else resize(outline[window], close.shape)

    def region(name: str, coverage: Array, kind: str) -> Region:
        chance = resize(firmed(chances[..., KINDS.index(kind)]), close.shape)
        return Region(name, coverage, frame, confidence=expected_iou(coverage > 0.5, chance))

    parts = region("paintwork", paint * within, "paint"), region("windows", glass * within, "glass")
    return Labels(tuple(part for part in parts if part.coverage.max() > 0.5))


def _outline(chief: Array, embedding: PhotoEmbedding, shape: Shape) -> Array | None:
    """The coverage of the one car in the thickest part of a blob, if the segmenter finds it."""
    around = dilated(chief, 2)
    whole = whole_at(deepest_point(chief), around, embedding)
    if whole is None or whole.area < _LEAST_OF_BLOB * chief.mean():
        return None
    return sigmoid(whole.logits_at(shape) + 1)


def _without_neighbours(cars: Array) -> Array:
    """The patches in and around the chief car. Others that it only touches are cut off."""
    if not cars.any():
        return cars
    depth = depth_in(cars)
    neck = _NECK * depth.max()
    away = distance_from(chief_blob(depth > neck))
    near: Array = away < 1.25 * neck + 1.5
    return near


def _with_fringes(paint: Array, close: Image) -> Array:
    """With what lies beside the paint and has its hue: the old colour would show there."""
    inside = paint > 0.5
    if not inside.any():
        return paint
    tint = close.lab()[..., 1:] @ np.array([1, 1j], np.complex64)
    usual = complex(np.median(tint[inside].real), np.median(tint[inside].imag))
    alike = 1 - ramp(np.abs(np.angle(tint * usual.conjugate())), 0.3, 0.6)
    alike *= ramp(np.array(abs(usual)), 10, 20)
    nearby = ramp(blur(paint, 0.6 * _PATCH), 0.05, 0.2)
    fringes = nearby * alike * ramp(np.abs(tint), 0.2 * abs(usual), 0.45 * abs(usual))
    refined: Array = np.maximum(paint, fringes).astype(np.float32)
    return refined


def close_up(crop: Image, patches: int) -> Image:
    """At the size that the network sees, and evenly lit, since cars are often in shadow."""
    rows, columns = patch_grid(crop.shape, patches)
    pixels = resize(crop.srgb(), (rows * _PATCH, columns * _PATCH))
    return Image(pixels ** float(np.log(0.42) / np.log(np.clip(pixels.mean(), 0.05, 0.42))))
