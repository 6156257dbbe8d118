"""What `teach --after` and `check` say is measured against what the user gave."""

import json

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.samples import sample_photos
from photograft.sdk import read_photo


def write_pairs(folder, edit, names=("cat", "coffee", "pagoda")):
    for side in ("before", "after"):
        (folder / side).mkdir()
    for name in names:
        photo = PIL.Image.open(sample_photos()[name]).convert("RGB").resize((120, 80))
        photo.save(folder / f"before/{name}.png")
        edited = edit(np.asarray(photo, float)).clip(0, 255).round().astype(np.uint8)
        PIL.Image.fromarray(edited).save(folder / f"after/{name}.png")


@pytest.fixture
def exposure_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    stops = macro.add("stops", "parameter.auto", image=photo)
    macro.add("light", "adjust.exposure", image=photo, stops=stops)
    macro.save("mine.graft")


def test_lessons_that_rightly_change_nothing_are_robust(exposure_graph):
    macro = photograft.load("mine.graft")
    for name in ("cat", "coffee"):
        macro.teach(read_photo(sample_photos()[name], 64), {"stops": 0.0})
    assert {step.verdict for step in macro.check()} == {"robust"}


def test_an_edit_that_the_graph_cannot_make_is_not_robust(cli, tmp_path, exposure_graph):
    write_pairs(tmp_path, lambda pixels: pixels[..., ::-1])
    taught = cli("teach", "mine.graft", "before", "--after", "after/{stem}.png")
    whole = json.loads(cli("check", "mine.graft", "--json", "--report", "r.html").out)["steps"][-1]
    assert whole["verdict"] == "no better than untouched"
    assert whole["learned"]["value"] > 0.9 * whole["untouched"] > 20
    assert taught.out.count("of this edit") == 3
    assert "Untouched" in cli("check", "mine.graft").out
    assert "Your edit" in (tmp_path / "r.html").read_text()
    curves = photograft.load("mine.graft").compare({"stops": ["parameter.mean"]}).curves
    assert curves["parameter.mean"][2].value == pytest.approx(whole["learned"]["value"], rel=0.05)


def test_a_faint_edit_that_was_not_learned_is_not_robust(cli, tmp_path, exposure_graph):
    write_pairs(tmp_path, lambda pixels: pixels + np.array([2, -1, 2]))
    cli("teach", "mine.graft", "before", "--after", "after/{stem}.png")
    whole = json.loads(cli("check", "mine.graft", "--json").out)["steps"][-1]
    assert whole["learned"]["value"] < 3 and whole["verdict"] != "robust"


def test_an_unrelated_photo_of_the_same_shape_is_refused(cli, tmp_path, exposure_graph):
    write_pairs(tmp_path, lambda pixels: 0.7 * pixels)
    (tmp_path / "after/cat.png").write_bytes((tmp_path / "after/coffee.png").read_bytes())
    taught = cli("teach", "mine.graft", "before", "--after", "after/{stem}.png")
    assert taught.status == 1 and "is not an edit of cat.png" in taught.err
    assert len(photograft.load("mine.graft").document.lessons) == 2
    assert json.loads(cli("check", "mine.graft", "--json").out)["steps"][-1]["verdict"] == "robust"
