"""Photos in and out, judged by Pillow and tifffile."""

import io
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
import pyvips
import tifffile
import xxhash
from PIL import ExifTags, ImageCms, ImageOps
from PIL.IptcImagePlugin import getiptcinfo
from skimage.color import rgb2lab

from photograft.errors import FileError
from photograft.io.photos import identity
from photograft.io.photos.marks import read_mask, read_trimap
from photograft.io.photos.read import PhotoFile, decode_photo, read_photo
from photograft.io.photos.write import encode_photo
from photograft.values import Image
from tests.support import DATA, needs_data, noise, photos

FORMATS = DATA / "formats" / "files"
RANDOM = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


def saved(picture, format="PNG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()


def opened(data):
    return PIL.Image.open(io.BytesIO(data))


def converted(data, suffix):
    return encode_photo(decode_photo(data, "photo"), suffix)


def as_seen(data):
    """What a colour-managed viewer shows, as Lab."""
    picture = ImageOps.exif_transpose(opened(data))
    if profile := picture.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode="RGB")
    return rgb2lab(np.asarray(picture.convert("RGB")))


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_made_upright_once(orientation, format):
    exif = PIL.Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = orientation, "Someone (me)"
    data = saved(PIL.Image.fromarray(RANDOM), format, exif=exif)
    result = opened(converted(data, ".png"))
    assert result.getexif()[ExifTags.Base.Orientation] == 1
    assert result.getexif()[ExifTags.Base.Artist] == "Someone (me)"
    upright = np.asarray(ImageOps.exif_transpose(opened(data)), int)
    assert np.abs(np.asarray(result) - upright).max() <= (2 if format == "JPEG" else 0)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_sixteen_bit_level_comes_out_as_it_went_in(suffix, channels):
    ramp = np.dstack(
        [
            np.roll(np.arange(65536, dtype=np.uint16), 7 * c).reshape(256, 256)
            for c in range(channels)
        ]
    )
    if channels % 2 == 0:
        ramp[..., -1] = ramp[..., -1].clip(1)  # What is wholly transparent is erased.
    data = converted(encode_photo(Image.from_array(ramp), suffix), suffix)
    assert np.array_equal(np.atleast_3d(pyvips.Image.new_from_buffer(data, "").numpy()), ramp)


@pytest.mark.parametrize("suffix", [".exr", ".tif"])
def test_floating_point_light_keeps_its_range(suffix):
    light, buffer = np.geomspace(1e-3, 500, 288, dtype=np.float32).reshape(8, 12, 3), io.BytesIO()
    tifffile.imwrite(buffer, light, photometric="rgb")
    back = converted(converted(buffer.getvalue(), suffix), ".tif")
    assert np.allclose(pyvips.Image.new_from_buffer(back, "").numpy(), light, rtol=1e-4)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp", ".avif"])
def test_a_wide_gamut_colour_is_not_clipped(suffix):
    profile = (
        pyvips.Image.black(1, 1, bands=3)
        .icc_transform("p3", input_profile="srgb")
        .get("icc-profile-data")
    )
    data = saved(PIL.Image.new("RGB", (16, 16), (0, 255, 0)), icc_profile=profile)
    result = opened(converted(data, suffix))
    assert result.info["icc_profile"] == profile
    assert (
        np.abs(np.asarray(result.convert("RGB"), int) - (0, 255, 0)).max() <= 4
    )  # Clipped to sRGB, red is 117.


def test_analysis_sees_the_same_colours_in_any_profile():
    image = noise()
    profile = (
        pyvips.Image.black(1, 1, bands=3)
        .icc_transform("p3", input_profile="srgb")
        .get("icc-profile-data")
    )
    wide = image.in_profile(profile)
    assert np.abs(wide.pixels - image.pixels).max() > 0.1
    assert np.linalg.norm(wide.lab() - image.lab(), axis=2).max() < 2  # Not noticeable.


