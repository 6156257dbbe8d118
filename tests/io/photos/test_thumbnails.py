"""What was cropped away is in no result, and nothing turns an upright result again."""

import base64
import io
import struct
import zipfile

import numpy as np
import PIL.Image
import pytest
from psd_tools import PSDImage

from photograft.macro import Macro

ORIENTATION, MAKE, EXIF, MAKER_NOTE, EXIF_WIDTH = 274, 271, 34665, 37500, 40962
PIXELS = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)


def jpeg(pixels, **options):
    PIL.Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", **options)
    return buffer.getvalue()


THUMBNAIL, PREVIEW, IN_XMP = jpeg(PIXELS[::4, ::4]), jpeg(PIXELS[::3, ::3]), jpeg(PIXELS[::5, ::5])


def directory(entries, following=0):
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return struct.pack("<H", len(entries)) + packed + struct.pack("<I", following)


def camera_jpeg():
    """On its side, with a copy of the whole scene in each of three places."""
    note, make = b"NOTE" + PREVIEW + b"\0" * (len(PREVIEW) % 2), int.from_bytes(b"Cam", "little")
    exif = b"".join(
        [
            b"Exif\0\0II*\0\x08\0\0\0",
            directory([(MAKE, 2, 4, make), (ORIENTATION, 3, 1, 6), (EXIF, 4, 1, 50)], 80),
            directory([(MAKER_NOTE, 7, len(note), 110), (EXIF_WIDTH, 4, 1, 80)]),
            directory([(513, 4, 1, 110 + len(note)), (514, 4, 1, len(THUMBNAIL))]),
            note + THUMBNAIL,
        ]
    )
    xmp = b'<x:xmpmeta><rdf:RDF><rdf:li xmpGImg:image="%s"/></rdf:RDF></x:xmpmeta>'
    return jpeg(PIXELS, exif=exif, xmp=xmp % base64.b64encode(IN_XMP))


@pytest.mark.parametrize("format", ["psd", "ora", "jpg", "png", "tif", "webp", "avif"])
def test_a_cropped_result_holds_no_old_thumbnail_or_orientation(tmp_path, format):
    (tmp_path / "camera.jpg").write_bytes(camera_jpeg())
    macro = Macro()
    macro.add("crop", "geometry.crop", image=macro.add("photo", "load.photo"), right=0.5)
    macro.run_all([tmp_path / "camera.jpg"], tmp_path / "out", format=format)
    files = [(tmp_path / "out" / f"camera.{format}").read_bytes()]
    if format == "ora":
        archive = zipfile.ZipFile(io.BytesIO(files[0]))
        files = [archive.read(name) for name in archive.namelist() if "Thumb" not in name][1::2]
    assert files
    for content in files:
        if format == "psd":
            (exif := PIL.Image.Exif()).load(
                PSDImage.open(io.BytesIO(content)).image_resources.get_data(1058)
            )
        else:
            picture = PIL.Image.open(io.BytesIO(content))
            exif, content = picture.getexif(), content + repr(picture.info).encode()
        for secret in (THUMBNAIL[-60:], PREVIEW[-60:], base64.b64encode(IN_XMP)[-60:]):
            assert secret not in content
        assert exif.get(ORIENTATION, 1) == 1
        if format != "tif":
            assert (exif[MAKE], exif.get_ifd(EXIF)[EXIF_WIDTH]) == ("Cam", 30)
