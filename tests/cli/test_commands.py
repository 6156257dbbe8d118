import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.errors import FileError
from photograft.io.photos.write import encode_photo
from photograft.samples import sample_photos
from tests.support import noise


@pytest.fixture(autouse=True)
def photo_in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_bytes(encode_photo(noise(), ".png"))


def test_the_demo_darkens_skies_and_nothing_else_and_can_be_repeated(cli, tmp_path):
    for _ in range(2):
        call = cli("demo", "-o", "demo")
        assert call.status == 0 and str(Path("demo/before-after.jpg")) in call.out
    assert len(photograft.load("demo/demo-dark-sky.graft").document.lessons) == 3
    before, after = (
        np.asarray(PIL.Image.open(path), float)
        for path in (sample_photos()["bridge"], "demo/results/bridge.jpg")
    )
    assert after[:200].mean() < 0.85 * before[:200].mean()
    untaught = photograft.load("dark-sky").run(sample_photos()["bridge"]).value.srgb_bytes()
    assert np.abs(after[:200] - untaught[:200]).mean() > 3
    assert np.abs(after[-30:] - before[-30:]).mean() < 3
    assert PIL.Image.open("demo/before-after.jpg").width > 1000

    learned = photograft.load("demo/demo-learned.graft")
    assert "Sky: darker and bluer" in learned.document.graph.description
    assert len(learned.document.lessons_for("sky")) == 3
    after = learned.run(sample_photos()["bridge"]).value.srgb_bytes()
    for rows, gammas in ((np.s_[:150], (1.84, 1.67, 1.2)), (np.s_[-30:], (0.8, 0.88, 1))):
        wanted = 255 * (before[rows] / 255) ** gammas
        assert np.abs(after[rows] - wanted).mean() < 0.3 * np.abs(before[rows] - wanted).mean()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run dark-ski a.png -o out", "Did you mean 'dark-sky'"),
        ("run convert b.png -o out", "no file or folder b.png"),
        ("run convert -o out", "needs a photo"),
        ("run convert a.png -o a.png", "is a file"),
        ("run convert a.png -o out --format bmp", "Cannot write the format 'bmp'"),
        ("run convert a.png -o out --save foto", "Did you mean 'photo'"),
        ("run look a.png -o out --set strength", "has no '='"),
        ("run look a.png -o out --set strength.value=2", "between 0 and 1"),
        ("run cutout a.png -o out", "'path' needs a value"),
        ("run a.png a.png -o out", "Cannot open"),
        ("new look a.png", "exists"),
        ("teach look a.png", "photograft new"),
        ("check look", "at least two lessons"),
        ("nodes adjust.levelz", "Did you mean 'adjust.levels'"),
        ("models add .", "holds no intact model"),
        ("models fetch dino", "no model 'dino'"),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_why(cli, tmp_path, arguments, message):
    call = cli(*arguments.split())
    assert call.status == 2 and message in call.err
    assert not (tmp_path / "out").exists()


def test_lessons_outlive_their_photos_and_a_bad_answer_costs_only_its_own(cli, tmp_path):
    (tmp_path / "in").mkdir()
    for seed, (name, answer) in enumerate({"x": "1", "y": "2\r\n", "z": "99"}.items()):
        (tmp_path / "in" / f"{name}.png").write_bytes(encode_photo(noise(seed=seed + 1), ".png"))
        (tmp_path / "in" / f"{name}.txt").write_text(answer, "utf-8-sig")
    cli("new", "look-mean", "mine.graft")
    call = cli("teach", "mine.graft", "in", "--answer", "exposure=in/{stem}.txt")
    assert call.status == 1 and "z.png" in call.err and "between -20 and 20" in call.err
    shutil.rmtree("in")
    assert cli("export", "mine.graft", "-o", "shared.graft").status == 0
    for graph in ("mine", "shared"):
        assert cli("run", f"{graph}.graft", "a.png", "-o", graph, "--save", "exposure").status == 0
        assert json.loads((tmp_path / graph / "a.json").read_text()) == 1.5


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("nodes", "adjust.levels"),
        ("nodes adjust.levels", "0.1 to 10"),
        ("graphs", "dark-sky"),
        ("graphs dark-sky", "(0 lessons)"),
        ("models", "dinov2-small"),
        ("cache", "MB of at most"),
    ],
)
def test_listings(cli, arguments, expected):
    call = cli(*arguments.split())
    assert call.status == 0 and expected in call.out


def test_a_batch_without_its_model_stops_at_once_and_says_what_to_do(tmp_path):
    offline = {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": "hub",
        "PHOTOGRAFT_MODELS": "none",
        "PHOTOGRAFT_CACHE": "cache",
    }
    command = [sys.executable, "-m", "photograft", "run", "dark-sky", "a.png", "-o", "out"]
    call = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    assert call.returncode == 2 and "photograft models add" in call.stderr
    assert "Traceback" not in call.stderr


def test_a_run_needs_no_display_and_never_imports_qt_or_torch():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "photograft",
        "run",
        "convert",
        "a.png",
        "-o",
        "out",
    ]
    headless = {
        name: value
        for name, value in os.environ.items()
        if "DISPLAY" not in name and "QT" not in name
    }
    call = subprocess.run(command, env=headless, capture_output=True, text=True, check=True)
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in call.stderr.splitlines()
    }
    assert "pyvips" in imported
    slow = {"torch", "sklearn", "scipy", "numba", "faiss"}
    assert imported & {"PySide6", "NodeGraphQt", *slow} == set()


def test_set_stores_settings_and_a_wrong_one_stores_none(cli):
    cli("new", "watermark", "mine.graft")
    assert cli("set", "mine.graft", "watermark.text=© Ana", "strength=0.5").status == 0
    assert cli("set", "mine.graft", "watermark.text=Bo", "strenght=1").status == 2
    graph = photograft.load("mine.graft").document.graph
    assert (graph["watermark"].setting("text"), graph["strength"].setting("value")) == (
        "© Ana",
        0.5,
    )


def test_a_file_as_the_output_is_refused_with_the_options_that_write_it(cli):
    call = cli("run", "convert", "a.png", "-o", "one.jpg")
    assert call.status == 2 and not Path("one.jpg").exists()
    assert cli("run", "convert", "a.png", *call.err.partition("use ")[2].split()).status == 0
    assert PIL.Image.open("one.jpg").format == "JPEG"


def test_a_picture_of_another_library_is_refused_by_name():
    with pytest.raises(FileError, match=r"a NumPy array.* not a PIL\.Image\.Image"):
        photograft.load("convert").run(PIL.Image.new("RGB", (4, 4)))


def test_a_setting_without_its_node_is_refused_with_the_node_that_has_it(cli):
    call = cli("run", "develop", "a.png", "-o", "out", "--set", "curve=standard")
    assert call.status == 2 and "'result.curve'" in call.err


def test_a_full_disk_under_the_printed_output_gives_a_plain_error(cli, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(sys.stdout, "writelines", full)
    call = cli("run", "convert", sample_photos()["cat"], "-o", "out", "--json")
    assert (call.status, call.err) == (2, "Cannot use the output: No space left on device.\n")
