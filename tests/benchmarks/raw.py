"""RAW files.

The mean colour difference (CIE 1976) from the camera's own preview, at 48 pixels, on the two real
files that have one. Both previews are thumbnails, and the tone curve is fitted to them, so this
shows that the fit works and is no test on other photos. "Plain" is LibRaw with the camera's white
balance and sRGB's curve. The times are seconds of CPU for an uncompressed DNG of 24 megapixels.
"""

import io
import time

import numpy as np
import rawpy
from skimage.color import rgb2lab

from photograft.imaging.resample import resize
from photograft.io.photos.read import decode_photo, read_photo
from photograft.io.photos.write import encode_photo
from photograft_nodes.raw.develop import develop
from tests.benchmarks.measure import table
from tests.io.photos.cameras import light
from tests.io.photos.raw.negatives import negative, ratios
from tests.support import DATA

REAL = {"Nikon D1": "raw/RAW_NIKON_D1.NEF", "Kodak DC50": "formats/files/kodak_dc50.kdc"}
LENS = "Nikon AF-S Nikkor 20mm f/1.8G ED"


def plain(data):
    with rawpy.imread(io.BytesIO(data)) as raw:
        options = {"gamma": (2.4, 12.92), "no_auto_bright": True, "adjust_maximum_thr": 0}
        return raw.postprocess(use_camera_wb=True, **options)


def differences():
    for camera, file in REAL.items():
        with rawpy.imread(str(DATA / file)) as raw:
            preview = raw.extract_thumb().data.copy()
        preview = preview[preview.mean(axis=(1, 2)) > 5]  # Without black bars.
        pictures = preview, plain((DATA / file).read_bytes()), read_photo(DATA / file).srgb_bytes()
        wanted, *found = (rgb2lab(resize(each, (32, 48))) for each in pictures)
        yield camera, *(f"{np.linalg.norm(each - wanted, axis=2).mean():.1f}" for each in found)


def times():
    photo = read_photo(DATA / "large_photos" / "sunset_by_the_pier.jpg", 1500).srgb()
    shot = ratios(37386, 20), ratios(33437, 1.8)
    data = negative(
        resize(light(photo), (4000, 6000)), *shot, names=("Nikon Corporation", "Nikon D750")
    )

    def loaded(size=None):
        return decode_photo(data, "a.dng", size).in_working_space()

    preview = loaded(1024)
    for title, work in {
        "Plain, at full size": lambda: plain(data),
        "A preview of 1,024 pixels": lambda: loaded(1024).srgb_bytes(),
        "Another exposure for that preview": lambda: develop(
            preview, exposure=1, correct_lens=False
        ).srgb_bytes(),
        "At full size, to a JPEG": lambda: encode_photo(loaded(), ".jpg"),
        "The same with an exposure and a lens": lambda: encode_photo(
            develop(loaded(), exposure=1, lens=LENS), ".jpg"
        ),
    }.items():
        start = time.process_time()
        work()
        yield title, f"{time.process_time() - start:.2f}"


if __name__ == "__main__":
    table(("Camera", "Plain", "photograft"), differences())
    table(("Work", "Seconds"), times())
