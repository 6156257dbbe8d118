import numpy as np
import pytest
from scipy import ndimage
from skimage.color import deltaE_cie76, rgb2lab
from skimage.draw import polygon2mask

from photograft.values import Colour, Image, Mask, Stroke, Strokes
from photograft_nodes.mask.by_colour import channel, colour_range, luminance_range
from photograft_nodes.mask.figures import ellipse, gradient, polygon, rectangle
from photograft_nodes.mask.shape import combine, feather, grow, invert, levels
from tests.support import iou, noise

IMAGE = noise((300, 400))  # The diagonal is 500.


def test_a_rectangle_on_whole_pixels_is_exact():
    expected = np.zeros(IMAGE.shape)
    expected[60:120, 50:150] = 1
    np.testing.assert_allclose(rectangle(IMAGE, 0.25, 0.3, 0.25, 0.2).coverage, expected, atol=1e-4)


@pytest.mark.parametrize(("figure", "share"), [(rectangle, 1), (ellipse, np.pi / 4)])
def test_figures_have_their_area_and_turn_clockwise(figure, share):
    coverage = figure(IMAGE, 0.5, 0.5, 0.6, 0.1, 30).coverage
    assert coverage.mean() == pytest.approx(0.06 * share, rel=0.003)
    assert coverage[200, 287] == 1
    assert coverage[100, 287] == 0
    assert figure(IMAGE, width=0).is_empty


def test_a_polygon_agrees_with_scikit_image_and_erasers_cut_holes():
    corners = np.array([(20, 30), (380, 80), (200, 150), (300, 340), (-40, 200)])
    outline = Stroke.from_pixels(corners, 1, IMAGE.shape)
    coverage = polygon(IMAGE, Strokes((outline,))).coverage
    assert iou(coverage > 0.5, polygon2mask(IMAGE.shape, corners[:, ::-1])) > 0.997
    hole = Stroke(((0.1, 0.3), (0.3, 0.3), (0.2, 0.6)), 0.01, erases=True)
    assert polygon(IMAGE, Strokes((outline, hole))).coverage[120, 80] == 0 < coverage[120, 80]


def test_gradients_fade_from_start_to_end():
    linear = gradient(IMAGE, 0.25, 0.5, 0.75, 0.5).coverage
    np.testing.assert_allclose(linear[7, [50, 200, 350]], [1, 0.5, 0], atol=0.005)
    radial = gradient(IMAGE, 0.5, 0.5, 0.75, 0.5, "radial").coverage
    np.testing.assert_allclose(radial[[150, 100, 40], 200], [1, 0.5, 0], atol=0.01)


@pytest.mark.parametrize("sigma", [1.5, 20])
def test_feather_agrees_with_scipy(sigma):
    mask = rectangle(IMAGE, 0.1, 0.4, 0.3, 0.2)
    expected = ndimage.gaussian_filter(mask.coverage, sigma)
    np.testing.assert_allclose(feather(mask, sigma / 500).coverage, expected, atol=0.01)


@pytest.mark.parametrize("pixels", [-20, -3, 3, 12, 60])
def test_grow_agrees_with_the_distance_transform(pixels):
    inside = combine(rectangle(IMAGE, 0.1, 0.4, 0.4, 0.3), ellipse(IMAGE, 0.6, 0.6, 0.2)).coverage
    inside = inside > 0.5
    distance = ndimage.distance_transform_edt(~inside) - ndimage.distance_transform_edt(inside)
    grown = grow(Mask(inside), pixels / 500).coverage > 0.5
    assert np.abs(distance - pixels)[grown != (distance <= pixels)].max(initial=0) < 2


def test_masks_combine_as_probabilities_at_the_larger_size():
    a, b = Mask(np.full((2, 2), 0.5)), Mask(np.full((4, 4), 0.2))
    expected = {"add": 0.6, "subtract": 0.4, "intersect": 0.1, "difference": 0.3}
    for operation, value in expected.items():
        np.testing.assert_allclose(combine(a, b, operation).coverage, np.full((4, 4), value), 1e-6)
    np.testing.assert_allclose(invert(b).coverage, 0.8)
    np.testing.assert_allclose(levels(a, 0.4, 0.8, 0.5).coverage, 0.125, 1e-5)


def test_colour_range_goes_by_the_colour_difference():
    distance = deltaE_cie76(rgb2lab(IMAGE.pixels), rgb2lab([[[0.2, 0.4, 0.8]]]))
    coverage = colour_range(IMAGE, Colour(0.2, 0.4, 0.8), 0.4, 1).coverage
    assert coverage[distance < 9].min() == 1
    assert coverage[distance > 41].max() == 0


def test_luminance_range_includes_its_ends_and_all_beyond_white():
    tones = Image(np.array([0.3, 0.5, 0.6, 1, 4])[None, :, None] * np.ones(3))
    np.testing.assert_allclose(luminance_range(tones).coverage[0], [0, 0.5, 1, 1, 1], atol=1e-5)
    assert luminance_range(tones, 0.5, 0.6, 0).coverage[0].tolist() == [0, 1, 1, 0, 0]


def test_what_is_transparent_is_not_selected():
    image = noise(alpha=True)
    assert np.array_equal(channel(image, "alpha").coverage, image.alpha)
    assert np.array_equal(channel(image, "blue").coverage, image.pixels[..., 2] * image.alpha)
