import io
import tracemalloc

import numpy as np
import PIL.Image
import pytest

from photograft.imaging import deferred, window
from photograft.io.photos.colour import DISPLAY_P3
from photograft.io.photos.read import decode_photo
from photograft.io.photos.write import encode_photo
from photograft.values import Image


@pytest.fixture(autouse=True)
def all_are_large(monkeypatch):
    monkeypatch.setattr(deferred, "LARGE", 0)
    monkeypatch.setattr(window, "BAND_PIXELS", 4000)


@pytest.mark.parametrize("shape", [(5, 3, 3), (256, 64, 3), (257, 61, 3), (701, 99), (391, 40, 3)])
@pytest.mark.parametrize("quality", [30, 95])
def test_joined_strips_have_the_pixels_of_a_jpeg_made_at_once(shape, quality):
    levels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    PIL.Image.fromarray(levels).save(whole := io.BytesIO(), "jpeg", quality=quality, subsampling=0)
    expected = np.asarray(PIL.Image.open(whole))
    content = encode_photo(Image.from_array(levels), ".jpg", quality)
    assert np.array_equal(PIL.Image.open(io.BytesIO(content)), expected)
    assert np.array_equal(decode_photo(content, "a.jpg").pixels, Image.from_array(expected).pixels)


def test_joined_strips_keep_their_profile():
    image = Image.from_array(np.zeros((300, 20, 3), np.uint8), profile=DISPLAY_P3)
    assert PIL.Image.open(io.BytesIO(encode_photo(image, ".jpg"))).info["icc_profile"] == DISPLAY_P3


def test_not_even_the_integers_are_held_whole(monkeypatch):
    monkeypatch.setattr("cv2.getNumThreads", lambda: 2)
    image = Image.from_array(levels := np.zeros((8000, 500, 3), np.uint8))
    tracemalloc.start()
    encode_photo(image, ".jpg")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < levels.size / 3
