"""Content-aware fill."""

from threading import Event

import cv2
import numpy as np
import pytest
import skimage.data

import photograft
from photograft.engine.cancel import Cancelled, cancellable
from photograft.sdk import PhotograftError
from photograft.values import Image, Mask
from photograft_nodes.paint import remove as removing


def remove(*inputs, **settings):
    return removing.remove(*inputs, **settings).result


def hole_in(pixels, radius, centre=None):
    """The picture with a red disc on it, and the disc."""
    centre = centre or (pixels.shape[1] // 2, pixels.shape[0] // 2)
    hole = cv2.circle(np.zeros(pixels.shape[:2], np.uint8), centre, radius, 1, -1) > 0
    return Image(np.where(hole[..., None], np.float32([1, 0, 0]), pixels)), hole


def tiles(shape, side=11):
    tile = cv2.GaussianBlur(np.random.default_rng(0).random((side, side + 3, 3)), (0, 0), 1)
    return np.tile((tile - 0.5) * 2 + 0.5, (200, 200, 1))[: shape[0], : shape[1]].clip(0, 1)


@pytest.mark.parametrize("centre", [None, (0, 0)], ids=["middle", "corner"])
def test_a_periodic_pattern_is_restored_and_the_rest_is_untouched(centre):
    truth = tiles((120, 160))
    spoilt, hole = hole_in(truth, 14, centre)
    filled = remove(spoilt, Mask(hole), margin=0).pixels
    assert np.abs(filled - truth)[hole].mean() < 0.1 * truth.std()
    assert np.array_equal(filled[~hole], spoilt.pixels[~hole])


def test_a_horizon_goes_straight_through():
    random = np.random.default_rng(0)
    truth = np.where(np.arange(120)[:, None, None] < 55, (0.5, 0.7, 0.9), (0.2, 0.4, 0.1))
    spoilt, hole = hole_in(truth + random.normal(0, 0.02, (120, 160, 3)), 25)
    is_sky = remove(spoilt, Mask(hole)).pixels[..., 2] > 0.5
    assert np.abs(is_sky.sum(axis=0) - 55).max() <= 2


@pytest.mark.parametrize("normal", [(1, 0), (0, 1), (0.7, -0.7)], ids=["shelf", "pole", "rail"])
def test_a_bar_goes_through_a_hole_far_wider_than_itself(normal):
    y, x = np.indices((160, 200))
    bar = np.abs((y - 80) * normal[0] + (x - 100) * normal[1]) <= 4
    grain = np.random.default_rng(0).normal(0, 0.01, (160, 200, 3))
    spoilt, hole = hole_in(np.where(bar[..., None], 0.15, 0.8) + grain, 45)
    dark = remove(spoilt, Mask(hole)).pixels[..., 1] < 0.5
    assert (dark & bar)[hole].sum() > 0.7 * (dark | bar)[hole].sum()


def test_a_fill_across_a_face_is_flagged_and_one_in_the_sky_is_not():
    places = (skimage.data.astronaut(), (200, 120)), (skimage.data.rocket(), (470, 90))
    holes = (hole_in(Image.from_array(photo).pixels, 25, centre) for photo, centre in places)
    doubted, trusted = (removing.remove(photo, Mask(hole)).assessment for photo, hole in holes)
    assert doubted.flag and not trusted.flag and doubted.confidence < trusted.confidence


def test_grass_stays_as_rough_as_it_was_where_diffusion_leaves_a_smear():
    truth = Image.from_array(skimage.data.grass()[:160, :160]).pixels
    spoilt, hole = hole_in(truth, 28)

    def roughness(pixels):
        return np.abs(cv2.Laplacian(np.float32(pixels), -1))[hole].mean()

    smeared = cv2.inpaint(spoilt.srgb_bytes(), hole.view(np.uint8), 3, cv2.INPAINT_TELEA) / 255
    ours = np.mean([roughness(remove(spoilt, Mask(hole), seed=n).pixels) for n in range(3)])
    theirs = roughness(smeared)
    assert theirs < 0.4 * roughness(truth) and 0.7 < ours / roughness(truth) < 1.2


@pytest.mark.parametrize("searched", [10**6, 0], ids=["searched", "only copied"])
def test_a_large_photo_is_filled_as_its_preview_but_with_its_own_grain(monkeypatch, searched):
    monkeypatch.setattr(removing, "WORKING_SIZE", 100)
    monkeypatch.setattr(removing, "_MOST_SEARCHED", searched)
    random = np.random.default_rng(0)
    blotches = cv2.resize(random.uniform(0.2, 0.8, (20, 20, 3)), (400, 400))
    spoilt, hole = hole_in(blotches + random.normal(0, 0.03, (400, 400, 1)), 50)
    full, preview = (remove(each, Mask(hole), 0.01) for each in (spoilt, spoilt.within(100)))
    assert np.abs(full.within(100).pixels - preview.pixels)[40:60, 40:60].mean() < 0.02
    grain = np.abs(np.diff(full.pixels, axis=0, append=0))
    assert grain[hole].mean() > 0.7 * grain[:50].mean()


def test_nothing_is_copied_from_another_hole_or_from_transparency():
    pixels, alpha, holes = np.full((80, 120, 3), 0.5), np.ones((80, 120)), np.zeros((80, 120))
    alpha[:, :30] = 0
    holes[20:60, 30:50] = holes[20:60, 66:86] = 1
    pixels[(holes > 0) | (alpha == 0)] = 1
    filled = remove(Image(pixels, alpha), Mask(holes))
    assert np.abs(filled.pixels[:, 30:] - 0.5).max() < 0.01
    assert np.array_equal(filled.alpha, alpha)


def test_it_refuses_to_remove_everything_and_can_be_cancelled():
    spoilt, hole = hole_in(tiles((60, 60)), 8)
    with pytest.raises(PhotograftError, match="nothing of the picture to fill from"):
        remove(spoilt, Mask(np.ones((2, 2))))
    (stop := Event()).set()
    with cancellable(stop), pytest.raises(Cancelled):
        remove(spoilt, Mask(hole))


def test_the_graph_erases_a_correction_and_otherwise_flags_the_photo():
    spoilt, hole = hole_in(truth := tiles((120, 160)), 14)
    macro = photograft.load("remove-object")
    untouched = macro.run(spoilt)
    assert untouched.flags and np.array_equal(untouched.value.pixels, spoilt.pixels)
    result = macro.correct(spoilt, {"selection": Mask(hole)}).run(spoilt)
    assert not result.flags and np.abs(result.value.pixels - truth).mean() < 0.003
