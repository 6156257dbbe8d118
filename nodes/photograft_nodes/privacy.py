"""Hiding faces. A face that is missed does more harm than a blur too many."""

import math
from typing import Annotated, Literal

import cv2
import numpy as np

from photograft.imaging.regions import Components, depth_in, dilated
from photograft.imaging.resample import blur, resize, shape_within
from photograft.sdk import WORKING_SIZE, AtSize, Prediction, Range, learner, node
from photograft.values import Array, Image, Labels, Mask, Shape, Window
from photograft.values.vectors import normalised
from photograft_nodes.composite.apply import patched
from photograft_nodes.features.deep import DeepFeatures, deep_map
from photograft_nodes.label import face_finder
from photograft_nodes.label.face_finder import Pyramid, find_faces, glimpses

_POSSIBLE, _SURE = 0.5, 0.7
"""Scores of the face detector's second look. Scenery seldom reaches the first."""
_SMALLEST_PERSON = 0.001
"""As a share of the picture."""
_ALIKE, _FEWEST_PATCHES = 0.8, 3
"""A patch's likeness to the faces, as a share of their own, and the size of the smallest face."""


@learner("mask.faces")
class Faces:
    """Select every head whose face shows, and whatever else may be one, to hide them.

    It flags a photo if it is unsure of a face, or if one of the `people` has none. Any part of
    them that looks like the faces found, such as a profile, is selected too, and flagged. It
    learns nothing, but takes corrections.
    """

    @staticmethod
    def untaught(
        image: Annotated[Image, AtSize(3072)], people: Labels = Labels(), *, features: DeepFeatures
    ) -> Prediction[Mask]:
        photo, shape = Pyramid(image.srgb_bytes()), shape_within(image.shape, WORKING_SIZE)
        faces, unfitted = find_faces(photo)
        seen = [(1.0, window) for window in (*(face.window for face in faces), *unfitted)]
        covered, doubtful = np.zeros(shape, np.uint8), 0
        for score, window in sorted((*seen, *glimpses(photo)), key=lambda each: -each[0]):
            if score < _POSSIBLE:
                break
            head = _head(window, shape, shape[0] / image.shape[0])
            if head.any() and (score == 1 or covered[head].mean() < 0.5):
                covered[head], doubtful = 1, doubtful + (score < _SURE)
        bodies = Components(people.mask(shape, *people.names).coverage > 0.5)
        faceless = (bodies.sums(covered > 0) == 0) & (
            bodies.areas > _SMALLEST_PERSON * covered.size
        )
        alike = _like_the_faces(deep_map(features), covered > 0, bodies.region)
        doubts = {
            "someone's face was not found": faceless.any() or alike.any(),
            f"unsure of {doubtful} of the faces, so others may be missed": doubtful,
        }
        covered[resize(dilated(alike, 1).astype(np.float32), shape) > 0.25] = 1
        return Prediction(Mask(covered), flag="; ".join(d for d, holds in doubts.items() if holds))


def _like_the_faces(patches: Array, heads: Array, bodies: Array) -> Array:
    """The patches of people that lie away from the heads found, and look like their middles.

    This finds a bowed or half-hidden face, also where its body touches that of another.
    """
    unit, grid = normalised(patches), patches.shape[:2]
    head, body, depth = (
        resize(each.astype(np.float32), grid) for each in (heads, bodies, depth_in(heads))
    )
    deepest = cv2.dilate(depth, np.ones((15, 15), np.uint8))
    if not (middles := (body > 0.5) & (head > 0.7) & (depth > 0.5 * deepest)).any():
        return np.zeros(grid, bool)
    likeness = unit @ unit[middles].mean(axis=0)
    is_alike = likeness > _ALIKE * np.median(likeness[middles])
    pieces = Components(is_alike & (body > 0.5) & ~dilated(head > 0.05, 1))
    return pieces.where(pieces.areas >= _FEWEST_PATCHES)


def _head(face: face_finder.Square, shape: Shape, scale: float) -> Array:
    """An oval over the face, its ears and its hairline. The window is 1.5 times the face."""
    centre, side = (face.centre - 0.06j * face.side) * scale, abs(face.side) * scale
    oval = (centre.real, centre.imag), (0.85 * side, 1.05 * side), np.angle(face.side, deg=True)
    drawn: Array = cv2.ellipse(np.zeros(shape, np.uint8), oval, 1, cv2.FILLED) > 0
    return drawn


@node("filter.obscure")
def obscure(
    image: Image,
    mask: Annotated[Mask, AtSize(WORKING_SIZE)],
    style: Literal["blur", "pixelate", "black"] = "blur",
    cells: Annotated[int, Range(1, 16)] = 5,
) -> Image:
    """Make each masked thing unrecognisable, whatever its size, by keeping only a few colours.

    About `cells` of them are left across it, and no sharpening brings back the rest. The face
    regions in the metadata go too.
    """
    small = mask.at(shape_within(image.shape, WORKING_SIZE))
    pieces, zoom = Components(small > 0.25), np.divide(image.shape, small.shape)
    hidden = image.reframed()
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
