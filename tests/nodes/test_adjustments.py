import colorsys
from dataclasses import replace

import numpy as np
import pytest
from skimage.color import rgb2xyz

from photograft.imaging.resample import resize
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Colour, Curve, Image, Mask
from photograft_nodes.adjust.automatic import auto_levels
from photograft_nodes.adjust.colour import colour_balance, hue_saturation, monochrome, vibrance
from photograft_nodes.adjust.light import exposure, white_balance
from photograft_nodes.adjust.local import tone_map
from photograft_nodes.adjust.tone import brightness_contrast, curves, invert, levels, threshold
from photograft_nodes.generate.patterns import fill
from tests.support import DATA, needs_data, noise

RAMP = Image(np.linspace(0, 1, 256)[None, :, None] * np.ones(3))
HUES = Image(np.array([[colorsys.hsv_to_rgb(h / 6, 1, 1) for h in range(6)]]))
SLIDERS = [
    (exposure, "stops"), (white_balance, "temperature"), (white_balance, "tint"),
    (brightness_contrast, "brightness"), (brightness_contrast, "contrast"),
    (hue_saturation, "hue"), (hue_saturation, "saturation"), (hue_saturation, "lightness"),
    (vibrance, "amount"), (colour_balance, "cyan_red"),
]  # fmt: skip


def hls(image):
    return np.array([colorsys.rgb_to_hls(*p) for p in image.pixels.reshape(-1, 3).tolist()])


@pytest.mark.parametrize(("adjust", "slider"), SLIDERS)
@pytest.mark.parametrize("brightest", [1, 5])
def test_sliders_leave_from_the_identity_without_a_jump(adjust, slider, brightest):
    image = Image(noise().pixels * brightest, depth=32 if brightest > 1 else 8)
    assert adjust(image) is image
    for nudge in (-0.002, 0.002):
        change = np.abs(adjust(image, **{slider: nudge}).pixels - image.pixels).max()
        assert 0 < change < 0.005 * brightest


def test_levels_follow_the_formula():
    result = levels(RAMP, 0.1, 0.8, 2, 0.2, 0.9, "green").pixels
    expected = 0.2 + 0.7 * np.sqrt(np.clip((RAMP.pixels[..., 1] - 0.1) / 0.7, 0, 1))
    np.testing.assert_allclose(result[..., 1], expected, atol=1e-5)
    assert np.array_equal(result[..., ::2], RAMP.pixels[..., ::2])


def test_curves_go_through_their_points_and_keep_light_beyond_white():
    curve = Curve(((0, 0.1), (0.3, 0.2), (0.7, 0.85), (1, 1)))
    tones = Image(np.array([0, 0.3, 0.7, 1, 3])[None, :, None] * np.ones(3), depth=32)
    np.testing.assert_allclose(curves(tones, curve).pixels[0, :, 0], [0.1, 0.2, 0.85, 1, 3], 1e-5)


def test_a_stop_doubles_the_light_and_can_be_taken_back():
    np.testing.assert_allclose(
        rgb2xyz(exposure(noise(), -1).pixels), rgb2xyz(noise().pixels) / 2, atol=1e-5
    )
    np.testing.assert_allclose(exposure(exposure(noise(), 3), -3).pixels, noise().pixels, atol=1e-5)


@needs_data
@pytest.mark.parametrize(
    ("name", "light"), [("adobe_rgb.jpg", lambda v: v**2.2), ("display_p3.jpg", rgb2xyz)]
)
def test_exposure_and_colours_mean_the_same_in_any_profile(name, light):
    wide = replace(noise(), profile=read_photo(DATA / "formats/files" / name, 8).profile)
    darker = exposure(wide, -2).in_profile(wide.profile)
    np.testing.assert_allclose(light(darker.pixels), light(wide.pixels) / 4, 2e-3, 1e-6)
    red = fill(wide, Colour(0.8, 0.3, 0.2))
    np.testing.assert_allclose(red.srgb()[0, 0], (0.8, 0.3, 0.2), 0.01)
    assert red.pixels[0, 0, 0] < 0.77


def test_white_balance_warms_a_grey_at_the_same_luminance():
    grey = Image(np.full((1, 1, 3), 0.5))
    warm = white_balance(grey, 0.4, 0.1)
    assert (warm.lab()[0, 0, 1:] > 5).all()
    assert rgb2xyz(warm.pixels)[0, 0, 1] == pytest.approx(rgb2xyz(grey.pixels)[0, 0, 1], rel=1e-3)


@pytest.mark.parametrize("temperature", [-3, -0.6, 0.01, 3])
def test_white_balance_can_keep_white_and_still_balance_the_midtones(temperature):
    kept, plain = (white_balance(RAMP, temperature, 0.1, keep).pixels[0] for keep in (True, False))
    dark = RAMP.pixels[0, :, 0] < 0.4
    np.testing.assert_allclose(kept[dark], plain[dark], atol=2e-3)
    np.testing.assert_allclose(kept[-1], 1, atol=1e-5)
    assert (np.diff(kept, axis=0) > -1e-6).all()


