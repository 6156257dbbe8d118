"""Metadata is kept in every container, and what describes the old file follows the edit or goes."""

import hashlib
import io
import json
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import rawpy
from PIL.IptcImagePlugin import getiptcinfo
from psd_tools import PSDImage

import photograft
from photograft.io.photos.read import decode_photo
from photograft.io.photos.write import encode_photo
from photograft.io.reports.sheet import write_sheet
from photograft.macro import Macro
from tests.io.photos.cameras import (
    FLAT,
    NOISE,
    P3,
    bag,
    dng,
    exif,
    icc,
    iptc,
    opened,
    psd,
    resource,
    saved,
    tiff,
    with_chunks,
    with_segment,
    xmp,
)

MAKE, MODEL, ORIENTATION, COPYRIGHT, PHOTO, GPS, TAKEN = 271, 272, 274, 33432, 34665, 34853, 36867
KEYWORDS, CITY, RIGHTS = 25, 90, 116
DATE, RATED = "2020:01:02 03:04:05", xmp('xmp:Rating="4"')
EXIF = exif({MODEL: "Testcam", COPYRIGHT: "Test rights"}, {TAKEN: DATE})
IPTC = iptc([(KEYWORDS, b"harbour"), (KEYWORDS, b"boats"), (RIGHTS, b"Test rights")])
SENSOR = np.full((48, 64), 1000)
FORMATS = ["jpg", "png", "tif", "webp", "avif", "psd"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(data, format="jpg", name="photo.jpg", step=None, **settings):
    Path(name).write_bytes(data)
    macro = Macro()
    photo = macro.add("photo", "load.photo")
    if step:
        macro.add("step", step, image=photo, **settings)
    [done] = macro.run_all([name], "out", format=format, overwrite=True)
    assert not done.error
    return done.job.destination.read_bytes()


def exif_of(data):
    if data.startswith(b"8BPS"):
        block = PSDImage.open(io.BytesIO(data)).image_resources.get_data(1058)
        (tags := PIL.Image.Exif()).load(block)
    else:
        tags = opened(data).getexif()
    return {**tags, **tags.get_ifd(PHOTO), "gps": tags.get_ifd(GPS)}


def xmp_of(data):
    if data.startswith(b"8BPS"):
        return PSDImage.open(io.BytesIO(data)).image_resources.get_data(1060).decode()
    return opened(data).info.get("xmp", b"").decode()


def with_iptc(jpeg, block):
    return with_segment(jpeg, 0xED, b"Photoshop 3.0\0" + resource(1028, block))


def big_tiff(byteorder):
    tags = [(MODEL, "s", 0, "Testcam"), (700, "B", len(RATED), RATED), (33723, 7, len(IPTC), IPTC)]
    return tiff(FLAT, bigtiff=True, byteorder=byteorder, extratags=tags)


PSD_TAGS = resource(1028, IPTC) + resource(1058, EXIF[6:]) + resource(1060, RATED)
CAMERA = with_iptc(saved(FLAT, exif=EXIF, xmp=RATED), IPTC)


def assert_described(result, words=("harbour", "boats")):
    tags = exif_of(result)
    assert (tags[MODEL], tags[TAKEN]) == ("Testcam", DATE)
    assert all(word in xmp_of(result) for word in ('Rating="4"', *words))


@pytest.mark.parametrize("format", FORMATS)
def test_exif_iptc_and_xmp_go_into_every_format_and_come_back(format):
    assert_described(result := run(CAMERA, format))
    assert_described(back := run(result, name=f"back.{format}"))
    if format not in ("webp", "avif"):
        assert getiptcinfo(opened(back))[2, KEYWORDS] == [b"harbour", b"boats"]


def test_iptc_in_a_tiff_is_bare_and_not_wrapped_as_in_a_jpeg():
    assert getiptcinfo(opened(run(CAMERA, "tif")))[2, RIGHTS] == b"Test rights"


@pytest.mark.parametrize("version", [1, 2])
def test_a_photoshop_file_keeps_all_three(version):
    assert_described(run(psd(FLAT, resources=PSD_TAGS, version=version)))


@pytest.mark.parametrize("byteorder", "<>")
def test_so_does_a_big_tiff(byteorder):
    result = run(big_tiff(byteorder))
    assert exif_of(result)[MODEL] == "Testcam" and 'Rating="4"' in xmp_of(result)
    assert getiptcinfo(opened(result))[2, RIGHTS] == b"Test rights"


def test_so_does_jpeg_xl():
    jxl = pytest.importorskip("pyjpegxl")
    assert_described(run(jxl.jpeg_to_jxl(saved(FLAT, exif=EXIF, xmp=RATED))), ())


@pytest.mark.parametrize(
    ("suffix", "signature"), [("dng", b"II*\0"), ("orf", b"IIRO"), ("rw2", b"IIU\0")]
)
def test_a_raw_keeps_its_camera_date_and_rating_and_not_its_layout(suffix, signature):
    result = run(dng(SENSOR, RATED, signature), name=f"a.{suffix}")
    assert_described(result, ())
    assert not exif_of(result).keys() & {33422, 50706, 50717, 273}


def box(kind, body):
    return (len(body) + 8).to_bytes(4) + kind + body


CANON = box(b"CMT1", exif({MODEL: "Testcam"})[6:]) + box(b"CMT2", exif({TAKEN: DATE})[6:])
CR3 = (
    box(b"ftyp", b"crx \0\0\0\1crx isom")
    + box(b"moov", box(b"uuid", bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + CANON))
    + box(b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + RATED)
    + box(b"mdat", bytes(5000))
)
RAF = (b"FUJIFILMCCD-RAW ".ljust(84) + struct.pack(">II", 160, len(CAMERA))).ljust(160, b"\0")


@pytest.mark.parametrize("data", [CR3, RAF + CAMERA], ids=["cr3", "raf"])
def test_so_do_raw_files_that_are_no_tiff(data, monkeypatch):
    """Only their containers are made here, so LibRaw is handed a DNG."""
    imread = rawpy.imread
    monkeypatch.setattr(rawpy, "imread", lambda _: imread(io.BytesIO(dng(SENSOR))))
    assert_described(encode_photo(decode_photo(data, "a.cr3"), ".jpg"), ())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc_in_any_usual_character_set_comes_out_in_utf8(encoding):
    result = run(with_iptc(saved(FLAT), iptc([(RIGHTS, "© Müller – 5 €".encode(encoding))])))  # noqa: RUF001
    datasets = getiptcinfo(opened(result))
    assert (datasets[1, 90], datasets[2, RIGHTS].decode()) == (b"\x1b%G", "© Müller – 5 €")  # noqa: RUF001
    assert "© Müller" in xmp_of(result)


def test_exif_after_a_pngs_pixels_counts():
    block = exif({COPYRIGHT: "Test rights", ORIENTATION: 6})[6:]
    result = run(with_chunks(saved(NOISE, "PNG"), last=True, eXIf=block), "png")
    assert (exif_of(result)[COPYRIGHT], exif_of(result)[ORIENTATION]) == ("Test rights", 1)
    assert np.array_equal(opened(result), np.rot90(NOISE, -1))


def test_xmp_too_long_for_a_jpeg_loses_only_its_history():
    history = bag("photoshop:DocumentAncestors", *(f"xmp.did:{n:032}" for n in range(1500)))
    packet = xmp(elements=history + bag("dc:subject", "harbour"))
    source = tiff(FLAT, extratags=[(700, "B", len(packet), packet)])
    assert "harbour" in xmp_of(run(source))
    assert f"{1499:032}" in xmp_of(run(source, "png"))


def test_extended_xmp_is_read_and_its_copy_of_the_photo_goes():
    more = xmp('GImage:Data="UNEDITED"', bag("dc:subject", "harbour"))
    digest = hashlib.md5(more).hexdigest().upper()
    source = saved(FLAT, xmp=xmp(f'xmpNote:HasExtendedXMP="{digest}"'))
    for at in (0, 500):
        header = f"http://ns.adobe.com/xmp/extension/\0{digest}".encode()
        part = more[at : at + 500 if not at else None]
        source = with_segment(source, 0xE1, header + struct.pack(">II", len(more), at) + part)
    result = run(source)
    assert b"harbour" in result and b"UNEDITED" not in result and b"HasExtended" not in result


@pytest.mark.parametrize("format", ["jpg", "psd"])
def test_what_described_appended_data_or_development_goes(format):
    stale = {
        "Cam:MotionPhoto": 1,
        "hdrgm:Version": 1,
        "crs:HasCrop": True,
        "crs:Exposure2012": 2,
        "darktable:history_end": 3,
        "photoshop:ICCProfile": "Other",
        "tiff:ImageWidth": 9,
    }
    attributes = " ".join(f'{name}="{value}"' for name, value in stale.items())
    packet = xmp(f'xmp:Rating="4" {attributes}', bag("Container:Directory", "video/mp4"))
    source = with_segment(saved(FLAT, xmp=packet), 0xE2, b"MPF\0II*\0\x08\0\0\0\0\0\0\0\0\0")
    result = run(source + b"\0\0\0\x18ftypmp42", format)
    assert 'Rating="4"' in xmp_of(result) and b"MPF\0" not in result and b"mp4" not in result
    assert [name for name in stale if name.partition(":")[2] in xmp_of(result)] == []


PLACED = saved(
    FLAT,
    exif=exif(photo={37396: (10, 20)}),
    xmp=xmp(
        'xmp:Rating="4" GPano:CroppedAreaImageWidthPixels="64" GPano:FullPanoWidthPixels="128"',
        '<mwg-rs:Regions rdf:parseType="Resource">'
        '<mwg-rs:AppliedToDimensions stDim:w="64" stDim:h="48"/><mwg-rs:RegionList><rdf:Bag>'
        '<rdf:li mwg-rs:Name="Anna"/></rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>',
    ),
)


@pytest.mark.parametrize(
    ("step", "settings"),
    [
        ("geometry.crop", {"right": 0.5, "bottom": 0.5}),
        ("geometry.flip", {}),
        ("geometry.turn", {"quarters": 2}),
        ("geometry.extend", {"left": 1, "top": 1}),
        ("geometry.affine", {"angle": 5}),
        ("geometry.corner_warp", {"top_left_x": 0.1}),
        ("geometry.reflect", {}),
    ],
)
def test_places_that_cannot_follow_go_when_the_frame_changes(step, settings):
    result = run(PLACED, step=step, **settings)
    assert 'Rating="4"' in xmp_of(result) and 37396 not in exif_of(result)
    assert b"Anna" not in result and b"GPano" not in result


def test_regions_stay_through_a_change_of_colour_and_follow_one_of_size():
    result = run(PLACED, step="adjust.invert")
    assert exif_of(result)[37396] == (10, 20) and b'PanoWidthPixels="128"' in result
    half = xmp_of(encode_photo(decode_photo(PLACED, "photo", 32), ".jpg"))
    for wanted in ("Anna", 'stDim:w="32"', 'ImageWidthPixels="32"', 'PanoWidthPixels="64"'):
        assert wanted in half


def test_exifs_colour_space_is_that_of_the_result():
    wide = decode_photo(saved(FLAT, icc_profile=icc(P3), exif=exif(photo={40961: 1})), "photo")
    assert exif_of(encode_photo(wide, ".jpg"))[40961] == 65535


@pytest.mark.parametrize("sidecar", ["a.xmp", "a.dng.xmp", "a.XMP"])
def test_a_sidecar_is_newer_than_its_photo(sidecar):
    attributes = (
        'xmp:Rating="5" exif:DateTimeOriginal="2021-06-07T08:09:10+09:00" crs:HasCrop="True"'
    )
    Path(sidecar).write_bytes(b"\xef\xbb\xbf" + xmp(attributes, bag("dc:subject", "harbour")))
    result = run(dng(SENSOR, xmp('xmp:Rating="4"', bag("dc:subject", "old"))), name="a.dng")
    assert 'Rating="5"' in xmp_of(result) and "harbour" in xmp_of(result)
    assert b">old<" not in result and b"HasCrop" not in result
    assert (exif_of(result)[MODEL], exif_of(result)[TAKEN]) == ("Testcam", "2021:06:07 08:09:10")


def test_a_changed_sidecar_redoes_the_photo_and_drops_no_correction(cli):
    def state():
        return json.loads(cli("run", "mine.graft", "a.dng", "-o", "out", "--json").out)["photos"][
            0
        ]["state"]

    Path("a.dng").write_bytes(dng(SENSOR))
    macro = Macro()
    photo = macro.add("photo", "load.photo")
    stops = macro.add("stops", "parameter.auto", image=photo, guess=0.0)
    macro.add("exposed", "adjust.exposure", image=photo, stops=stops)
    macro.correct("a.dng", {"stops": -3}).save("mine.graft")
    assert state() == "written"
    corrected = np.asarray(PIL.Image.open("out/a.png"))
    for rating in (2, 3):
        Path("a.xmp").write_bytes(xmp(f'xmp:Rating="{rating}"'))
        assert [state(), state()] == ["written", "unchanged"]
        assert f'Rating="{rating}"' in xmp_of(Path("out/a.png").read_bytes())
    assert corrected.max() < 60 and np.array_equal(PIL.Image.open("out/a.png"), corrected)
    assert (
        len(photograft.load("mine.graft").correct("a.dng", {"stops": 1}).document.corrections) == 1
    )


@pytest.mark.parametrize(
    ("source", "sidecar"),
    [
        (saved(FLAT, exif=EXIF, xmp=RATED[:-30]), b""),
        (saved(FLAT, exif=EXIF), b"<not xmp"),
        (saved(FLAT, exif=b"Exif\0\0II*\0\xff\xff\xff\x7f", xmp=xmp('dc:source="Testcam"')), b""),
    ],
    ids=["xmp", "sidecar", "exif"],
)
def test_unreadable_metadata_is_mentioned_and_the_rest_is_kept(source, sidecar, caplog):
    if sidecar:
        Path("photo.xmp").write_bytes(sidecar)
    assert b"Testcam" in run(source)
    assert "photo.jpg cannot be read, and is left out" in caplog.text


def test_no_damage_to_metadata_fails_a_photo():
    random, pixels_at = np.random.default_rng(0), CAMERA.index(b"\xff\xdb")
    starts = [CAMERA.index(block) for block in (EXIF[6:], IPTC, RATED)]
    places = np.concatenate(
        [
            np.arange(at, at + len(IPTC) * 2)[: len(block)]
            for at, block in zip(starts, (EXIF[6:], IPTC, RATED), strict=True)
        ]
    )
    assert places.max() < pixels_at
    for _ in range(30):
        damaged = np.frombuffer(CAMERA, np.uint8).copy()
        damaged[random.choice(places, 3)] = random.integers(0, 256, 3)
        assert opened(encode_photo(decode_photo(damaged.tobytes(), "a"), ".jpg")).size == (64, 48)


def test_photos_on_several_threads_keep_their_own_metadata():
    def rating(number):
        source = saved(FLAT, xmp=xmp(f'xmp:Rating="{number}"'))
        return f'Rating="{number}"' in xmp_of(encode_photo(decode_photo(source, "a"), ".jpg"))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(rating, range(16)))


