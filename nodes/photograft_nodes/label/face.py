"""The face labeler (macros paper, section 2): the parts of every face, and their landmarks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

import cv2
import numpy as np

from photograft.imaging.resample import centres, resize
from photograft.sdk import AtSize, node
from photograft.values import Array, Image, Labels, Region, Shape
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.label.face_finder import (
    LEFT_LIDS,
    RIGHT_LIDS,
    Face,
    Pyramid,
    Square,
    find_faces,
)
from photograft_nodes.label.face_head import missed_beside
from photograft_nodes.label.occlusion import covered_parts
from photograft_nodes.paths import spline
from photograft_nodes.segmentation.salience import HEADS_BACKBONE

_COVERAGE_SIDE = 256


class Part(NamedTuple):
    """In indices of the mesh. Its outline is two smooth arcs between the same two corners."""

    upper: Sequence[int]
    lower: Sequence[int]
    landmarks: Sequence[int]


def _eye(upper: Sequence[int], lower: Sequence[int]) -> Part:
    return Part(upper, lower, (*upper, *lower[-2:0:-1]))


def _brow(upper: Sequence[int], lower: Sequence[int]) -> Part:
    return Part(upper, lower, (*upper, *lower[::-1]))


_FOREHEAD = (234, 127, 162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389, 356, 454)
_RIGHT_JAW = (234, 93, 132, 58, 172, 136, 150, 149, 176, 148)
_JAW = (*_RIGHT_JAW, 152, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454)
_ABOVE_LIPS = (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291)
_ABOVE_TEETH = (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308)
_BELOW_TEETH = (78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308)
_BELOW_LIPS = (61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291)

PARTS = {
    "face": Part(_FOREHEAD, _JAW, (*_FOREHEAD[::2], *_JAW[-3:0:-2], 151, 9, 50, 280, 164, 200)),
    "right_eye": _eye(*RIGHT_LIDS),
    "left_eye": _eye(*LEFT_LIDS),
    "right_brow": _brow((70, 63, 105, 66, 107), (46, 53, 52, 65, 55)),
    "left_brow": _brow((300, 293, 334, 296, 336), (276, 283, 282, 295, 285)),
    "nose": Part(
        (64, 129, 209, 217, 188, 193, 168, 417, 412, 437, 429, 358, 294),
        (64, 98, 97, 2, 326, 327, 294),
        (168, 195, 4, 217, 129, 98, 2, 327, 358, 437),
    ),
    "upper_lip": Part(_ABOVE_LIPS, _ABOVE_TEETH, _ABOVE_LIPS),
    "lower_lip": Part(_BELOW_TEETH, _BELOW_LIPS, _BELOW_LIPS[1:-1]),
    "inner_mouth": Part(_ABOVE_TEETH, _BELOW_TEETH, (78, 81, 13, 311, 308, 402, 14, 178)),
}
_NAMES = {"eyes": ("right_eye", "left_eye"), "mouth": ("upper_lip", "lower_lip", "inner_mouth")}

COVERED = "covered_"
"""Begins the label of a part that does not show."""
UNFITTED = "unfitted_face"
"""The label of a face that is seen, but that no mesh fits. It belongs to no subject."""


@node("label.face", version=3, migrations={2: lambda saved: saved.retire("thorough")})
def label_faces(
    image: Annotated[Image, AtSize(3072)], backbone: DefaultBackbone = DINOV2_SMALL
) -> Labels:
    """Find every face, with its eyes, brows, nose, lips and the inside of its mouth.

    The labels are face, left_eye, right_eye, left_brow, right_brow, nose, upper_lip, lower_lip and
    inner_mouth, with 114 landmarks in all. Left and right are the person's own. A face whose
    parts cannot be placed, such as a full profile, has only the label face. One that cannot even
    be outlined gets the disc unfitted_face, so that learners flag it as skipped. Eyes or a mouth
    that are covered, as by sunglasses or a mask, are named covered_left_eye and so on, so that
    edits of those parts pass them by. That test was fitted on DINOv2-small, and refuses any other
    backbone.
    """
    backbone.require(HEADS_BACKBONE, "The face labeler")
    photo = Pyramid(image.srgb_bytes())
    faces, others = find_faces(photo)
    others = [*others, *missed_beside([*(face.window for face in faces), *others], image, backbone)]
    regions = []
    for subject, face in enumerate(faces):
        covered = {name for part in covered_parts(photo, face, backbone) for name in _NAMES[part]}
        for name in PARTS if face.fits else ["face"]:
            region = _region(name, _with_forehead(face), subject, image.shape)
            regions.append(replace(region, name=COVERED + name) if name in covered else region)
    return Labels((*regions, *(_disc(window, image.shape) for window in others)))


def _disc(window: Square, shape: Shape) -> Region:
    """The detector's window has a margin of a quarter of the face on each side."""
    corners = window.centre + abs(window.side) / 3 * np.array([-1 - 1j, 1 + 1j])
    frame = (np.c_[corners.real, corners.imag] / shape[::-1]).ravel().tolist()
    disc = np.linalg.norm(centres((_COVERAGE_SIDE, _COVERAGE_SIDE)) - 0.5, axis=2) < 0.5
    return Region(UNFITTED, disc.astype(np.float32), tuple(frame), confidence=0.5)


def _with_forehead(face: Face) -> Face:
    """The mesh stops halfway up the forehead: raise its edge to where a hairline usually is."""
    mesh, edge = face.mesh.copy(), list(_FOREHEAD)
    arch = np.sin(np.linspace(0, np.pi, len(edge))) ** 1.5
    mesh[edge] += 0.4 * (mesh[10] - mesh[168]) * arch
    return face._replace(mesh=mesh)


def _region(name: str, face: Face, subject: int, shape: Shape) -> Region:
    part, mesh = PARTS[name], np.c_[face.mesh.real, face.mesh.imag] + 0.5
    outline = np.vstack([spline(mesh[list(part.upper)]), spline(mesh[list(part.lower)])[::-1]])
    margin = 0.03 * np.ptp(outline, axis=0).max() + 1
    corners = np.array([outline.min(axis=0) - margin, outline.max(axis=0) + margin])
    size = corners[1] - corners[0]
    coverage = _filled((outline - corners[0]) / size, size / size.max() * _COVERAGE_SIDE)
    frame = tuple((corners / shape[::-1]).ravel().tolist())
    points = mesh[list(part.landmarks)] / shape[::-1]
    return Region(name, coverage, frame, points, subject, face.confidence)


def _filled(outline: Array, size: Array) -> Array:
    """A polygon of positions, drawn four times too large so that its edge comes out smooth."""
    columns, rows = np.ceil(size).astype(int).tolist()
    canvas = np.zeros((rows * 4, columns * 4), np.uint8)
    vertices = np.round(outline * canvas.shape[::-1] - 0.5).astype(np.int32)
    cv2.fillPoly(canvas, [vertices], 255)
    return resize(canvas, (rows, columns)).astype(np.float32) / 255
