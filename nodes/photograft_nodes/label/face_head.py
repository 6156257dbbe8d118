"""The faces that the detector misses: profiles, bowed faces, and those that the frame cuts.

A head on DINOv2-small, from scripts/fit_face_head.py, tells which patches show a face.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from photograft.imaging.odds import sigmoid
from photograft.imaging.regions import Components
from photograft.imaging.resample import resize, shape_within
from photograft.values import Array, Backbone, Image, Shape
from photograft.values.vectors import normalised
from photograft_nodes.label.face_finder import Square
from photograft_nodes.label.heads import patches_of
from photograft_nodes.segmentation.mlp import fitted

ON_A_FACE = 0.5
"""The likelihood that a face reaches somewhere."""
_PATCHES, _SIDE = 256, 256
"""A coarse look is enough for large faces, and takes a tenth of a second."""
_BYSTANDER = 0.2
"""A face with under this share of the largest head's area is not worth a flag."""


def face_likelihood(patches: Array) -> Array:
    """For `both_layers` of each patch, the chance that it shows any part of a face."""
    return sigmoid(fitted("face")(normalised(patches))[..., 0])


def head_over(face: Square, shape: Shape, scale: float = 1.0) -> Array:
    """An oval over the face, its ears and its hairline. The window is 1.5 times the face."""
    centre, side = (face.centre - 0.06j * face.side) * scale, abs(face.side) * scale
    oval = (centre.real, centre.imag), (0.85 * side, 1.05 * side), np.angle(face.side, deg=True)
    drawn: Array = cv2.ellipse(np.zeros(shape, np.uint8), oval, 1, cv2.FILLED) > 0
    return drawn


def missed_beside(detected: Sequence[Square], image: Image, backbone: Backbone) -> list[Square]:
    """Windows round the other faces of a group, like those that the detector would have given."""
    if not detected:
        return []
    patches = patches_of(image.within(2 * _SIDE), backbone, _PATCHES)
    shape = shape_within(image.shape, _SIDE)
    scale = shape[0] / image.shape[0]
    heads = np.array([head_over(window, shape, scale) for window in detected])
    faces = Components(resize(face_likelihood(patches), shape) > ON_A_FACE)
    is_large = faces.areas > _BYSTANDER * heads.sum(axis=(1, 2)).max()
    is_missed = is_large & (faces.sums(heads.max(axis=0)) == 0)
    middles = faces.lefts + faces.widths / 2 + 1j * (faces.tops + faces.heights / 2)
    sides = 1.5 * np.sqrt(faces.widths * faces.heights)
    return [Square(middles[n] / scale, sides[n] / scale) for n in np.flatnonzero(is_missed)]
