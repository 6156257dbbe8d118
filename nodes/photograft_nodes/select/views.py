"""Views: the whole photo, or a closer look at one subject, described for a selector.

The regression penalises all its coefficients alike, so scaling a map up gives it more weight.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from photograft.imaging.resample import blur, centres, resize, sample, sample_affine, shape_within
from photograft.values import Array, Backbone, Box, Features, Image, Labels, Mask, Region, Shape
from photograft.values.vectors import normalised

WORDS = "words"
"""The map among the features that holds the likelihood of the selector's text."""

_SUBJECT_PATCHES = 28
_SUBJECT_SIDE = 392
_SUBJECT_RADII = 7.0
"""The side of a subject's view, in root-mean-square distances of its landmarks from their mean."""

_PLACE, _LABEL, _LANDMARK, _OUTLINE, _DETAIL = 0.1, 0.5, 0.5, 1.0, 0.5


@dataclass(frozen=True)
class Inputs:
    """What a selector's wires tell it of one photo."""

    image: Image
    features: Features
    labels: Labels
    guess: Mask | None
    backbone: Backbone | None
    """The one that made the features, for closer looks. None if they come from no backbone."""


@dataclass(frozen=True)
class View:
    image: Image
    features: Features
    to_photo: Array
    """The affine map (2, 3) from positions in the view to positions in the photo."""
    reach: float
    """How far off an outline found in this view may be, in its pixels."""

    @property
    def is_whole(self) -> bool:
        return np.array_equal(self.to_photo, np.eye(2, 3))

    def take(self, coverage: Array) -> Array:
        """The part of a mask of the photo that is in view."""
        return _warp(coverage, self.to_photo, self.image.shape, cv2.BORDER_REPLICATE)

    def put(self, coverage: Array, shape: Shape) -> Array:
        """A mask of the view as a mask of the photo: the inverse of `take`."""
        if self.is_whole:
            return resize(coverage, shape)
        return _warp(coverage, cv2.invertAffineTransform(self.to_photo), shape)


def whole_view(inputs: Inputs) -> View:
    image, labels, guess = inputs.image, inputs.labels, inputs.guess
    shape, maps = shape_within(image.shape, 256), _wired_maps(inputs)
    for name in labels.names:
        maps[f"label/{name}"] = _LABEL * labels.mask(shape, name).coverage[..., None]
    if guess:
        maps["guess"] = _LABEL * guess.at(shape)[..., None]
    maps["place"] = _PLACE * _bumps(centres((16, 16)), centres((3, 3)).reshape(-1, 2), 0.25)
    rows = maps["deep"].shape[0] if "deep" in maps else 32
    return View(image, Features(maps), np.eye(2, 3), image.shape[0] / rows)


def subject_window(parts: Labels, shape: Shape) -> Array:
    """The map to the photo from a square around a subject, turned so that its sides are level."""
    size = np.array(shape[::-1])
    points = np.vstack([part.landmarks for part in parts.regions]) * size
    middle = points.mean(axis=0)
    side = _SUBJECT_RADII * np.sqrt(((points - middle) ** 2).sum(axis=1).mean())
    across = _side_to_side(parts, size)
    axes = side * np.array([[across[0], -across[1]], [across[1], across[0]]])
    window: Array = np.c_[axes, middle - axes.sum(axis=1) / 2] / size[:, None]
    return window


def subject_view(inputs: Inputs, subject: int) -> View:
    """An upright close-up, in which landmarks say where on the subject each place is."""
    image, parts, guess = inputs.image, inputs.labels.of(subject), inputs.guess
    window, shape = subject_window(parts, image.shape), (_SUBJECT_SIDE, _SUBJECT_SIDE)
    close = Image(_warp(image.srgb(), window, shape, cv2.BORDER_REPLICATE))
    to_view, coarse = cv2.invertAffineTransform(window), centres((64, 64))
    in_photo = coarse @ window[:, :2].T + window[:, 2]
    maps: dict[str, Array] = {
        name: sample(values, in_photo).astype(np.float32)
        for name, values in _wired_maps(inputs).items()
        if name != "deep"
    }
    if "deep" in inputs.features.maps:
        maps["deep"] = _closer_look(inputs, close, window, (_SUBJECT_PATCHES, _SUBJECT_PATCHES))
    detail = _colour_detail(close)
    for part in parts.regions:
        coverage = _seen(part, window, shape)
        outline = np.dstack([blur(coverage, 2), blur(coverage, 6)])
        maps[f"label/{part.name}"] = _OUTLINE * outline
        maps[f"detail/{part.name}"] = _DETAIL * detail * np.minimum(8 * outline[..., 1:], 1)
        points = part.landmarks @ to_view[:, :2].T + to_view[:, 2]
        spacing = np.sqrt(points.var(axis=0).sum() / len(points))
        maps[f"landmarks/{part.name}"] = _LANDMARK * _bumps(
            coarse, points, max(1.5 * spacing, 0.015)
        )
    if guess:
        maps["guess"] = _LABEL * _warp(guess.coverage, window, shape)[..., None]
    maps["place"] = _PLACE * _bumps(coarse, centres((6, 6)).reshape(-1, 2), 0.12)
    return View(close, Features(maps), window, _SUBJECT_SIDE / _SUBJECT_PATCHES / 2)


