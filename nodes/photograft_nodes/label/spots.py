"""Finding blemishes: small, round marks that are darker or redder than all the skin around."""

from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.regions import distance_from
from photograft.imaging.resample import blur, sample
from photograft.sdk import AtSize, DerivedBy, node
from photograft.values import Array, Image, Labels
from photograft_nodes.label.close_up import CloseUp, close_ups
from photograft_nodes.label.skin import label_skin
from photograft_nodes.ranges import Fraction, ramp

_SIZE = 160
_SCALES = (0.009, 0.013, 0.019, 0.027, 0.038)
"""Blurs at which spots are sought, in face sizes. They find those from 1.5 to 7 mm wide."""
_FINEST = 0.9
"""In pixels. Anything finer cannot be told from noise."""
_DARKNESS = np.array([0.3, -1.1, -0.2], np.float32)
"""Weights of the logarithms of red, green and blue. Both blood and pigment absorb green."""
_FAINTEST, _DARKEST = 0.04, 0.7
"""What is darker than that is a stud, or the hinge of a pair of glasses."""
_CLEARANCES = {
    ("left_eye", "right_eye"): 0.2,
    ("left_brow", "right_brow"): 0.1,
    ("upper_lip", "lower_lip", "inner_mouth"): 0.1,
}
_RING = np.exp(2j * np.pi * np.arange(16) / 16)


@node("label.spots")
def label_spots(
    image: Annotated[Image, AtSize(3072)],
    labels: Annotated[Labels, DerivedBy(label_skin)],
    sensitivity: Fraction = 0.5,
) -> Labels:
    """Add the label "spots" for each face that has any: pimples, small moles and other marks.

    It needs the labels of `label.skin`. A spot must stand out from the texture around it, so
    stubble is left alone, as are the nostrils, the lashes and the corners of the mouth.
    """
    faces = close_ups(image, labels, ("face",), 0.1, _SIZE)
    found = (face.region("spots", _spots(face, 2 ** (1 - 2 * sensitivity))) for face in faces)
    return Labels((*labels.regions, *(region for region in found if region.coverage.any())))


def _spots(face: CloseUp, strictness: float) -> Array:
    coverage, size = np.zeros(face.image.shape, np.float32), face.marks.size
    room = _room(face)
    if not room.any():
        return coverage
    pixels = face.image.srgb()
    darkness = np.log(pixels + 0.1 * np.median(pixels[room > 0], axis=0) + 1 / 255) @ _DARKNESS
    where = _is_calm(darkness, room > 0, size)
    for sigma in (scale * size for scale in _SCALES if scale * size > _FINEST):
        for x, y in _blobs(darkness, sigma, where & (room > 2.5 * sigma), strictness):
            window = np.s_[max(y - int(4 * sigma), 0) : y + int(4 * sigma) + 1]
            rows, columns = np.ogrid[: len(coverage), : coverage.shape[1]]
            disc = 1 - ramp(np.hypot(columns - x, rows[window] - y) / sigma, 2.2, 3.2)
            coverage[window] = np.maximum(coverage[window], disc)
    return coverage


def _room(face: CloseUp) -> Array:
    """How far each pixel is, in pixels, from any place where a dark mark is no blemish."""
    marks = face.marks
    if "nose" not in marks.parts:
        return np.zeros(face.image.shape, np.float32)
    # The skin's label has holes where the spots are.
    skin = blur(face.part("skin"), 0.06 * marks.size) > 0.6
    allowed = skin & (distance_from(face.part("face") < 0.5) > 0.05 * marks.size)
    for names, clearance in _CLEARANCES.items():
        allowed &= face.distance_from(*names) > clearance
    nostrils = np.zeros(allowed.shape, np.uint8)
    cv2.fillConvexPoly(nostrils, cv2.convexHull(marks.parts["nose"][4:9].astype(np.int32)), 1)
    return distance_from(~allowed | (distance_from(nostrils > 0) < 0.08 * marks.size))


def _is_calm(darkness: Array, skin: Array, size: float) -> Array:
    """False in hair and stubble, where most of the finest detail is far stronger than on cheeks."""
    fine = np.abs(darkness - blur(darkness, max(0.012 * size, 1)))
    roughness = _local_median(blur(fine, 0.008 * size), 0.09 * size)
    calm: Array = roughness < 2.2 * np.quantile(roughness[skin], 0.25) + 0.002
    return calm


def _local_median(values: Array, reach: float) -> Array:
    """Of values from 0 to 1, which are most finely told apart near 0."""
    levels = (np.sqrt(values.clip(0, 1)) * 255).astype(np.uint8)
    median: Array = (cv2.medianBlur(levels, 2 * max(round(reach), 1) + 1) / np.float32(255)) ** 2
    return median


def _blobs(darkness: Array, sigma: float, where: Array, strictness: float) -> list[list[int]]:
    """The x and y of the dark blobs of one size that stand alone."""
    soft = blur(darkness, 0.7 * sigma)
    detail = soft - blur(darkness, 2 * sigma)
    peaks = detail == cv2.dilate(detail, np.ones((2 * round(sigma) + 1,) * 2, np.uint8))
    texture = _local_median(np.abs(detail), 7 * sigma)
    y, x = np.nonzero(peaks & where & (detail > 5.5 * strictness * texture))
    around = (x + 1j * y)[:, None] + 2.8 * sigma * _RING + (0.5 + 0.5j)
    ring = sample(soft, np.dstack([around.real, around.imag]) / soft.shape[::-1])
    # The mean of opposite sides cancels shading. A crease or a hair is as dark along itself.
    depths = soft[y, x][:, None] - (ring[:, :8] + ring[:, 8:]) / 2
    least, most = depths.min(axis=1), depths.max(axis=1)
    is_round = (least > 0.5 * most) & (soft[y, x] - ring.max(axis=1) > 0.3 * most)
    is_spot = is_round & (least > _FAINTEST * strictness) & (most < _DARKEST)
    found: list[list[int]] = np.c_[x, y][is_spot].tolist()
    return found
