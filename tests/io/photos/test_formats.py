"""An ordinary file, however it was saved or named, gives the picture that its maker saw."""

import io

import numpy as np
import OpenEXR
import PIL.Image
import pytest
from skimage.color import rgb2lab

from photograft.batch.discover import find_photos
from photograft.errors import FileError
from photograft.io.photos.decode import decode
from photograft.io.photos.read import PhotoFile, decode_photo
from photograft.samples import sample_photos
from tests.io.photos.cameras import BRICK, FLAT, NOISE, dng, light, psd, resource, saved, tiff

SELECTION = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (48, 1))
HALF = np.full((48, 64), 128, np.uint8)
NAMED = resource(1006, b"\x07Alpha 1")
SENSOR = np.tile(np.linspace(100, 3600, 64), (48, 1))


def read(data, name="photo"):
    return decode_photo(data, name)


def assert_brick(image, within=0.01):
    assert np.abs(image.srgb() * 255 - BRICK).max() <= within


@pytest.mark.parametrize(
    "data",
    [
        tiff(np.dstack([FLAT, SELECTION]), extrasamples=["unspecified"]),
        tiff(np.dstack([FLAT, SELECTION, HALF]) * np.uint16(257), extrasamples=["unspecified"] * 2),
        psd(np.dstack([FLAT, SELECTION]), resources=NAMED),
        psd(np.dstack([FLAT, SELECTION, HALF]) * np.uint16(257), resources=NAMED),
        psd(np.dstack([FLAT, SELECTION])),
    ],
    ids=["tiff", "tiff with two", "psd", "psd with two", "unnamed"],
)
def test_a_saved_selection_is_not_transparency(data):
    image = read(data)
    assert image.alpha is None
    assert_brick(image)


