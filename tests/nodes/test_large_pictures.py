"""Nodes give on a large picture, which is drawn in parts, what they give on one drawn whole."""

import tracemalloc

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from photograft.imaging import deferred, window
from photograft.imaging.edges import follow_edges_later
from photograft.imaging.matting import enlarge_matte_later
from photograft.imaging.resample import resize
from photograft.imaging.tiles import with_detail
from photograft.values import Image, Mask, Stroke, Strokes, Window
from photograft_nodes.adjust.light import exposure
from photograft_nodes.adjust.tone import levels
from photograft_nodes.composite.apply import apply, as_layer
from photograft_nodes.filter.blur import gaussian_blur, motion_blur, unsharp_mask
from photograft_nodes.filter.denoise import denoise
from photograft_nodes.generate.patterns import stripes
from photograft_nodes.geometry.warp import affine, displace
from photograft_nodes.geometry.water import reflect
from photograft_nodes.mask import shape as masks
from photograft_nodes.mask.by_colour import luminance_range
from photograft_nodes.mask.figures import ellipse, gradient, rectangle
from photograft_nodes.mask.vignette import falloff, vignette
from photograft_nodes.paint.brushes import paint_mask

SHAPE = 301, 203
STROKES = Strokes(
    (Stroke(((0.1, 0.2), (0.8, 0.5)), 0.4), Stroke(((0.5, 0.1), (0.4, 0.9)), 0.05, erases=True))
)


@pytest.fixture
def defer(monkeypatch):
    def start():
        monkeypatch.setattr(deferred, "LARGE", 0)
        monkeypatch.setattr(window, "BAND_PIXELS", 3000)

    return start


