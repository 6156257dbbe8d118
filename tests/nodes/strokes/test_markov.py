"""The stroke learner of the macros paper."""

import json
from dataclasses import replace

import numpy as np
import pytest

import photograft
from photograft.sdk import read_photo
from photograft.values import Labels, Stroke, Strokes
from photograft_nodes.paint.brushes import paint_mask
from photograft_nodes.paths import spline
from photograft_nodes.strokes.markov import Markov
from tests.nodes.strokes.drawings import DOLL, bars, distance, doll, miss, points_of
from tests.support import DATA, needs_data, photos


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


def on_dolls(answer=lambda strokes: strokes, **settings):
    lessons = map(doll, range(2))
    return Markov.fit(
        [Markov.examples(answer(s), i, labels) for i, labels, s in lessons], **settings
    )


def test_it_holds_on_a_turned_face_of_another_complexion():
    image, labels, wanted = doll(9, turn=0.35, skin=0.2)
    painted = Markov.predict(on_dolls(), image, labels).answer
    assert len(painted.strokes) == 2
    assert miss(painted, wanted, DOLL) < 0.8


def test_a_hairline_is_not_tidied_away():
    def thin(strokes):
        return Strokes(tuple(replace(stroke, diameter=0.002) for stroke in strokes.strokes))

    image, labels, wanted = doll(9)
    assert miss(Markov.predict(on_dolls(thin), image, labels).answer, wanted, DOLL) < 0.8


def test_it_learns_to_erase_after_painting():
    def with_a_gap(strokes):
        across = Stroke.from_pixels(np.array([[46, 42], [46, 54]]), 6, DOLL, erases=True)
        return Strokes((*strokes.strokes, across))

    image, labels, _ = doll(9)
    painted = Markov.predict(on_dolls(with_a_gap), image, labels).answer
    assert [stroke.erases for stroke in painted.strokes] == [False, False, True]
    covered = paint_mask(image, painted, hardness=1).coverage
    assert covered[44:52, 46].max() < 0.1 and covered[44:52, 82].max() > 0.9


def test_lessons_that_only_erase_are_learned_too():
    def erasing(strokes):
        return Strokes(tuple(replace(stroke, erases=True) for stroke in strokes.strokes))

    image, labels, _ = doll(9)
    painted = Markov.predict(on_dolls(erasing), image, labels).answer
    assert [stroke.erases for stroke in painted.strokes] == [True, True]


@needs_data
def test_eyeliner_taught_on_studio_portraits_holds_on_people_at_large():
    macro = photograft.load("strokes-markov")
    for photo in photos("faces/images")[:4]:
        macro.teach(photo, {"strokes": f"{DATA}/faces/eyeliner/{{stem}}.json"})
    landmarks = json.loads((DATA / "people/landmarks.json").read_text())
    # The first is turned aside, the second is pale and the third has no colour.
    for name in ("afw_1636651575", "helen_2993129254", "helen_3253427659"):
        photo = read_photo(DATA / f"people/images/{name}.jpg")
        marks = np.array(landmarks[f"images/{name}.jpg"][0])
        truth = np.vstack([spline(marks[36:40], 20), spline(marks[42:46], 20)])
        spacing = np.linalg.norm(marks[36:42].mean(axis=0) - marks[42:48].mean(axis=0))
        drawn = points_of(macro.run(photo, "strokes").value, photo.shape)
        drawn = drawn[np.linalg.norm(drawn - truth.mean(axis=0), axis=1) < 1.5 * spacing]
        assert distance(drawn, truth) < 0.05 * spacing, name
