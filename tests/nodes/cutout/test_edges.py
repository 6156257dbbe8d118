import cv2
import numpy as np
import pytest

from photograft.imaging.deferred import whole
from photograft.imaging.matting import enlarge_matte_later, refine_edges
from photograft.imaging.resample import resize
from photograft.sdk import read_photo
from photograft.values import Image, Mask
from photograft_nodes.composite.defringe import defringe
from photograft_nodes.cutout.matte import matte
from tests.nodes.cutout.shapes import disc, furry
from tests.support import DATA, needs_data


def test_the_matte_finds_hairs_that_a_hard_outline_misses():
    photo, truth, _ = furry()
    hard = disc(0.25)
    soft = matte(photo, Mask(hard), softness=0.05).coverage
    assert np.abs(soft - truth).sum() < 0.3 * np.abs(hard - truth).sum()


def test_defringing_takes_the_old_background_out_of_the_hairs():
    photo, truth, fur = furry()
    clean, partly = defringe(photo, Mask(truth)).pixels, (truth > 0) & (truth < 1)
    assert np.abs(clean - fur)[partly].mean() < 0.4 * np.abs(photo.pixels - fur)[partly].mean()
    np.testing.assert_array_equal(clean[~partly], photo.pixels[~partly])


@pytest.mark.parametrize("top", [0, 300, 600])
def test_defringing_does_not_depend_on_where_the_thing_stands(top):
    photo, truth, fur = furry()
    rows, columns = truth.shape
    margins = (top, 600 - top), (200, 200)
    wider = Image(np.pad(photo.pixels, (*margins, (0, 0)), "edge"))
    clean = defringe(wider, Mask(np.pad(truth, margins))).pixels
    clean, partly = clean[top : top + rows, 200 : 200 + columns], (truth > 0) & (truth < 1)
    assert np.abs(clean - fur)[partly].mean() < 0.5 * np.abs(photo.pixels - fur)[partly].mean()


@pytest.fixture(scope="module")
def twigs():
    """Dark twigs, two pixels wide, on a block before a sky: a photo of twice the working size."""
    truth, random = np.zeros((1200, 2048), np.uint8), np.random.default_rng(0)
    truth[700:] = 255
    for x in range(20, 2048, 40):
        cv2.line(truth, (x, 700), (x + random.integers(-25, 25), 682), 255, 1, cv2.LINE_AA)
    truth = truth / np.float32(255)
    sky = np.linspace((0.5, 0.7, 0.95), (0.8, 0.85, 0.95), 2048)
    return Image(sky + ((0.15, 0.2, 0.1) - sky) * truth[..., None]), truth


def test_twigs_finer_than_the_working_size_are_found_and_a_plain_edge_is_crisp(twigs):
    photo, truth = twigs
    rough = np.zeros((150, 256), np.float32)
    rough[87:] = 1
    coverage = refine_edges(rough, photo)
    assert np.abs(coverage - truth).sum() < 0.35 * truth[:700].sum()
    assert np.median(coverage[699]) == 0
    assert np.median(coverage[700]) == 1


def test_a_small_matte_gains_the_detail_that_it_could_not_hold(twigs):
    photo, truth = twigs
    small = resize(truth, (300, 512))
    plain = np.abs(resize(small, truth.shape) - truth).sum()
    assert np.abs(whole(enlarge_matte_later(small, photo)) - truth).sum() < 0.3 * plain


def test_an_outline_across_a_plain_surface_does_not_follow_its_noise():
    sky = np.random.default_rng(0).normal((0.5, 0.6, 0.8), 0.01, (300, 300, 3))
    small = np.tile(np.float32(np.arange(100)[:, None] < 50), 100)
    enlarged = whole(enlarge_matte_later(small, Image(sky)))
    np.testing.assert_allclose(enlarged, resize(small, (300, 300)), atol=0.05)


def test_a_gradient_and_a_grey_step_are_only_enlarged(twigs):
    graded = np.tile(np.linspace(0, 1, 75, dtype=np.float32)[:, None], 128)
    for small in (graded, np.float32(graded > 0.5) * np.float32(0.4)):
        expected = resize(small, twigs[0].shape)
        enlarged = whole(enlarge_matte_later(small, twigs[0]))
        np.testing.assert_allclose(enlarged, expected, atol=0.02)


def test_a_mask_that_stops_just_short_of_the_frame_reaches_it():
    pixels = np.zeros((1024, 400, 3), np.float32) + np.linspace(0.5, 0.9, 1024)[:, None, None]
    pixels[640:] = 0.5  # A sea that mirrors the top of the sky.
    rough = np.zeros((256, 256), np.float32)
    rough[1:160, 1:-1] = 1
    assert refine_edges(rough, Image(pixels))[:630].min() > 0.99


def test_gaps_in_a_silhouette_are_sky_but_a_lake_beneath_it_is_not():
    pixels = np.full((600, 900, 3), (0.95, 0.7, 0.5), np.float32)
    pixels[300:], pixels[322:] = 0.05, (0.5, 0.6, 0.8)
    gaps = np.zeros((600, 900), bool)
    gaps[306:316:3, ::5] = True
    pixels[gaps] = 0.9, 0.4, 0.1
    coverage = refine_edges((np.indices((200, 300))[0] < 100).astype(np.float32), Image(pixels))
    assert coverage[gaps].mean() > 0.9 and coverage[303:][~gaps[303:]].max() < 0.1


def test_a_dark_spot_just_inside_a_sure_outline_stays():
    pixels = np.where(disc()[..., None], (0.7, 0.6, 0.5), (0.1, 0.25, 0.25))
    pixels[56:64, 44:52] = 0.02
    assert matte(Image(pixels), Mask(disc()), softness=0.05).coverage[56:64, 47:52].min() > 0.95


@needs_data
def test_real_hair_is_nearer_the_truth_than_the_best_hard_outline():
    photo = read_photo(DATA / "matting/images/GT03.png")
    marks, alpha = (
        cv2.imread(str(DATA / f"matting/{kind}/GT03.png"), 0) for kind in ("trimaps", "alpha")
    )
    truth = alpha / np.float32(255)
    coverage = refine_edges(resize(truth, (40, 40)), photo, 0.1, marks)
    assert np.abs(coverage - truth).sum() < 0.85 * np.abs((truth > 0.5) - truth).sum()
