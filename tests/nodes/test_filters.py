"""Filters and generators."""

import numpy as np
import pytest
from PIL import ImageFont
from scipy import ndimage

from photograft.errors import PhotograftError
from photograft.imaging.resample import resize
from photograft.values import Colour, Image, Window
from photograft_nodes.filter.blur import gaussian_blur, motion_blur, unsharp_mask
from photograft_nodes.filter.denoise import denoise
from photograft_nodes.filter.noise import noise as grain
from photograft_nodes.generate.noise import noise as clouds
from photograft_nodes.generate.patterns import gradient, stripes
from photograft_nodes.generate.text import text
from tests.support import noise

IMAGE = noise((120, 160))  # The diagonal is 200.
GREY = Image(np.full((300, 400, 3), 0.5))


@pytest.mark.parametrize("sigma", [1, 3, 12])
def test_gaussian_blur_agrees_with_scipy(sigma):
    expected = ndimage.gaussian_filter(IMAGE.pixels, (sigma, sigma, 0))
    np.testing.assert_allclose(gaussian_blur(IMAGE, sigma / 200).pixels, expected, atol=0.003)


@pytest.mark.parametrize(("angle", "axis"), [(0, 1), (90, 0)])
def test_motion_blur_is_the_mean_along_a_line(angle, axis):
    expected = ndimage.uniform_filter1d(IMAGE.pixels, 25, axis)
    np.testing.assert_allclose(motion_blur(IMAGE, 25 / 200, angle).pixels, expected, atol=1e-5)


def test_motion_blur_turns_clockwise():
    dot = np.zeros((41, 41, 3))
    dot[20, 20] = 1
    streak = motion_blur(Image(dot), 0.4, 45).pixels
    assert streak[25, 25, 0] > 0.01 > streak[15, 25, 0]


def test_unsharp_mask_follows_the_formula_above_its_threshold():
    image = Image(IMAGE.pixels * 0.4 + 0.3)
    detail = image.pixels - ndimage.gaussian_filter(image.pixels, (2, 2, 0))
    added = unsharp_mask(image, 0.5, 2 / 200, 0.04).pixels - image.pixels
    strong = np.abs(detail) > 0.06
    np.testing.assert_allclose(added[strong], 0.5 * detail[strong], atol=1e-4)
    assert not added[np.abs(detail) < 0.019].any()


def test_grain_is_seeded_and_as_strong_as_asked():
    grainy = grain(GREY, 0.05, 1 / 500).pixels
    assert grainy.std() == pytest.approx(0.05, rel=0.02)
    assert np.array_equal(grainy, grain(GREY, 0.05, 1 / 500).pixels)
    assert not np.allclose(grainy, grain(GREY, 0.05, 1 / 500, seed=1).pixels)


@pytest.mark.parametrize(
    "make",
    [
        lambda image: grain(image, 0.1, 0.001),
        lambda image: clouds(image, 0.01, 3, coloured=True),
        lambda image: stripes(image, period=0.03, angle=20),
        lambda image: text(image, "Größe\n42", size=0.2, angle=15),
        lambda image: text(image, size=0.04, layout="tiled"),
    ],
)
def test_a_preview_is_the_full_size_shrunk(make):
    small, large = make(GREY), make(GREY.resized((1200, 1600)))
    a, b = (each.pixels if each.alpha is None else each.alpha for each in (small, large))
    assert np.corrcoef(a.ravel(), resize(b, GREY.shape).ravel())[0, 1] > 0.95


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2)])
@pytest.mark.parametrize(("size", "stretch"), [(0.0002, 1), (0.5, 100)])
def test_noise_fits_any_picture(shape, size, stretch):
    assert clouds(GREY.resized(shape), size, stretch).shape == shape


def test_stripes_have_their_period_and_width():
    column = stripes(GREY, period=20 / 500, width=0.3).pixels[:, 7, 0]
    np.testing.assert_allclose(column[20:], column[:-20], atol=1e-4)
    assert column.mean() == pytest.approx(0.3, abs=1e-4)


def test_a_gradient_is_opaque_and_runs_between_its_colours():
    result = gradient(noise((300, 4), alpha=True), Colour(1, 0, 0), Colour(0, 0.5, 1))
    assert result.alpha is None
    np.testing.assert_allclose(result.pixels[[0, -1], 0], [(1, 0, 0), (0, 0.5, 1)], atol=1e-3)


@pytest.mark.parametrize("from_file", [False, True])
def test_text_is_centred_on_its_position(from_file, tmp_path):
    font = tmp_path / "Aileron.ttf" if from_file else None
    if font:
        font.write_bytes(ImageFont.load_default().font_bytes)
    rows, columns = Window.covering(text(GREY, "HÉH", x=0.25, y=0.7, font=font).alpha > 0.5)
    assert (columns.start + columns.stop) / 2 == pytest.approx(100, abs=2)
    assert rows.start < 205 < 215 < rows.stop < 225


def test_text_may_be_empty_but_never_shows_stand_in_letters(tmp_path):
    assert not text(GREY, "").alpha.any()
    with pytest.raises(PhotograftError, match="no '😀'"):
        text(GREY, "why? 😀")
    with pytest.raises(PhotograftError, match="too long"):
        text(GREY, "word " * 100_000)
    (tmp_path / "not.ttf").write_text("letters")
    with pytest.raises(PhotograftError, match=r"not\.ttf"):
        text(GREY, font=tmp_path / "not.ttf")


def test_denoising_halves_the_noise_and_keeps_an_edge():
    clean = np.where(np.arange(400) < 200, 0.2, 0.8)[None, :, None] * np.ones((300, 1, 3))
    noisy = clean + np.random.default_rng(0).normal(0, 0.02, clean.shape)
    result = denoise(Image(noisy), radius=0.004).pixels
    assert (result - clean).std() < 0.01
    assert (result[:, 200] - result[:, 199]).mean() > 0.58
