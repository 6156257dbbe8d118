"""A save removes only its own files, loses no one's change, and survives a damaged lesson."""

import json
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.errors import FileError
from tests.desk import GAMMA_GRAPH, entries, gamma_of, put_graph, put_photo


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put_graph("template.graft")
    for seed, name in enumerate("abc"):
        put_photo(f"{name}.png", seed)


def taught(cli, graph, photo="a.png", gamma=2):
    assert Path(graph).exists() or cli("new", "template.graft", graph).status == 0
    assert cli("teach", graph, photo, "--answer", f"gamma={gamma}").status == 0
    return Path(graph)


def learned_gamma(graph):
    return photograft.load(graph).run("c.png", "gamma").value


@pytest.mark.parametrize(("first", "second"), [("sky.graft", "sky"), ("warm.v1", "warm.v2")])
def test_new_refuses_a_lessons_folder_in_use(cli, first, second):
    taught(cli, first)
    call = cli("new", "lomo", second)
    assert call.status == 2 and "holds another graph's" in call.err
    assert learned_gamma(first) == 2 and not Path(second).exists()


def test_the_old_name_of_a_renamed_graph_does_not_take_its_lessons(cli):
    taught(cli, "old.graft").rename("new.graft")
    assert cli("new", "lomo", "old.graft").status == 2
    Path("old.lessons").rename("new.lessons")
    assert learned_gamma("new.graft") == 2


def test_graphs_that_share_a_folder_keep_their_own_files(cli):
    for graph in ("warm.v1", "warm.v2"):
        cli("new", "template.graft", graph)
    taught(cli, "warm.v1", "a.png", 2)
    taught(cli, "warm.v2", "b.png", 3)
    taught(cli, "warm.v2", "a.png", 1.5)
    assert cli("forget", "warm.v2", "a.png").status == 0
    assert (learned_gamma("warm.v1"), learned_gamma("warm.v2")) == (2, 3)


def test_two_teachers_of_one_photo_are_merged():
    first, second = photograft.load("template.graft"), photograft.load("template.graft")
    first.teach("a.png", {"gamma": 2}).save()
    second.teach("a.png", {"black": 0.1}).save()
    assert entries("template.graft")["a.png"]["answers"] == {"gamma": 2, "black": 0.1}


def test_two_edits_of_one_graph_are_merged():
    first, second = photograft.load("template.graft"), photograft.load("template.graft")
    first.set("result.white", 0.9).save()
    second.set("result.output_black", 0.2).save()
    for macro in (second, photograft.load("template.graft")):
        assert macro.document.graph["result"].settings == {"white": 0.9, "output_black": 0.2}


def rename_gamma(macro):
    macro.document = macro.document.rename("gamma", "midtones")
    return macro


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (lambda m: m.set("result.white", 0.9), lambda m: m.set("result.white", 0.8)),
        (lambda m: m.teach("a.png", {"gamma": 2}), lambda m: m.teach("a.png", {"gamma": 3})),
        (rename_gamma, lambda m: m.teach("a.png", {"gamma": 3})),
    ],
    ids=["setting", "answer", "rename"],
)
def test_the_later_of_two_clashing_saves_is_refused(earlier, later):
    first, second = photograft.load("template.graft"), photograft.load("template.graft")
    saved = earlier(first).save().path.read_bytes()
    with pytest.raises(FileError, match="changed elsewhere"):
        later(second).save()
    assert first.path.read_bytes() == saved
    assert second.save("other.graft").path.exists()


@pytest.fixture(params=["cut photo", "missing photo", "missing mask"])
def damaged(request, cli):
    """A graph with two lessons, of which b.png's has lost a file."""
    selection = {"selection": {"type": "select.average", "wires": {"image": "photo"}}}
    put_graph("mine.graft", selection | GAMMA_GRAPH)
    PIL.Image.fromarray(np.tile(np.arange(32) < 16, (24, 1))).save("mask.png")
    taught(cli, "mine.graft", "a.png", 2)
    cli("teach", "mine.graft", "b.png", "--answer", "gamma=3", "--answer", "selection=mask.png")
    lesson = entries("mine.graft")["b.png"]
    name = lesson["answers"]["selection"]["file"] if "mask" in request.param else lesson["photo"]
    file = Path("mine.lessons", name)
    file.write_bytes(file.read_bytes()[:-9]) if "cut" in request.param else file.unlink()


