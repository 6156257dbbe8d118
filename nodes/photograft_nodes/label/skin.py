"""The skin labeler (macros paper, section 2). Each person's own face says what their skin is like.

Colours are compared as logarithms, in which darker skin, less light and a colour cast all move
every pixel alike. So no fixed idea of the colour of skin is needed, and none is favoured.
"""

from dataclasses import replace
from typing import Annotated

import cv2
import numpy as np

from photograft.imaging.colour_space import quantise
from photograft.imaging.resample import blur
from photograft.sdk import AtSize, DerivedBy, checkpoint, node
from photograft.values import Array, Image, Labels, Mask, Region, Window
from photograft_nodes.label import mediapipe
from photograft_nodes.label.close_up import CloseUp
from photograft_nodes.label.face import COVERED, PARTS, label_faces
from photograft_nodes.label.face_finder import Pyramid, Square
from photograft_nodes.label.heads import firmed
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.mask.tidy import drop_specks
from photograft_nodes.ranges import ramp
from photograft_nodes.segmentation.confidence import expected_iou

_NOT_SKIN = [name for name in PARTS if name not in ("face", "nose")]
_COVER_REACH = 0.35
"""How far, in face sizes, a lens or a mask reaches beyond the part that it covers."""
_BODY = np.array([(-9, -4), (-9, 20), (9, -4), (9, 20)])  # In face sizes, across and down.
_LONGEST_SIDE = 640
_BINS = 32
_IN_HAIR, _ON_BODY, _ON_FOREHEAD, _ON_NECK, _ON_FACE = 0.08, 0.25, 0.6, 0.7, 0.93


@node("label.skin")
def label_skin(
    image: Annotated[Image, AtSize(3072)], labels: Annotated[Labels, DerivedBy(label_faces)]
) -> Labels:
    """Add the labels "skin" and "hair" for each face. Where no face shows, neither is found.

    Skin takes in the neck, arms and hands, and not the eyes, brows or lips. Hair is whatever else
    of the person lies about the top of the head, which may be a hat.
    """
    subjects = Landmarks.of(labels, image.shape)
    faces = [face for face in labels.named("face") if face.subject is not None]
    found = [_skin(image, labels, face, subjects[face.subject or 0]) for face in faces]
    return Labels((*labels.regions, *(region for own in found for region in own)))


def _skin(image: Image, labels: Labels, face: Region, marks: Landmarks) -> list[Region]:
    checkpoint()
    window = Window.around(marks.centre + marks.size * _BODY @ marks.axes, 0, image.shape)
    if window.is_empty:
        return []
    close = CloseUp.of(image, labels, face.subject or 0, window, _LONGEST_SIDE)
    near, parts, own = close.image, close.labels, close.marks
    across, down = close.places()
    pixels = near.srgb()
    oval = close.part("face")
    other_faces = parts.mask(near.shape, "face").coverage * (1 - oval)
    features = np.maximum(parts.mask(near.shape, *_NOT_SKIN).coverage, other_faces)
    covered = close.distance_from(*(COVERED + name for name in _NOT_SKIN))
    features = np.maximum(features, 1 - ramp(covered, 0.8 * _COVER_REACH, _COVER_REACH))
    person = np.maximum(_person(pixels, own), blur(oval, 0.1 * own.size) ** 4)
    seeds = (blur(oval, 0.15 * own.size) > 0.9) & (features < 0.01) & (np.abs(down) < 0.9)
    if seeds.sum() < 20:
        return []
    prior = _prior(across, down, blur(oval, 0.1 * own.size)) * person
    likelihood = skin_likelihood(blur(pixels, 0.01 * own.size), seeds, prior * (1 - features))
    skin = np.clip(4 * blur(likelihood, max(0.025 * own.size, 0.7)) - 1.5, 0, 1)
    skin = drop_specks(Mask(skin)).coverage * (1 - features)
    crown = (np.hypot(across, down + 0.7) < 2.6) & (down < 0) & ((down < -1.2) | (oval < 0.5))
    hair = ramp(person, 0.6, 0.9) * (1 - skin) * (1 - features) * crown
    expected = expected_iou(skin > 0.5, firmed(likelihood) * (1 - features))
    found = replace(close.region("skin", skin), confidence=expected), close.region("hair", hair)
    return [region for region in found if region.coverage.max() > 0.5]


def _prior(across: Array, down: Array, oval: Array) -> Array:
    """How likely each place on a person is to be skin, in face sizes from the face's middle."""
    prior = np.interp(down, (-0.7, 0.2), (_IN_HAIR, _ON_BODY))
    neck = np.exp(-(across**4) - ((down - 1.7) / 1.2) ** 4)
    prior += (_ON_NECK - prior) * neck
    on_face = np.interp(down, (-1.7, -0.7), (_ON_FOREHEAD, _ON_FACE))
    mixed: Array = prior + (on_face - prior) * oval
    return mixed


def skin_likelihood(srgb: Array, seeds: Array, prior: Array) -> Array:
    """P(skin) by Bayes' rule on colour histograms (as Jones and Rehg, 2002) of this photo alone."""
    logs = np.log(srgb + 0.08 * np.median(srgb[seeds], axis=0) + 1 / 255)
    colours = logs @ np.array([[1, 1, 1], [1, -1, 0], [0.5, 0.5, -1]], np.float32).T
    colours -= np.median(colours[seeds], axis=0)
    spread = 1.5 * np.median(np.abs(colours[seeds]), axis=0) + (0.15, 0.01, 0.01)
    cells = (colours / spread * 2 + _BINS / 2).clip(0, _BINS - 1).astype(np.intp)
    index = cells @ (_BINS**2, _BINS, 1)
    skin = _density(index, seeds, (3, 1, 1))  # Shading varies more than colour.
    likelihood: Array = prior * skin / (skin + skin[seeds].mean() * 0.05)
    for _ in range(2):
        other = _density(index, (1 - likelihood) * (0.02 + (prior > 0.04)), (1, 0.7, 0.7)) + 1e-5
        likelihood = prior * skin / (prior * skin + (1 - prior) * other)
    return likelihood.astype(np.float32)


def _density(index: Array, weights: Array, smoothing: tuple[float, float, float]) -> Array:
    from scipy.ndimage import gaussian_filter

    counts = np.bincount(index.ravel(), weights.ravel(), _BINS**3).reshape(_BINS, _BINS, _BINS)
    density: Array = gaussian_filter(counts / max(counts.sum(), 1e-9), smoothing).ravel()[index]
    return density


def _person(srgb: Array, face: Landmarks) -> Array:
    """Where people are, from a wide view and a closer one, both turned upright."""
    photo, turn = Pyramid(quantise(srgb)), complex(*face.axes[0])
    person = np.zeros(srgb.shape[:2], np.float32)
    for side, below in ((20, 7), (8, 1)):
        view = Square(
            complex(*face.centre + below * face.size * face.down), side * face.size * turn
        )
        [seen] = mediapipe.run("selfie_segmentation", photo.view(view, 256))
        planes = np.dstack([seen.reshape(256, 256), np.pad(np.ones((240, 240), np.float32), 8)])
        placed = cv2.warpAffine(blur(planes, 1), view.placement(256), person.shape[::-1])
        person += (placed[..., 0] - person) * placed[..., 1]
    return person
