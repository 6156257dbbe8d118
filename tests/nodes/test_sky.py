"""Replacing a sky, on drawn scenes whose true composite is known."""

import cv2
import numpy as np
import pytest

from photograft.imaging import deferred
from photograft.values import Image, Labels, Mask, Region
from photograft_nodes.sky import outline as outlining
from photograft_nodes.sky.replace import fit, replace
from photograft_nodes.sky.source import crop_to_sky

SHAPE, HORIZON = (200, 300), 140
WHITE, BLUE, RED = (0.93, 0.95, 0.97), (0.3, 0.5, 0.9), (0.8, 0.3, 0.2)
CROWN, MAST = np.s_[40:HORIZON, 30:130], np.s_[40:130, 235:245]


def outline(*inputs):
    return outlining.outline(*inputs).result


def flat(colour, shape=SHAPE):
    return Image(np.full((*shape, 3), colour, np.float32))


def scene():
    """The land's coverage and colours: ground, a bare tree and a mast, with soft edges."""
    random, fine = np.random.default_rng(0), np.zeros((800, 1200), np.uint8)
    fine[4 * HORIZON :] = 255
    for ends in random.uniform((130, 170, 130, 170), (510, 560, 510, 560), (60, 4)).astype(int):
        cv2.line(fine, ends[:2].tolist(), ends[2:].tolist(), 255, int(random.integers(2, 8)))
    fine[160 : 4 * HORIZON, 954:966] = 255
    solid = cv2.resize(fine, SHAPE[::-1], interpolation=cv2.INTER_AREA)[..., None] / 255
    return solid, np.multiply((0.2, 0.25, 0.1), random.uniform(0.7, 1.3, (*SHAPE, 1)))


def under(sky):
    solid, land = scene()
    return Image(solid * land + (1 - solid) * np.array(sky))


def rough():
    """As a labeler sees it: the tree is a block, and the mast is not there."""
    sky, tree = np.zeros((2, *SHAPE), np.float32)
    sky[:HORIZON], tree[CROWN] = 1, 1
    return Mask(sky - tree), Labels((Region("vegetation", tree),))


@pytest.mark.parametrize("old", [WHITE, BLUE])
def test_twigs_and_masts_stand_before_the_new_sky_as_if_photographed_there(old):
    photo, (mask, labels) = under(old), rough()
    result = replace(photo, flat(RED), outline(photo, mask, labels), relight=0, haze=0)
    error = np.abs(result.pixels - under(RED).pixels).max(axis=2)
    assert error[CROWN].mean() < 0.05 and error[MAST].mean() < 0.05
    assert np.quantile(error, 0.999) < np.abs(np.subtract(old, RED)).max() / 3


def test_edges_keep_none_of_the_old_sky():
    mask = Mask(1 - scene()[0][..., 0])
    first, second = (replace(under(c), flat(RED), mask, relight=0).pixels for c in (WHITE, BLUE))
    assert np.abs(first - second).max(axis=2)[CROWN].mean() < 0.03


def test_a_hill_in_mist_is_not_cut_off_where_the_mask_ends():
    depth = np.clip((np.arange(200) - 70) / 110, 0, 1)[:, None, None] * np.ones((1, 300, 1))
    photo = Image(np.add(WHITE, depth * np.subtract((0.2, 0.3, 0.1), WHITE)))
    ragged = np.arange(200)[:, None] < 110 + 4 * np.sin(np.arange(300) / 5)
    result = replace(photo, flat(BLUE), Mask(ragged.astype(np.float32)), haze=0).pixels
    assert np.abs(np.diff(result, axis=0)).max() < 0.03
    assert result[:40] == pytest.approx(flat(BLUE).pixels[:40], abs=0.01)


def test_a_crisp_cloud_that_rests_on_snow_is_not_kept_as_mist():
    puffs = np.random.default_rng(0).random((20, 30)).repeat(10, 0).repeat(10, 1) > 0.5
    puffs[HORIZON - 10 :] = True
    photo = Image(np.where(puffs[..., None], WHITE, BLUE))
    sky = Mask((np.indices(SHAPE)[0] < HORIZON).astype(np.float32))
    result = replace(photo, flat(RED), sky, relight=0, haze=0).pixels
    assert result[: HORIZON - 1] == pytest.approx(flat(RED).pixels[: HORIZON - 1], abs=0.01)


def test_the_glare_of_a_sunset_leaves_the_land_with_it_and_a_green_field_stays_green():
    pixels = np.array(flat((1, 0.7, 0.35)).pixels)
    pixels[HORIZON:, :150], pixels[HORIZON:, 150:] = (0.45, 0.15, 0.03), (0.1, 0.35, 0.15)
    sky = Mask((np.indices(SHAPE)[0] < HORIZON).astype(np.float32))
    before, after = (
        np.hypot(*image.lab()[HORIZON + 10, [50, 250], 1:].T)
        for image in (Image(pixels), replace(Image(pixels), flat(BLUE), sky))
    )
    assert after[0] < 0.45 * before[0] and after[1] > 0.7 * before[1]