AT_300 = resource(1005, struct.pack(">IHHIHH", 300 << 16, 1, 1, 300 << 16, 1, 1))
EXIF_AT_300 = exif({282: 300.0, 283: 300.0, 296: 2})


@pytest.mark.parametrize(
    ("make", "format", "dpi"),
    [
        (lambda: psd(FLAT, resources=AT_300), "jpg", 300),
        (lambda: psd(FLAT, resources=AT_300), "tif", 300),
        (lambda: saved(FLAT, dpi=(300, 300)), "psd", 300),
        (lambda: saved(FLAT, "WEBP", exif=EXIF_AT_300), "png", 300),
        (lambda: dng(SENSOR, resolution=(300, 300), resolutionunit="inch"), "jpg", 300),
        (lambda: saved(FLAT, "WEBP"), "png", 72),
        (lambda: dng(SENSOR), "tif", 72),
        (lambda: tiff(FLAT), "jpg", 72),
        (lambda: saved(FLAT, "PNG"), "psd", 72),
    ],
)
def test_the_resolution_is_the_sources_or_72(make, format, dpi):
    result = run(make(), format)
    if format == "psd":
        assert (
            PSDImage.open(io.BytesIO(result)).image_resources.get_data(1005).vertical == dpi << 16
        )
    else:
        assert opened(result).info["dpi"] == pytest.approx((dpi, dpi), abs=0.1)


