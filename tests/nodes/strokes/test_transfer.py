"""The default stroke learner, on faces and in scenes."""

import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo, read_strokes
from photograft.values import Features, Stroke, Strokes
from photograft_nodes.strokes.transfer import Transfer
from tests.nodes.strokes.drawings import bars, distance, miss, points_of, skyline
from tests.portraits import PORTRAIT, SIDE, TRIO, turned
from tests.support import DATA, needs_data, photos

ON_A_CHEEK = np.array([[96, 118], [103, 125], [112, 127]])
CHEEK = Strokes((Stroke.from_pixels(ON_A_CHEEK, 6, PORTRAIT.shape, pressures=(1, 1, 0.2)),))


@pytest.fixture(scope="module")
def taught_a_cheek():
    return photograft.load("strokes").teach(PORTRAIT, {"strokes": CHEEK})


def test_a_stroke_turns_and_grows_with_the_face(taught_a_cheek):
    photo, moved = turned(40, 1.3)
    [stroke] = taught_a_cheek.run(photo, "strokes").value.strokes
    points, diameter = stroke.in_pixels(photo.shape)
    assert distance(points, moved(points_of(CHEEK, PORTRAIT.shape))) < 1.5
    assert diameter == pytest.approx(6 * 1.3, rel=0.05)
    assert stroke.pressures[-1] == pytest.approx(0.2)


def test_one_lesson_paints_every_face(taught_a_cheek):
    strokes = taught_a_cheek.run(TRIO, "strokes").value.strokes
    assert sorted(s.in_pixels(TRIO.shape)[0][0, 0] // SIDE for s in strokes) == [0, 1, 2]


def test_without_a_face_nothing_is_painted(taught_a_cheek):
    result = taught_a_cheek.run(read_photo(sample_photos()["coffee"], 256), "strokes")
    assert result.value.is_empty
    assert result.flags == ("strokes: nothing found to paint on",)
    assert not taught_a_cheek.run(TRIO, "strokes").value.is_empty


@needs_data
def test_eyeliner_from_three_lessons_lies_on_the_lids():
    macro, faces, errors = photograft.load("strokes"), photos("faces/images"), []
    for photo in faces[:3]:
        macro.teach(photo, {"strokes": f"{DATA}/faces/eyeliner/{{stem}}.json"})
    for photo in faces[10:14]:
        shape = read_photo(photo).shape
        truth = points_of(read_strokes(DATA / f"faces/eyeliner/{photo.stem}.json", shape), shape)
        spacing = np.linalg.norm(truth[:100].mean(axis=0) - truth[100:].mean(axis=0))
        errors.append(
            distance(points_of(macro.run(photo, "strokes").value, shape), truth) / spacing
        )
    assert np.mean(errors) < 0.025


def test_a_horizon_is_found_again_in_another_landscape():
    macro = photograft.load("strokes")
    for photo, line in map(skyline, ("meadow", "sunset")):
        macro.teach(photo, {"strokes": line})
    photo, line = skyline("peaks")
    found = macro.run(photo, "strokes").value
    assert len(found.strokes) == 1
    assert distance(*(points_of(s, photo.shape) for s in (found, line))) < 0.015 * photo.diagonal


def test_a_stroke_across_most_of_a_landscape_gives_a_band_that_follows_it():
    macro = photograft.load("strokes")
    for name in ("meadow", "peaks"):
        photo, band = skyline(name, 0.1, 0.9, diameter=24)
        macro.teach(photo, {"strokes": band})
    photo, band = skyline("sunset", 0.1, 0.9, diameter=24)
    result = macro.run(photo, "strokes")
    assert np.ptp(np.array(result.value.strokes[0].points)[:, 0]) > 0.75
    assert miss(result.value, band, photo.shape) < 8
    assert not result.flags


def test_a_short_stroke_keeps_its_length_where_one_spot_suits_it_best():
    def redness(image):
        return Features({"redness": image.pixels[..., :1] - image.pixels[..., 1:2]})

    lessons = [bars(1, seed, 0.5) for seed in (0, 1)]
    model = Transfer.fit(
        [Transfer.examples(s, image, features=redness(image)) for image, s in lessons]
    )
    image, wanted = bars(1, 2, 0.5)
    middle = int(np.mean(wanted.strokes[0].points, axis=0)[0] * 256)
    brighter = 1 + 2 * np.exp(-(((np.arange(256) - middle) / 10) ** 2))
    features = Features({"redness": redness(image).maps["redness"] * brighter[:, None]})

    found = Transfer.predict(model, image, features=features).answer
    assert np.ptp(points_of(found, image.shape)[:, 0]) > 0.65 * 93
