"""The graphs `auto` and `match-look`, on sample photos that nothing was fitted to."""

import numpy as np
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image
from tests.real_light import outcomes
from tests.support import needs_data


def sample(name):
    return read_photo(sample_photos()[name], 240).srgb()


def spoiled(pixels, stops, warmth=0.0):
    return ((pixels**2.2 * np.exp2(stops + warmth * np.r_[1, 0, -1])) ** (1 / 2.2)).clip(0, 1)


def difference(a, b):
    return np.linalg.norm(Image(a).lab() - Image(b).lab(), axis=2).mean()


def result(macro, pixels):
    return macro.run(pixels.astype(np.float32)).value.srgb()


@pytest.mark.parametrize("name", ["astronaut", "leaves", "sunset"])
def test_auto_mends_a_dark_or_tinted_photo_and_leaves_a_good_one(name):
    auto, good = photograft.load("auto"), sample(name)
    assert difference(result(auto, good), good) < 1
    for fault in ((-2, 0), (-0.8, -0.5)):
        bad = spoiled(good, *fault)
        assert difference(result(auto, bad), good) < 0.45 * difference(bad, good)


@needs_data
@pytest.mark.parametrize("light", ["orange", "dark"])
def test_auto_mends_or_flags_most_photos_that_were_taken_in_bad_light(light):
    changed, flagged = outcomes(light)
    assert changed.mean() >= 0.5 and (changed | flagged).mean() > 0.7


@needs_data
def test_auto_seldom_changes_or_flags_a_well_lit_photo():
    changed, flagged = outcomes("good")
    assert changed.mean() < 0.2 and flagged.mean() < 0.1


def test_auto_keeps_a_lamp_white_as_it_cools_the_room():
    room = spoiled(sample("coffee"), 0, 0.9)
    room[:30, :30] = 1
    cooled = result(photograft.load("auto"), room)
    assert Image(cooled).lab()[..., 2].mean() < Image(room).lab()[..., 2].mean() - 5
    assert np.ptp(cooled[10, 10]) < 0.01


@pytest.mark.parametrize("level", [0, 0.3, 1])
def test_auto_leaves_a_blank_picture(level):
    blank = np.full((20, 30, 3), level)
    assert result(photograft.load("auto"), blank) == pytest.approx(blank, abs=1e-5)


def test_auto_learns_a_taste_for_darker_photos_from_one_edit():
    auto, good = photograft.load("auto"), sample("dogs")
    auto.teach(spoiled(good, -2).astype(np.float32), after=spoiled(good, -0.7).astype(np.float32))
    others = [sample(name) for name in sample_photos() if name != "dogs"]
    taught, untaught = (
        np.median([difference(result(m, spoiled(new, -1.6)), spoiled(new, -0.7)) for new in others])
        for m in (auto, photograft.load("auto"))
    )
    assert taught < 0.65 * untaught


def test_match_look_brings_another_view_of_the_scene_to_the_references_grade(tmp_path):
    def graded(pixels):
        return spoiled(
            0.08 + 0.9 * (0.6 * pixels + 0.4 * pixels.mean(2, keepdims=True)) ** 1.3, 0, 0.2
        )

    scene = sample("peaks")
    view, reference = scene[:, 70:], graded(scene[25:, :170])
    photograft.load("convert").run(reference.astype(np.float32)).save(tmp_path / "hero.png")
    macro = photograft.load("match-look").set("reference.path", tmp_path / "hero.png")
    photo = spoiled(view, -1, -0.3)
    assert difference(result(macro, photo), graded(view)) < 0.3 * difference(photo, graded(view))
    assert macro.run(photo.astype(np.float32)).flags == ()


def test_match_look_flags_a_photo_that_shows_nothing_of_the_reference():
    macro = photograft.load("match-look").set("reference.path", sample_photos()["peaks"])
    assert "match: it shows little that the reference shows" in macro.run(sample("cat")).flags


def test_a_grey_photo_takes_the_tones_of_a_reference_in_colour_and_no_tint():
    grey = np.dstack([sample("leaves") @ (0.3, 0.59, 0.11)] * 3)
    macro = photograft.load("match-look").set("reference.path", sample_photos()["leaves"])
    matched = result(macro, spoiled(grey, -1))
    assert np.ptp(matched, axis=2).max() < 0.01 and difference(matched, grey) < 3
