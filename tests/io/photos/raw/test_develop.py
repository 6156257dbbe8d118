"""What a RAW file gives with no setting changed."""

import io
import struct

import numpy as np
import pytest
import rawpy
import tifffile

from photograft.errors import FileError
from photograft.imaging import deferred
from photograft.imaging.resample import resize
from photograft.io.photos.read import decode_photo
from photograft.io.photos.write import encode_photo
from photograft_nodes.adjust.light import exposure
from tests.io.photos.cameras import light, opened, shown, tiff, tones, xmp
from tests.io.photos.raw.negatives import GREY, RAMP, SHAPE, negative, opcodes, ratios
from tests.support import DATA, needs_data

BASELINE, CROP_ORIGIN, CROP_SIZE, USER_CROP, ACTIVE_AREA = 50730, 50719, 50720, 51125, 50829
LIST_2, LIST_3, WARP, VIGNETTE, GAIN_MAP = 51009, 51022, 1, 3, 9
Y, X = np.indices(SHAPE) + 0.5
WAVES = (2 ** (2.6 * np.sin(X / 17) * np.cos(Y / 23 + 0.4) + X / 128 - 4.6))[..., None] * np.ones(3)


def developed(data, size=None, sidecars=()):
    return decode_photo(data, "a.dng", size, sidecars).in_working_space()


def levels(data, size=None):
    return developed(data, size).srgb_bytes().astype(int)


def cameras_jpeg(scene):
    """Brighter than the sensor, with more contrast, and with a shoulder."""
    return np.rint(255 * tones(1.04 * scene**1.4 / (scene**1.4 + 0.04))).astype(np.uint8)


def test_without_a_preview_middle_grey_and_white_stay_where_they_are():
    assert np.abs(levels(negative(GREY)) - 118).max() <= 1
    assert levels(negative(GREY / 0.18)).min() == 255


@pytest.mark.parametrize(
    "framed",
    [
        lambda picture: picture,
        lambda picture: resize(picture, (480, 640)),
        lambda picture: np.pad(picture, ((16, 16), (0, 0), (0, 0))),
        lambda picture: picture[:, 16:-16].copy(),
        lambda picture: np.rot90(picture).copy(),
    ],
    ids=["bitmap", "jpeg", "black bars", "square", "turned"],
)
@pytest.mark.parametrize("size", [None, 64])
def test_it_has_the_tones_of_the_cameras_preview(framed, size):
    found = levels(negative(WAVES, preview=framed(wanted := cameras_jpeg(WAVES))), size)
    assert np.abs(found - resize(wanted, found.shape[:2])).mean() < 2


def test_a_preview_of_something_else_is_not_followed():
    other = np.random.default_rng(0).integers(100, 256, (*SHAPE, 3), np.uint8)
    assert np.array_equal(levels(negative(WAVES, preview=other)), levels(negative(WAVES)))


def test_the_frames_of_a_shoot_keep_their_exposures():
    """The same light gives the same tone in each frame, whatever else the frame holds."""
    for stops in (-3, -1, 1):
        scene = WAVES * 2.0**stops
        found = levels(negative(scene, preview=cameras_jpeg(scene)))
        assert np.abs(found - cameras_jpeg(scene)).mean() < 2


@needs_data
@pytest.mark.parametrize("file", ["raw/RAW_NIKON_D1.NEF", "formats/files/kodak_dc50.kdc"])
def test_real_files_are_as_bright_and_as_colourful_as_their_previews(file):
    with rawpy.imread(str(DATA / file)) as raw:
        preview = raw.extract_thumb().data.copy()
    preview = preview[preview.mean(axis=(1, 2)) > 5].astype(int)
    found = decode_photo((DATA / file).read_bytes(), file, 160).srgb_bytes()
    assert found.mean() == pytest.approx(preview.mean(), abs=4)
    assert np.ptp(found, axis=2).mean() == pytest.approx(np.ptp(preview, axis=2).mean(), rel=0.3)


