"""What covers a part of a face is spared."""

import cv2
import numpy as np
import pytest

import photograft
from photograft.values import Image
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.landmarks import Landmarks
from tests.portraits import PORTRAIT

FACE = Landmarks.of(label_faces(PORTRAIT), PORTRAIT.shape)[0]
EYES, MOUTH = ("left_eye", "right_eye"), ("inner_mouth", "lower_lip", "upper_lip")


def wearing(parts, radii, colour):
    """The portrait with an oval on each part, and where those lie."""
    cover = np.zeros(PORTRAIT.shape, np.uint8)
    for name in parts:
        centre = FACE.parts[name].mean(axis=0).astype(int).tolist()
        cv2.ellipse(cover, centre, radii, 0, 0, 360, 1, -1)
    return Image(np.where(cover[..., None], np.float32(colour), PORTRAIT.pixels)), cover > 0


@pytest.mark.parametrize(
    ("parts", "radii", "colour"),
    [
        (EYES, (18, 13), (0.05, 0.05, 0.05)),
        (EYES, (18, 13), (0.35, 0.5, 0.6)),
        (MOUTH, (36, 22), (0.6, 0.8, 0.9)),
    ],
)
def test_just_the_covered_parts_are_named_so(parts, radii, colour):
    names = label_faces(wearing(parts, radii, colour)[0]).names
    assert [name for name in names if "covered" in name] == [f"covered_{p}" for p in parts]


@pytest.mark.parametrize("graph", ["eye-makeup", "bag-removal", "portrait"])
def test_no_eyes_are_drawn_on_sunglasses(graph):
    photo, lenses = wearing(EYES, (18, 13), (0.35, 0.5, 0.6))
    result = photograft.load(graph).run(photo)
    assert np.abs(result.value.pixels - photo.pixels)[lenses].max() < 0.01
    assert result.flags or graph == "portrait"


def test_one_lesson_in_sunglasses_does_not_decide_what_parts_a_face_has():
    shaded = Landmarks({f"covered_{n}" if n in EYES else n: p for n, p in FACE.parts.items()})
    assert Landmarks.mean([shaded, FACE, FACE]).parts.keys() == FACE.parts.keys()
