import cv2
import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Labels, Mask, Region
from photograft_nodes.backbones.ormbg import Ormbg
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.face import label_faces
from photograft_nodes.privacy import Faces, obscure
from tests.support import DATA, needs_data, noise


def test_a_face_is_no_longer_found_and_the_rest_is_untouched(monkeypatch):
    monkeypatch.setattr(Ormbg, "matte", None)  # Hiding faces must not cost that download.
    photo = read_photo(sample_photos()["astronaut"], 512)
    result = photograft.load("blur-faces").run(photo)
    assert not label_faces(result.value).named("left_eye")
    assert np.array_equal(result.value.pixels[300:], photo.pixels[300:])


def test_a_person_without_a_face_is_flagged():
    people, empty = Labels((Region("person", np.ones((4, 4))),)), Image(np.full((64, 64, 3), 0.5))
    assert [
        Faces.untaught(empty, each, features=deep_features(empty)).flag
        for each in (people, Labels())
    ] == [
        "someone's face was not found",
        "",
    ]


@pytest.mark.parametrize("style", ["blur", "pixelate", "black"])
def test_nothing_of_the_detail_under_the_mask_is_left_at_any_size(style):
    image, covered = noise((900, 1500)), np.zeros((900, 1500), np.float32)
    for centre, radius in (((0, 0), 300), ((1200, 600), 20)):
        cv2.circle(covered, centre, radius, 1, cv2.FILLED)
    result = obscure(image, Mask(covered), style).pixels
    for part in (np.s_[:200, :200], np.s_[588:612, 1188:1212]):
        assert result[part].std() < image.pixels[part].std() / 6
    assert np.array_equal(result[400:500], image.pixels[400:500])


@needs_data
@pytest.mark.parametrize(
    ("photo", "x", "y"),
    [
        ("people/images/helen_3214115970.jpg", 0.96, 0.36),  # Cut by the frame.
        ("things/bench/images/000000000328.jpg", 0.51, 0.28),  # Bowed.
        ("things/bench/images/000000319492.jpg", 0.79, 0.6),  # In profile, under a cap.
        ("things/keyboard/images/000000113588.jpg", 0.56, 0.11),  # No other face to go by.
    ],
)
def test_a_face_that_the_detector_misses_is_hidden_and_flagged(photo, x, y):
    result = photograft.load("blur-faces").run(DATA / photo, "selection")
    assert np.asarray(result.value.at((100, 100)))[round(100 * y), round(100 * x)] > 0.9
    assert result.flags == ("selection: someone's face was not found",)