@pytest.mark.parametrize("clips_at", [1, 0.85, 0.74])
@pytest.mark.parametrize("size", [None, 48])
def test_blown_highlights_are_white_and_stay_neutral_when_darkened(clips_at, size):
    image = developed(negative(RAMP * 6, clips_at=clips_at), size)
    assert image.srgb_bytes()[:, -4:].min() == 255
    darker = exposure(image, -2).srgb_bytes()[4:-4, 4:-4].astype(int)
    assert np.ptp(darker, axis=2).max() <= 4


def test_a_bright_sky_that_does_not_clip_keeps_its_colour():
    grain = np.random.default_rng(0).normal(1, 0.01, (*SHAPE, 3))
    red, _, blue = levels(negative(grain * (0.55, 0.72, 0.95))).mean(axis=(0, 1))
    assert blue - red > 45


def test_a_colour_that_clips_two_channels_keeps_its_hue():
    red, green, blue = levels(negative(GREY / 0.18 * (4, 2, -0.5)))[40, 40]
    assert min(red, green) > 240 and blue < 120


def test_light_beyond_white_is_kept_for_later_nodes():
    image = developed(negative(RAMP, ratios(BASELINE, 2, signed=True)))
    blown = image.pixels[48, :-2, 1] > 1
    assert blown.sum() > 20
    assert (np.diff(exposure(image, -2).srgb_bytes()[48, :-2, 1][blown].astype(int)) > 0).all()


def test_a_colour_beyond_srgb_is_kept_at_16_bits_and_a_jpeg_is_in_srgb():
    image = developed(negative(GREY / 0.18 * (-0.04, 0.3, 0.05)))
    again = decode_photo(encode_photo(image, ".png"), "a.png").in_working_space()
    assert 0.04 < light(-again.pixels[40, 40, 0]) < 0.08
    jpeg = encode_photo(developed(negative(GREY * (1.5, 1, 0.5))), ".jpg")
    png = encode_photo(developed(negative(GREY * (1.5, 1, 0.5))), ".png")
    assert np.abs(np.asarray(opened(jpeg)) - shown(png)).max() <= 3


def test_a_dngs_baseline_exposure_is_applied():
    assert np.abs(levels(negative(GREY / 4, ratios(BASELINE, 2, signed=True))) - 118).max() <= 1


@pytest.mark.parametrize(
    ("tags", "rows", "columns"),
    [
        ([ratios(CROP_ORIGIN, 24, 8), ratios(CROP_SIZE, 80, 80)], (8, 88), (24, 104)),
        (
            [
                (ACTIVE_AREA, "H", 4, (4, 8, 96, 128)),
                (CROP_ORIGIN, "H", 2, (10, 2)),
                (CROP_SIZE, "H", 2, (100, 60)),
            ],
            (6, 66),
            (18, 118),
        ),
        ([ratios(USER_CROP, 0.25, 0, 0.75, 1)], (24, 72), (0, 128)),
        ([ratios(CROP_SIZE, 0, 0)], (0, 96), (0, 128)),
    ],
)
def test_a_dngs_crop_is_applied(tags, rows, columns):
    wanted = levels(negative(WAVES))[slice(*rows), slice(*columns)]
    assert np.abs(levels(negative(WAVES, *tags)) - wanted).mean() < 0.3
    small = levels(negative(WAVES, *tags), 20)
    assert np.abs(small - resize(wanted.astype(np.uint8), small.shape[:2])).mean() < 3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_it_is_upright_as_libraw_has_it_and_a_sidecar_overrides_that(orientation):
    data = negative(WAVES, (274, "H", 1, orientation))
    with rawpy.imread(io.BytesIO(data)) as raw:
        wanted = raw.postprocess(use_camera_wb=True)
    assert np.corrcoef(levels(data).ravel(), wanted.ravel())[0, 1] > 0.95
    sidecar = xmp(f'tiff:Orientation="{orientation}"')
    turned = developed(negative(WAVES, (274, "H", 1, 6)), None, [sidecar])
    assert np.array_equal(turned.srgb_bytes(), levels(data))


def gain_map(gains, top=0, left=0, pitch=1):
    rows, columns, planes = gains.shape
    area = struct.pack(">10I", top, left, *SHAPE, 0, planes, pitch, pitch, rows, columns)
    placement = struct.pack(">4dI", 1 / (rows - 1), 1 / (columns - 1), 0, 0, planes)
    return GAIN_MAP, area + placement + gains.astype(">f4").tobytes()


