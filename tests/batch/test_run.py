import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
import tracemalloc
from html import escape
from html.parser import HTMLParser

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.batch.run import Batch
from photograft.engine.cache import Cache
from photograft.engine.evaluator import Evaluator
from photograft.io.photos.write import encode_photo
from tests.desk import rate
from tests.support import link, noise


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_photo(noise(seed=seed), path.suffix))
    return path


def results(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*") if p.is_file())


def test_any_name_is_read_and_written(cli, tmp_path):
    names = ["DSC 2.JPG", "[bold]x.png", "{stem} {0}.png", "é/写真.jpeg"]
    for name in [*names, ".hidden/a.png", "old.lessons/a.png"]:
        put(tmp_path / "in" / name)
    assert cli("run", "convert", "in", "-o", "out").status == 0
    assert results(tmp_path / "out") == sorted(names)


@pytest.mark.parametrize(
    "sources", [["in"], ["in/a", "in/b"], ["in/a/1.jpg", "in/b/1.jpg", "in/a/1.png"]]
)
def test_photos_of_one_name_get_distinct_results(cli, tmp_path, sources):
    for seed, name in enumerate(["a/1.jpg", "b/1.jpg", "a/1.png"]):
        put(tmp_path / "in" / name, seed)
    assert cli("run", "convert", *sources, "-o", "out", "--format", "png").status == 0
    assert results(tmp_path / "out") == ["a/1.jpg.png", "a/1.png", "b/1.png"]


@pytest.mark.parametrize("output", ["in", "link", "in/../in"])
def test_writing_over_an_original_is_refused_before_any_work(cli, tmp_path, output):
    original = put(tmp_path / "in" / "z.png").read_bytes()
    put(tmp_path / "in" / "a.jpg")
    if output == "link":
        link(tmp_path / "link", "in")
    call = cli("run", "lomo", "in", "-o", output, "--format", "png", "--overwrite")
    assert call.status == 2 and "one of the originals" in call.err
    assert results(tmp_path / "in") == ["a.jpg", "z.png"]
    assert (tmp_path / "in" / "z.png").read_bytes() == original


def test_results_inside_the_photos_folder_are_not_taken_for_photos(cli, tmp_path):
    put(tmp_path / "in" / "a.png")
    assert [cli("run", "convert", "in", "-o", "in/out").status for _ in range(2)] == [0, 0]
    assert results(tmp_path / "in") == ["a.png", "out/a.png"]


@pytest.mark.parametrize("workers", [0, 2])
def test_bad_files_are_named_and_never_stop_the_rest(cli, tmp_path, workers):
    good = [put(tmp_path / "in" / name) for name in ("1.jpg", "4.jpg")]
    (tmp_path / "in" / "2.jpg").write_bytes(good[0].read_bytes()[:-200])
    (tmp_path / "in" / "3.jpg").touch()
    call = cli("run", "convert", "in", "-o", "out", "--workers", workers)
    assert (call.status, results(tmp_path / "out")) == (1, ["1.jpg", "4.jpg"])
    assert "2.jpg" in call.err and "3.jpg: the file is empty" in call.err


def test_a_full_disk_is_a_clear_failure_with_no_partial_file(cli, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    put(tmp_path / "a.png")
    monkeypatch.setattr(os, "fsync", full)
    call = cli("run", "convert", "a.png", "-o", "out")
    assert call.status == 1 and f"out{os.sep}a.png: No space left on device" in call.err
    assert [file.name for file in (tmp_path / "out").iterdir()] == [".photograft-ledger"]


def test_a_file_that_cannot_be_flushed_fails_alone_among_those_written_with_it(
    cli, tmp_path, monkeypatch
):
    def fail_once(_):
        if next(calls) == 20:
            raise OSError(5, "Input/output error")

    for number in range(30):
        put(tmp_path / "in" / f"{number}.jpg")
    calls = itertools.count()
    monkeypatch.setattr(os, "fsync", fail_once)
    call = cli("run", "convert", "in", "-o", "out", "--workers", "1")
    assert call.status == 1 and call.err.count("Input/output error") == 1
    assert len([*(tmp_path / "out").glob("*.jpg")]) == 29
    assert "Wrote 1 file to out, 29 unchanged" in cli("run", "convert", "in", "-o", "out").out


def test_a_destination_that_cannot_be_made_is_a_clear_failure(cli, tmp_path):
    put(tmp_path / "a.png")
    call = cli("run", "convert", "a.png", "-o", "a.png/out")
    assert call.status == 1 and f"Cannot write to a.png{os.sep}out: " in call.err


def test_a_repeated_run_does_only_what_is_missing_or_changed(cli, tmp_path):
    def states(*options):
        summary = json.loads(cli("run", "lomo", "in", "-o", "out", "--json", *options).out)
        return "".join(photo["state"][0] for photo in summary["photos"])

    for seed, name in enumerate("abc"):
        put(tmp_path / "in" / f"{name}.png", seed)
    assert states("--dry-run") == "ppp" and not (tmp_path / "out").exists()
    assert [states(), states()] == ["www", "uuu"]
    (tmp_path / "out" / "a.png").unlink()
    rate(tmp_path / "in" / "c.png")
    assert [states("--dry-run"), states(), states("--set", "strength=0.5")] == ["pup", "wuw", "www"]


def test_a_file_that_is_not_our_result_for_this_photo_is_replaced_only_when_asked(cli, tmp_path):
    put(tmp_path / "a" / "1.png", 1)
    put(tmp_path / "b" / "1.png", 2)
    assert cli("run", "convert", "a", "-o", "out").status == 0
    assert cli("run", "convert", "b", "-o", "out").status == 1
    retouched = put(tmp_path / "out" / "1.png", 3).read_bytes()
    call = cli("run", "convert", "a", "-o", "out")
    assert call.status == 1 and "--overwrite" in call.err
    assert (tmp_path / "out" / "1.png").read_bytes() == retouched
    assert cli("run", "convert", "a", "-o", "out", "--overwrite").status == 0


def test_a_missing_or_empty_mask_never_edits_the_whole_photo(cli, tmp_path):
    nodes = {
        "photo": {"type": "load.photo"},
        "area": {
            "type": "load.mask",
            "wires": {"image": "photo"},
            "settings": {"path": "{stem}.tif"},
        },
        "negative": {"type": "adjust.invert", "wires": {"image": "photo"}},
        "result": {
            "type": "composite.apply",
            "wires": {"image": "photo", "edit": "negative", "mask": "area"},
        },
    }
    (tmp_path / "g.graft").write_text(
        json.dumps({"photograft": 2, "output": "result", "nodes": nodes})
    )
    empty, _ = (put(tmp_path / "in" / name) for name in ("empty.png", "missing.png"))
    PIL.Image.new("L", (32, 24)).save("empty.tif")
    call = cli("run", "g.graft", "in", "-o", "out")
    assert "area: the mask is empty" in call.err
    assert re.search(r"Cannot read .*missing\.tif: ", call.err)  # Each system has its own words.
    assert results(tmp_path / "out") == ["empty.png"]
    assert np.array_equal(PIL.Image.open("out/empty.png"), PIL.Image.open(empty))


def test_the_review_page_puts_the_least_confident_first_and_keeps_names_as_text(cli, tmp_path):
    markup = "z &lt;img" if os.name == "nt" else "z <img src=x onerror=alert(1)>"  # No < there.
    for seed, name in enumerate(["a taught.png", f"{markup}.png"]):
        put(tmp_path / "in" / name, seed)
    cli("new", "look", "mine.graft")
    cli("teach", "mine.graft", "in/a taught.png")
    assert cli("run", "mine.graft", "in", "-o", "out", "--report", "review.html").status == 0
    page, sources = (tmp_path / "review.html").read_text("utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: sources.extend(
        v for k, v in attributes if k == "src"
    )
    parser.feed(page)
    assert len(sources) == 4 and all(source.startswith("data:image/jpeg") for source in sources)
    assert page.index(escape(markup)) < page.index("a taught.png")
    assert cli("run", "convert", "in", "-o", "other", "--report", "mine.graft").status == 2


def heed_ctrl_c():
    """Tests that run in the background would pass on that it is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def started_run(tmp_path, count, *options):
    """A run in its own process group, once it has written its first result."""
    for seed in range(count):
        (tmp_path / "in").mkdir(exist_ok=True)
        (tmp_path / "in" / f"{seed}.jpg").write_bytes(encode_photo(noise((300, 400), seed), ".jpg"))
    command = [sys.executable, "-m", "photograft", "run", "lomo", "in", "-o", "out", *options]
    group = {} if os.name == "nt" else {"start_new_session": True, "preexec_fn": heed_ctrl_c}
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **group)
    while not results(tmp_path / "out") and process.poll() is None:
        time.sleep(0.005)
    return process


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill"])
def test_a_stopped_run_leaves_whole_files_and_goes_on_from_there(cli, tmp_path, stop):
    if stop == "Ctrl-C" and os.name == "nt":
        pytest.skip("Windows sends Ctrl-C only to a whole console, which the tests share")
    process = started_run(tmp_path, 30, "--workers", "2")
    # A terminal sends Ctrl-C to the whole group. After a kill, the workers must end by themselves.
    os.killpg(process.pid, signal.SIGINT) if stop == "Ctrl-C" else process.kill()
    assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == 130 if stop == "Ctrl-C" else process.returncode
    finished = len(results(tmp_path / "out"))
    counts = json.loads(cli("run", "lomo", "in", "-o", "out", "--json", "--workers", 0).out)[
        "counts"
    ]
    assert (counts["unchanged"], counts["written"]) == (finished, 30 - finished)


def test_two_runs_at_once_give_identical_pixels(cli, tmp_path):
    process = started_run(tmp_path, 12, "--workers", "1")
    assert cli("run", "lomo", "in", "-o", "other", "--workers", 0).status == 0
    process.communicate(timeout=120)
    assert process.returncode == 0 and len(results(tmp_path / "out")) == 12
    for name in results(tmp_path / "out"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "other" / name).read_bytes()


def test_memory_levels_off_over_300_photos_of_mixed_sizes(tmp_path):
    (tmp_path / "in").mkdir()
    for number, shape in enumerate(np.random.default_rng(0).integers(20, 200, (300, 2)).tolist()):
        PIL.Image.new("RGB", shape, (number % 256, 90, 20)).save(tmp_path / f"in/{number:03}.png")
    batch = Batch(photograft.load("convert").document, [tmp_path / "in"], tmp_path / "out")
    tracemalloc.start()
    held = [tracemalloc.get_traced_memory()[0] for _ in batch.run(Evaluator(Cache(2**22)))]
    tracemalloc.stop()
    assert len(held) == 300 and max(held[200:]) < 1.2 * max(held[:100])
