"""The stroke learners, on faces and in scenes."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import photograft
from photograft.samples import FOLDER, sample_photos
from photograft.sdk import read_mask, read_photo, read_strokes
from photograft.values import Image, Labels, Stroke, Strokes
from photograft_nodes.strokes.markov import Markov
from photograft_nodes.strokes.paths import resampled
from tests.portraits import PORTRAIT, SIDE, TRIO, turned
from tests.support import DATA, needs_data, photos

ON_A_CHEEK = np.array([[96, 118], [103, 125], [112, 127]])
CHEEK = Strokes((Stroke.from_pixels(ON_A_CHEEK, 6, PORTRAIT.shape, pressures=(1, 1, 0.2)),))


def points_of(strokes, shape):
    return np.vstack([resampled(stroke.in_pixels(shape)[0], 100) for stroke in strokes.strokes])


def distance(a, b):
    return (KDTree(a).query(b)[0].mean() + KDTree(b).query(a)[0].mean()) / 2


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


def skyline(name):
    photo = read_photo(sample_photos()[name], 400)
    sky = read_mask(FOLDER / "sky" / f"{name}.png", photo.shape).at(photo.shape)
    points = np.c_[np.arange(photo.shape[1]), sky.sum(axis=0)][4::8]
    return photo, Strokes((Stroke.from_pixels(points, 8, photo.shape),))


def test_a_horizon_is_found_again_in_another_landscape():
    macro = photograft.load("strokes")
    for photo, line in map(skyline, ("meadow", "sunset")):
        macro.teach(photo, {"strokes": line})
    photo, line = skyline("peaks")
    found = macro.run(photo, "strokes").value
    assert len(found.strokes) == 1
    assert distance(*(points_of(s, photo.shape) for s in (found, line))) < 0.015 * photo.diagonal


def bars(count, seed, tone):
    """Red bars on a grey ground, and a stroke along each: the lighter the ground, the wider."""
    random = np.random.default_rng(seed)
    pixels = np.full((96, 256, 3), tone) + random.normal(0, 0.01, (96, 256, 3))
    strokes = []
    for row in 12 + 24 * random.permutation(4)[:count]:
        left = random.integers(20, 120)
        pixels[row - 3 : row + 4, left : left + 100] = 0.8, 0.1, 0.1
        ends = np.array([[left + 3, row], [left + 96, row]])
        strokes.append(Stroke.from_pixels(ends, 3 + 5 * tone, (96, 256)))
    return Image(pixels), Strokes(tuple(strokes))


@pytest.fixture(scope="module")
def generator():
    lessons = [bars(2, seed, tone) for seed, tone in enumerate(np.linspace(0.3, 0.9, 6))]
    return Markov.fit([Markov.examples(strokes, image) for image, strokes in lessons])


@pytest.mark.parametrize("count", [1, 3])
def test_the_chain_paints_as_many_strokes_as_the_photo_asks_for(generator, count):
    image, wanted = bars(count, 10, 0.6)
    painted = Markov.predict(generator, image, Labels()).answer
    assert len(painted.strokes) == count
    assert distance(points_of(painted, image.shape), points_of(wanted, image.shape)) < 4


@pytest.mark.parametrize("tone", [0.4, 0.8])
def test_the_chains_diameter_follows_the_photo(generator, tone):
    image, wanted = bars(2, 11, tone)
    painted = Markov.predict(generator, image, Labels()).answer
    assert painted.strokes[0].diameter == pytest.approx(wanted.strokes[0].diameter, rel=0.08)


def test_the_chain_flags_a_photo_with_nothing_to_paint(generator):
    prediction = Markov.predict(generator, bars(0, 12, 0.6)[0], Labels())
    assert prediction.answer.is_empty
    assert prediction.flag