@pytest.mark.parametrize("form", ["mosaic", "planes", "radial"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_dngs_shading_is_evened_out(form, orientation):
    def gains(x, y):
        if form == "radial":
            return 1 + 1.5 * (((x - 0.5) * 128) ** 2 + ((y - 0.5) * 96) ** 2)[..., None] / 80**2
        return 1 + (2 * (x - 0.3) ** 2 + y**2)[..., None] * (1.2, 1, 0.7)

    table = gains(*np.meshgrid(np.linspace(0, 1, 17), np.linspace(0, 1, 13)))
    cells = [
        gain_map(table[..., [y + x]], y, x, 2) for y in (0, 1) for x in (0, 1) if form == "mosaic"
    ]
    stated = {
        "mosaic": opcodes(LIST_2, *cells),
        "planes": opcodes(LIST_3, gain_map(table)),
        "radial": opcodes(LIST_3, (VIGNETTE, struct.pack(">7d", 1.5, 0, 0, 0, 0, 0.5, 0.5))),
    }[form]
    crop = ratios(CROP_ORIGIN, 20, 4), ratios(CROP_SIZE, 100, 80), (274, "H", 1, orientation)
    data = negative(GREY, stated, *crop, falloff=1 / gains(X / 128, Y / 96))
    assert np.abs(levels(data) - 118).max() <= 2 and np.abs(levels(data, 32) - 118).max() <= 2


def test_a_correction_that_is_not_applied_is_named(caplog):
    stated = opcodes(LIST_3, (WARP, bytes(68)), (GAIN_MAP, b"damaged"))
    decode_photo(negative(GREY, stated), "warped.dng")
    assert (
        "warped.dng asks for corrections that are not applied: lens distortion, shading"
        in caplog.text
    )


def linear_dng(pixels, *tags, **options):
    stated = [(50706, "B", 4, (1, 7, 0, 0)), (271, "s", 0, "A"), ratios(50728, 1, 1, 1), *tags]
    options |= {"photometric": "linear_raw", "planarconfig": "contig", "extrasamples": ()}
    return tiff(pixels, metadata=None, extratags=stated, **options)


def test_a_dng_in_jpeg_xl_is_read_or_refused_with_the_cause():
    jxl = pytest.importorskip("pyjpegxl")
    pixels = np.rint(WAVES * 65535).astype(np.uint16)

    def compressed(*tags):
        file = io.BytesIO(linear_dng(pixels, *tags, tile=(48, 64)))
        tiles = [pixels[y : y + 48, x : x + 64].copy() for y in (0, 48) for x in (0, 64)]
        parts = [jxl.encode_from_numpy(tile, lossless=True) for tile in tiles]
        ends = np.cumsum([file.seek(0, io.SEEK_END), *map(file.write, parts)])
        file.seek(0)
        stored = tifffile.TiffFile(file, mode="r+").pages.first.tags
        stored["TileOffsets"].overwrite(ends[:-1].tolist(), dtype="I")
        stored["TileByteCounts"].overwrite(np.diff(ends).tolist(), dtype="I")
        stored["Compression"].overwrite(52546)
        return file.getvalue()

    assert np.array_equal(levels(compressed()), levels(linear_dng(pixels)))
    with pytest.raises(FileError, match="lossy or floating-point JPEG XL"):
        levels(compressed(opcodes(LIST_2, (8, bytes(52)))))


def test_a_preview_is_not_demosaiced(monkeypatch):
    asked = []

    class Watched(rawpy.RawPy):
        def postprocess(self, **options):
            asked.append(options["half_size"])
            return super().postprocess(**options)

    monkeypatch.setattr(rawpy, "imread", lambda file: (raw := Watched()).open_buffer(file) or raw)
    assert [developed(negative(WAVES), size).shape for size in (64, 65)] == [(48, 64), (49, 65)]
    assert asked == [True, False]


def test_a_large_one_is_drawn_in_bands_to_the_same_result(monkeypatch):
    whole = levels(data := negative(WAVES * 3))
    monkeypatch.setattr(deferred, "LARGE", 1000)
    monkeypatch.setattr("photograft.imaging.window.BAND_PIXELS", 1000)
    assert np.array_equal(levels(data), whole)
