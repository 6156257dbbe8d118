"""Teaching, correcting and forgetting are done or refused, alike by command and from Python."""

import json
from pathlib import Path

import numpy as np
import pytest

import photograft
from photograft.errors import PhotograftError
from photograft.sdk import PhotoFile
from tests.desk import GAMMA_GRAPH, entries, put_graph, put_photo, rate, replace_in

pytestmark = pytest.mark.usefixtures("scratch_folder")


@pytest.fixture
def graph():
    return put_graph("mine.graft")


def answer(graph, photo, learner="gamma"):
    return photograft.load(graph).run(photo, learner).value


def test_teaching_keeps_the_answers_of_a_learner_whose_plug_in_is_missing(cli):
    spare = {"type": "parameter.nearest", "wires": {"image": "photo"}}
    graph, photo = put_graph("mine.graft", {"spare": spare, **GAMMA_GRAPH}), put_photo("a.png")
    cli("correct", graph, photo, "--answer", "spare=7")
    replace_in(graph, "parameter.nearest", "gone.nearest")
    assert cli("teach", graph, photo, "--answer", "gamma=2").status == 0
    replace_in(graph, "gone.nearest", "parameter.nearest")
    assert (answer(graph, photo, "spare"), answer(graph, photo)) == (7, 2)


@pytest.mark.parametrize("second", ["correct", "teach"])
def test_two_writers_answers_for_a_photo_that_was_rated_meanwhile_are_joined(graph, second):
    photo = put_photo("a.png")
    ours, theirs = photograft.load(graph), photograft.load(graph)
    theirs.correct(photo, {"gamma": 2}).save()
    rate(photo)
    getattr(ours, second)(photo, {"black": 0.1}).save()
    assert (answer(graph, photo), answer(graph, photo, "black")) == (2, 0.1)
    assert len(dict(photograft.load(graph).document.shown)) == 1


def test_they_clash_if_they_are_for_one_learner(graph):
    photo = put_photo("a.png")
    ours, theirs = photograft.load(graph), photograft.load(graph)
    theirs.correct(photo, {"gamma": 2}).save()
    rate(photo)
    with pytest.raises(PhotograftError, match="changed elsewhere"):
        ours.correct(photo, {"gamma": 3}).save()


def test_twins_that_the_last_release_saved_are_joined(graph):
    photograft.load(graph).correct(photo := put_photo("a.png"), {"gamma": 2}).save()
    content = json.loads(graph.read_text())
    [entry] = content["corrections"].values()
    content["corrections"]["0" * 32] = entry | {"answers": {"black": 0.1}}
    graph.write_text(json.dumps(content))
    assert (answer(graph, photo), answer(graph, photo, "black")) == (2, 0.1)


def test_forgetting_an_approved_lesson_unlocks_its_answer(cli, graph):
    for name, seed, gamma in ("a.png", 1, 2), ("b.png", 2, 0.5):
        cli("teach", graph, put_photo(name, seed), "--answer", f"gamma={gamma}")
    cli("approve", graph, "b.png")
    cli("forget", graph, "b.png")
    assert answer(graph, "b.png") == pytest.approx(2)


def test_of_lost_photos_with_one_name_a_lessons_copy_tells_which_to_forget(cli, graph):
    for number in (1, 2):
        photo = put_photo(f"{number}/a.jpg", number)
        cli("teach", graph, photo, "--answer", f"gamma={number}")
        Path(photo).unlink()
    assert "its copy" in cli("forget", graph, "a.jpg").err
    assert cli("forget", graph, min(Path("mine.lessons").rglob("*.png"))).status == 0
    assert len(photograft.load(graph).document.lessons) == 1


def test_a_path_to_forget_means_that_photo(cli, graph):
    cli("teach", graph, put_photo("p/a.png"), "--answer", "gamma=2")
    call = cli("forget", graph, "tuesday/a.png")
    assert call.status == 2 and "no file" in call.err and entries(graph)
    assert cli("forget", graph, "a.png").status == 0 and not entries(graph)


