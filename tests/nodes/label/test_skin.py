import numpy as np
import pytest

from photograft.sdk import read_photo
from photograft.values import Labels
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.skin import label_skin
from tests.benchmarks.skin import COOL, WARM, held_out, portrait, scores
from tests.portraits import PORTRAIT, TRIO
from tests.support import DATA, needs_data


def test_skin_takes_in_the_nose_and_not_the_lips_eyes_or_hair():
    labels = label_skin(PORTRAIT, label_faces(PORTRAIT))

    def skin_in(*names):
        skin, part = (labels.mask(PORTRAIT.shape, *each).coverage for each in (["skin"], names))
        return np.average(skin, weights=part > 0.9)

    assert skin_in("nose") > 0.9
    assert skin_in("lower_lip", "left_eye", "right_eye", "hair") < 0.05


def test_each_person_has_their_own_skin_and_hair():
    labels = label_skin(TRIO, label_faces(TRIO))
    assert [region.subject for region in labels.named("skin", "hair")] == [0, 0, 1, 1, 2, 2]


def test_without_a_face_there_is_no_skin():
    assert label_skin(PORTRAIT, Labels()).is_empty


@needs_data
@pytest.mark.parametrize(
    ("stops", "cast"),
    [(0, 1), (3, 1), (0, WARM), (1.5, COOL)],
    ids=["plain", "dark", "warm", "cool"],
)
def test_skin_and_hair_are_found_whatever_the_lightness_and_cast(stops, cast):
    found = [scores(*portrait(photo, stops, cast)) for photo in held_out()[::10]]
    skin, hair, *expected = np.mean(found, axis=0)
    assert skin > 0.85
    assert hair > 0.82
    assert expected == pytest.approx([skin, hair], abs=0.15)


@needs_data
@pytest.mark.parametrize(
    ("photo", "place", "wanted"),
    [
        ("helen_3213153149", (0.85, 0.8), ["hair"]),
        ("helen_3213153149", (0.3, 0.92), ["skin"]),
        ("helen_298620293", (0.5, 0.12), []),
        ("helen_3052055699", (0.35, 0.13), ["skin"]),
    ],
    ids=["hair-on-a-shoulder", "a-bare-shoulder", "a-cap", "a-bald-head"],
)
def test_hair_and_skin_go_by_what_is_there_and_not_by_its_place(photo, place, wanted):
    image = read_photo(DATA / f"people/images/{photo}.jpg")
    labels, (column, row) = label_skin(image, label_faces(image)), np.multiply(place, 100)
    masks = {name: labels.mask((100, 100), name).coverage for name in ("skin", "hair")}
    assert [name for name, mask in masks.items() if mask[int(row), int(column)] > 0.5] == wanted
