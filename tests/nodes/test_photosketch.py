import shutil

import numpy as np
import pytest

import photograft
from photograft.engine.context import Context
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft.teaching.planner import DocumentPlanner


def changed(a, b):
    return np.abs(a.pixels - b.pixels).max(2) > 2 / 255


@pytest.fixture(scope="module")
def shipped():
    return photograft.load("photosketch")


@pytest.fixture(scope="module")
def composite(shipped):
    return shipped.run().value


def test_the_parts_stack_in_order(composite):
    backdrop, pixels = read_photo(sample_photos()["peaks"]), composite.pixels
    assert not changed(composite, backdrop)[:250].any()
    roof, grass = pixels[335:350, 725:750].mean((0, 1)), pixels[850:950, 600:].mean((0, 1))
    assert roof[0] > roof[2] + 0.25
    assert grass[1] > grass[0] + 0.1
    pagoda = photograft.load("photosketch").run(node="pagoda").value
    foot = np.s_[650:690, 740:790]
    assert changed(pagoda, backdrop)[foot].mean() > 0.5
    assert changed(pagoda, composite)[foot].mean() > 0.9


def test_a_copy_of_the_graph_rebuilds_the_same_picture_anywhere(cli, tmp_path, composite):
    assert cli("new", "photosketch", tmp_path / "a" / "mine.graft").status == 0
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert cli("run", tmp_path / "b" / "mine.graft", "-o", tmp_path / "out").status == 0
    assert not changed(read_photo(tmp_path / "out" / "mine.png"), composite).any()


def test_moving_a_part_under_others_cuts_nothing_again(shipped, composite):
    macro, ran = Macro(shipped.document, shipped.evaluator), set()
    for part in ("pagoda", "meadow", "boulder"):
        macro.run(node=f"{part}/cut")
    macro.set("pagoda.x", 0.3)
    task = DocumentPlanner(macro.document).task(macro.document.output(), Context())
    [moved] = macro.evaluator.values(
        [task], lambda progress: progress.state == "done" and ran.add(progress.task.node)
    )
    assert {"pagoda/blend", "meadow/blend"} <= ran
    assert not any(name.endswith("/cut") for name in ran)
    assert changed(moved, composite)[350:400, 340:420].any()
    assert not changed(moved, composite)[750:].any()


def test_a_preview_looks_like_the_full_picture(composite):
    preview = photograft.load("photosketch").run(size=640).value
    assert np.abs(preview.pixels - composite.within(640).pixels).mean() < 0.015


def test_the_chosen_photos_stay_when_the_index_changes(cli, tmp_path, composite):
    (tmp_path / "others").mkdir()
    for name in ("cat", "rocket"):
        shutil.copy(sample_photos()[name], tmp_path / "others")
    assert cli("index", tmp_path / "others", "-o", tmp_path / "index").status == 0
    macro = photograft.load("photosketch")
    for name in ("peaks", "pagoda", "meadow"):
        macro.set(f"{name}_matches.index", tmp_path / "index")
    assert len(macro.run(node="pagoda_matches").value.found) == 2
    assert not changed(macro.run().value, composite).any()