def share_in_windows(selection: Mask, labels: Labels, shape: Shape) -> float:
    """How much of a selection the views of the subjects would show."""
    small = shape_within(shape, 256)
    chosen, seen = selection.at(small), np.zeros(small, np.float32)
    for subject in labels.subjects:
        to_view = cv2.invertAffineTransform(subject_window(labels.of(subject), shape))
        seen = np.maximum(seen, _warp(np.ones((64, 64), np.float32), to_view, small))
    return float((chosen * seen).sum() / max(chosen.sum(), 1e-9))


def _wired_maps(inputs: Inputs) -> dict[str, Array]:
    maps = inputs.features.maps
    return {n: normalised(m) if n == "deep" else m for n, m in maps.items() if n != "gist"}


def _closer_look(inputs: Inputs, close: Image, to_photo: Array, grid: Shape) -> Array:
    """The deep features of a close-up: from the backbone, or else enlarged from the photo's."""
    if inputs.backbone:
        return normalised(inputs.backbone.embed(close.srgb(), grid).patches)
    in_photo = centres(grid) @ to_photo[:, :2].T + to_photo[:, 2]
    return normalised(sample(inputs.features.maps["deep"], in_photo).astype(np.float32))


def _colour_detail(close: Image) -> Array:
    """How each pixel's Lab differs from its surroundings, from -1 to 1, in any skin or light."""
    lab = blur(close.lab(), 0.8)
    detail, middle = lab - blur(lab, 10), slice(_SUBJECT_SIDE // 3, -_SUBJECT_SIDE // 3)
    scaled: Array = np.tanh(detail / (2 * detail[middle, middle].std(axis=(0, 1)) + 0.3))
    return scaled


def _side_to_side(parts: Labels, size: Array) -> Array:
    """The direction across a subject, from its parts named "left_..." and "right_..."."""
    sides = [
        [part.landmarks.mean(axis=0) for part in parts.regions if part.name.startswith(side)]
        for side in ("right_", "left_")
    ]
    across = (np.mean(sides[1], 0) - np.mean(sides[0], 0)) * size if all(sides) else np.r_[1.0, 0]
    direction: Array = across / max(np.linalg.norm(across), 1e-9)
    return direction


def _seen(part: Region, window: Array, shape: Shape) -> Array:
    frame = Box(*part.frame)
    to_frame = (window - np.c_[np.zeros((2, 2)), frame.corners[0]]) / frame.size[:, None]
    return _warp(part.coverage.astype(np.float32), to_frame, shape)


def _warp(
    source: Array, to_source: Array, shape: Shape, border: int = cv2.BORDER_CONSTANT
) -> Array:
    """An array of `shape`, each of whose positions is read at the mapped position in `source`."""
    step = np.sqrt(
        abs(np.linalg.det(to_source[:, :2])) * np.prod(source.shape[:2]) / np.prod(shape)
    )
    if step > 1.3:
        source = resize(source, shape_within(source.shape[:2], round(max(source.shape[:2]) / step)))
    size = np.array(source.shape[1::-1])
    linear = to_source[:, :2] * size[:, None] / shape[::-1]
    matrix = np.c_[linear, to_source[:, 2] * size + linear.sum(axis=1) / 2 - 0.5]
    return sample_affine(source, matrix, shape, border)


def _bumps(positions: Array, points: Array, width: float) -> Array:
    """How near each position is to each point, as a Gaussian."""
    squared = ((positions[..., None, :] - points.astype(np.float32)) ** 2).sum(axis=-1)
    bumps: Array = np.exp(squared / np.float32(-2 * width**2))
    return bumps
