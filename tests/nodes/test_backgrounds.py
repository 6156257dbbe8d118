"""The nodes that take a subject off its background, frame it, or blur what is behind it."""

import numpy as np
import pytest
from scipy import ndimage

from photograft.imaging import deferred
from photograft.imaging.colour_space import from_linear, to_linear
from photograft.values import Colour, Image, Mask
from photograft_nodes.composite.backdrop import backdrop, cut_out
from photograft_nodes.filter.lens import lens_blur
from photograft_nodes.geometry.around import crop_to_mask
from photograft_nodes.mask.focus import out_of_focus
from photograft_nodes.mask.tidy import drop_specks, fill_holes
from tests.support import noise

RED, GREEN = np.array([0.9, 0.1, 0.1]), np.array([0.1, 0.6, 0.2])
SHAPE = 120, 160


def disc(x=80, y=60, radius=30, softness=1):
    rows, columns = np.indices(SHAPE)
    return (0.5 + (radius - np.hypot(columns - x, rows - y)) / softness).clip(0, 1)


def block(top, bottom, left, right):
    coverage = np.zeros(SHAPE)
    coverage[top:bottom, left:right] = 1
    return Mask(coverage)


def red_on_green(alpha):
    return Image(GREEN + alpha[..., None] * (RED - GREEN))


def test_small_holes_are_filled_and_large_ones_and_bays_are_not():
    large, small, bay = disc(40, 60, 20, 3), disc(110, 60, 4, 3), disc(110, 0, 4, 3)
    filled = fill_holes(Mask(1 - large - small - bay)).coverage
    assert np.allclose(filled, 1 - large - bay, atol=0.021)


def test_specks_are_dropped_and_a_second_thing_is_not():
    things = disc(40, 60, 30, 3) + disc(120, 80, 10, 3)
    assert np.allclose(drop_specks(Mask(things + disc(130, 20, 2, 3))).coverage, things, atol=0.021)


def test_a_cut_out_has_the_subjects_own_colour_in_its_soft_edge():
    alpha = disc(softness=6)
    cut = cut_out(red_on_green(alpha), Mask(alpha))
    assert np.allclose(cut.alpha, alpha)
    assert np.abs((cut.pixels - RED) * alpha[..., None]).max() < 0.04  # A plain layer has 0.2.


@pytest.mark.parametrize("shadow", ["ground", "drop"])
def test_a_backdrop_has_its_colour_and_a_shadow_under_the_subject(shadow):
    cut = cut_out(red_on_green(disc()), Mask(disc()))
    result = backdrop(cut, colour=Colour(0.8, 0.8, 1.0), shadow=shadow)
    assert result.alpha is None
    assert np.allclose(result.pixels[[5, 60], 80], [(0.8, 0.8, 1), RED], atol=0.003)
    assert result.pixels[91, 80, 2] < 0.9 < result.pixels[28, 80, 2]


def test_a_portrait_casts_no_shadow_on_the_ground():
    bust = block(40, 120, 50, 110)
    result = backdrop(cut_out(red_on_green(bust.coverage), bust))
    assert result.pixels[bust.coverage == 0].min() == 1


@pytest.mark.parametrize("subject", [block(2, 82, 3, 43), block(60, 100, 130, 150)])
def test_subjects_of_any_size_and_place_are_framed_alike(subject):
    framed = crop_to_mask(cut_out(noise(SHAPE), subject), subject, "1:1", padding=0.1)
    assert framed.shape[0] == framed.shape[1]
    rows, columns = np.nonzero(framed.alpha)
    edges = np.array([rows.min(), rows.max() + 1, columns.min(), columns.max() + 1])
    assert np.allclose(edges / framed.shape[0], (0.1, 0.9, 0.3, 0.7), atol=0.011)


