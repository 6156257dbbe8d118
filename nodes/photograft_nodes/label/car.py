"""The parts of a car: a linear head on a close-up, from scripts/fit_car_head.py."""

from pathlib import Path

import numpy as np

from photograft.imaging.matting import refine_edges
from photograft.imaging.regions import Components, deepest_point, depth_in, dilated, distance_from
from photograft.imaging.resample import blur, centres, resize, shape_within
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
from photograft_nodes.segmentation.mlp import sigmoid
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
    # Glass and paint often mirror the same sky, so colour alone would take one for the other.
    glazed = ramp(resize(chances[..., KINDS.index("glass")], close.shape), 0.45, 0.75)
    paint = without_scraps(_by_colour(_without_shadow(paint, close), close) * (1 - glazed), 0.06)
    paint = _without_holes(paint, close)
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


def _without_shadow(paint: Array, close: Image) -> Array:
    """Patches take the shadow between the wheels for paint. It lies lowest, and is far darker."""
    inside = paint > 0.5
    if not inside.any():
        return paint
    box, lightness = Box.around(inside), close.lab()[..., 0]
    low = ramp((centres(close.shape)[..., 1] - box.top) / box.size[1], 0.7, 0.8)
    lit: Array = paint * (
        1 - low * ramp(-lightness / np.median(lightness[inside] + 1), -0.7, -0.45)
    )
    return lit


def _by_colour(paint: Array, close: Image) -> Array:
    """Take in fringes of the paint's own hue, and leave out red lamps: patches miss both."""
    inside = paint > 0.5
    if not inside.any():
        return paint
    tint = close.lab()[..., 1:] @ np.array([1, 1j], np.complex64)
    usual = complex(np.median(tint[inside].real), np.median(tint[inside].imag))
    alike = 1 - ramp(np.abs(np.angle(tint * usual.conjugate())), 0.3, 0.6)
    alike *= ramp(np.array(abs(usual)), 10, 20)
    reddish = ramp(tint.real, 10, 20) * ramp(tint.imag, -8, 0) * (1 - alike)
    spots = Components(reddish > 0)
    lamps = reddish * spots.where(spots.areas < 0.08 * inside.sum())
    nearby = ramp(blur(paint, 0.6 * _PATCH), 0.05, 0.2)
    fringes = nearby * alike * ramp(np.abs(tint), 0.2 * abs(usual), 0.45 * abs(usual))
    refined: Array = np.maximum(paint * (1 - lamps), fringes).astype(np.float32)
    return refined


def _without_holes(paint: Array, close: Image) -> Array:
    """Take in what has paint all around it and is of that paint's colour.

    The network uses some featureless patches as scratch space, which leaves holes in a panel.
    """
    lab = close.lab()
    sums = blur(np.dstack([lab * paint[..., None], paint]), 1.5 * _PATCH)
    offset = lab - sums[..., :3] / (sums[..., 3:] + 1e-6)
    # Redness counts thrice, because a tail lamp is such a hole too.
    unlike = np.linalg.norm(offset, axis=2) + 2 * np.maximum(offset[..., 1], 0)
    holes = ramp(blur(paint, 2.5 * _PATCH), 0.4, 0.55) * (1 - ramp(unlike, 14, 24))
    filled: Array = np.maximum(paint, holes).astype(np.float32)
    return filled


def close_up(crop: Image, patches: int) -> Image:
    """At the size that the network sees, and evenly lit, since cars are often in shadow."""
    rows, columns = patch_grid(crop.shape, patches)
    pixels = resize(crop.srgb(), (rows * _PATCH, columns * _PATCH))
    return Image(pixels ** float(np.log(0.42) / np.log(np.clip(pixels.mean(), 0.05, 0.42))))
