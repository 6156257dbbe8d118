"""The landscape and car graphs, untaught and taught."""

import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image
from photograft.values.colour_space import from_linear, to_linear
from tests.support import DATA, iou, needs_data, photos

PEAKS, MEADOW, STREAM, COFFEE = (
    read_photo(sample_photos()[name], 256) for name in ("peaks", "meadow", "stream", "coffee")
)
ROWS = len(PEAKS.pixels)
SKY, GRASS = np.s_[: ROWS // 7], np.s_[-ROWS // 4 :]

LANDSCAPES = {
    "hdr-realistic": {"hdr/stops.guess": 1.0, "hdr/light/guess_foreground.diameter": 0.6},
    "hdr-artistic": {"warmth.guess": -0.5, "hdr/light/guess_middle_ground.diameter": 0.2},
    "landscape-enhance": {"vibrance.guess": -0.8, "light/guess_foreground.down": -0.06},
    "rainbow": {"brightness.guess": 0.7, "guess_bow.diameter": 0.12},
    "reflection": {"colour.guess": "#806040", "guess_shore.down": -0.05},
    "snow": {"snow_colour.guess": "#c0d0ff", "snowfall.guess": 0.1},
    "sunset": {"warmth.guess": 1.2, "guess_horizon.diameter": 0.9},
}
CARS = {
    "recolor-car": {"colour.guess": "#e0b000"},
    "tilt-shift": {"far_blur.guess": 0.015, "guess_focus.least": 0.2},
}


def run(graph, photo, node=None):
    return photograft.load(graph).run(photo, node).value


def street(index):
    return read_photo(photos("streets/images")[index], 256)


def assert_learns(graph, changes, lesson, trial):
    teacher, pupil = photograft.load(graph), photograft.load(graph)
    for target, value in changes.items():
        teacher.set(target, value)
    wanted = teacher.run(trial).value

    def error():
        return np.abs(pupil.run(trial).value.resized(wanted.shape).pixels - wanted.pixels).mean()

    before = error()
    learners = [target.split(".")[0].replace("guess_", "") for target in changes]
    pupil.teach(lesson, {name: teacher.run(lesson, name).value for name in learners})
    assert error() < 0.35 * before


@pytest.mark.parametrize("graph", LANDSCAPES)
def test_a_landscape_graph_learns_from_a_perturbed_version_of_itself(graph):
    assert_learns(graph, LANDSCAPES[graph], MEADOW, PEAKS)


def test_the_waterfall_graph_learns_from_a_perturbed_version_of_itself():
    changes = {"distance.guess": 0.01, "glow.guess": 2.0}
    assert_learns("smooth-waterfall", changes, Image(STREAM.pixels[:, ::-1]), STREAM)


@needs_data
@pytest.mark.parametrize("graph", CARS)
def test_a_car_graph_learns_from_a_perturbed_version_of_itself(graph):
    assert_learns(graph, CARS[graph], street(5), street(7))


def test_a_graph_learns_another_selection():
    teacher, pupil = photograft.load("snow"), photograft.load("snow")
    teacher.set("find_ground.names", "sky")
    pupil.teach(MEADOW, {"ground": teacher.run(MEADOW, "ground").value})
    learned, wanted = (each.run(PEAKS, "ground").value.coverage > 0.5 for each in (pupil, teacher))
    assert iou(learned, wanted) > 0.6


@pytest.mark.parametrize("graph", LANDSCAPES)
def test_no_strength_is_no_change(graph):
    result = photograft.load(graph).set("strength", 0).run(PEAKS).value
    assert np.array_equal(result.pixels, PEAKS.pixels)


@pytest.mark.parametrize("graph", ["rainbow", "smooth-waterfall", "snow", "sunset", *CARS])
def test_a_photo_without_the_subject_is_flagged_and_left_as_it_is(graph):
    result = photograft.load(graph).run(COFFEE)
    assert np.array_equal(result.value.pixels, COFFEE.pixels)
    assert any("nothing found" in flag for flag in result.flags)


def test_snow_lies_on_the_ground_and_not_in_the_sky():
    lightening = (run("snow", PEAKS).lab() - PEAKS.lab())[..., 0]
    assert np.median(lightening[GRASS]) > 35
    assert np.median(lightening[SKY]) < 10


def test_a_sunset_warms_the_sky_and_darkens_the_land():
    change = run("sunset", PEAKS).lab() - PEAKS.lab()
    assert change[SKY][..., 1].mean() > 8
    assert change[GRASS][..., 0].mean() < -5


def test_a_rainbow_stays_in_the_sky():
    change = np.abs(run("rainbow", PEAKS).pixels - PEAKS.pixels)
    assert change[: ROWS // 3].max() > 0.15
    assert change[GRASS].max() < 0.005


def test_the_falls_are_smoothed_and_the_banks_are_not():
    def roughness(image):
        return np.abs(np.diff(image.pixels, axis=1))[110:160, 100:130].mean()

    result = run("smooth-waterfall", STREAM)
    assert roughness(result) < 0.6 * roughness(STREAM)
    assert np.array_equal(result.pixels[:, :40], STREAM.pixels[:, :40])


@needs_data
def test_a_car_turns_blue_and_the_street_does_not():
    photo = street(7)
    cars = read_photo(DATA / "streets/masks" / f"{photos('streets/images')[7].stem}.png", 256)
    is_car = np.rint(cars.pixels[..., 0] * 255) == 8
    bluer = (photo.lab() - run("recolor-car", photo).lab())[..., 2] > 10
    assert bluer.sum() > 100
    assert is_car[bluer].mean() > 0.7


@pytest.mark.parametrize("graph", ["hdr-realistic", "hdr-artistic"])
def test_the_scale_of_a_floating_point_photo_does_not_matter(graph):
    light = to_linear(PEAKS.pixels) ** 1.8
    dim, bright = (run(graph, Image(from_linear(light * k), depth=32)) for k in (1 / 16, 64))
    assert np.abs(dim.pixels - bright.pixels).mean() < 0.01
    assert 0.25 < bright.pixels.mean() < 0.65
    assert (bright.pixels.min(axis=2) > 0.99).mean() < 0.02


def test_hdr_opens_the_shadows_of_a_16_bit_photo_and_keeps_its_depth():
    result = run("hdr-realistic", PEAKS.changed(depth=16))
    shadows = PEAKS.lab()[..., 0] < 25
    assert result.depth == 16
    assert (result.lab() - PEAKS.lab())[..., 0][shadows].mean() > 3