def test_what_is_selected_under_transparency_is_not_framed():
    visible = block(40, 80, 50, 90)
    image = noise(SHAPE).changed(alpha=visible.coverage)
    framed = crop_to_mask(image, Mask(np.ones(SHAPE)), padding=0)
    assert framed.shape == (40, 40) and framed.alpha.min() == 1


def test_a_subject_that_the_photo_cuts_off_does_not_float_in_its_frame():
    bust = block(40, 120, 50, 110)
    framed = crop_to_mask(cut_out(noise(SHAPE), bust), bust, "4:5")
    assert framed.shape[1] / framed.shape[0] == 0.8
    assert framed.alpha[-1].sum() == 60
    assert not framed.alpha[0].any()


def test_a_lens_blur_is_the_mean_of_linear_light_in_a_disc():
    image = Image(np.kron(noise((12, 16)).pixels, np.ones((10, 10, 1))))
    kernel = np.hypot(*np.mgrid[-8:9, -8:9])[..., None] <= 8.1
    wanted = ndimage.convolve(to_linear(image.pixels), kernel / kernel.sum())
    blurred = lens_blur(image, radius=8 / image.diagonal, highlights=0, grain=0)
    assert np.abs(blurred.pixels - from_linear(wanted)).mean() < 0.004


def test_what_is_kept_leaves_no_halo_in_the_blur():
    alpha = disc(softness=4)
    image = red_on_green(alpha)
    blurred = lens_blur(image, Mask(alpha), radius=0.06)
    assert np.abs(blurred.pixels - image.pixels)[alpha == 0].max() < 0.005
    assert np.abs(blurred.pixels - image.pixels).max() < 0.04


def test_highlights_brighten_a_lamp_and_not_a_pale_wall():
    lamp = Image(np.dstack([disc(radius=3)] * 3))
    plain, bright = (lens_blur(lamp, radius=0.05, highlights=each) for each in (0, 1))
    assert bright.pixels[60, 86, 0] > 2 * plain.pixels[60, 86, 0] > 0.4
    wall = Image(np.full((*SHAPE, 3), 0.95))
    assert np.allclose(lens_blur(wall, highlights=1).pixels, 0.95, atol=0.002)


def test_highlights_keep_their_hue():
    lamp = Image(disc(radius=6)[..., None] * np.array([0.93, 0.93, 1.0]))
    red, _, blue = lens_blur(lamp, radius=0.05, highlights=1).pixels[60, 90]
    assert red / blue == pytest.approx(0.93, abs=0.01)


def test_a_blur_is_as_noisy_as_the_photo():
    noisy = Image(0.5 + np.random.default_rng(1).normal(0, 0.008, (*SHAPE, 3)))
    assert lens_blur(noisy, radius=0.05).pixels.std() == pytest.approx(0.008, rel=0.2)


def test_the_ground_blurs_gradually_from_the_feet_on():
    standing = block(20, 100, 70, 90)
    stripes = Image(np.tile(np.arange(160) // 8 % 2, (3, 120, 1)).transpose(1, 2, 0) * 0.6)
    blurred = lens_blur(stripes, standing, out_of_focus(standing), radius=0.05).pixels
    assert np.allclose(blurred[94:100], stripes.pixels[94:100], atol=1e-5)
    contrast = blurred[:100, 8:56, 0].std(axis=1) / 0.3
    assert contrast[:40].max() < 0.2
    assert np.abs(np.diff(contrast)).max() < 0.1  # A hard edge would be 0.8 or more.


def test_all_behind_a_portrait_is_out_of_focus():
    assert out_of_focus(block(40, 120, 50, 110)).coverage.min() == 1


@pytest.mark.parametrize("edit", [cut_out, lens_blur])
def test_a_large_photo_is_drawn_as_a_small_one_is(edit, monkeypatch):
    image, mask = noise((480, 640)), Mask(disc(softness=5))
    whole = edit(image, mask).pixels
    monkeypatch.setattr(deferred, "LARGE", 1000)
    assert np.abs(edit(image, mask).pixels - whole).mean() < 0.002