@pytest.mark.parametrize("brightness", [-1.5, 0, 1.5])
@pytest.mark.parametrize("contrast", [-1, 0.5, 1])
def test_brightness_and_contrast_never_clip_or_reverse_tones(brightness, contrast):
    tones = brightness_contrast(RAMP, brightness, contrast).pixels[0, :, 0]
    np.testing.assert_allclose(tones[[0, -1]], [0, 1], atol=1e-6)
    assert (np.diff(tones) > -1e-6).all()


def test_contrast_is_the_extra_slope_at_middle_grey():
    tones = brightness_contrast(RAMP, contrast=0.4).pixels[0, :, 0]
    assert (tones[128] - tones[127]) * 255 == pytest.approx(1.4, abs=1e-3)


@pytest.mark.parametrize("saturation", [-1, -0.4, 0.3, 1])
def test_hue_and_saturation_agree_with_colorsys(saturation):
    factor = 1 + saturation if saturation < 0 else 1 / max(1 - saturation, 0.01)
    expected = [
        colorsys.hls_to_rgb((h - 50 / 360) % 1, light, min(s * factor, 1))
        for h, light, s in hls(noise())
    ]
    result = hue_saturation(noise(), -50, saturation).pixels
    np.testing.assert_allclose(result.reshape(-1, 3), expected, atol=1e-4)


def test_a_range_of_colours_leaves_other_hues_and_greys_alone():
    result = hue_saturation(HUES, 120, 0, 0, "greens").pixels[0]
    np.testing.assert_allclose(result[2], (0, 0, 1), atol=1e-5)
    assert np.array_equal(np.delete(result, 2, 0), np.delete(HUES.pixels[0], 2, 0))
    np.testing.assert_allclose(hue_saturation(RAMP, 30, 1, 1, "reds").pixels, RAMP.pixels, 1e-6)


def test_vibrance_favours_muted_colours():
    image = Image(np.array([[[0.55, 0.5, 0.45], [0.8, 0.5, 0.2]]]))
    muted, vivid = hls(vibrance(image, 0.8))[:, 2] / hls(image)[:, 2]
    assert muted > vivid + 0.3 > 1.3


@pytest.mark.parametrize(("tones", "peak"), [("shadows", 0), ("midtones", 1), ("highlights", 2)])
def test_colour_balance_tints_its_tones_and_keeps_luminosity(tones, peak):
    greys = Image(RAMP.pixels[:, [40, 115, 215]])
    result = colour_balance(greys, 0.3, tones=tones).pixels[0]
    assert (result[:, 0] - result[:, 1]).argmax() == peak
    np.testing.assert_allclose(result @ [0.3, 0.59, 0.11], greys.pixels[0, :, 0], atol=1e-5)


def test_monochrome_gives_each_hue_its_weight_and_keeps_greys():
    weights = [0.1, 0.9, 0.3, 1.2, 0.5, 0.7]
    np.testing.assert_allclose(monochrome(HUES, *weights).pixels[0].T, [weights] * 3, atol=1e-6)
    assert np.array_equal(monochrome(RAMP, *weights).pixels, RAMP.pixels)


def test_threshold_and_invert():
    assert threshold(RAMP, 100 / 255).pixels[0, :, 0].tolist() == [0] * 100 + [1] * 156
    np.testing.assert_allclose(invert(RAMP).pixels, RAMP.pixels[:, ::-1], atol=1e-6)


def step(dark, bright, texture=0.0):
    tones = np.where(np.arange(400) < 200, dark, bright) * np.ones((200, 1))
    tones = tones * (1 + texture * np.sin(np.arange(200) / 2))[:, None]
    return Image(np.dstack([tones] * 3))


@pytest.mark.parametrize("size", [(200, 400), (800, 1600)])
def test_tone_mapping_leaves_no_halo_at_an_edge(size):
    edge = Image(np.kron(step(0.12, 0.85).pixels, np.ones((size[0] // 200, size[1] // 400, 1))))
    dark, bright = np.split(tone_map(edge, 1, -1, 1).pixels[50, :, 0], 2)
    assert dark.mean() > 0.2
    assert bright.mean() < 0.75
    assert max(np.ptp(dark), np.ptp(bright)) < 3 / 255


def test_tone_mapping_brings_bright_light_within_white_with_its_detail():
    result = tone_map(replace(step(0.2, 8, 0.1), depth=32), 0, -0.5, 0).pixels
    assert result.max() <= 1 + 1e-6
    assert np.ptp(result[50:150, 300, 0]) > 0.1
    assert result[:, 100].mean() == pytest.approx(0.2, abs=0.02)


def test_tone_mapping_looks_the_same_in_a_preview():
    photo = read_photo(sample_photos()["stream"], 1200)
    small = tone_map(photo.within(400), 0.8, -0.8, 0.5)
    large = tone_map(photo, 0.8, -0.8, 0.5)
    assert np.abs(resize(large.pixels, small.shape) - small.pixels).mean() < 0.01


def test_auto_levels_spread_a_dull_photo_and_leave_a_good_one():
    assert np.array_equal(auto_levels(RAMP).pixels, RAMP.pixels)
    dull = Image(RAMP.pixels * 0.5 + 0.1)
    np.testing.assert_allclose(auto_levels(dull).pixels, RAMP.pixels, atol=0.1)
    assert auto_levels(RAMP, Mask(RAMP.pixels[..., 0] < 0.5)).pixels[0, 127, 0] > 0.85
    assert auto_levels(dull, Mask.empty((1, 1))) is dull
