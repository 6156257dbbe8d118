"""Large images are drawn band by band. Here every image counts as large."""

import pickle
import tracemalloc
import weakref

import numpy as np
import pytest

from photograft.imaging import deferred, window
from photograft.imaging.colour_space import PROPHOTO
from photograft.io.photos.colour import DISPLAY_P3
from photograft.io.photos.read import decode_photo
from photograft.io.photos.write import encode_photo
from photograft.macro import Macro
from photograft.values import Curve, Image, Mask, Window, codec
from photograft_nodes.adjust.channels import saturation, split_tone
from photograft_nodes.adjust.colour import hue_range, hue_saturation, vibrance
from photograft_nodes.adjust.light import exposure, white_balance
from photograft_nodes.adjust.local import tone_map
from photograft_nodes.adjust.tone import curves, levels
from photograft_nodes.composite.apply import apply
from photograft_nodes.filter.blur import unsharp_mask
from photograft_nodes.mask.figures import ellipse


@pytest.fixture
def defer(monkeypatch):
    def start(band_pixels=500):
        monkeypatch.setattr(deferred, "LARGE", 0)
        monkeypatch.setattr(window, "BAND_PIXELS", band_pixels)

    return start


def integers(shape=(60, 80, 3), dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def look(image):
    toned = curves(white_balance(exposure(image, 0.4), 0.2), Curve(((0, 0.1), (1, 0.9))), "blue")
    inside = apply(toned, levels(hue_saturation(toned, 20, 0.3), gamma=0.7), ellipse(image), 0.8)
    return apply(inside, unsharp_mask(inside, radius=0.02), blend="soft-light")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_one_pass_gives_what_separate_passes_give(defer, dtype, channels):
    source = integers((60, 80, channels), dtype)
    separate = look(Image.from_array(source))
    mapped = tone_map(separate).pixels
    defer()
    fused = look(Image.from_array(source))
    np.testing.assert_allclose(tone_map(fused).pixels, mapped, atol=1e-4)
    np.testing.assert_allclose(
        fused.pixels, separate.pixels, atol=1e-4 if dtype is np.uint8 else 1e-5
    )


def graded(image):
    turned = hue_range(vibrance(exposure(image, 0.3), 0.8), 100, 30, 50, 0.9, -0.5)
    return split_tone(saturation(turned, 0.4), -0.3, 0, 0.2)


@pytest.mark.parametrize("profile", [None, DISPLAY_P3], ids=["sRGB", "P3"])
@pytest.mark.parametrize(("dtype", "error"), [(np.uint8, 1.5 / 255), (np.uint16, 1e-5)])
def test_a_run_of_colour_steps_gives_what_the_steps_give(defer, dtype, error, profile):
    """Its exposure leaves some colours beyond white, and so beyond a table."""
    source = integers((200, 200, 3), dtype)
    exact = graded(Image.from_array(source, profile=profile).in_working_space()).pixels
    defer(4000)
    found = graded(Image.from_array(source, profile=profile).in_working_space()).pixels
    assert exact.max() > 1 and np.abs(found - exact).max() < error
    assert np.abs(found - exact).mean() < error / 15


def test_a_run_of_colour_steps_is_looked_up_and_keeps_greys_grey(defer):
    defer(4000)
    seen, greys = [], np.tile(np.arange(180, dtype=np.uint8), (1000, 6))
    image = hue_range(vibrance(Image.from_array(greys), 0.5), 30, 50, 20, 0.3)
    image = image.mapped(lambda pixels: seen.append(pixels) or pixels, continuous=True)
    np.testing.assert_allclose(image.pixels, np.dstack([greys / 255] * 3), atol=1e-5)
    assert sum(pixels.size for pixels in seen) < image.pixels.size / 3


def test_colours_are_computed_where_a_table_is_too_coarse(defer):
    def steep(pixels):
        return (50 * (pixels[..., ::-1] - 0.4)).clip(0, 1)

    exact = steep(vibrance(Image.from_array(integers()), 0.5).pixels)
    defer()
    found = vibrance(Image.from_array(integers()), 0.5).mapped(steep, continuous=True)
    np.testing.assert_allclose(found.pixels, exact, atol=1.5 / 255)


def test_a_file_comes_back_exactly(defer):
    source = integers(dtype=np.uint16)
    expected = Image.from_array(source).pixels
    defer()
    again = decode_photo(encode_photo(Image.from_array(source), ".png"), "ramp.png")
    assert np.array_equal(again.pixels, expected)
    assert np.array_equal(codec.loads(codec.dumps(Image.from_array(source))).pixels, expected)


def test_shrinking_in_bands_is_shrinking(defer):
    def shrunk():
        photo = Image.from_array(integers())
        return photo.within(33).pixels, photo.mapped(np.square).within(33).pixels

    unedited, edited = shrunk()
    defer()
    np.testing.assert_allclose(shrunk()[0], unedited, atol=0.51 / 255)
    np.testing.assert_allclose(shrunk()[1], edited, atol=1e-6)


def test_an_edit_is_drawn_only_where_the_mask_is(defer):
    defer()
    image, seen = Image.from_array(integers()), []
    edit = image.mapped(lambda pixels: seen.append(pixels.size // 3) or 1 - pixels)
    coverage = np.zeros(image.shape)
    coverage[10:20, 30:50] = 1
    result = apply(image, edit, Mask(coverage))
    assert not seen
    assert np.array_equal(result.pixels[10:20, 30:50], 1 - image.pixels[10:20, 30:50])
    assert sum(seen) == 200


def test_a_ladder_of_edits_draws_each_pixel_once(defer):
    defer()
    seen = []
    image = Image.from_array(integers()).mapped(lambda p: seen.append(p.size // 3) or p)
    for _ in range(20):
        image = apply(image, hue_saturation(image, saturation=0.01), opacity=0.5)
    encode_photo(image, ".png")
    assert sum(seen) == 60 * 80


def test_a_very_long_chain_does_not_overflow_the_stack(defer):
    defer()
    image = Image(np.zeros((8, 8, 3)))
    for _ in range(2000):
        image = image.mapped(lambda pixels: pixels + 1)
    assert (image.region(Window.whole((2, 2))) == 2000).all()


def test_no_picture_in_between_is_held_whole(defer):
    defer(4000)
    source = integers((1000, 1000, 3))
    tracemalloc.start()
    image = Image.from_array(source)
    encode_photo(apply(image, hue_saturation(exposure(image, 1), 10, 0.2), opacity=0.5), ".jpg")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < source.size * 4


def test_a_result_is_saved_without_being_held_whole(defer, tmp_path):
    defer(4000)
    source, macro = integers((1000, 1000, 3)) // 128, Macro()
    macro.add("vivid", "adjust.vibrance", image=macro.add("photo", "load.photo"), amount=0.5)
    (path := tmp_path / "photo.png").write_bytes(encode_photo(Image.from_array(source), ".png"))
    tracemalloc.start()
    macro.run(path).save(tmp_path / "result.jpg")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < source.size * 4


def test_deferred_pixels_are_read_only_and_count_in_the_cache(defer):
    defer()
    image = exposure(Image.from_array(integers()), 1)
    assert codec.size_in_memory(image) >= 60 * 80 * 12
    assert not image.region(Window.whole((2, 2))).flags.writeable
    assert not image.pixels.flags.writeable


@pytest.mark.parametrize("profile", [DISPLAY_P3, PROPHOTO], ids=["P3", "ProPhoto"])
def test_a_wide_gamut_survives_tables(defer, profile):
    def edited(photo):
        toned = curves(levels(exposure(photo, 0.2), gamma=0.8), Curve(((0, 0.1), (1, 0.9))), "red")
        return toned.in_profile(profile).pixels

    source = integers()
    exact = edited(Image.from_array(source, profile=profile).in_working_space())
    defer()
    photo = Image.from_array(source, profile=profile).in_working_space()
    np.testing.assert_allclose(edited(photo), exact, atol=0.5 / 255)
    untouched = photo.redrawn(photo.region).in_profile(profile)
    assert np.abs(untouched.pixels * 255 - source).max() < 0.5


def test_a_band_is_kept_only_if_two_steps_read_it():
    drawn = {"once": [], "twice": []}

    def counted(name):
        def draw(band):
            pixels = np.zeros((*band.shape, 3), np.float32)
            drawn[name].append(weakref.ref(pixels))
            return pixels

        return deferred.Deferred((40, 10), draw)

    once, twice = counted("once"), counted("twice")
    for band in window.Window.whole((40, 10)).strips(10):
        assert not (once[band] + twice[band] * twice[band]).any()
    assert len(drawn["once"]) == len(drawn["twice"]) == 4
    assert drawn["once"][-1]() is None


def test_a_large_image_can_be_pickled_for_another_process(defer):
    defer()
    edited = look(Image.from_array(integers()))
    assert np.array_equal(pickle.loads(pickle.dumps(edited)).pixels, edited.pixels)
