"""What covers a part of a face is spared."""

import cv2
import numpy as np
import pytest

import photograft
from photograft.sdk import read_photo
from photograft.values import Image, Labels, Mask, Region
from photograft_nodes.backbones.sam import Sam
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.select.deep import Deep
from tests.portraits import PORTRAIT
from tests.support import DATA, iou, needs_data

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


@needs_data
def test_real_sunglasses_cover_the_eyes():
    labels = label_faces(read_photo(DATA / "things/wine_glass/images/000000000308.jpg"))
    assert [len(labels.named(name)) for name in ("covered_left_eye", "left_eye")] == [2, 1]


@pytest.mark.parametrize("graph", ["eye-makeup", "bag-removal", "portrait"])
def test_no_eyes_are_drawn_on_sunglasses(graph):
    photo, lenses = wearing(EYES, (18, 13), (0.35, 0.5, 0.6))
    result = photograft.load(graph).run(photo)
    assert np.abs(result.value.pixels - photo.pixels)[lenses].max() < 0.01
    assert result.flags or graph == "portrait"


def test_a_taught_selection_spares_what_it_finds_on_a_cover_and_says_so():
    labels, features = label_faces(PORTRAIT), deep_features(PORTRAIT)
    eyes, left_eye = (wearing(parts, (14, 9), (0, 0, 0))[1] for parts in (EYES, EYES[:1]))
    lesson = Deep.examples(Mask(eyes.astype(np.float32)), PORTRAIT, features, labels)
    patch = Region("covered_left_eye", left_eye.astype(np.float32))
    model, covered = Deep.fit([lesson], Sam()), Labels((*labels.regions, patch))
    plain, found = (
        Deep.predict(model, PORTRAIT, features, each, segmenter=Sam()) for each in (labels, covered)
    )
    before, after = (each.answer.at(PORTRAIT.shape) > 0.5 for each in (plain, found))
    assert before[left_eye].any() and iou(after, before & ~left_eye) > 0.99
    assert found.flag == "a part is covered"


def test_one_lesson_in_sunglasses_does_not_decide_what_parts_a_face_has():
    shaded = Landmarks({f"covered_{n}" if n in EYES else n: p for n, p in FACE.parts.items()})
    assert Landmarks.mean([shaded, FACE, FACE]).parts.keys() == FACE.parts.keys()
