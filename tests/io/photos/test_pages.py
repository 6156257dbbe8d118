"""No picture in a file is dropped in silence."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
import pyvips

from photograft.io.photos.mention import mention
from photograft.sdk import read_photo

PAGES = [PIL.Image.new("RGB", (400, 300), colour) for colour in ("red", "lime", "blue")]


@pytest.mark.parametrize("others", [PAGES[1:], [PAGES[1].resize((200, 150)), PAGES[2].rotate(90)]])
def test_a_tiff_of_several_pages_is_refused(cli, tmp_path, others):
    PAGES[0].save(tmp_path / "scan.tif", save_all=True, append_images=others)
    call = cli("run", "convert", tmp_path / "scan.tif", "-o", tmp_path / "out")
    assert call.status == 1 and "scan.tif: it has 3 pages" in call.err


def test_previews_in_a_tiff_are_not_pages(tmp_path):
    thumbnail = PAGES[1].resize((40, 30))
    PAGES[0].save(tmp_path / "last.tif", save_all=True, append_images=[thumbnail])
    thumbnail.save(tmp_path / "first.tif", save_all=True, append_images=PAGES[:1])
    pyvips.Image.new_from_array(np.asarray(PAGES[0])).tiffsave(
        tmp_path / "pyramid.tif", pyramid=True, tile=True
    )
    for name in ("last", "first", "pyramid"):
        assert np.array_equal(read_photo(tmp_path / f"{name}.tif").srgb_bytes(), PAGES[0])


@pytest.mark.parametrize("format", ["gif", "png", "webp", "avif", "mpo"])
def test_the_other_frames_of_an_animation_are_mentioned_once(cli, tmp_path, caplog, format):
    PAGES[0].save(tmp_path / f"clip.{format}", save_all=True, append_images=PAGES[1:])
    PAGES[0].save(tmp_path / f"still.{format}")
    assert cli("run", "convert", tmp_path, "-o", tmp_path / "out").status == 0
    assert len(caplog.messages) == 1 and f"clip.{format} holds 3 frames" in caplog.text


ANIMATED_JPEG_XL = bytes.fromhex(
    "ff0a41040308282e090802920900005c004b188b15c24902e6052200d8fffed0000000000000000008029209000058"
    "004b188b15c249415e200200fdf7030000000000000000080292050054004b188b15c249415e200200fa0300000000"
    "00000000"
)
CONTAINER = b"\0\0\0\x0cJXL \r\n\x87\n\0\0\0\x14ftypjxl \0\0\0\0jxl \0\0\0\0jxlc"


@pytest.mark.parametrize("start", [b"", CONTAINER], ids=["bare", "in a container"])
def test_so_are_those_of_a_jpeg_xl(cli, tmp_path, caplog, start):
    jxl = pytest.importorskip("pyjpegxl")
    (tmp_path / "clip.jxl").write_bytes(start + ANIMATED_JPEG_XL)
    (tmp_path / "still.jxl").write_bytes(jxl.encode_from_numpy(np.zeros((9, 300, 4), np.uint8)))
    assert cli("run", "convert", tmp_path, "-o", tmp_path / "out").status == 0
    assert len(caplog.messages) == 1 and "clip.jxl holds the frames of an animation" in caplog.text


def test_two_threads_that_meet_the_same_fault_mention_it_once(monkeypatch):
    said = []

    def slowly(*words):
        time.sleep(0.05)
        said.append(words)

    monkeypatch.setattr(logging.getLogger(mention.__module__), "warning", slowly)
    with ThreadPoolExecutor(2) as pool:
        [*pool.map(mention, ["met on two threads"] * 2)]
    assert len(said) == 1
