"""A result knows its graph: no other replaces it unasked, and no run takes it for a photo."""

import json
from pathlib import Path

import numpy as np
import pytest

import photograft
from photograft.sdk import FileError, PhotoFile
from tests.desk import pixels, put_graph, put_photo

pytestmark = pytest.mark.usefixtures("scratch_folder")


def pictures_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.png"))


def test_a_photo_beside_one_that_is_named_is_an_original_too(cli):
    put_photo("p/a.tif", 1)
    original = put_photo("p/a.jpg", 2).read_bytes()
    call = cli("run", "convert", "p/a.tif", "-o", "p", "--format", "jpg", "--overwrite")
    assert call.status == 2 and "one of the originals" in call.err
    assert Path("p/a.jpg").read_bytes() == original


def test_another_graphs_result_is_replaced_only_when_asked(cli):
    put_photo("p/a.png")
    for project in ("spring", "autumn"):
        put_graph(f"{project}/mine.graft")
    assert cli("run", "spring/mine.graft", "p", "-o", "out", "--set", "gamma=2").status == 0
    first = Path("out/a.png").read_bytes()
    for other in ("autumn/mine.graft", "lomo"):
        call = cli("run", other, "p", "-o", "out")
        assert call.status == 1 and "another graph" in call.err
    assert Path("out/a.png").read_bytes() == first
    [own] = photograft.load("spring/mine.graft").set("gamma", 3).run_all(["p"], "out")
    assert own.state == "written"
    assert cli("run", "lomo", "p", "-o", "out", "--overwrite").status == 0


def test_a_composite_of_another_project_with_the_same_name_stays(cli):
    part = {"type": "load.image", "settings": {"path": "part.png"}}
    for status, project in enumerate(("spring", "autumn")):
        put_photo(f"{project}/part.png", status)
        graph = put_graph(f"{project}/card.graft", {"part": part})
        assert cli("run", graph, "-o", "out").status == status
    assert np.array_equal(pixels("out/card.png"), pixels("spring/part.png"))


def test_a_project_that_moves_with_its_results_still_owns_them(cli):
    put_photo("p/a.png")
    cli("run", put_graph("here/mine.graft"), "p", "-o", "here/out")
    Path("here").rename("there")
    assert cli("run", "there/mine.graft", "p", "-o", "there/out", "--set", "gamma=2").status == 0


def test_a_script_owns_the_results_of_the_graph_that_it_builds():
    def run(kind, **settings):
        macro = photograft.new()
        macro.add("step", kind, image=macro.add("photo", "load.photo"), **settings)
        return macro.run_all(["p"], "out")[0].state

    put_photo("p/a.png")
    states = run("adjust.exposure", stops=1), run("adjust.exposure", stops=2), run("adjust.invert")
    assert states == ("written", "written", "failed")


def test_results_of_the_last_release_are_replaced_as_before(cli):
    put_photo("p/a.png")
    cli("run", put_graph("mine.graft"), "p", "-o", "out")
    record = json.loads((ledger := Path("out/.photograft-ledger")).read_text())
    del record["made_by"], record["review_key"]
    ledger.write_text(json.dumps(record))
    assert cli("run", "mine.graft", "p", "-o", "out", "--set", "gamma=2").status == 0


def test_results_inside_a_photo_folder_are_not_taken_for_photos(cli):
    put_photo("p/a.png", 1)
    put_photo("p/b.png", 2)
    cli("run", "lomo", "p", "-o", "p/web")
    Path("p/b.png").unlink()
    call = cli("run", "lomo", "p", "-o", "p/print")
    assert pictures_in("p/print") == ["a.png"] and "Passed over 2 results" in call.err
    cli("run", "convert", "p/web", "-o", "again")
    assert pictures_in("again") == ["a.png", "b.png"]


@pytest.mark.parametrize("by_shell_pattern", [False, True])
def test_results_beside_their_photos_are_not_edited_again(cli, by_shell_pattern):
    put_photo("p/a.png")
    for said in ("Wrote 1 file", "1 unchanged"):
        photos = sorted(Path("p").glob("*.png")) if by_shell_pattern else ["p"]
        call = cli("run", "lomo", *photos, "-o", "p", "--name", "{stem}-web")
        assert call.status == 0 and said in call.out
    assert pictures_in("p") == ["a-web.png", "a.png"]


def test_removing_a_step_of_one_photo_redoes_that_photo():
    macro, photo = photograft.load("convert"), put_photo("p/a.png")
    macro.add("own", "adjust.invert", image=macro.document.output())
    macro.document = macro.document.keep_to(PhotoFile.at(photo), ["own"])
    macro.run_all(["p"], "out")
    macro.document = macro.document.for_any_photo()
    macro.run_all(["p"], "out")
    assert np.array_equal(pixels("out/a.png"), pixels(photo))


def test_one_folder_may_be_given_without_a_list():
    put_photo("shoot/a.png")
    assert [each.state for each in photograft.load("convert").run_all("shoot", "o")] == ["written"]


def test_text_is_not_taken_for_leave_to_overwrite():
    theirs, macro = put_photo("out/a.png", 1).read_bytes(), photograft.load("convert")
    with pytest.raises(FileError, match="True or False"):
        macro.run_all([put_photo("p/a.png")], "out", overwrite="false")
    with pytest.raises(FileError, match="True or False"):
        macro.run("p/a.png").save("out/a.png", overwrite="false")
    assert Path("out/a.png").read_bytes() == theirs
