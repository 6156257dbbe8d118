"""Hiding faces. A face that is missed does more harm than a blur too many."""

import math
from typing import Annotated, Literal

import cv2
import numpy as np

from photograft.imaging.regions import Components
from photograft.imaging.resample import blur, resize, shape_within
from photograft.sdk import WORKING_SIZE, AtSize, Prediction, Range, learner, node
from photograft.values import Array, Image, Labels, Mask, Window
from photograft.values.backbone import require_backbone
from photograft_nodes.composite.apply import patched
from photograft_nodes.features.deep import DeepFeatures
from photograft_nodes.label.face_finder import Pyramid, Square, find_faces, glimpses
from photograft_nodes.label.face_head import ON_A_FACE, face_likelihood, head_over
from photograft_nodes.label.heads import both_layers
from photograft_nodes.segmentation.salience import HEADS_BACKBONE

_POSSIBLE, SURE = 0.5, 0.7
"""Scores of the face detector's second look. Scenery seldom reaches the first."""
_SMALLEST_PERSON = 0.001
"""As a share of the picture."""
_BESIDE_IT = 0.25
"""The likelihood at which a face ends."""


@learner("mask.faces")
class Faces:
    """Select every head whose face shows, and whatever else may be one, to hide them.

    What the face detector misses, such as a profile, is found by its deep features, which must be
    DINOv2-small's. It flags a photo if it is unsure of a face, or if the detector finds none for
    someone. It learns nothing, but takes corrections.
    """

    @staticmethod
    def untaught(
        image: Annotated[Image, AtSize(3072)], people: Labels = Labels(), *, features: DeepFeatures
    ) -> Prediction[Mask]:
        require_backbone(features.backbone, HEADS_BACKBONE, "The search for faces")
        shape = shape_within(image.shape, WORKING_SIZE)
        detected, doubtful = np.zeros(shape, bool), 0
        for score, window in possible_faces(image):
            head = head_over(window, shape, shape[0] / image.shape[0])
            if head.any() and (score == 1 or detected[head].mean() < 0.5):
                detected[head], doubtful = True, doubtful + (score < SURE)
        likelihood = resize(face_likelihood(both_layers(features)), shape)
        faces = Components(likelihood > ON_A_FACE)
        bodies = Components(people.mask(shape, *people.names).coverage > 0.5)
        faceless = (bodies.sums(detected) == 0) & (bodies.areas > _SMALLEST_PERSON * detected.size)
        doubts = {
            "someone's face was not found": faceless.any() or (faces.sums(detected) == 0).any(),
            f"unsure of {doubtful} of the faces, so others may be missed": doubtful,
        }
        covered = detected | Components(likelihood > _BESIDE_IT).touching(faces.region)
        return Prediction(Mask(covered), flag="; ".join(d for d, holds in doubts.items() if holds))


def possible_faces(image: Image) -> list[tuple[float, Square]]:
    """The detector's windows and scores, the surest first. It scores 1 where it is certain."""
    photo = Pyramid(image.srgb_bytes())
    faces, unfitted = find_faces(photo)
    certain = [(1.0, window) for window in (*(face.window for face in faces), *unfitted)]
    others = [(score, window) for score, window in glimpses(photo) if score >= _POSSIBLE]
    return certain + sorted(others, key=lambda each: -each[0])


@node("filter.obscure")
def obscure(
    image: Image,
    mask: Annotated[Mask, AtSize(WORKING_SIZE)],
    style: Literal["blur", "pixelate", "black"] = "blur",
    cells: Annotated[int, Range(1, 16)] = 5,
) -> Image:
    """Make each masked thing unrecognisable, whatever its size, by keeping only a few colours.

    About `cells` of them are left across it, and no sharpening brings back the rest. Face regions,
    keywords, captions and all other metadata that may name someone go too.
    """
    small = mask.at(shape_within(image.shape, WORKING_SIZE))
    pieces, zoom = Components(small > 0.25), np.divide(image.shape, small.shape)
    hidden = image.anonymised()
    for number, area in enumerate(pieces.areas.tolist()):
        soft = 0.03 * math.sqrt(area) + 0.5
        near = pieces.window(number).grown(4 * soft, (small.shape[0], small.shape[1]))
        window = near.scaled((small.shape[0], small.shape[1]), image.shape)
        own = _enlarged(pieces[number], window, zoom, soft)
        cell = math.sqrt(area) * zoom[0] / cells
        grid = [max(1, round(side / cell)) for side in window.shape]
        means = resize(image.region(window), (grid[0], grid[1])) * (style != "black")
        how = cv2.INTER_NEAREST if style == "pixelate" else cv2.INTER_LINEAR
        colours = cv2.resize(means, window.shape[::-1], interpolation=how)
        hidden = patched(
            hidden, window, blur(colours, cell / 3) if style == "blur" else colours, own
        )
    return hidden


def _enlarged(piece: Array, window: Window, zoom: Array, soft: float) -> Array:
    """A piece in a window of the full picture. It fades outside itself, and never inside."""
    plane = piece.astype(np.float32)
    faded = np.maximum(plane, (2.5 * blur(plane, soft) - 0.1).clip(0, 1))
    x, y = np.add(window.origin, 0.5) / zoom[::-1] - 0.5
    to_small = np.array([[1 / zoom[1], 0, x], [0, 1 / zoom[0], y]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    enlarged: Array = cv2.warpAffine(
        faded, to_small, window.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return enlarged
