"""Results and exports hold what is listed as safe, and nothing that merely was not thought of."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from psd_tools import PSDImage

from photograft.errors import FileError
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.marks import read_mask
from photograft.io.photos.read import decode_photo
from photograft.io.photos.sharing import shareable
from photograft.io.photos.write import encode_photo
from photograft.macro import Macro
from photograft.values import Image, Value, codec
from tests.io.photos.cameras import (
    NOISE,
    P3,
    bag,
    exif,
    icc,
    iptc,
    opened,
    psd,
    resource,
    saved,
    shown,
    tiff,
    with_chunks,
    with_segment,
    xmp,
)

DESCRIPTION, MAKE, ORIENTATION, ARTIST, COMMENT, SERIAL = 270, 271, 274, 315, 37510, 42033
NESTED = xmp(
    'xmp:Rating="4" xmlns:mm="http://ns.adobe.com/xap/1.0/mm/" xmlns:own="http://example.org/own/" '
    'own:Where="SECRET" Iptc4xmpCore:Location="SECRET"',
    bag("dc:subject", "harbour")
    + '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">Ours</rdf:li></rdf:Alt></dc:rights>'
    + '<mm:Pantry><rdf:Bag><rdf:li photoshop:City="SECRET" exif:GPSLatitude="SECRET">'
    + "</rdf:li></rdf:Bag></mm:Pantry>"
    + '<Iptc4xmpCore:CreatorContactInfo Iptc4xmpCore:CiAdrCity="SECRET" '
    + 'Iptc4xmpCore:CiEmailWork="ana@example.org"/>'
    + '<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>'
    + '<rdf:li rdf:parseType="Resource"><mwg-rs:Name>Bea</mwg-rs:Name>'
    + '<mwg-rs:Extensions photoshop:City="SECRET"/></rdf:li>'
    + "</rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>",
)
TAGS = exif({MAKE: "Cam", ARTIST: "Ana"}, {COMMENT: b"ASCII\0\0\0SECRET", SERIAL: "SECRET"})
TELLING = with_segment(
    saved(NOISE, exif=TAGS, xmp=NESTED),
    0xED,
    b"Photoshop 3.0\0" + resource(1028, iptc([(25, b"boats"), (22, b"SECRET"), (200, b"SECRET")])),
)
DISC = np.hypot(*np.mgrid[-24:24, -32:32]) < 15


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def converted(data, file, step=None, **options):
    Path(file).write_bytes(data)
    macro = Macro()
    photo = macro.add("photo", "load.photo")
    if step:
        step(macro, photo)
    [done] = macro.run_all([file], "out", overwrite=True, **options)
    assert not done.error
    return done.job.destination.read_bytes()


@pytest.mark.parametrize("format", ["jpg", "png", "avif"])
def test_hiding_someone_takes_their_name_out_of_the_metadata(format):
    def hide(macro, photo):
        face = macro.add("face", "mask.ellipse", image=photo)
        macro.add("hidden", "filter.obscure", image=photo, mask=face)

    names = bag("dc:subject", "SECRET") + bag("people:PersonInImage", "SECRET")
    packet = xmp('xmlns:people="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"', names)
    tags = exif({ARTIST: "Photographer", DESCRIPTION: "SECRET"}, {COMMENT: b"ASCII\0\0\0SECRET"})
    photo = saved(NOISE, exif=tags, xmp=packet)
    plain, hidden = (
        b"".join(v for v in decode_photo(file, "a").metadata.values() if isinstance(v, bytes))
        for file in (converted(photo, "a.jpg", step, format=format) for step in (None, hide))
    )
    assert plain.count(b"SECRET") == 4
    assert b"SECRET" not in hidden and b"Photographer" in hidden


@pytest.mark.parametrize("format", ["jpg", "png", "tif", "webp", "avif", "psd"])
def test_a_result_without_location_holds_only_what_is_listed(format):
    def told(**options):
        result = converted(TELLING, "a.jpg", format=format, **options)
        return repr(decode_photo(result, "result").metadata).encode() + result

    assert b"SECRET" in told()
    assert b"SECRET" not in (public := told(location=False))
    for word in (b"Cam", b"Ana", b"Ours", b"harbour", b"Bea", b"ana@", b'Rating="4"'):
        assert word in public


@pytest.mark.parametrize(
    "option",
    [{"location": "false"}, {"location": 0.0}, {"masks": "no"}, {"name": 3}, {"format": 1}],
)
def test_an_option_of_the_wrong_type_is_refused(option):
    with pytest.raises(FileError, match=f"option {next(iter(option))} must be"):
        converted(TELLING, "a.jpg", **option)
    assert not Path("out").exists()


@pytest.mark.parametrize("template", ["{stem}/x", "{stem}/{stem}/x"])
def test_no_photos_name_leads_out_of_the_output_folder(template):
    converted(TELLING, "...jpg", name=template)
    assert [file.parts[0] for file in Path().rglob("x.jpg")] == ["out"]


PROFILE = icc(P3)
PICTURES = {
    "plain.jpg": TELLING + b"SECRET video",
    "turned.jpg": with_segment(
        saved(
            NOISE, exif=exif({ORIENTATION: 6, MAKE: "SECRET"}), icc_profile=PROFILE, progressive=1
        ),
        0xFE,
        b"SECRET",
    ),
    "adobe.jpg": saved(NOISE, exif=exif({MAKE: "SECRET"}, {40961: 2})),
    "a.png": with_chunks(saved(NOISE, "PNG", icc_profile=PROFILE), prVt=b"SECRET") + b"SECRET",
    "a.webp": saved(NOISE, "WEBP", xmp=NESTED),
    "a.gif": saved(NOISE, "GIF", comment=b"SECRET"),
    "a.tif": tiff(NOISE, description="SECRET"),
    "a.psd": psd(NOISE, resources=resource(1036, b"SECRET")),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_in_an_export_holds_only_its_pixels_and_colour(name):
    Path(name).write_bytes(PICTURES[name])
    macro = Macro()
    macro.add("logo", "load.image", path=Path(name).absolute())
    macro.export("shared.graft")
    with zipfile.ZipFile("shared.graft") as archive:
        assert not any(b"SECRET" in archive.read(each) for each in archive.namelist())
    before, after = macro.run().value, Macro.load("shared.graft").run().value
    assert np.array_equal(before.pixels, after.pixels) and "SECRET" not in repr(after.metadata)


def test_a_jpeg_in_an_export_does_not_grow():
    copy, name = shareable(TELLING, "a.jpg")
    assert name == "a.jpg" and len(copy) <= len(saved(NOISE))
    assert np.array_equal(shown(copy), shown(TELLING))


def test_a_mask_with_a_grey_profile_keeps_its_numbers_in_an_export():
    dark = icc(P3, gamma=1.2).replace(b"RGB XYZ ", b"GRAYXYZ ").replace(b"rTRC", b"kTRC")
    levels = np.tile(np.arange(0, 256, 4, np.uint8), (48, 1))
    Path("a.tif").write_bytes(tiff(levels, photometric="minisblack", iccprofile=dark))
    copy, name = shareable(Path("a.tif").read_bytes(), "a.tif")
    Path(name).write_bytes(copy)
    assert np.allclose(read_mask(Path(name), (48, 64)).coverage, levels / 255)


def test_a_picture_that_cannot_be_read_is_not_passed_on():
    with pytest.raises(FileError, match="2 pages"):
        shareable(tiff(np.stack([NOISE, NOISE])), "pages.tif")
    assert shareable(b"LUT_1D_SIZE 2", "a.cube") == (b"LUT_1D_SIZE 2", "a.cube")


@pytest.mark.parametrize(
    ("format", "depth"),
    [
        *((name, 8) for name in ("png", "tif", "webp", "avif", "psd", "ora", "jpg")),
        *[("png", 16), ("avif", 16), ("tif", 32), ("exr", 32)],
    ],
)
def test_a_file_tells_nothing_of_what_is_transparent_in_it(format, depth):
    def as_layer(macro, photo):
        mask = macro.add("mask", "load.mask", image=photo, path=Path("mask.png").absolute())
        macro.add("layer", "composite.layer", image=photo, mask=mask)

    PIL.Image.fromarray(DISC).save("mask.png")
    one, other = (
        converted(saved(photo, "PNG"), "a.png", as_layer, format=format, depth=depth)
        for photo in (NOISE, np.where(DISC[..., None], NOISE, 255 - NOISE))
    )
    assert one == other
    if format in ("png", "psd") and depth == 8:
        picture = PSDImage.open(io.BytesIO(one))[0].topil() if format == "psd" else opened(one)
        assert np.array_equal(np.asarray(picture)[DISC, :3], NOISE[DISC])


def test_nor_does_a_picture_in_an_export_or_a_notebook():
    one, other = (
        np.dstack([photo, DISC * np.uint8(255)])
        for photo in (NOISE, np.where(DISC[..., None], NOISE, 255 - NOISE))
    )
    assert shareable(saved(one, "PNG"), "a.png") == shareable(saved(other, "PNG"), "a.png")
    assert Image.from_array(one)._repr_png_() == Image.from_array(other)._repr_png_()


@pytest.mark.parametrize("format", ["webp", "avif"])
def test_a_hidden_colour_does_not_tint_the_rim_in_a_lossy_format(format):
    cream, blue = (240, 236, 229), (20, 40, 200)
    pixels = np.full((300, 600, 4), (0, 255, 0, 0), np.uint8)
    pixels[101:200, 51:257], pixels[101:200, 401:550] = (*cream, 255), (*blue, 255)
    result = np.asarray(opened(encode_photo(Image.from_array(pixels), format))).astype(int)
    assert np.abs(result - pixels)[pixels[..., 3] > 0].max() <= 3


@dataclass(frozen=True, eq=False)
class Stack(Value, tag="test.stack"):
    layers: tuple


def test_nor_does_an_image_inside_another_value():
    stack = Stack((Image(np.zeros((2, 2, 3)), metadata={"xmp-data": b"Elm Street"}),))
    assert b"Elm" in codec.dumps(Delivery().finish(stack))
    assert b"Elm" not in codec.dumps(Delivery(location=False).finish(stack))
