"""The skin labeler (macros paper, section 2): a linear head, from scripts/fit_skin_head.py."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np

from photograft.imaging.matting import refine_edges
from photograft.imaging.odds import softmax
from photograft.imaging.regions import Components, distance_from
from photograft.imaging.resample import resize
from photograft.sdk import AtSize, DerivedBy, node
from photograft.values import Array, Backbone, Box, Image, Labels, Region, Shape, Window
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL, DefaultBackbone
from photograft_nodes.label.close_up import CloseUp
from photograft_nodes.label.face import COVERED, PARTS, label_faces
from photograft_nodes.label.heads import firmed, load_head, patches_of
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.ranges import ramp
from photograft_nodes.segmentation.confidence import expected_iou
from photograft_nodes.segmentation.salience import HEADS_BACKBONE

HEAD = Path(__file__).with_name("skin_head.txt")
KINDS = ("other", "skin", "hair")
PATCHES = 600

_NOT_SKIN = [name for name in PARTS if name not in ("face", "nose")]
_COVER_REACH = 0.35
"""How far, in face sizes, a lens or a mask reaches beyond the part that it covers."""
_BODY = np.array([(-9, -5), (-9, 16), (9, -5), (9, 16)])  # In face sizes, across and down.
_LONGEST_SIDE = 640
_FAINT, _CERTAIN = 0.05, 0.8
_REACH = 0.02
"""How far the matte may move an outline, as a length in the close-up: most of a patch."""


@node("label.skin", version=2)
def label_skin(
    image: Annotated[Image, AtSize(3072)],
    labels: Annotated[Labels, DerivedBy(label_faces)],
    backbone: DefaultBackbone = DINOV2_SMALL,
) -> Labels:
    """Add the labels "skin" and "hair" for each face. Where no face shows, neither is found.

    Skin takes in the neck, arms and hands, and not the eyes, brows or lips. Hair may be of any
    length, and a beard is left out. The model was fitted on DINOv2-small, and refuses any other
    backbone.
    """
    backbone.require(HEADS_BACKBONE, "The skin labeler")
    faces, found = Landmarks.of(labels, image.shape), []
    for subject in (face.subject for face in labels.named("face") if face.subject is not None):
        window = around_body(faces[subject], image.shape)
        if not window.is_empty:
            found += _regions(CloseUp.of(image, labels, subject, window, _LONGEST_SIDE), backbone)
    return Labels((*labels.regions, *found))


def around_body(face: Landmarks, shape: Shape) -> Window:
    return Window.around(face.centre + face.size * _BODY @ face.axes, 0, shape)


def _regions(close: CloseUp, backbone: Backbone) -> list[Region]:
    image, head = close.image, load_head(HEAD)
    scores = resize(patches_of(image, backbone, PATCHES) @ head[:-1] + head[-1], image.shape)
    _, skin, hair = np.moveaxis(softmax(scores), -1, 0)
    oval, (across, down) = close.part("face") > 0.5, close.places()
    own, beard = _bare(close) * _nearest(close), oval & (down > 0.5)

    def found(name: str, chance: Array, kept: Callable[[Components], Array]) -> Region:
        coverage = refine_edges(chance, image, _REACH) * own
        coverage *= kept(Components(coverage > _FAINT))
        expected = expected_iou(coverage > 0.5, (coverage + firmed(chance) * own) / 2)
        return replace(close.region(name, coverage), confidence=expected)

    def on_the_person(pieces: Components) -> Array:
        # Half of a limb or of a bystander would show a seam where the close-up ends.
        whole = pieces.touching(skin > _CERTAIN) & ~pieces.touching(_cut_edges(close))
        kept: Array = pieces.touching(oval) | whole
        return kept

    around_head = (close.distance_from("face") < 1) & ((down < 0) | (np.abs(across) > 1.3))
    regions = (
        found("skin", skin, on_the_person),
        found("hair", hair * ~beard, lambda pieces: pieces.touching(around_head)),
    )
    return [region for region in regions if region.coverage.max() > 0.5]


def _cut_edges(close: CloseUp) -> Array:
    """The close-up's outermost pixels, on the sides where the photo goes on."""
    edges = np.zeros(close.image.shape, bool)
    edges[:, 0], edges[0], edges[:, -1], edges[-1] = np.not_equal(close.frame, Box())
    return edges


def _bare(close: CloseUp) -> Array:
    """All but the eyes, brows and lips, and what covers them."""
    covered = close.distance_from(*(COVERED + name for name in _NOT_SKIN))
    parts = close.labels.mask(close.image.shape, *_NOT_SKIN).coverage
    bare: Array = ramp(covered, 0.8 * _COVER_REACH, _COVER_REACH) * (1 - parts)
    return bare


def _nearest(close: CloseUp) -> Array:
    """Where no other face is nearer, with an overlap, so that two people's labels leave no seam."""
    oval, faces = close.part("face") > 0.5, close.labels.mask(close.image.shape, "face").coverage
    lead = distance_from((faces > 0.5) & ~oval) - distance_from(oval)
    return ramp(lead / np.float32(close.marks.size), -0.3, -0.1)
