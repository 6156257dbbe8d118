"""No picture in a file is dropped in silence."""

import numpy as np
import PIL.Image
import pytest
import pyvips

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


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
def test_the_other_frames_of_an_animation_are_mentioned_once(cli, tmp_path, caplog, format):
    PAGES[0].save(tmp_path / f"clip.{format}", save_all=True, append_images=PAGES[1:])
    PAGES[0].save(tmp_path / f"still.{format}")
    assert cli("run", "convert", tmp_path, "-o", tmp_path / "out").status == 0
    assert len(caplog.messages) == 1 and f"clip.{format} holds 3 frames" in caplog.text
