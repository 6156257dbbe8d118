"""The nodes that landscape graphs are made of."""

import cv2
import numpy as np
import pytest

from photograft.imaging.colour_space import from_linear, to_linear
from photograft.imaging.resample import centres, sample
from photograft.values import Colour, Image, Mask, Stroke, Strokes
from photograft_nodes.adjust.meter import meter
from photograft_nodes.adjust.repaint import repaint
from photograft_nodes.filter.flow import flow_blur
from photograft_nodes.generate.flakes import flakes
from photograft_nodes.generate.rainbow import rainbow
from photograft_nodes.geometry.water import reflect
from photograft_nodes.strokes.scenery import across, arc, band
from tests.support import noise

SHAPE = 120, 160
X, Y = centres(SHAPE).transpose(2, 0, 1)
GREY = Image(np.full((*SHAPE, 3), 0.5))


def points(strokes):
    [stroke] = strokes.strokes
    return np.array(stroke.points)


def level(y):
    return Strokes((Stroke(((0, y), (1, y)), 0.01),))


@pytest.mark.parametrize("guess", [across, arc, band])
def test_an_empty_mask_gets_no_strokes(guess):
    assert guess(Mask.empty(SHAPE)).is_empty


@pytest.mark.parametrize(("shore", "expected"), [(0.5, 0.5), (0.2, 1.0)])
def test_a_stroke_stops_at_a_lake_but_not_at_a_high_horizon(shore, expected):
    stroke = across(Mask(np.ones(SHAPE)), stop_at=Mask(shore < Y))
    assert points(stroke)[:, 1] == pytest.approx(expected, abs=0.01)


def test_a_stroke_does_not_stop_at_a_sea_with_a_beach_before_it():
    sea = Mask((Y > 0.5) & (Y < 0.6))
    stroke = across(Mask(np.ones(SHAPE)), stop_at=sea, most_lost=0.3)
    assert points(stroke)[:, 1] == pytest.approx(1, abs=0.01)


def test_a_stroke_follows_the_skyline_or_lies_on_the_horizon():
    sky = Mask(np.minimum(0.2 + 0.6 * X, 0.6) > Y)
    x, y = points(across(sky)).T
    assert y == pytest.approx(np.minimum(0.2 + 0.6 * x, 0.6), abs=0.02)
    assert points(across(sky, level=1, down=0.1))[:, 1] == pytest.approx(0.7, abs=0.01)
    assert points(across(sky, depth=0.5))[:, 1] == pytest.approx(y / 2, abs=0.01)


def test_a_band_lies_on_the_thing_in_the_middle():
    middle = (abs(X - 0.5) < 0.1) & (abs(Y - 0.6) < 0.1)
    strokes = band(Mask(middle | ((X < 0.22) & (Y < 0.22))), height=1.5)
    assert points(strokes)[:, 1] == pytest.approx(0.6, abs=0.01)
    assert strokes.strokes[0].in_pixels(SHAPE)[1] == pytest.approx(1.5 * 24, abs=1.5)


def test_an_arc_is_a_circle_in_the_open_sky():
    sky = (Y < 0.6) & (X < 0.6)
    path = points(arc(Mask(sky), radius=0.3))
    pixels = path * SHAPE[::-1]
    *centre, _ = np.linalg.lstsq(np.c_[2 * pixels, np.ones(len(path))], (pixels**2).sum(1))[0]
    assert np.linalg.norm(pixels - centre, axis=1) == pytest.approx(0.3 * 200, abs=0.5)
    assert sample(sky.astype(float), path).mean() > 0.75


@pytest.mark.parametrize("direction", [1, -1])
def test_a_rainbow_is_red_outside_whichever_way_it_was_drawn(direction):
    turn = np.linspace(-1, 1, 30)[::direction]
    bow = Stroke.from_pixels(np.c_[80 + 70 * np.sin(turn), 100 - 70 * np.cos(turn)], 20, SHAPE)
    light = rainbow(GREY, Strokes((bow,)), glow=0).pixels
    assert [light[row, 80].argmax() for row in (23, 31, 36)] == [0, 1, 2]
    assert light[:10].max() < 0.01 > light[60:, 60:100].max()


def test_a_dab_makes_no_rainbow():
    assert not rainbow(GREY, Strokes((Stroke(((0.5, 0.5),), 0.1),))).pixels.any()


def test_the_same_flakes_fall_in_a_preview():
    large = flakes(GREY.resized((600, 800)), amount=0.05).resized(SHAPE).pixels
    small = flakes(GREY, amount=0.05).pixels
    assert small.mean() == pytest.approx(large.mean(), rel=0.15)
    assert np.corrcoef(small.ravel(), large.ravel())[0, 1] > 0.9


def test_still_water_is_a_mirror_and_the_canvas_grows_to_hold_it():
    photo = noise(SHAPE)
    result, water = reflect(photo, level(0.75), depth=1, ripples=0)
    assert result.shape == water.shape == (180, 160)
    assert np.array_equal(result.pixels[:90], photo.pixels[:90])
    assert result.pixels[92:] == pytest.approx(photo.pixels[:88][::-1], abs=1e-4)
    assert not water.coverage[:90].any()
    assert water.coverage[92:].all()


def test_ripples_grow_towards_the_viewer():
    ramp = Image(np.dstack([Y] * 3))
    still, rippling = (reflect(ramp, ripples=r, wavelength=0.02)[0].pixels for r in (0, 0.02))
    change = np.abs(rippling - still)[120:]
    assert change[-15:].mean() > 3 * change[:15].mean() > 0


@pytest.mark.parametrize("turned", [False, True])
def test_a_flow_blur_keeps_streaks_and_takes_in_nothing_from_outside(turned):
    streaks = 0.6 + 0.2 * np.sin(Y * 60)
    spray = 0.05 * np.random.default_rng(0).standard_normal(SHAPE)
    inside = X < 0.6
    picture = np.where(inside, streaks + spray, 0)
    flip = np.transpose if turned else np.asarray
    blurred = flow_blur(Image.from_array(flip(picture)), Mask(flip(inside)), distance=0.1)
    result = flip(blurred.pixels[..., 0])
    assert (result - streaks)[inside].std() < 0.4 * spray.std()
    assert not result[~inside].any()


def test_repainting_gives_dark_and_light_surfaces_one_colour_and_keeps_a_shadow():
    tones = np.where(X < 0.5, 0.2, 0.8)
    tones[50:54, 130:134] = 0.3
    colour, apart = Colour(0.2, 0.4, 0.7), Mask(abs(X - 0.5) > 0.2)
    pixels = repaint(Image.from_array(tones), apart, colour, keep_dark=0, radius=0.02).pixels
    assert pixels[10, [10, 150]] == pytest.approx(np.array([colour.rgb] * 2), abs=0.01)
    assert (pixels[52, 132] < 0.7 * pixels[10, 150]).all()


def test_metering_exposes_only_floating_point_photos_for_middle_grey():
    light = np.exp2(cv2.merge([X * 12 - 2] * 3))
    metered = meter(Image(from_linear(light), depth=32))
    assert np.exp(np.log(to_linear(metered.pixels)).mean()) == pytest.approx(0.18, rel=0.01)
    assert meter(GREY) is GREY
    assert not meter(Image(np.zeros((4, 4, 3)), depth=32)).pixels.any()