@needs_data
@pytest.mark.parametrize("name", ["adobe_rgb.jpg", "display_p3.jpg", "cmyk.jpg"])
def test_tagged_photos_keep_their_colours_and_embed_a_profile(name):
    data = (FORMATS / name).read_bytes()
    result = converted(data, ".png")
    assert opened(result).info["icc_profile"]
    assert np.linalg.norm(as_seen(result) - as_seen(data), axis=2).mean() < (
        3 if "cmyk" in name else 0.3
    )


@needs_data
def test_metadata_is_kept_but_no_thumbnail_of_the_unedited_photo():
    data = (FORMATS / "adobe_rgb.jpg").read_bytes()
    before, after = opened(data), opened(result := converted(data, ".jpg"))
    assert after.getexif()[ExifTags.Base.DateTime] == before.getexif()[ExifTags.Base.DateTime]
    assert b"xmp:CreatorTool=" in after.info["xmp"]
    assert getiptcinfo(after).keys() >= getiptcinfo(before).keys()
    assert data.count(b"\xff\xd8\xff") > result.count(b"\xff\xd8\xff") == 1


def test_a_tiff_keeps_date_and_copyright():
    exif = PIL.Image.Exif()
    exif[ExifTags.Base.Copyright], exif[ExifTags.Base.DateTime] = "A & B (c)", "2020:01:02 03:04:05"
    result = opened(converted(saved(PIL.Image.fromarray(RANDOM), "JPEG", exif=exif), ".tif"))
    assert dict(exif).items() <= dict(result.getexif()).items()


@needs_data
def test_every_ordinary_file_opens_and_can_be_written_in_every_format():
    for path in photos("formats/files"):
        image = read_photo(path, 48)
        assert image.pixels.std() > 0 or image.alpha is not None, path.name
        for suffix in (".jpg", ".png", ".tif", ".webp", ".avif", ".exr"):
            assert decode_photo(encode_photo(image, suffix), "result").shape == image.shape


def test_a_photo_is_known_by_its_content_not_its_name(tmp_path):
    (tmp_path / "really-png.jpg").write_bytes(saved(PIL.Image.fromarray(RANDOM)))
    assert np.array_equal(np.rint(read_photo(tmp_path / "really-png.jpg").pixels * 255), RANDOM)


