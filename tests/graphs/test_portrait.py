"""`portrait` and its nodes, on a face that is given known pores, blotches, spots and stains."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import photograft
from photograft.imaging.colour_space import from_linear, to_linear
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.values import Image, Labels, Mask
from photograft_nodes.filter.skin import smooth_skin
from photograft_nodes.filter.surface import surface_blur
from photograft_nodes.label.face import UNFITTED, label_faces
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.label.skin import label_skin
from photograft_nodes.label.spots import label_spots
from photograft_nodes.label.whites import teeth_and_eyes
from photograft_nodes.paint.spots import heal_spots
from tests.portraits import PORTRAIT, TRIO

FACE = Image(cv2.resize(PORTRAIT.pixels[48:208, 48:208], (480, 480), interpolation=cv2.INTER_CUBIC))
LABELS = label_skin(FACE, label_faces(FACE))
MARKS = Landmarks.of(LABELS, FACE.shape)[0]
AMOUNTS = "smoothing", "spots", "teeth", "eyes"
SKIN_TONES = pytest.mark.parametrize("tone", [(1, 1, 1), (0.14, 0.09, 0.07)], ids=["light", "dark"])


def part(*names, labels=LABELS):
    return labels.mask(FACE.shape, *names).coverage


def lit(gains, image=FACE):
    return Image(from_linear(to_linear(image.pixels) * gains))


def with_skin(tone):
    return lit(1 + part("skin")[..., None] * (np.array(tone) - 1))


def grain(sigma):
    """Noise of one scale, with a standard deviation of 1."""
    noise = np.random.default_rng(0).standard_normal(FACE.shape)
    band = cv2.GaussianBlur(noise, (0, 0), sigma) - cv2.GaussianBlur(noise, (0, 0), 2 * sigma)
    return band / band.std()


def dot(centre, radius):
    y, x = np.indices(FACE.shape)
    return np.exp(-((np.hypot(x - centre[0], y - centre[1]) / radius) ** 4))


def below(name, by):
    return MARKS.parts[name].mean(axis=0) + by * MARKS.size * MARKS.down


CHEEKS = below("left_eye", 0.5), below("right_eye", 0.5)
PLAIN_SKIN = sum(dot(each, 0.16 * MARKS.size) for each in CHEEKS) > 0.5


def share_kept(pattern, photo):
    """How much of a faint pattern on the skin is left after smoothing."""
    marked, skin = lit(1 + 0.04 * pattern[..., None], photo), Mask(part("skin"))
    before = (marked.pixels - photo.pixels)[PLAIN_SKIN]
    with_it, without = (smooth_skin(each, skin, LABELS, 1).pixels for each in (marked, photo))
    return ((with_it - without)[PLAIN_SKIN] * before).sum() / (before**2).sum()


@SKIN_TONES
def test_smoothing_takes_out_blotches_and_keeps_pores(tone):
    assert share_kept(grain(0.025 * MARKS.size), with_skin(tone)) < 0.6
    assert share_kept(grain(0.5), with_skin(tone)) > 0.85


def test_skin_that_shows_little_texture_is_smoothed_less():
    rough, skin = lit(1 + 0.1 * grain(0.015 * MARKS.size)[..., None]), Mask(part("skin"))
    soft = Image(cv2.GaussianBlur(FACE.pixels, (0, 0), 0.05 * MARKS.size))

    def share_of_all(photo):
        usual, full = (smooth_skin(photo, skin, LABELS, a).pixels - photo.pixels for a in (0.6, 1))
        return np.abs(usual).sum() / np.abs(full).sum()

    assert share_of_all(rough) == pytest.approx(0.6, abs=0.03) and share_of_all(soft) < 0.5


def test_smoothing_is_the_same_for_a_near_and_a_far_face():
    blotchy, skin = lit(1 + 0.06 * grain(0.03 * MARKS.size)[..., None]), Mask(part("skin"))
    near, far = (
        cv2.resize(smooth_skin(p, skin, LABELS).pixels - p.pixels, (120, 120), interpolation=3)
        for p in (blotchy.resized((960, 960)), blotchy.resized((240, 240)))
    )
    assert np.corrcoef(near.ravel(), far.ravel())[0, 1] > 0.9
    assert 0.7 < far.std() / near.std() < 1.3


@SKIN_TONES
def test_pimples_are_found_and_healed_and_the_features_are_not(tone):
    clean = lit(1 + 0.02 * grain(0.6)[..., None], with_skin(tone))
    pimples = sum(dot(each, 0.03 * MARKS.size) for each in CHEEKS)
    spotty = lit(1 - pimples[..., None] * (0.1, 0.4, 0.35), clean)
    spots = part("spots", labels=label_spots(spotty, LABELS))
    healed, inside = heal_spots(spotty, Mask(spots)), pimples > 0.5
    before, after = ((each.pixels - clean.pixels)[inside].mean() for each in (spotty, healed))
    assert abs(after) < 0.2 * abs(before)
    assert healed.pixels[inside].std(axis=0).min() > 0
    nostrils = dot(MARKS.parts["nose"][6], 0.25 * MARKS.size) > 0.5
    assert not spots[nostrils | (part("left_eye", "right_eye", "inner_mouth") > 0)].any()


def test_stubble_is_not_spots():
    patch = dot(CHEEKS[0], 0.25 * MARKS.size)
    stubbly = lit(1 - 0.4 * (patch * (grain(1.3) > 1))[..., None])
    assert part("spots", labels=label_spots(stubbly, LABELS))[patch > 0.5].mean() < 0.02


@SKIN_TONES
@pytest.mark.parametrize("light", [(1, 1, 1), (0.5, 0.35, 0.15)], ids=["daylight", "lamp"])
def test_yellow_teeth_are_labelled_and_a_pale_tongue_is_not(tone, light):
    mouth, pixels = part("inner_mouth") > 0.5, with_skin(tone).pixels.copy()
    left = np.arange(480) < MARKS.parts["inner_mouth"][:, 0].mean()
    pixels[mouth & left], pixels[mouth & ~left] = (0.8, 0.72, 0.52), (0.82, 0.52, 0.54)
    teeth = part("teeth", labels=teeth_and_eyes(lit(light, Image(pixels)), LABELS))
    assert teeth[mouth & left].mean() > 0.8
    assert teeth[mouth & ~left].mean() < 0.1


@pytest.mark.parametrize(
    ("amount", "names"),
    [("teeth", ("inner_mouth",)), ("eyes", ("left_eye", "right_eye")), ("smoothing", ("skin",))],
)
def test_each_amount_edits_its_own_part_alone(amount, names):
    macro = photograft.load("portrait")
    for other in AMOUNTS:
        macro.set(other, float(other == amount))
    change = (macro.run(FACE).value.lab() - FACE.lab())[..., 0]
    assert np.abs(change[part(*names) > 0.9]).max() > 3
    assert amount == "smoothing" or change[part(*names) > 0.9].mean() > 1
    assert np.abs(change[cv2.dilate(part(*names), np.ones((25, 25))) == 0]).max() < 0.5


def test_the_skin_of_a_face_that_no_mesh_fits_is_smoothed_too():
    unfitted = replace(LABELS.named("face")[0], name=UNFITTED, points=None, subject=None)
    blotchy, skin = lit(1 + 0.06 * grain(0.03 * MARKS.size)[..., None]), Mask(part("skin"))
    usual, rough = (
        (smooth_skin(blotchy, skin, labels).pixels - blotchy.pixels)[PLAIN_SKIN].ravel()
        for labels in (LABELS, Labels((unfitted,)))
    )
    assert np.corrcoef(usual, rough)[0, 1] > 0.8


def test_every_face_of_a_group_is_retouched():
    change = np.abs(photograft.load("portrait").run(TRIO).value.pixels - TRIO.pixels)
    assert min(third.max() for third in np.hsplit(change, 3)) > 0.03


def test_a_photo_without_a_face_is_flagged_and_left_as_it_is():
    photo = read_photo(sample_photos()["coffee"], 256)
    result = photograft.load("portrait").run(photo)
    assert np.array_equal(result.value.pixels, photo.pixels)
    assert result.flags == ("skin: nothing found",)


def test_surface_blur_takes_out_noise_and_leaves_an_edge_with_no_halo():
    step = np.where(np.arange(480) < 240, 0.25, 0.75)[:, None] + np.zeros((480, 480, 3))
    smooth = surface_blur(Image(step + 0.015 * grain(1)[..., None]), radius=0.01).pixels
    assert (smooth - step)[:, :200].std() < 0.002
    assert np.abs((smooth - step).mean(axis=0)).max() < 0.02