def test_a_noon_sky_is_dimmed_over_a_street_at_dusk():
    dusk, sky = Image(0.4 * under(BLUE).pixels), Mask(1 - scene()[0][..., 0])
    dimmed, whole = (replace(dusk, flat(BLUE), sky, relight=r, haze=0).pixels[0, 0] for r in (1, 0))
    assert whole == pytest.approx(BLUE, abs=0.01) and (dimmed < 0.7 * whole).all()


def test_a_crisp_cloud_is_sky_and_a_far_hill_is_not():
    pixels, hill = np.array(under(BLUE).pixels), np.s_[128:HORIZON, 150:220]
    pixels[hill] = 0.3, 0.42, 0.72
    assert outline(Image(pixels), *rough()).coverage[hill][4:, 4:-4].max() < 0.1
    cv2.circle(pixels, (180, 40), 20, WHITE, -1)
    assert outline(Image(pixels), *rough()).coverage[10:70, 150:210].min() > 0.95


def test_a_grey_wire_stays_whole_under_crisp_clouds():
    pixels, wire = np.array(under(BLUE).pixels), np.s_[20, 20:280]
    cv2.circle(pixels, (180, 70), 20, WHITE, -1)
    pixels[wire] *= 0.8
    assert outline(Image(pixels), *rough()).coverage[wire].max() < 0.5


@pytest.mark.parametrize("ridge", [(0.15, 0.18, 0.22), (0.45, 0.5, 0.65)])
def test_a_smooth_ridge_that_the_mask_takes_for_sky_stays_whole_and_is_flagged(ridge):
    rows, columns = np.indices(SHAPE)
    is_land = (rows > 70 + 25 * np.sin(columns / 30))[..., None]
    land = np.where(rows[..., None] < HORIZON, ridge, (0.2, 0.25, 0.1))
    photo, wanted = (Image(np.where(is_land, land, sky)) for sky in (WHITE, RED))
    mask, assessment = outlining.outline(photo, Mask((rows < HORIZON).astype(np.float32)))
    result = replace(photo, flat(RED), mask, relight=0, haze=0)
    assert (np.abs(result.pixels - wanted.pixels).max(axis=2) > 0.15).mean() < 0.015
    assert assessment.flag and not outlining.outline(photo, mask).assessment.flag


def test_a_dark_cloud_with_sky_under_it_is_no_ridge():
    pixels = np.array(under(WHITE).pixels)
    pixels[50:90, 140:220] = 0.65
    assert outline(Image(pixels), *rough()).coverage[50:90, 140:220].mean() > 0.95


@pytest.mark.parametrize("shape", [(60, 400), (400, 90), (900, 1500)])
def test_a_sky_keeps_its_proportions_and_stands_on_the_horizon(shape):
    pixels, radius = np.zeros((*shape, 3), np.float32), min(shape) // 8
    cv2.circle(pixels, (shape[1] // 2, shape[0] - 2 * radius), radius, (1, 0, 0), -1)
    pixels[-2:, :, 1] = 1
    fitted = fit(under(WHITE), Image(pixels), rough()[0]).pixels
    _, _, width, height = cv2.boundingRect((fitted[:HORIZON, :, 0] > 0.5).view(np.uint8))
    assert width == pytest.approx(height, abs=2) and width > 20
    assert HORIZON <= np.average(np.arange(200), weights=fitted[:, 150, 1]) < HORIZON + 8


def test_water_mirrors_the_new_sky_and_haze_pales_it_towards_the_horizon():
    pixels, water = np.array(flat(BLUE).pixels), np.zeros(SHAPE, np.float32)
    pixels[HORIZON:] *= 0.7
    water[HORIZON:, :150] = 1
    sky = Mask(np.broadcast_to(np.arange(200)[:, None] < HORIZON, SHAPE))
    result = replace(Image(pixels), flat(RED), sky, Mask(water), haze=1).pixels
    wet, dry = result[190, 50], result[190, 250]
    assert wet[0] > wet[2] and dry[0] < dry[2]
    assert np.ptp(result[HORIZON - 3, 250]) < 0.8 * np.ptp(result[5, 250])


def test_a_large_photo_gives_the_same_band_by_band(monkeypatch):
    def made():
        mask = outline(photo := under(WHITE), *rough())
        return replace(photo, fit(photo, under(RED), mask), mask).pixels

    whole = made()
    monkeypatch.setattr("photograft.imaging.window.BAND_PIXELS", 3000)
    monkeypatch.setattr(deferred, "LARGE", 1000)
    assert np.abs(made() - whole).mean() < 0.002


def test_only_open_sky_is_taken_from_a_landscape():
    sky = np.ones(SHAPE, np.float32)
    sky[HORIZON:] = sky[20:, :40] = 0
    picture = Image(np.dstack([sky] * 3))
    cropped = crop_to_sky(picture, Labels((Region("sky", sky),)))
    assert cropped.pixels.min() == 1 and cropped.pixels[..., 0].size > 0.9 * 260 * HORIZON
    assert crop_to_sky(picture, Labels()) is picture
