"""A photo is known by its picture, and a correction or a setting really takes effect."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import photograft
from tests.desk import entries, gamma_of, put_graph, put_photo, rate

KEPT = Path(__file__).parents[1] / "kept" / "format-1"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put_graph("mine.graft")


def states(cli, *options):
    call = cli("run", "mine.graft", "in", "-o", "out", "--format", "png", "--json", *options)
    return "".join(photo["state"][0] for photo in json.loads(call.out)["photos"])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_a_rating_drops_no_correction(cli, suffix):
    photo = put_photo(f"in/a{suffix}")
    photograft.load("mine.graft").correct(photo, {"gamma": 2}).save()
    assert states(cli) == "w"
    rate(photo)
    assert [states(cli), states(cli)] == ["w", "u"]
    assert gamma_of("out/a.png", photo) == 2


def test_a_worker_finds_the_correction_of_a_rated_photo(cli):
    photo = put_photo("in/a.jpg")
    photograft.load("mine.graft").correct(photo, {"gamma": 2}).save()
    rate(photo)
    assert [states(cli, "--workers", 1), states(cli)] == ["w", "u"]
    assert gamma_of("out/a.png", photo) == 2


def test_teaching_a_rated_photo_again_makes_no_twin(cli):
    cli("teach", "mine.graft", photo := put_photo("a.jpg"), "--answer", "gamma=2")
    rate(photo)
    assert "has 1 lesson." in cli("teach", "mine.graft", photo, "--answer", "black=0.1").out
    assert entries("mine.graft")["a.jpg"]["answers"] == {"gamma": 2, "black": 0.1}


def test_nor_does_it_in_a_graph_of_format_1():
    rate(photo := Path(shutil.copy(KEPT / "photos" / "cat.jpg", "cat.jpg")))
    macro = photograft.load(KEPT / "sliders.graft").teach(photo, {"mean": 0.9})
    assert [len(lesson.answers) for lesson in macro.document.lessons.values()] == [8] * 5


def test_the_digests_that_files_store_never_change():
    ramp = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)
    macro = photograft.load("mine.graft").correct(ramp, {"gamma": 2})
    macro.correct(KEPT / "photos" / "cat.jpg", {"gamma": 2}).save()
    assert "4babdb7f52d63802a0aca2f531be6cc2" in macro.document.corrections
    assert (
        entries("mine.graft", "corrections")["cat.jpg"]["identity"]
        == "07235d75a9b155c1ab48973ebbf8955f"
    )


def test_correct_mends_one_photo_and_teaches_nothing(cli):
    for seed, name in enumerate("abc"):
        put_photo(f"in/{name}.png", seed)
    cli("teach", "mine.graft", "in/a.png", "--answer", "gamma=1.5")
    assert states(cli) == "www"
    assert cli("correct", "mine.graft", "in/b.png", "--answer", "gamma=3").status == 0
    assert states(cli) == "uwu"
    assert [gamma_of(f"out/{n}.png", f"in/{n}.png") for n in "abc"] == [1.5, 3, 1.5]
    assert cli("correct", "mine.graft", "in/b.png", "--undo", "gamma").status == 0
    assert states(cli) == "uwu" and gamma_of("out/b.png", "in/b.png") == 1.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.png", "--answer", "gama=2"], "Did you mean 'gamma'"),
        (["a.png", "--undo", "gama"], "Did you mean 'gamma'"),
        (["a.png", "--answer", "gamma=-2"], "must lie between"),
        (["gone.png", "--answer", "gamma=2"], "gone.png"),
        (["mine.graft", "--answer", "gamma=2"], "not a photo"),
    ],
)
def test_a_wrong_correction_changes_nothing(cli, arguments, message):
    put_photo("a.png")
    call = cli("correct", "mine.graft", *arguments)
    assert call.status == 2 and message in call.err and not entries("mine.graft", "corrections")


@pytest.mark.parametrize("graph", ["mine.graft", "shared.graft"])
def test_set_overrides_a_taught_slider(cli, graph):
    for seed, name in enumerate("ab"):
        put_photo(f"in/{name}.png", seed)
    cli("teach", "mine.graft", "in/a.png", "--answer", "gamma=0.5")
    cli("export", "mine.graft", "-o", "shared.graft")
    assert cli("run", graph, "in", "-o", "out", "--set", "gamma=2").status == 0
    assert [gamma_of(f"out/{n}.png", f"in/{n}.png") for n in "ab"] == [2, 2]


def test_an_overridden_slider_keeps_its_lessons_and_learns_again_when_taught():
    a, b, c = (put_photo(f"{seed}.png", seed) for seed in range(3))
    macro = photograft.load("mine.graft").teach(a, {"gamma": 1}).set("gamma", 4)
    assert macro.run(c, "gamma").value == 4
    assert macro.teach(b, {"gamma": 2}).run(c, "gamma").value == 1.5