def test_shrinking_leaves_no_fringe_from_transparent_pixels():
    rgba = np.where(np.arange(33)[:, None] < 15, (255, 0, 0, 255), (0, 255, 0, 0)) * np.ones(
        (33, 1, 1)
    )
    small = decode_photo(saved(PIL.Image.fromarray(rgba.astype(np.uint8))), "photo", 8)
    assert small.pixels[small.alpha > 0.01, 1].max() < 1e-3


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("share", [0, 0.01, 0.7])
def test_a_truncated_file_is_named_and_refused(format, share):
    data = saved(PIL.Image.fromarray(np.tile(RANDOM, (4, 4, 1))), format)
    with pytest.raises(FileError, match=r"Cannot read cut\.img: \w"):
        decode_photo(data[: int(share * len(data))], "cut.img")


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory with Linux's RLIMIT_DATA")
def test_a_photo_past_the_limit_is_refused_without_being_decoded(tmp_path):
    data = bytearray(saved(PIL.Image.fromarray(RANDOM), "JPEG"))
    size_at = data.index(b"\xff\xc0") + 5
    data[size_at : size_at + 4] = (60000).to_bytes(2) * 2
    (tmp_path / "huge.jpg").write_bytes(data)
    capped = ["sh", "-c", 'ulimit -d 2000000; exec "$@"', "-", sys.executable, "-m", "photograft"]
    call = subprocess.run(
        [*capped, "run", "convert", "huge.jpg", "-o", "out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert call.returncode == 1
    assert "huge.jpg: it has 60000 x 60000 pixels, and the limit is 300 megapixels" in call.stderr


CHOSEN = np.pad(np.ones((8, 16), bool), ((4, 12), (4, 12)))


def on_transparent(colour):
    return PIL.Image.fromarray(
        np.where(CHOSEN[..., None], (*colour, 255), (255, 255, 255, 0)).astype(np.uint8)
    )


@pytest.mark.parametrize(
    "picture",
    [
        PIL.Image.fromarray(CHOSEN),
        PIL.Image.fromarray(CHOSEN.astype(np.uint8)),
        PIL.Image.fromarray(CHOSEN * np.uint16(65535)),
        PIL.Image.fromarray(CHOSEN).convert("RGBA"),
        PIL.Image.fromarray(CHOSEN).convert("RGB").quantize(),
        PIL.Image.fromarray(np.kron(CHOSEN, np.ones((3, 3), bool))),
        on_transparent((255, 255, 255)),
        on_transparent((0, 0, 0)),
        on_transparent((200, 0, 0)),
    ],
)
def test_a_mask_is_read_however_it_was_saved(tmp_path, picture):
    picture.save(tmp_path / "mask.png")
    assert np.allclose(read_mask(tmp_path / "mask.png", CHOSEN.shape).at(CHOSEN.shape), CHOSEN)


def test_a_mask_of_another_shape_is_refused(tmp_path):
    PIL.Image.fromarray(CHOSEN.T).save(tmp_path / "mask.png")
    with pytest.raises(FileError, match=r"mask\.png is 24 x 32 pixels, which is not the shape"):
        read_mask(tmp_path / "mask.png", CHOSEN.shape)


def test_a_trimap_may_be_scribbles_on_a_transparent_layer(tmp_path):
    row = [(255, 255, 255, 255), (0, 0, 0, 255), (128, 128, 128, 255), (0, 0, 0, 0)]
    PIL.Image.fromarray(np.array([row], np.uint8)).save(tmp_path / "trimap.png")
    assert read_trimap(tmp_path / "trimap.png", (1, 4)).marks.tolist() == [[255, 0, 128, 128]]


@pytest.mark.parametrize(
    ("format", "side", "loaded_at", "known_at", "decodings_for_identity"),
    [
        ("PNG", 600, 100, 600, 0),
        ("JPEG", 400, None, 400, 0),
        ("JPEG", 400, 100, 400, 1),
        ("JPEG", 600, None, 300, 1),
        ("JPEG", 600, 280, 300, 0),
    ],
)
def test_loading_a_photo_tells_its_identity_if_that_takes_the_same_pixels(
    tmp_path, monkeypatch, format, side, loaded_at, known_at, decodings_for_identity
):
    (file := tmp_path / "photo").write_bytes(
        saved(PIL.Image.fromarray(RANDOM).resize((side, side)), format)
    )
    (picture := PIL.Image.open(file)).draft("RGB", (known_at, known_at))
    expected = xxhash.xxh3_128_hexdigest(b"(%d, %d, 3)" % picture.size + picture.tobytes())
    calls, decode = [], identity.decode
    monkeypatch.setattr(identity, "decode", lambda *given: calls.append(given) or decode(*given))
    (photo := PhotoFile.at(file)).load(loaded_at)
    assert (photo.identity, len(calls)) == (expected, decodings_for_identity)


def test_a_jpeg_has_pillows_pixels_its_resolution_and_a_profile_of_several_segments():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + bytes(140_000)
    image = Image.from_array(RANDOM, profile=profile, metadata={"xres": 300 / 25.4, "yres": 10.0})
    ours = opened(encode_photo(image, ".jpg", quality=80))
    theirs = opened(saved(PIL.Image.fromarray(RANDOM), "JPEG", quality=80, subsampling=0))
    assert ours.tobytes() == theirs.tobytes()
    assert (ours.info["dpi"], ours.info["icc_profile"]) == ((300, 254), profile)


def test_a_picture_too_wide_for_a_jpeg_is_refused():
    with pytest.raises(FileError, match="65,500 pixels at most"):
        encode_photo(Image.from_array(np.zeros((1, 65_501), np.uint8)), ".jpg")