def test_a_damaged_lesson_is_named_and_stops_only_what_would_be_delivered(cli, damaged):
    assert "b.png" in (call := cli("graphs", "mine.graft")).err and call.status == 0
    for command in (("run", "mine.graft", "c.png"), ("export", "mine.graft")):
        call = cli(*command, "-o", "out")
        assert call.status == 2 and "lesson for b.png" in call.err and not Path("out").exists()
    taught(cli, "mine.graft", "c.png")
    assert entries("mine.graft")["b.png"]["answers"]["gamma"] == 3


def test_a_damaged_lesson_can_be_taught_again(cli, damaged):
    assert cli("teach", "mine.graft", "b.png", "--answer", "selection=mask.png").status == 0
    assert (call := cli("run", "mine.graft", "c.png", "-o", "out")).status == 0 and not call.err
    assert gamma_of("out/c.png", "c.png") == 2.5


def test_a_damaged_lesson_can_be_dropped_when_its_photo_is_gone(cli, damaged):
    Path("b.png").unlink()
    assert cli("forget", "mine.graft", "b.png").status == 0
    assert cli("run", "mine.graft", "c.png", "-o", "out").status == 0
    assert gamma_of("out/c.png", "c.png") == 2


def test_lessons_of_a_learner_renamed_by_hand_are_named_and_kept(cli):
    content = json.loads((graph := taught(cli, "mine.graft")).read_text())
    content["nodes"]["midtones"] = content["nodes"].pop("gamma")
    content["nodes"]["result"]["wires"]["gamma"] = "midtones"
    graph.write_text(json.dumps(content))
    assert "for 'gamma', which is not a learner" in cli("run", graph, "c.png", "-o", "out").err
    cli("teach", graph, "b.png", "--answer", "midtones=3")
    assert entries(graph)["a.png"]["answers"] == {"gamma": 2}
    assert cli("forget", graph, "--learner", "gamma").status == 0
    assert [*entries(graph)] == ["b.png"] and not cli("graphs", graph).err


@pytest.fixture
def including(cli):
    taught(cli, "parts/tone.graft", "a.png", 2)
    group = {"type": "group", "include": "parts/tone.graft", "wires": {"image": "toy"}}
    toy = {"type": "group", "include": "convert"}
    return put_graph("outer.graft", {"toy": toy, "tone": group})


def test_an_include_stays_one_and_keeps_its_own_lessons(cli, including):
    assert cli("teach", including, "b.png", "--answer", "tone/gamma=3").status == 0
    nodes = json.loads(including.read_text())["nodes"]
    assert [node.get("include") for node in nodes.values()] == ["convert", "parts/tone.graft"]
    assert [*entries(including)] == ["b.png"]
    taught(cli, "parts/tone.graft", "a.png", 1)
    assert photograft.load(including).run("c.png", "tone/gamma").value == 2


def test_an_edit_inside_an_include_or_an_export_makes_a_copy_with_its_lessons(including):
    photograft.load(including).export("shared.graft")
    photograft.load(including).set("tone/result.white", 0.9).save()
    shutil.rmtree("parts")
    for graph in (including, "shared.graft"):
        assert photograft.load(graph).run("c.png", "tone/gamma").value == 2


def test_teaching_an_export_is_refused(cli):
    cli("export", taught(cli, "mine.graft"), "-o", "shared.graft")
    before = Path("shared.graft").read_bytes()
    call = cli("teach", "shared.graft", "b.png", "--answer", "black=0.1")
    assert call.status == 2 and "is an exported macro" in call.err
    assert Path("shared.graft").read_bytes() == before