@pytest.mark.parametrize("command", ["teach", "correct"])
@pytest.mark.parametrize("gamma", [0.5, 1.5])
def test_an_answer_puts_an_overridden_slider_to_work(cli, graph, command, gamma):
    photo = put_photo("a.png")
    photograft.load(graph).teach(photo, {"gamma": 0.5}).set("gamma", 2).save()
    assert cli(command, graph, photo, "--answer", f"gamma={gamma}").status == 0
    assert answer(graph, photo) == gamma


@pytest.mark.parametrize(
    "call",
    [
        ["forget", "a.png"],
        ["forget", "b.png"],
        ["forget", "--learner", "inner/gamma"],
        ["correct", "b.png", "--undo", "inner/gamma"],
    ],
)
def test_what_an_included_graph_was_taught_cannot_be_dropped_from_outside(cli, graph, call):
    cli("teach", graph, put_photo("a.png", 1), "--answer", "gamma=2")
    cli("correct", graph, put_photo("b.png", 2), "--answer", "gamma=3")
    outer = put_graph("outer.graft", {"inner": {"type": "group", "include": str(graph)}})
    refused = cli(call[0], outer, *call[1:])
    assert refused.status == 2 and "mine.graft" in refused.err


def test_a_lesson_is_not_undone_as_if_it_were_a_correction(cli, graph):
    cli("teach", graph, photo := put_photo("a.png"), "--answer", "gamma=2")
    call = cli("correct", graph, photo, "--undo", "gamma")
    assert call.status == 2 and "lesson" in call.err
    with pytest.raises(PhotograftError, match="lesson"):
        photograft.load(graph).correct(photo, {"gamma": None})


@pytest.mark.parametrize("by_command", [False, True])
def test_a_folder_is_corrected_photo_by_photo(cli, graph, by_command):
    for gamma in (2, 3):
        put_photo(f"p/{gamma}.png", gamma).with_suffix(".txt").write_text(str(gamma))
    if by_command:
        assert cli("correct", graph, "p", "--answer", "gamma=p/{stem}.txt").status == 0
    else:
        photograft.load(graph).correct("p", {"gamma": "p/{stem}.txt"}).save()
    assert [answer(graph, f"p/{gamma}.png") for gamma in (2, 3)] == [2, 3]


def with_private_crop(graph, photo):
    macro = photograft.load(graph)
    macro.add("trim", "geometry.crop", image=macro.document.output(), left=0.5)
    macro.document = macro.document.keep_to(PhotoFile.at(photo), ["trim"])
    return macro.save()


def test_a_step_of_one_photo_stays_so_when_it_is_renamed_by_hand(graph):
    own, other = put_photo("a.png", 1), put_photo("b.png", 2)
    with_private_crop(graph, own)
    content = json.loads(graph.read_text())
    content["nodes"]["tighter"], content["output"] = content["nodes"].pop("trim"), "tighter"
    graph.write_text(json.dumps(content))
    assert [photograft.load(graph).run(p).value.shape for p in (own, other)] == [(24, 16), (24, 32)]


def test_one_that_was_renamed_in_format_2_is_named(cli, graph):
    content = json.loads(graph.read_text())
    content["photos"] = {"0" * 32: {"name": "a.png", "steps": ["trim"]}}
    graph.write_text(json.dumps(content))
    said = cli("run", graph, put_photo("b.png"), "-o", "out").err
    assert "'trim'" in said and "a.png" in said
    assert cli("forget", graph, "--learner", "trim").status == 0
    assert "trim" not in graph.read_text()


def test_a_part_is_pasted_with_its_lessons_corrections_and_private_steps(graph):
    taught, corrected, other = (put_photo(f"{seed}.png", seed) for seed in range(3))
    source = with_private_crop(graph, corrected)
    source.teach(taught, {"gamma": 2, "black": 0.1}).correct(corrected, {"gamma": 3})
    target = photograft.load(put_graph("other.graft"))
    rate(taught)
    target.teach(taught, {"gamma": 0.5})
    target.document = target.document.paste(source.document.part(source.document.graph.nodes))
    target = photograft.load(target.save().path)
    assert len(target.document.lessons) == 1
    assert [target.run(p, "gamma").value for p in (corrected, other)] == [0.5, 0.5]
    for photo in (taught, corrected, other):
        assert np.array_equal(target.run(photo, "trim"), source.run(photo))
