"""The face graphs, untaught."""

import numpy as np
import pytest

import photograft
from photograft.editor.model.display.gallery import FACE_GRAPHS
from photograft.imaging.colour_space import LUMA, from_linear, to_linear
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.skin import label_skin
from tests.portraits import PORTRAIT, SIDE, TRIO, side_by_side

LABELS = label_skin(PORTRAIT, label_faces(PORTRAIT))


def part(*names):
    return LABELS.mask(PORTRAIT.shape, *names).coverage > 0.95


def run(graph, photo=PORTRAIT, node=None):
    return photograft.load(graph).run(photo, node).value


def relit(image, gains):
    return Image(from_linear(to_linear(image.pixels) * gains))


@pytest.mark.parametrize("graph", FACE_GRAPHS)
def test_a_photo_without_a_face_is_flagged_and_left_as_it_is(graph):
    photo = read_photo(sample_photos()["coffee"], 256)
    result = photograft.load(graph).run(photo)
    assert np.array_equal(result.value.pixels, photo.pixels)
    assert any("nothing found" in flag for flag in result.flags)


@pytest.mark.parametrize("graph", FACE_GRAPHS)
def test_three_faces_are_all_edited(graph):
    photo = relit(TRIO, (0.8, 1, 0.8))
    change = np.abs(run(graph, photo).pixels - photo.pixels)
    assert min(third.max() for third in np.hsplit(change, 3)) > 0.04


def test_lip_gloss_reddens_the_lips_and_not_the_teeth():
    redder = (run("lip-gloss").lab() - PORTRAIT.lab())[..., 1]
    assert np.median(redder[part("upper_lip", "lower_lip")]) > 6
    assert np.abs(redder[part("inner_mouth")]).mean() < 1
    assert not redder[~part("face")].any()


def test_eye_makeup_darkens_the_lids_and_not_the_eyes():
    darker = (PORTRAIT.lab() - run("eye-makeup").lab())[..., 0]
    eyes = part("left_eye", "right_eye")
    assert darker[np.roll(eyes, -6, axis=0) & ~eyes].mean() > 8
    assert darker[eyes].mean() < 1


def test_bag_removal_takes_away_most_of_a_dark_circle():
    eyes = part("left_eye", "right_eye")
    bags = np.roll(eyes, 8, axis=0)
    tired = relit(PORTRAIT, 1 - 0.4 * bags[..., None])
    before, after = (
        (PORTRAIT.lab() - i.lab())[bags, 0].mean() for i in (tired, run("bag-removal", tired))
    )
    assert abs(after) < 0.4 * before


@pytest.mark.parametrize("light", [1, 0.15])
def test_face_contrast_keeps_the_tone_of_a_light_or_dark_face(light):
    photo = relit(PORTRAIT, light)
    before, after = (each.lab()[part("face"), 0] for each in (photo, run("face-contrast", photo)))
    assert after.std() > 1.1 * before.std()
    assert abs(after.mean() - before.mean()) < 2


def test_film_noir_is_grey_and_darkens_the_surroundings_more_than_the_face():
    result = run("film-noir")
    darker = (PORTRAIT.lab() - result.lab())[..., 0]
    assert np.ptp(result.pixels, axis=2).max() < 1e-5
    assert darker[:, -30:].mean() > darker[part("face")].mean() + 20


@pytest.mark.parametrize("light", [1, 0.12])
@pytest.mark.parametrize("cast", [(0.7, 1, 0.7), (0.7, 0.9, 1.2)])
def test_skin_tone_removes_a_cast_and_never_lightens(light, cast):
    natural = relit(PORTRAIT, light)
    photo = relit(natural, cast)
    result, skin = run("skin-tone", photo), part("skin") & part("face")

    def tint(image):
        colour = to_linear(image.pixels[skin]).mean(axis=0)
        return np.log(colour / (colour @ LUMA))

    assert np.ptp(tint(result) - tint(natural)) < 0.6 * np.ptp(tint(photo) - tint(natural))
    assert (to_linear(result.pixels) - to_linear(photo.pixels)).dot(LUMA).max() < 1e-3


def test_each_mustache_has_the_colour_of_its_owners_hair():
    hair = LABELS.mask(PORTRAIT.shape, "hair").coverage[..., None]
    pair = side_by_side(PORTRAIT, relit(PORTRAIT, 1 - 0.93 * hair))
    result = run("mustache", pair).lab()[..., 0]
    above_the_lip = np.roll(part("upper_lip"), -5, axis=0)
    fair, dark = (half[above_the_lip].mean() for half in (result[:, :SIDE], result[:, SIDE:]))
    assert dark + 8 < fair < PORTRAIT.lab()[above_the_lip, 0].mean() - 10


def test_a_mustache_shows_as_plainly_in_dim_light():
    def contrast(photo):
        dark = relit(photo, 1 - 0.6 * LABELS.mask(photo.shape, "hair").coverage[..., None])
        place = np.roll(part("upper_lip"), -5, axis=0)
        return 1 - run("mustache", dark).pixels[place].mean() / dark.pixels[place].mean()

    assert contrast(Image(0.25 * PORTRAIT.pixels)) > 0.85 * contrast(PORTRAIT)


def test_white_hair_gives_a_white_mustache():
    hair = LABELS.mask(PORTRAIT.shape, "hair").coverage[..., None]
    white = PORTRAIT.pixels.mean(axis=2, keepdims=True) ** 0.25
    aged = Image(PORTRAIT.pixels + hair * (white - PORTRAIT.pixels))
    lightness, a, b = run("mustache", aged).lab()[np.roll(part("upper_lip"), -5, axis=0)].mean(0)
    assert lightness > 55 and np.hypot(a, b) < 14


@pytest.mark.parametrize("graph", ["eye-makeup", "lip-gloss", "mustache"])
def test_make_up_puts_no_colour_on_a_grey_photo(graph):
    grey = Image.from_array(PORTRAIT.pixels.mean(axis=2))
    result = run(graph, grey).pixels
    assert np.ptp(result, axis=2).max() < 0.01 and np.abs(result - grey.pixels).max() > 0.1


def test_skin_tone_leaves_a_grey_photo_grey():
    grey = Image.from_array(PORTRAIT.pixels.mean(axis=2))
    assert np.array_equal(run("skin-tone", grey).pixels, grey.pixels)


def test_skin_tone_leaves_a_toned_print_as_it_is():
    toned = Image(PORTRAIT.pixels.mean(axis=2, keepdims=True) ** np.array([0.95, 0.95, 1.2]))
    assert np.array_equal(run("skin-tone", toned).pixels, toned.pixels)
