"""Verdicts, and steps that belong to one photo, through saving, workers and export."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from photograft.arguments import as_photo
from photograft.io.photos.read import read_photo
from photograft.macro import Macro
from tests.support import noise


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for seed, name in enumerate("abc"):
        Macro.load("convert").run(noise(seed=seed)).save(folder / f"{name}.png")
    return sorted(folder.iterdir())


@pytest.fixture
def macro():
    made = Macro.load("convert")
    stops = made.add("stops", "parameter.mean", image=made.document.output(), guess=0.0)
    made.add(
        "exposure",
        "adjust.exposure",
        image=made.document.graph["stops"].wires["image"],
        stops=stops,
    )
    made.document = made.document.edit(lambda graph: graph.with_output("exposure"))
    return made


def results(cli, graph, photos, *options):
    folder = photos[0].parent.with_name("out")
    shutil.rmtree(folder, ignore_errors=True)
    call = cli("run", graph, photos[0].parent, "-o", folder, "--json", *options)
    assert call.status == 0, call.err
    return [read_photo(folder / path.name).pixels for path in photos], call.out


@pytest.mark.parametrize("is_taught", [False, True])
def test_a_later_lesson_leaves_an_approved_result_alone(cli, macro, photos, tmp_path, is_taught):
    if is_taught:
        macro.teach(noise(seed=8), {"stops": -1})
    macro.approve(photos[0])
    macro.save(file := tmp_path / "mine.graft")
    before, said = results(cli, file, photos)
    assert "approved" not in said
    Macro.load(file).teach(noise(seed=9), {"stops": -3}).save()
    after, _ = results(cli, file, photos, "--workers", 1 + is_taught)
    assert [np.array_equal(a, b) for a, b in zip(before, after, strict=True)] == [
        True,
        False,
        False,
    ]


def test_a_run_flags_rejected_results_and_those_edited_since_approval(macro, photos):
    macro.approve(photos[0])
    macro.reject(photos[1])
    macro.document = macro.document.rename("exposure", "light")
    assert [macro.run(path).flags for path in photos] == [(), ("rejected in review",), ()]
    macro.set("light.stops", 1)
    assert "after it was approved" in macro.run(photos[0]).flags[0]


def test_a_step_of_one_photo_spares_the_others_and_stays_out_of_an_export(
    cli, macro, photos, tmp_path
):
    macro.add("private", "adjust.invert", image=macro.document.output())
    document = macro.document.edit(lambda graph: graph.with_output("private"))
    macro.document = replace(
        document.keep_to(as_photo(photos[1]), ["private"]), editor={"at": "b.png"}
    )
    macro.approve(photos[1])
    macro.save(file := tmp_path / "mine.graft")
    made, _ = results(cli, file, photos)
    same = [np.array_equal(a, read_photo(p).pixels) for a, p in zip(made, photos, strict=True)]
    assert same == [True, False, True]
    assert Macro.load(file).document.editor == {"at": "b.png"}
    Macro.load(file).export(tmp_path / "shared.graft")
    with zipfile.ZipFile(tmp_path / "shared.graft") as archive:
        text = b"".join(map(archive.read, archive.namelist()))
    assert b"exposure" in text and not any(
        word in text for word in (b"b.png", b"private", b"approved")
    )
