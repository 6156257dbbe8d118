import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.values import Image
from photograft_nodes.label.scene import KINDS, scene_regions
from tests.support import DATA, iou, needs_data, photos


def labels_of(photo):
    return photograft.load("parts/scene").run(photo).value


def mask_of(photo, name, shape=(100, 150)):
    return labels_of(photo).mask(shape, name).coverage > 0.5


@pytest.mark.parametrize(
    ("name", "sky_above", "land_below"), [("peaks", 13, 55), ("sunset", 38, 55), ("bridge", 70, 90)]
)
def test_the_sky_is_found_with_its_clouds_and_its_sun(name, sky_above, land_below):
    sky = mask_of(sample_photos()[name], "sky")
    assert sky[:sky_above].mean() > 0.9
    assert not sky[land_below:].any()


def test_a_night_sky_is_sky_and_a_pale_rocket_before_it_is_not():
    sky = mask_of(sample_photos()["rocket"], "sky")
    assert sky[:25, 40:110].all() and sky[25:60, 56:66].mean() > 0.9
    assert not sky[35:70, 74:77].any()


@pytest.mark.parametrize("name", ["astronaut", "coffee", "dogs"])
def test_nothing_of_a_landscape_is_found_where_there_is_none(name):
    assert set(labels_of(sample_photos()[name]).names) <= {"vertical"}


def test_a_meadow_is_both_ground_and_vegetation():
    photo = sample_photos()["meadow"]
    assert mask_of(photo, "ground")[80:].mean() > 0.95
    assert mask_of(photo, "vegetation")[80:].mean() > 0.95
    assert mask_of(photo, "vertical")[25:45].mean() > 0.95
    assert not {"water", "car"} & set(labels_of(photo).names)


def test_rapids_are_water_and_whitewater():
    photo = sample_photos()["stream"]
    rapids = mask_of(photo, "whitewater")
    assert rapids[60:90, 55:80].mean() > 0.6
    assert not rapids[:, :25].any()
    assert mask_of(photo, "water")[rapids].all()


@needs_data
def test_the_sky_mirrored_in_a_river_is_water():
    photo = photos("landscapes/images")[71]
    assert not mask_of(photo, "sky")[45:].any()
    assert mask_of(photo, "water")[50:].mean() > 0.95


@needs_data
def test_the_lawn_around_an_animal_that_the_head_never_saw_is_ground():
    lawn = np.asarray(PIL.Image.open(DATA / "cutout_grabcut/masks/69020.png")) == 0
    assert iou(mask_of(DATA / "cutout_grabcut/images/69020.jpg", "ground", lawn.shape), lawn) > 0.8


@needs_data
def test_a_lighthouse_is_not_sky():
    sky = mask_of(DATA / "landscapes/images/ADE_train_00011040.jpg", "sky", (100, 100))
    assert not sky[30:58, 50:52].any() and sky[:55, :40].mean() > 0.95


@needs_data
def test_white_sails_before_white_clouds_are_not_sky():
    sky = mask_of(DATA / "doodles/sailboat/photos/sailboat_0054.jpg", "sky", (100, 100))
    assert not sky[25:70, 48:53].any() and not sky[55:70, 20:22].any()
    assert sky[:30, :30].all()


@needs_data
def test_cars_are_found_in_a_street_that_the_head_never_saw():
    photo = photos("streets/images")[7]
    truth = np.asarray(PIL.Image.open(DATA / "streets/masks" / f"{photo.stem}.png")) == 8
    assert iou(mask_of(photo, "car", truth.shape), truth) > 0.6


def test_what_is_transparent_is_no_sky():
    alpha = np.repeat([[0], [1]], 20, axis=0).repeat(40, axis=1).astype(np.float32)
    all_sky = np.tile(np.isin(KINDS, "sky").astype(np.float32), (20, 20, 1))
    labels = scene_regions(Image(np.zeros((40, 40, 3)), alpha=alpha), all_sky)
    np.testing.assert_allclose(labels.mask((2, 2), "sky").coverage, [[0, 0], [1, 1]], atol=0.05)


def test_a_speck_in_a_plain_sky_goes_but_a_bird_stays():
    chances = np.zeros((9, 9, len(KINDS)), np.float32)
    chances[..., KINDS.index("sky")] = 1
    chances[4, [2, 6]] = np.eye(len(KINDS))[KINDS.index("solid")]
    pixels = np.full((9, 9, 3), 0.8, np.float32)
    pixels[4, 6] = 0.1
    [sky] = scene_regions(Image(pixels), chances).named("sky")
    assert np.argwhere(sky.coverage < 0.5).tolist() == [[4, 6]]
