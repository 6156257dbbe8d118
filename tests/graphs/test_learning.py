"""Each shipped look learns from a perturbed version of itself."""

import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image
from tests.portraits import PORTRAIT, turned
from tests.support import iou, needs_data, photos

PEAKS, MEADOW, STREAM, CAT, ROCKET = (
    read_photo(sample_photos()[name], 256)
    for name in ("peaks", "meadow", "stream", "cat", "rocket")
)

# What the teacher does differently. "guess_x" feeds the learner "x".
FACES = {
    "bag-removal": {"lighten.guess": 0.2, "guess_bags.down": 0.3},
    "eye-makeup": {"shadow_colour.guess": "#2080a0", "guess_shadow.outwards": 0.15},
    "face-contrast": {"contrast.guess": 1.0, "curve.guess": [[0, 0], [0.5, 0.35], [1, 1]]},
    "film-noir": {"darkness.guess": 0.15, "guess_key_light.diameter": 1.6},
    "lip-gloss": {"colour.guess": "#602090", "guess_highlight.diameter": 0.3},
    "mustache": {"likeness.guess": 0.0, "guess_whiskers.diameter": 0.45},
    "portrait": {"smoothing.guess": 0.0, "teeth.guess": 1.0},
    "skin-tone": {"warmth.guess": 0.3, "brightness.guess": -0.3},
}
LANDSCAPES = {
    "dark-sky": {"gamma.guess": 0.3, "white.guess": 0.7},
    "hdr-realistic": {"hdr/stops.guess": 1.0, "hdr/light/guess_foreground.diameter": 0.6},
    "hdr-artistic": {"warmth.guess": -0.5, "hdr/light/guess_middle_ground.diameter": 0.2},
    "landscape-enhance": {"vibrance.guess": -0.8, "light/guess_foreground.down": -0.06},
    "rainbow": {"brightness.guess": 0.7, "guess_bow.diameter": 0.12},
    "reflection": {"colour.guess": "#806040", "guess_shore.down": -0.05},
    "snow": {"snow_colour.guess": "#c0d0ff", "snowfall.guess": 0.1},
    "sunset": {"warmth.guess": 1.2, "guess_horizon.diameter": 0.9},
}
GLOBAL = {
    "black-and-white": {"reds.guess": 1.1, "blues.guess": 0.7, "contrast.guess": 0.6},
    "cross-process": {"blue_curve.guess": [[0, 0.3], [1, 0.6]], "contrast.guess": 0.5},
    "lomo": {"centre_x.guess": 0.3, "falloff.guess": -1.0, "saturation.guess": -0.5},
    "typographic": {"level.guess": 0.6, "size.guess": 0.04, "paper_colour.guess": "#203040"},
}
CARS = {
    "recolor-car": {"colour.guess": "#e0b000"},
    "tilt-shift": {"far_blur.guess": 0.015, "guess_focus.least": 0.2, "guess_focus.height": 2.3},
}


def error_left(graph, changes, lesson, trial):
    """The share of the difference from the teacher that remains on another photo."""
    teacher, pupil = photograft.load(graph), photograft.load(graph)
    for target, value in changes.items():
        teacher.set(target, value)
    wanted = teacher.run(trial).value

    def error():
        return np.abs(pupil.run(trial).value.resized(wanted.shape).pixels - wanted.pixels).mean()

    before = error()
    learners = [target.split(".")[0].replace("guess_", "") for target in changes]
    pupil.teach(lesson, {name: teacher.run(lesson, name).value for name in learners})
    return error() / before


@pytest.mark.parametrize("graph", FACES)
def test_a_face_graph_learns(graph):
    assert error_left(graph, FACES[graph], PORTRAIT, turned(20, 1.2)[0]) < 0.35


@pytest.mark.parametrize("graph", LANDSCAPES)
def test_a_landscape_graph_learns(graph):
    assert error_left(graph, LANDSCAPES[graph], MEADOW, PEAKS) < 0.35


@pytest.mark.parametrize("graph", GLOBAL)
def test_a_global_look_learns(graph):
    trial = PORTRAIT if graph == "typographic" else ROCKET  # That one needs a clear subject.
    assert error_left(graph, GLOBAL[graph], CAT, trial) < 0.005


def test_the_waterfall_graph_learns():
    changes = {"distance.guess": 0.01, "glow.guess": 2.0}
    assert error_left("smooth-waterfall", changes, Image(STREAM.pixels[:, ::-1]), STREAM) < 0.35


@needs_data
@pytest.mark.parametrize("graph", CARS)
def test_a_car_graph_learns(graph):
    lesson, trial = (read_photo(photos("streets/images")[index], 256) for index in (5, 13))
    assert error_left(graph, CARS[graph], lesson, trial) < 0.35


@pytest.mark.parametrize(
    ("graph", "selection", "names", "lesson", "trial"),
    [
        ("snow", "ground", "sky", MEADOW, PEAKS),
        ("lip-gloss", "lips", "lower_lip", PORTRAIT, turned(20, 1.2)[0]),
    ],
    ids=["sky", "lower lip"],
)
def test_a_graph_learns_another_selection(graph, selection, names, lesson, trial):
    teacher, pupil = photograft.load(graph), photograft.load(graph)
    teacher.set(f"find_{selection}.names", names)
    pupil.teach(lesson, {selection: teacher.run(lesson, selection).value})
    learned, wanted = (m.run(trial, selection).value.coverage > 0.5 for m in (pupil, teacher))
    assert iou(learned, wanted) > 0.7


@pytest.mark.parametrize("graph", [*FACES, *LANDSCAPES, *GLOBAL])
def test_no_strength_is_no_change(graph):
    photo = PORTRAIT if graph in FACES else PEAKS
    result = photograft.load(graph).set("strength", 0).run(photo).value
    assert np.array_equal(result.pixels, photo.pixels)
