"""A sidecar overrides its own photo, and no other."""

import shutil
from pathlib import Path

import numpy as np
import PIL.ImageOps
import pytest

from photograft.io.patterns import FilePattern
from photograft.io.photos.read import read_photo
from photograft.io.photos.write import encode_photo
from photograft.macro import Macro
from tests.io.photos.cameras import NOISE, exif, opened, saved, xmp

ORIENTATION, PHOTO, GPS, TAKEN, ZONE, FRACTION = 274, 34665, 34853, 36867, 36881, 37521


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def result(photo, sidecar, names=("a.jpg", "a.xmp")):
    for name, content in zip(names, (photo, sidecar), strict=True):
        Path(name).write_bytes(content)
    return opened(encode_photo(read_photo(Path(names[0])), ".png"))


@pytest.mark.parametrize("own", [1, 2, 5, 6, 8])
def test_its_orientation_takes_the_place_of_the_files(own):
    for stated in range(1, 9):
        wanted = PIL.ImageOps.exif_transpose(opened(saved(NOISE, exif=exif({ORIENTATION: stated}))))
        as_element = xmp(elements=f"<tiff:Orientation>{stated}</tiff:Orientation>")
        sidecar = xmp(f'tiff:Orientation="{stated}"') if stated % 2 else as_element
        found = result(saved(NOISE, exif=exif({ORIENTATION: own})), sidecar)
        assert np.array_equal(found, wanted) and found.getexif()[ORIENTATION] == 1


@pytest.mark.parametrize("key", ["exif:DateTimeOriginal", "photoshop:DateCreated"])
@pytest.mark.parametrize(
    ("stated", "wanted"),
    [
        ("2020-01-02T18:00:00+09:00", ("2020:01:02 18:00:00", "+09:00", None)),
        ("2020-01-02T09:00:00.5Z", ("2020:01:02 09:00:00", "+00:00", "5")),
        ("2020-01-02T10:00", ("2020:01:02 10:00:00", "+01:00", "25")),
    ],
)
def test_its_date_comes_with_its_time_zone(key, stated, wanted):
    own = exif({}, {TAKEN: "2020:01:02 10:00:00", ZONE: "+01:00", FRACTION: "25"})
    found = result(saved(NOISE, exif=own), xmp(f'{key}="{stated}"')).getexif().get_ifd(PHOTO)
    assert (found[TAKEN], found[ZONE], found.get(FRACTION)) == wanted


def test_its_position_replaces_all_of_the_old_one():
    own = exif(gps={1: "N", 2: (60.0, 23.0, 42.0), 6: 1234.0})
    moved = xmp('exif:GPSLatitude="10,30.0S" exif:GPSLongitude="20,15.0E"')
    found = result(saved(NOISE, exif=own), moved).getexif().get_ifd(GPS)
    assert found[1] == "S" and found[2][0] == 10 and 6 not in found


@pytest.mark.parametrize(
    ("stated", "is_its_own"),
    [
        ('photoshop:SidecarForExtension="DNG"', False),
        ('crs:RawFileName="a.CR3"', False),
        ('photoshop:SidecarForExtension="JPEG" crs:RawFileName="a.CR3"', True),
        ('crs:RawFileName="developed from.NEF"', True),
        ("", True),
    ],
)
def test_that_of_the_raw_beside_a_jpeg_is_not_the_jpegs(stated, is_its_own):
    Path("a.CR3").touch()
    sidecar = xmp(f'{stated} xmp:Rating="1" exif:GPSLatitude="10,30.0N"')
    found = result(saved(NOISE, xmp=xmp('xmp:Rating="5"')), sidecar)
    assert (b'Rating="1"' if is_its_own else b'Rating="5"') in found.info["xmp"]
    assert bool(found.getexif().get_ifd(GPS)) == is_its_own


@pytest.mark.parametrize("spellings", [("caf\xe9", "cafe\u0301"), ("cafe\u0301", "caf\xe9")])
def test_files_belong_together_however_their_accents_are_stored(spellings):
    own, other = spellings
    found = result(saved(NOISE), xmp('xmp:Rating="4"'), (f"{own}.jpg", f"{other}.xmp"))
    assert b'Rating="4"' in found.info["xmp"]

    Path(other).mkdir()
    shutil.copy(f"{own}.jpg", edited := Path(other, f"{other}-Edit.tif"))
    assert FilePattern.for_edited(own).file_for(Path(f"{own}.jpg")).samefile(edited)
    Path(other, f"{other}.png").write_bytes(saved(NOISE[..., 0] > 99, "PNG"))
    macro = Macro()
    macro.add(
        "mask", "load.mask", image=macro.add("photo", "load.photo"), path=f"{own}/{{stem}}.png"
    )
    assert np.array_equal(macro.run(f"{own}.jpg").value.coverage, NOISE[..., 0] > 99)
