import io
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.batch.maker import Maker
from photograft.batch.run import Batch
from photograft.batch.watch import PATIENCE_SECONDS, QUIET_SECONDS, Watcher
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.read import PhotoFile
from tests.support import noise

pytestmark = pytest.mark.usefixtures("scratch_folder")
INBOX = Path("inbox")


def content(kind="jpeg"):
    PIL.Image.fromarray(noise((200, 300)).srgb_bytes()).save(file := io.BytesIO(), kind)
    return file.getvalue()


def watching(macro, folder="out", **options):
    """Gives a function that lets so many seconds pass, and says what was done meanwhile."""
    INBOX.mkdir()
    maker, now = Maker(), 0.0

    def run(ready):
        batch = Batch(macro.document, [INBOX], Path(folder), maker=maker, only=ready, **options)
        return batch.run(macro.evaluator)

    watcher = Watcher(macro.document.flat, [INBOX], Path(folder), run)

    def wait(seconds=QUIET_SECONDS):
        nonlocal now
        outcomes = [*watcher.poll(now), *watcher.poll(now := now + seconds)]
        return [(each.job.source.name, each.state) for each in outcomes]

    return wait


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff", "webp"])
def test_a_file_is_done_once_it_is_whole_even_if_its_copy_stalls(kind):
    wait, whole, photo = watching(photograft.load("convert")), content(kind), INBOX / f"a.{kind}"
    assert wait() == []
    for share in (0, 0.3, 0.6):
        photo.write_bytes(whole[: int(share * len(whole))])
        assert wait(QUIET_SECONDS * 2 * share / 0.6) == []
    assert not list(Path().glob("out/a*"))
    photo.write_bytes(whole)
    assert wait(QUIET_SECONDS / 2) == []
    assert wait() == [(photo.name, "written")]
    assert wait(2 * PATIENCE_SECONDS) == []


def test_a_failure_is_reported_once_and_tried_again_when_its_file_comes():
    macro = photograft.new()
    macro.add("mask", "load.mask", image=macro.add("photo", "load.photo"), path="{stem}-mask.png")
    wait = watching(macro)
    (INBOX / "a.jpg").write_bytes(content())
    assert [wait(), wait(PATIENCE_SECONDS), wait(PATIENCE_SECONDS)] == [
        [],
        [("a.jpg", "failed")],
        [],
    ]
    PIL.Image.new("L", (300, 200), 255).save("a-mask.png")
    assert wait() == [("a.jpg", "written")]


def arrive(name, shade):
    PIL.Image.new("RGB", (8, 8), (shade, shade, shade)).save(INBOX / name)


def shades_in(folder):
    return {file.name: PIL.Image.open(file).getpixel((0, 0))[0] for file in folder.glob("[!.]*")}


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    ("options", "second", "names"),
    [
        ({"name": "trip-{number}"}, "a.png", ["trip-1.png", "trip-2.png"]),
        ({"format": "jpg"}, "x.jpg", ["x.jpg", "x-2.jpg"]),
    ],
)
def test_a_newcomer_never_takes_an_earlier_photos_name(options, second, names, overwrite):
    wait = watching(photograft.load("convert"), delivery=Delivery(**options), overwrite=overwrite)
    for name, shade in ("x.png", 50), (second, 200):
        arrive(name, shade)
        assert wait() == [(name, "written")]
    assert shades_in(Path("out")) == dict(zip(names, (50, 200), strict=True))


def test_earlier_pairs_of_one_name_are_not_read_when_another_arrives(monkeypatch):
    wait = watching(photograft.load("convert"), delivery=Delivery(format="jpg"))
    arrive("a.png", 50), arrive("a.jpg", 100), wait()
    arrive("b.png", 150), arrive("b.jpg", 200)
    read, at = set(), PhotoFile.at
    monkeypatch.setattr(PhotoFile, "at", lambda path: read.add(path.name) or at(path))
    assert len(wait()) == 2 and read == {"b.png", "b.jpg"}
    assert sorted(shades_in(Path("out")).values()) == [50, 100, 150, 200]


def test_a_rated_photo_keeps_its_number_and_the_others_are_not_read(monkeypatch):
    wait = watching(photograft.load("convert"), delivery=Delivery(name="{number}"))
    for name, shade in ("b.png", 50), ("a.png", 200):
        arrive(name, shade)
        wait()
    PIL.Image.open(INBOX / "b.png").copy().save(INBOX / "b.png", dpi=(300, 300))
    read, at = set(), PhotoFile.at
    monkeypatch.setattr(PhotoFile, "at", lambda path: read.add(path.name) or at(path))
    assert wait() == [("b.png", "written")] and read == {"b.png"}
    assert shades_in(Path("out")) == {"1.png": 50, "2.png": 200}


def test_it_outlasts_an_output_folder_that_is_out_of_reach(caplog):
    wait = watching(photograft.load("convert"))
    arrive("a.png", 50)
    Path("out").touch()
    assert wait() == wait() == [] and caplog.text.count("is a file") == 1
    Path("out").unlink()
    assert wait() == [("a.png", "written")]


def test_a_sidecar_in_capitals_has_its_photo_done_again():
    wait = watching(photograft.load("convert"))
    arrive("A.JPG", 50)
    wait()
    (INBOX / "A.XMP").write_text('<x:xmpmeta xmlns:x="adobe:ns:meta/"/>')
    assert [name for name, _ in wait()] == ["A.JPG"]


def test_results_beside_the_photos_are_never_edited_again():
    wait = watching(photograft.load("convert"), INBOX, delivery=Delivery(name="{stem}-web"))
    (INBOX / "a.jpg").write_bytes(content())
    assert wait() == [("a.jpg", "written")]
    (INBOX / "a.jpg").unlink()
    assert wait() == wait() == []


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_edits_what_arrives_until_it_is_stopped(stop):
    INBOX.mkdir()
    command = [
        sys.executable,
        "-m",
        "photograft",
        "run",
        "lomo",
        "inbox",
        "-o",
        "out",
        "--watch",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "Watching" in process.stdout.readline()
            (INBOX / "a.png").write_bytes(content("png"))
            assert process.stdout.readline() == "inbox/a.png -> out/a.png\n"
        finally:
            process.send_signal(stop)
        assert "Wrote 1 file" in process.stdout.read()
    assert process.returncode == 0
    assert np.asarray(PIL.Image.open("out/a.png")).shape == (200, 300, 3)