def test_the_location_can_be_left_out():
    from photograft.io.photos.metadata import without_location

    places = 'photoshop:City="Bergen" Iptc4xmpCore:Location="Bryggen" exif:GPSLatitude="60,23.7N"'
    source = saved(
        FLAT,
        exif=exif({MAKE: "Cam"}, {37500: b"near Bergen"}, {1: "N", 2: (60.0, 23.0, 42.0)}),
        xmp=xmp(f'xmp:Rating="4" {places} drone-dji:GpsLongitude="5.3241"'),
    )
    image = decode_photo(with_iptc(source, IPTC + iptc([(CITY, b"Bergen")])), "photo")
    secrets = b"Bergen", b"Bryggen", b"60,23", b"5.3241"
    kept = encode_photo(image, ".jpg")
    assert exif_of(kept)["gps"] and all(secret in kept for secret in secrets)
    result = encode_photo(image.changed(metadata=without_location(image.metadata)), ".jpg")
    assert not exif_of(result)["gps"] and not any(secret in result for secret in secrets)
    assert exif_of(result)[MAKE] == "Cam" and b"harbour" in result and b'Rating="4"' in result


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_contact_sheet_of_the_release_is_still_known_as_one(format):
    signed = b'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="photograft contact sheet"/>'
    sheet, pictures = Path(f"sheet.{format}"), [("a", decode_photo(CAMERA, "a"))]
    text = b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(signed)
    png = with_chunks(saved(FLAT, "PNG"), iTXt=text)
    sheet.write_bytes(png if format == "PNG" else saved(FLAT, xmp=signed))
    for columns in (1, 2):
        write_sheet(sheet, pictures, columns, (20, 30))
        assert opened(sheet.read_bytes()).width == 10 + 40 * columns


@pytest.mark.parametrize("format", ["jpg", "png", "tif", "webp"])
def test_content_credentials_go_with_their_pointer(format):
    pointer = 'xmlns:dcterms="http://purl.org/dc/terms/" dcterms:provenance="self#jumbf=/c2pa/a"'
    source = saved(FLAT, xmp=xmp(f'xmp:Rating="4" {pointer}'))
    result = run(with_segment(source, 0xEB, b"JP\0\1\0\0\0\1" + box(b"jumb", b"c2pa")), format)
    assert b"c2pa" not in result and "c2pa" not in xmp_of(result) and 'Rating="4"' in xmp_of(result)