def photo(shape=SHAPE):
    """Blocks of colour with hard edges, which no table can stand for."""
    blocks = np.random.default_rng(0).integers(0, 256, (shape[0] // 9, shape[1] // 9, 3), np.uint8)
    integers = cv2.resize(blocks, shape[::-1], interpolation=cv2.INTER_NEAREST)
    return Image.from_array(integers).mapped(lambda pixels: pixels[..., ::-1])


def patch(image):
    return ellipse(image, 0.4, 0.6, 0.5, 0.3, 20)


EDITS = {
    "a slight blur": lambda i: gaussian_blur(i, 0.004),
    "a blur at half the size": lambda i: gaussian_blur(i, 0.02),
    "a blur at an eighth": lambda i: gaussian_blur(i, 0.06),
    "a wide blur": lambda i: gaussian_blur(i, 0.15),
    "a blurred layer": lambda i: apply(i, gaussian_blur(as_layer(i, patch(i)), 0.02)),
    "a blur in a mask": lambda i: apply(i, gaussian_blur(i, 0.02), patch(i)),
    "sharpening": lambda i: unsharp_mask(i, radius=0.015, threshold=0.01),
    "an upright smear": lambda i: motion_blur(i, 0.1, 90),
    "a slanting smear": lambda i: motion_blur(i, 0.1, 30),
    "denoising": lambda i: denoise(i, 0.2, 0.2, 0.01),
    "a turn": lambda i: apply(i, affine(i, scale=0.7, angle=25)),
    "a displacement": lambda i: displace(i, stripes(i, softness=1)),
    "a reflection": lambda i: reflect(i, STROKES).result,
    "light beyond the table": lambda i: exposure(levels(exposure(i, 4), 0, 1, 1, 0.1), -1),
    "a steep curve": lambda i: levels(i.mapped(lambda p: p**8), gamma=8),
}
SELECTIONS = {
    "a feathered figure": lambda i: masks.feather(rectangle(i, angle=30), 0.05),
    "a slight feather": lambda i: masks.feather(patch(i), 0.003),
    "a grown figure": lambda i: masks.grow(patch(i), 0.02),
    "a sum": lambda i: masks.combine(masks.invert(patch(i)), luminance_range(i)),
    "an overlap": lambda i: masks.combine(gradient(i), masks.levels(patch(i), 0.2), "intersect"),
    "a rest": lambda i: masks.combine(patch(i), luminance_range(i), "subtract"),
    "strokes": lambda i: paint_mask(i, STROKES, patch(i), hardness=0),
    "water": lambda i: reflect(i, STROKES).water,
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_is_the_same_in_parts(defer, edit):
    expected = edit(photo()).pixels
    defer()
    np.testing.assert_allclose(edit(photo()).pixels, expected, atol=2 / 255)


@pytest.mark.parametrize("select", SELECTIONS.values(), ids=SELECTIONS)
def test_a_mask_is_the_same_in_parts_and_lies_in_its_bounds(defer, select):
    expected = select(photo()).coverage
    defer()
    mask = select(photo())
    assert mask.bounds.holds(Window.covering(expected)) and not mask.is_empty
    np.testing.assert_allclose(mask.coverage, expected, atol=2 / 255)


@pytest.mark.parametrize("sigma", [1.5, 5, 11, 21, 45])
def test_a_blur_in_strips_is_a_gaussian(defer, sigma):
    expected = gaussian_filter(photo().pixels, (sigma, sigma, 0))
    defer()
    np.testing.assert_allclose(photo().blurred(sigma).pixels, expected, atol=1.5 / 255)


@pytest.mark.parametrize("feather", [0.11, 1])
def test_a_large_vignette_is_interpolated_unseen(feather):
    down, right = (np.indices((1500, 2000)) + 0.5) / [[[1500]], [[2000]]] - 0.5
    mask = vignette(Image.from_array(np.zeros((1500, 2000), np.uint8)), 0.6, feather)
    expected = falloff(right, down, 4 / 3, 0.6, feather, 0)
    np.testing.assert_allclose(mask.coverage, expected, atol=0.004)


def test_a_ladder_of_blurs_does_not_draw_its_photo_over_and_over(defer):
    defer()
    seen = []
    image = photo((1500, 203)).mapped(lambda pixels: seen.append(len(pixels)) or pixels)
    for _ in range(4):
        image = apply(image, image.blurred(2), opacity=0.5)
    image.region(Window.whole(image.shape))
    assert sum(seen) == 1500


def test_blurs_and_masks_hold_no_picture_whole(defer):
    defer()
    image = photo((4000, 250))
    tracemalloc.start()
    soft = apply(image, image.blurred(3), masks.invert(masks.feather(patch(image), 0.01)))
    soft.region(Window(slice(2000, 2100), slice(0, 250)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 4000 * 250


@pytest.mark.parametrize("sigma", [5, 11])
def test_a_part_of_a_blur_is_that_part_of_the_whole(defer, sigma):
    defer()
    whole = photo().blurred(sigma).pixels
    for part in (Window(slice(37, 91), slice(61, 150)), Window(slice(299, 301), slice(200, 203))):
        np.testing.assert_allclose(photo().blurred(sigma).region(part), whole[part], atol=1e-5)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("warp", [lambda i: reflect(i).result, lambda i: displace(i, stripes(i))])
def test_an_unedited_photo_is_warped_from_its_integers(defer, dtype, warp):
    top = np.iinfo(dtype).max
    integers = (photo().pixels * top).astype(dtype)
    expected = warp(Image.from_array(integers)).pixels
    defer()
    image = Image.from_array(integers)
    assert image.compact().dtype == dtype
    np.testing.assert_allclose(warp(image).pixels, expected, atol=0.6 / top)


def test_detail_is_found_once_and_only_where_it_is_read(defer):
    defer()
    small, tiles = np.tri(300, 300, dtype=np.float32), []

    def detail(tile):
        tiles.append(tile)
        return np.full(tile.shape, 0.25)

    mask = Mask(with_detail(small, (1200, 1200), np.eye(300, dtype=bool), detail, 100))
    masks.feather(mask, 0.1).drawn()
    assert np.array_equal(mask.at((10, 10)), resize(small, (10, 10))) and not tiles
    for _ in range(2):
        assert (mask.region(Window.whole((50, 50))) == 0.25).all()
        assert (mask.region(Window(slice(650, 700), slice(0, 50))) == 1).all()
    assert len(tiles) == 1


@pytest.mark.parametrize("enlarge", [follow_edges_later, enlarge_matte_later])
def test_an_enlarged_mask_is_the_same_in_parts(defer, enlarge):
    truth = patch(photo()).coverage
    image, small = Image(np.dstack([truth, 0.5 * truth, 1 - truth])), resize(truth, (60, 41))
    expected = Mask(enlarge(small, image)).coverage
    defer()
    mask = Mask(enlarge(small, image))
    assert mask.bounds.holds(Window.covering(expected))
    np.testing.assert_allclose(mask.coverage, expected, atol=1e-5)
