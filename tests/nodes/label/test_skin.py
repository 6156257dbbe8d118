import numpy as np
import pytest

from photograft.values import Labels
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.skin import label_skin
from tests.benchmarks.skin import COOL, WARM, found_skin, portrait
from tests.portraits import PORTRAIT, TRIO
from tests.support import iou, needs_data, photos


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
def test_skin_is_found_whatever_its_lightness_and_cast(stops, cast):
    portraits = (portrait(photo, stops, cast) for photo in photos("faces/images")[2::24])
    assert np.mean([iou(found_skin(image), truth) for image, truth in portraits]) > 0.8