@pytest.mark.parametrize(
    "data",
    [
        tiff(np.dstack([FLAT, HALF]), extrasamples=["unassalpha"]),
        tiff(np.dstack([FLAT // 2, HALF]), extrasamples=["assocalpha"]),
        tiff(np.dstack([FLAT, SELECTION, HALF]), extrasamples=["unspecified", "unassalpha"]),
        tiff(np.dstack([FLAT // 2, HALF, SELECTION]), extrasamples=["assocalpha", "unspecified"]),
        psd(np.dstack([FLAT // 2 + 127, HALF]), resources=resource(1053, bytes(4))),
    ],
    ids=["straight", "associated", "after a selection", "before a selection", "psd"],
)
def test_true_transparency_stays(data):
    image = read(data)
    assert np.allclose(image.alpha, 128 / 255)
    assert_brick(image, 1.5)


def test_a_grey_photo_with_saved_selections_stays_grey():
    bands = np.dstack([HALF, SELECTION, SELECTION])
    image = read(tiff(bands, photometric="minisblack", planarconfig="contig", extrasamples=[0, 0]))
    assert image.grey and image.alpha is None and np.allclose(image.pixels, 128 / 255)


L, A, B = rgb2lab(FLAT[:1, :1]).ravel() + np.array([0.6, 1.5, 1.3])  # From D65 to D50.
LAB = np.ones((48, 64, 1)) * (L / 100, A / 255, B / 255)


@pytest.mark.parametrize(
    ("make", "within"),
    [
        (lambda: tiff(FLAT, bigtiff=True), 0.01),
        (lambda: tiff(FLAT, bigtiff=True, byteorder=">"), 0.01),
        (lambda: tiff(np.rint(LAB * 255).astype(np.uint8), photometric="cielab"), 3),
        (lambda: tiff(FLAT.astype(np.int32)), 0.01),
        (lambda: tiff(FLAT * np.int32(257)), 0.01),
        (lambda: tiff(FLAT * np.uint32(257)), 0.01),
        (lambda: tiff((FLAT / 255 * (2**31 - 1)).astype(np.int32)), 0.01),
        (lambda: tiff(np.rint(FLAT / 255 * 32767).astype(np.int16)), 0.01),
        (lambda: tiff(FLAT * np.int32(65793)), 0.01),
        (lambda: tiff(light(FLAT / 255).transpose(2, 0, 1), planarconfig="separate"), 0.01),
        (lambda: tiff(np.rint(LAB * 255 + (0, 128, 128)).astype("u1"), photometric="icclab"), 3),
        (lambda: tiff(FLAT, extratags=[(274, "H", 1, 0)]), 0.01),
        (lambda: psd(FLAT, resources=resource(1036, b"damaged")), 0.01),
        (lambda: saved(FLAT, "BMP"), 0.01),
        (lambda: saved(PIL.Image.fromarray(FLAT).quantize(), "BMP"), 0.01),
        (lambda: psd(np.rint(LAB * 255 + (0, 128, 128)).astype(np.uint8), mode=9), 3),
    ],
)
def test_rarer_kinds_of_file_are_read(make, within):
    assert_brick(read(make()), within)


DEEP = (20_000 + np.arange(64, dtype=np.uint16) * 8)[None, :, None].repeat(4, 0)


@pytest.mark.parametrize(
    ("mode", "others"), [(1, []), (4, [40_000, 40_000, 65535]), (9, [32768, 32768])]
)
def test_a_deep_photoshop_file_keeps_its_depth_in_any_mode(mode, others):
    image = read(psd(np.dstack([DEEP, *(np.full_like(DEEP, n) for n in others)]), mode))
    reds = image.pixels[0, :, 0]
    assert image.depth == 16 and len(np.unique(reds)) > 30 and reds[-1] > reds[0] > 0.1


def test_a_photoshop_file_of_32_bits_keeps_light_beyond_white():
    pixels = (NOISE / 32).astype(np.float32)
    image = read(psd(pixels))
    assert image.depth == 32
    assert np.allclose(light(image.pixels), pixels, atol=1e-4)


@pytest.mark.parametrize(("left", "top"), [(10, 5), (-8, -4), (90, 0)])
def test_an_exr_has_the_size_of_its_display_window(left, top):
    def box(left, top, width, height):
        return np.array([left, top], np.int32), np.array(
            [left + width - 1, top + height - 1], np.int32
        )

    header = {"dataWindow": box(left, top, 64, 48), "displayWindow": box(0, 0, 80, 40)}
    pixels = (NOISE / 255).astype(np.float32)
    OpenEXR.File(header, {"RGB": pixels}).write(stream := io.BytesIO())
    canvas = np.zeros((200, 200, 3))
    canvas[20 + top :, 20 + left :][:48, :64] = pixels
    assert np.allclose(light(read(stream.getvalue()).pixels), canvas[20:60, 20:100], atol=1e-5)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_photo_that_is_named_as_a_raw_is_known_by_its_content(format, tmp_path):
    for name in ("a.dng", "a.jpg"):
        (tmp_path / name).write_bytes(saved(NOISE, format))
    misnamed, named = PhotoFile.at(tmp_path / "a.dng"), PhotoFile.at(tmp_path / "a.jpg")
    assert np.array_equal(misnamed.load().pixels, named.load().pixels)
    assert misnamed.identity == named.identity


def test_so_is_a_raw_that_is_named_as_a_tiff():
    assert np.array_equal(read(dng(SENSOR), "a.tif").pixels, read(dng(SENSOR), "a.dng").pixels)


def test_a_raw_is_known_by_the_digest_that_it_always_had(tmp_path):
    (tmp_path / "a.dng").write_bytes(dng(SENSOR))
    assert PhotoFile.at(tmp_path / "a.dng").identity == "18b8e52be2087614e759dc3cb6acb77a"


@pytest.mark.parametrize("data", [b"not a photo" * 50, dng(SENSOR)[:-3000]], ids=["text", "cut"])
def test_a_bad_raw_is_refused_in_plain_words(data):
    with pytest.raises(FileError, match=r"Cannot read a\.dng: it is [^']*$"):
        read(data, "a.dng")


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(progressive):
    good = saved(NOISE, progressive=progressive)
    for cut in (good[:-2], good[:-1]):
        assert np.array_equal(read(cut).pixels, read(good).pixels)
    for cut in (good[:-40], good[: len(good) // 2]):
        with pytest.raises(FileError, match="premature end"):
            read(cut)


@pytest.mark.parametrize("long_side", [None, 100])
@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}], ids=str)
@pytest.mark.parametrize("lost", [1500, 30_000])
def test_a_jpeg_with_a_gap_in_its_middle_is_refused(lost, options, long_side):
    picture = PIL.Image.open(sample_photos()["meadow"]).resize((1600, 1200))
    middle = len(good := saved(picture, quality=90, **options)) // 2
    with pytest.raises(FileError, match=r"a\.jpg: it is damaged"):
        decode_photo(good[:middle] + good[middle + lost :], "a.jpg", long_side)


@pytest.mark.parametrize("name", ["meadow", "dogs", "peaks"])
def test_a_copy_of_a_jpeg_that_still_ends_in_zeros_is_refused(name):
    good = saved(PIL.Image.open(sample_photos()[name]).resize((320, 240)), quality=95)
    with pytest.raises(FileError):
        read(good[: len(good) // 2].ljust(4 * len(good), b"\0"))
    assert np.array_equal(read(good + bytes(999)).pixels, read(good).pixels)


@pytest.mark.parametrize("shrink", [1, 2, 4, 8])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_jpeg_has_the_same_numbers_with_a_quirk_as_without(mode, shrink):
    """Two libraries decode the two, and lessons know their photos by these numbers."""
    good = saved(PIL.Image.open(sample_photos()["meadow"]).resize((160, 120)).convert(mode))
    tables = good.index(b"\xff\xdb")
    quirky = good[:tables] + b"\1\2" + good[tables:]
    one, other = (decode(each, "a.jpg", 160 // shrink).pixels for each in (good, quirky))
    assert one.shape[1] == 160 // shrink and np.array_equal(one, other)


def test_a_jpeg_with_stray_bytes_or_a_grey_corner_is_not_taken_for_damaged():
    good = saved(np.full((64, 128, 3), 128, np.uint8))
    tables = good.index(b"\xff\xdb")
    for quirky in (good, good[:-2], good + b"more", good[:tables] + b"\1\2" + good[tables:]):
        assert (read(quirky).srgb_bytes() == 128).all()
    with pytest.raises(FileError, match="premature end"):  # And not the last file's stray bytes.
        read(saved(NOISE)[:-400])


def test_no_systems_housekeeping_is_taken_for_photos(tmp_path, caplog):
    kept = ["a.jpg", "b.bmp", "c.jxl", "#1 picks/d.jpg", "@home/e.jpg", "cache/f.jpg"]
    housekeeping = [
        *("@eaDir/a.jpg", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", ".@__thumb"),
        *("$RECYCLE.BIN/S-1", "System Volume Information", "__MACOSX", ".Trashes", "lost+found"),
        *(
            "2020/@eaDir",
            "Catalog Previews.lrdata",
            "CaptureOne/Cache",
            "A.photoslibrary/resources",
        ),
    ]
    others = ["._a.jpg", "g.tga", "cache/h.TGA", "i.jp2", "notes.txt", "a.xmp"]
    for name in (*kept, *others, *(f"{folder}/thumb.jpg" for folder in housekeeping)):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert {found.relative.as_posix() for found in find_photos([tmp_path])} == set(kept)
    assert "Passed over 3 pictures" in caplog.text and "2 .tga, 1 .jp2" in caplog.text
    assert len(find_photos([tmp_path / "#recycle"])) == 1


PREMULTIPLIED_JPEG_XL = bytes.fromhex(
    "ff0a41c000088a0b010808100064004b188b15c241035ebd800400217f8f23020000000000000000"
)
"""Of 8 by 8 pixels that hold (100, 40, 30, 128)."""
VEIL = np.full((16, 16, 4), (200, 80, 60, 128), np.uint8)


@pytest.mark.parametrize("format", ["avif", "jxl", "tif"])
def test_premultiplied_colours_are_divided_by_their_alpha(format):
    if format == "jxl":
        pytest.importorskip("pyjpegxl")
    data = {
        "avif": lambda: saved(VEIL, "AVIF", alpha_premultiplied=True, quality=100),
        "jxl": lambda: PREMULTIPLIED_JPEG_XL,
        "tif": lambda: tiff(VEIL // np.uint8([2, 2, 2, 1]), extrasamples=["assocalpha"]),
    }[format]()
    image = read(data, f"a.{format}")
    assert np.abs(np.dstack([image.pixels, image.alpha]) * 255 - VEIL[0, 0]).max() <= 3


def test_the_layers_that_a_psd_without_a_composite_loses_are_named(caplog):
    from psd_tools import PSDImage
    from psd_tools.constants import Resource, Tag
    from psd_tools.psd.image_resources import ImageResource, VersionInfo

    document = PSDImage.new("RGB", (64, 48))
    for name, kind in [("Photo", None), ("Warmer", Tag.COLOR_BALANCE), ("Off", Tag.COLOR_BALANCE)]:
        layer = document.create_pixel_layer(PIL.Image.fromarray(NOISE), name)
        layer.visible = name != "Off"
        if kind:
            layer.tagged_blocks.set_data(kind, (9, 0, 0), (9, 0, 0), (9, 0, 0), True)
    stated = ImageResource(key=Resource.VERSION_INFO, data=VersionInfo(has_composite=False))
    document.image_resources[Resource.VERSION_INFO] = stated
    document.low_level.write(file := io.BytesIO())
    read(file.getvalue(), "layers.psd")
    assert "drawn: the layer 'Warmer' (color balance). Save" in caplog.text
