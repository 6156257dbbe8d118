import numpy as np
import pytest
from scipy import ndimage
from skimage import transform

from photograft.errors import PhotograftError
from photograft.values import Image, Mask, Stroke, Strokes
from photograft_nodes.filter.blur import gaussian_blur, motion_blur, unsharp_mask
from photograft_nodes.filter.denoise import denoise
from photograft_nodes.filter.sharpen import sharpen
from photograft_nodes.geometry.frame import crop, extend, flip, turn
from photograft_nodes.geometry.resize import resize
from photograft_nodes.geometry.straighten import straighten
from photograft_nodes.geometry.warp import affine, corner_warp, displace
from photograft_nodes.paint.brushes import blur_brush
from photograft_nodes.paint.retouch import clone, heal
from tests.support import noise

IMAGE = gaussian_blur(noise((60, 80)), 0.01)  # The diagonal is 100.
ACROSS = Strokes((Stroke(((0.1, 0.5), (0.9, 0.5)), 0.3),))


def test_changes_of_the_frame_move_whole_pixels_with_their_alpha():
    image = noise((60, 80), alpha=True)
    for result, move in (
        (flip(image), np.fliplr),
        (flip(image, "vertical"), np.flipud),
        (turn(image), lambda a: np.flipud(a).swapaxes(0, 1)),
        (crop(image, 0.25, 0.5, 0.75, 1), lambda a: a[30:, 20:60]),
        (extend(image, bottom=1, edges="mirror"), lambda a: np.vstack([a, a[::-1]])),
    ):
        assert np.array_equal(result.pixels, move(image.pixels))
        assert np.array_equal(result.alpha, move(image.alpha))


def test_new_canvas_is_transparent():
    wider = extend(IMAGE, left=0.5)
    assert wider.alpha[0].tolist() == [0] * 40 + [1] * 80
    assert np.array_equal(wider.pixels[:, 40:], IMAGE.pixels)


def test_a_crop_to_nothing_keeps_a_pixel():
    assert crop(IMAGE, 1, 1, 1, 1).shape == (1, 1)


@pytest.mark.parametrize("move", [extend, affine, corner_warp])
def test_defaults_change_nothing(move):
    assert move(IMAGE) is IMAGE


def test_turning_agrees_with_scipy():
    expected = ndimage.rotate(IMAGE.pixels, -25, reshape=False, order=1, mode="reflect")
    np.testing.assert_allclose(affine(IMAGE, angle=25, edges="mirror").pixels, expected, atol=0.005)


def test_a_move_by_whole_pixels_loses_nothing():
    moved = affine(IMAGE, 0.1, -0.1)
    np.testing.assert_allclose(moved.pixels[:-6, 8:], IMAGE.pixels[6:, :-8], atol=1e-4)
    assert moved.alpha[:, :8].max() < 1e-4


def test_shrinking_does_not_alias():
    checks = Image(np.dstack([np.indices((200, 200)).sum(axis=0) % 2] * 3))
    assert affine(checks, scale=0.13, edges="repeat").pixels.std() < 0.02


def test_corner_warp_agrees_with_scikit_image():
    corners = np.array([(0, 0), (80, 0), (80, 60), (0, 60)]) - 0.5
    moved = corners + np.array([(-16, -6), (0, 0), (8, 12), (0, 0)])
    back = transform.estimate_transform("projective", moved, corners)
    result = corner_warp(IMAGE, -0.2, -0.1, 0, 0, 0.1, 0.2, edges="stretch").pixels
    np.testing.assert_allclose(
        result, transform.warp(IMAGE.pixels.copy(), back, mode="edge"), atol=0.005
    )
    with pytest.raises(PhotograftError, match="cross"):
        corner_warp(IMAGE, 1.5)


def test_displace_moves_by_red_and_green():
    pushed = displace(IMAGE, Image(np.array([[[1, 0.25, 0]]])), 0.05, 0.04)
    np.testing.assert_allclose(pushed.pixels[2:, :-5], IMAGE.pixels[:-2, 5:], atol=1e-4)


@pytest.mark.parametrize(
    "move",
    [
        flip,
        lambda picture: crop(picture, 0.2),
        lambda picture: affine(picture, 0.1, scale=0.7, angle=10, edges="mirror"),
        lambda picture: displace(picture, noise()),
    ],
)
def test_a_mask_moves_as_its_image_does(move):
    moved = move(Mask(IMAGE.pixels[..., 0]))
    np.testing.assert_allclose(moved.coverage, move(IMAGE).pixels[..., 0], atol=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: gaussian_blur(image, 0.03),
        lambda image: gaussian_blur(image, 0.2),
        lambda image: motion_blur(image, 0.3, 20),
        lambda image: unsharp_mask(image, 2, 0.03),
        lambda image: sharpen(image, 2, 0.01, limit=1),
        lambda image: denoise(image, 0.1, 0.1, 0.01),
        lambda image: affine(image, scale=0.6, angle=20),
        lambda image: affine(image, scale=2.3),
        lambda image: corner_warp(image, 0.1, 0.2),
        lambda image: displace(image, noise(), 0.05),
        lambda image: blur_brush(image, ACROSS, 0.05),
        lambda image: clone(image, ACROSS, 0.2, 0),
        lambda image: heal(image, ACROSS, 0.2, 0),
    ],
)
def test_red_beside_transparent_green_gets_no_green_fringe(change):
    bands = np.zeros((60, 80, 4), np.uint8)
    bands[:, :40], bands[:, 40:] = (255, 0, 0, 255), (0, 255, 0, 0)
    result = change(Image.from_array(bands))
    assert np.abs(result.pixels[result.alpha > 0.002] - (1, 0, 0)).max() < 0.002


@pytest.mark.parametrize(
    "change", [lambda i: straighten(i, 7), lambda i: resize(i, None, 200, 200)]
)
def test_a_cubic_filter_leaves_no_light_rim_on_a_cut_out(change):
    colour, alpha = np.array([0.2, 0.5, 0.8]), np.pad(np.ones((30, 40)), 15)
    result = change(Image(alpha[..., None] * colour, alpha))
    assert np.abs(result.pixels - colour)[result.alpha > 0.01].max() < 1e-3
    assert result.pixels.min() >= 0 and result.pixels.max() <= 1
