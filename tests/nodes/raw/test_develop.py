"""Developing a RAW photo with other settings."""

import lensfunpy
import numpy as np
import pytest

import photograft
from photograft.io.photos.read import PhotoCopy, PhotoFile, decode_photo
from photograft.sdk import PhotograftError
from photograft_nodes.adjust.light import exposure
from photograft_nodes.geometry.frame import crop
from photograft_nodes.raw.develop import develop, temperature_of
from tests.io.photos.cameras import light
from tests.io.photos.raw.negatives import GREY, RAMP, SHAPE, negative, ratios
from tests.support import noise

TUNGSTEN, D50, D75 = (1.0985, 1, 0.3558), (0.9642, 1, 0.8252), (0.9497, 1, 1.2264)
"""The CIE's illuminants of 2,856, 5,003 and 7,504 K."""
COLOURED = RAMP / 3 * (1.3, 1, 0.6)
JPEG = np.rint(255 * RAMP**0.3).astype(np.uint8)
NIKON, LENS = ("NIKON CORPORATION", "NIKON D750"), "Nikon AF-S Nikkor 20mm f/1.8G ED"


def photo(*scene, **options):
    return decode_photo(negative(*scene, **options), "a.dng").in_working_space()


def levels(image):
    return image.srgb_bytes()[4:-4, 4:-4].astype(int)


@pytest.mark.parametrize(("lit_by", "kelvins"), [(TUNGSTEN, 2856), (D50, 5003), (D75, 7504)])
def test_the_temperature_is_that_of_the_light(lit_by, kelvins):
    assert temperature_of(photo(GREY, lit_by=lit_by)) == pytest.approx(kelvins, rel=0.01)
    wrong = photo(GREY, lit_by=lit_by, as_shot=(0.95, 1, 1.089))
    assert np.ptp(levels(wrong), axis=2).min() > 8
    assert np.ptp(levels(develop(wrong, temperature=kelvins)), axis=2).max() <= 1


def test_a_tint_makes_it_magenta():
    red, green, blue = levels(develop(photo(GREY), tint=0.3))[9, 9]
    assert min(red, blue) > 125 and green < 118


def test_exposure_is_as_more_light_on_the_sensor():
    brighter = develop(photo(COLOURED), exposure=1)
    assert np.abs(levels(brighter) - levels(photo(2 * COLOURED))).max() <= 1
    twice = develop(develop(photo(COLOURED), 4000, curve="linear"), 5000, exposure=1)
    once = develop(photo(COLOURED), 5000, exposure=1, curve="linear")
    assert np.abs(levels(twice) - levels(once)).max() <= 2


def test_the_cameras_curve_can_be_taken_off():
    shot = photo(RAMP, preview=JPEG)
    assert np.abs(levels(shot) - levels(photo(RAMP))).mean() > 15
    assert np.abs(levels(develop(shot, curve="standard")) - levels(photo(RAMP))).max() <= 1
    assert light(develop(shot, curve="linear").pixels)[9, 4:-4] == pytest.approx(
        RAMP[9, 4:-4], rel=0.03
    )


def test_recovery_brings_highlights_back_and_leaves_the_shadows():
    blown = photo(RAMP, ratios(50730, 2, signed=True))
    before, after = (levels(each)[9, :, 1] for each in (blown, develop(blown, recovery=1)))
    assert (before == 255).sum() > 20 and after.max() < 250 and (np.diff(after[::4]) > 0).all()
    assert np.abs(after - before)[before < 115].max() <= 1


def test_any_other_photo_counts_as_linear_daylight():
    image = noise()
    assert develop(image) is image and temperature_of(image) == 6500
    result = develop(image, exposure=-1)
    assert np.allclose(result.pixels, exposure(image, -1).pixels, atol=0.003)
    assert (result.depth, result.file_profile, result.metadata) == (8, None, {})


def through(lens=LENS, scene=GREY, **options):
    exif = ratios(37386, 20), ratios(33437, 1.8), *[(42036, "s", 0, lens)] * bool(lens)
    return photo(scene, *exif, names=NIKON, **options)


def lensfun(**options):
    database = lensfunpy.Database(load_common=False)
    [lens, *_] = database.find_lenses(database.find_cameras(*NIKON)[0], None, LENS)
    modifier = lensfunpy.Modifier(lens, 1, *SHAPE[::-1])
    modifier.initialize(20, 1.8, pixel_format=np.float32, **options)
    return modifier


def test_a_known_lens_loses_its_vignetting():
    lensfun(reverse=True).apply_color_modification(falloff := np.ones((*SHAPE, 3), np.float32))
    shot = through(falloff=falloff)
    assert levels(shot).min() < 70 and np.abs(levels(develop(shot)) - 118).max() <= 2
    assert develop(shot, correct_lens=False) is shot


def test_and_its_distortion():
    """Brightness tells where in the frame a pixel was read."""
    lensfun(reverse=True).apply_color_modification(falloff := np.ones((*SHAPE, 3), np.float32))
    scene = GREY / 0.18 * (0.1 + np.arange(SHAPE[1])[:, None] / 200)
    result = develop(through(scene=scene, falloff=falloff), curve="linear")
    found = (light(result.pixels[..., 1]) - 0.1) * 200
    wanted = lensfun().apply_geometry_distortion()[..., 0]
    assert np.abs(wanted - np.arange(SHAPE[1])).max() > 0.7
    assert np.abs(found - wanted)[6:-6, 6:-6].mean() < 0.1 and "frame" not in result.metadata


@pytest.mark.parametrize(
    ("lens", "cause"),
    [
        ("", "does not name it"),
        ("Bottle 20mm f/0.5", "does not know a 'Bottle"),
        ("20mm", "any of"),
    ],
)
def test_a_lens_in_doubt_is_left_alone_until_it_is_named(lens, cause, caplog):
    shot = through(lens)
    assert develop(shot) is shot and cause in caplog.text
    assert levels(develop(shot, lens=LENS)).max() > 160
    with pytest.raises(PhotograftError, match="does not know a 'Jam jar'"):
        develop(shot, lens="Jam jar")


def test_a_photo_that_was_cropped_before_is_not_corrected_as_if_whole(caplog):
    part = crop(through(), 0, 0, 0.5, 0.5)
    assert develop(part) is part and "cropped" in caplog.text


def test_it_is_taught_and_its_lessons_are_developed_like_their_photos(tmp_path):
    (file := tmp_path / "a.dng").write_bytes(negative(COLOURED, lit_by=D50, preview=JPEG))
    original, settings = PhotoFile.at(file), {"temperature": 4000, "exposure": -0.5}
    wanted = levels(develop(original.load(), **settings))
    assert np.abs(levels(develop(PhotoCopy.of(original).load(), **settings)) - wanted).max() <= 1

    macro = photograft.load("develop")
    assert np.abs(levels(macro.run(file).value) - levels(original.load())).max() <= 1
    (other := tmp_path / "b.dng").write_bytes(
        negative(COLOURED[:, ::-1], lit_by=D50, preview=JPEG[:, ::-1])
    )
    taught = macro.teach(file, settings).run(other).value
    assert np.abs(levels(taught)[:, ::-1] - wanted).mean() < 1


def test_a_temperature_that_is_not_in_kelvins_is_refused():
    with pytest.raises(PhotograftError, match="in kelvins"):
        develop(through(), temperature=50)
