"""The landscape and car graphs, untaught."""

import numpy as np
import pytest

import photograft
from photograft.imaging.colour_space import from_linear, to_linear
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image
from tests.support import DATA, needs_data, photos

PEAKS, STREAM, COFFEE = (
    read_photo(sample_photos()[name], 256) for name in ("peaks", "stream", "coffee")
)
ROWS = len(PEAKS.pixels)
SKY, GRASS = np.s_[: ROWS // 7], np.s_[-ROWS // 4 :]


def run(graph, photo, node=None):
    return photograft.load(graph).run(photo, node).value


def street(index):
    return read_photo(photos("streets/images")[index], 256)


@pytest.mark.parametrize(
    "graph",
    ["rainbow", "replace-sky", "smooth-waterfall", "snow", "sunset", "recolor-car", "tilt-shift"],
)
def test_a_photo_without_the_subject_is_flagged_and_left_as_it_is(graph):
    result = photograft.load(graph).run(COFFEE)
    assert np.array_equal(result.value.pixels, COFFEE.pixels)
    assert any("nothing found" in flag for flag in result.flags)


def test_snow_lies_on_the_ground_and_not_in_the_sky():
    lightening = (run("snow", PEAKS).lab() - PEAKS.lab())[..., 0]
    assert np.median(lightening[GRASS]) > 35
    assert np.median(lightening[SKY]) < 10


def test_a_burnt_out_sky_is_darkened_most_at_the_top():
    sky = run("dark-sky", PEAKS, "edges").coverage[..., None]
    burnt = Image(PEAKS.pixels + sky * (1 - PEAKS.pixels))
    lightness = run("dark-sky", burnt).lab()[..., 0]
    assert np.median(lightness[0]) + 3 < np.median(lightness[ROWS // 7]) < 88


def test_a_sunset_warms_the_sky_and_darkens_the_land():
    change = run("sunset", PEAKS).lab() - PEAKS.lab()
    assert change[SKY][..., 1].mean() > 8
    assert change[GRASS][..., 0].mean() < -5


def test_the_users_sky_is_taken_from_above_its_own_land_and_darkens_ours(tmp_path):
    dusk = PEAKS.pixels * np.float32([0.9, 0.45, 0.3])
    photograft.load("convert").run(dusk).save(tmp_path / "dusk.png")
    macro = photograft.load("replace-sky").set("sky", tmp_path / "dusk.png")
    assert macro.run(PEAKS, "open_sky").value.shape[0] < ROWS / 2
    before, after = PEAKS.lab(), macro.run(PEAKS).value.lab()
    assert after[SKY][..., 2].mean() > 0 > before[SKY][..., 2].mean()
    assert (after - before)[GRASS][..., 0].mean() < -5
    assert np.array_equal(macro.set("strength", 0).run(PEAKS).value.pixels, PEAKS.pixels)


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
    photo = street(13)  # The tests of learning show the networks this one too.
    cars = read_photo(DATA / "streets/masks" / f"{photos('streets/images')[13].stem}.png", 256)
    is_car = np.rint(cars.pixels[..., 0] * 255) == 8
    bluer = (photo.lab() - run("recolor-car", photo).lab())[..., 2] > 10
    assert bluer.sum() > 100
    assert is_car[bluer].mean() > 0.7


@needs_data
def test_a_repainted_car_keeps_its_red_tail_lamp():
    photo = read_photo(DATA / "things/bus/images/000000463730.jpg")
    is_red, after = photo.lab()[..., 1] > 30, run("recolor-car", photo).lab()[..., 1]
    lamp = np.s_[243:260, 560:583]
    assert is_red[lamp].sum() > 50
    assert (after[lamp][is_red[lamp]] > 20).mean() > 0.7


@needs_data
def test_a_car_that_is_only_half_repainted_is_flagged():
    macro = photograft.load("recolor-car")
    assert macro.run(DATA / "things/car/images/000000322864.jpg").flags == ("paintwork: unsure",)
    assert macro.run(DATA / "things/truck/images/000000155341.jpg").flags == ()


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


@needs_data
@pytest.mark.parametrize("graph", ["hdr-realistic", "hdr-artistic"])
def test_hdr_brings_an_exr_file_within_white(graph):
    photo = read_photo(DATA / "formats/files/photo.exr", 256)
    result = run(graph, photo)
    assert (result.pixels > 1.001).mean() < 0.01 < np.abs(result.pixels - photo.pixels).mean()
