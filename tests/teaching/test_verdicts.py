"""An approved result is flagged just when it has changed, and a run's flags are today's."""

import json
from pathlib import Path

import numpy as np
import pytest

import photograft
from photograft.errors import PhotograftError
from photograft.samples import sample_photos
from photograft.sdk import Socket
from photograft.values import Stroke, Strokes
from tests.desk import GAMMA_GRAPH, put_graph, put_photo

pytestmark = pytest.mark.usefixtures("scratch_folder")


@pytest.fixture
def graph(cli):
    """Taught on one photo, with the result of p/a.png approved."""
    graph = put_graph("mine.graft")
    cli("teach", graph, put_photo("lesson.png", 1), "--answer", "gamma=2")
    assert cli("approve", graph, put_photo("p/a.png")).status == 0
    return graph


def run(cli, graph, *options):
    [photo] = json.loads(cli("run", graph, "p", "-o", "out", "--json", *options).out)["photos"]
    return photo["state"], bool(photo["flags"])


def test_flags_follow_the_verdict_although_the_result_is_unchanged(cli):
    graph, photo = put_graph("mine.graft"), put_photo("p/a.png")
    assert run(cli, graph) == ("written", False)
    cli("reject", graph, photo)
    assert run(cli, graph, "--dry-run") == run(cli, graph) == ("unchanged", True)
    cli("reject", graph, photo, "--undo")
    assert run(cli, graph) == ("unchanged", False)


@pytest.mark.parametrize(
    ("setting", "changes"),
    [
        ("gamma=1.8", True),
        ("gamma=2", False),
        ("result.white=0.97", True),
        ("result.white=1", False),
    ],
)
def test_a_setting_flags_an_approved_result_if_it_changes_it(cli, graph, setting, changes):
    assert run(cli, graph, "--set", setting)[1] == changes


def test_forgetting_a_learner_flags_it_until_it_is_approved_again(cli, graph):
    cli("forget", graph, "--learner", "gamma")
    assert run(cli, graph) == ("written", True)
    cli("approve", graph, "p")
    assert run(cli, graph) == ("unchanged", False)


def test_a_logo_counts_by_what_it_shows_and_not_by_where_it_lies(cli):
    logo = {"type": "load.image", "settings": {"path": "logo.png"}}
    over = {"type": "composite.apply", "wires": {"image": "result", "edit": "logo"}}
    put_graph("here/mine.graft", {**GAMMA_GRAPH, "logo": logo, "over": over})
    put_photo("here/logo.png", 1)
    cli("approve", "here/mine.graft", put_photo("p/a.png"))
    Path("here").rename("there")
    assert not run(cli, "there/mine.graft")[1]
    put_photo("there/logo.png", 2)
    assert run(cli, "there/mine.graft")[1]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("paint.burn", {"strokes": Strokes((Stroke(((0.5, 0.8),), 0.008),))}),
        ("filter.unsharp_mask", {"amount": 0.2, "radius": 0.0005}),
        ("adjust.exposure", {"stops": 0.02}),
        ("geometry.crop", {"left": 0.002}),
    ],
)
def test_slight_changes_are_noticed(kind, settings):
    photo = sample_photos()["meadow"]
    macro = photograft.load("convert").approve(photo)
    assert not macro.run(photo, size=64).flags
    macro.add("slight", kind, image=macro.document.output(), **settings)
    assert macro.run(photo, size=64).flags


def test_an_approved_result_is_no_longer_flagged_by_its_learners():
    macro, grey = photograft.new(), np.full((8, 8, 3), 0.5)
    macro.add("selection", "select.average", image=macro.add("photo", "load.photo"))
    assert macro.run(grey).flags and not macro.approve(grey).run(grey).flags


def test_a_rename_does_not_strand_the_lock_of_another_writer(graph):
    renaming = photograft.load(graph).rename("gamma", "midtones")
    photograft.load(graph).approve(put_photo("b.png", 2)).save()
    with pytest.raises(PhotograftError, match=r"changed elsewhere.*'gamma'"):
        renaming.save()


def test_a_lock_that_was_stranded_by_hand_is_named(cli, graph):
    cli("forget", graph, "lesson.png")
    macro = photograft.load(graph).set("result.gamma", Socket("black")).save()
    content = json.loads(macro.path.read_text())
    del content["nodes"]["gamma"]
    graph.write_text(json.dumps(content))
    assert "'gamma'" in cli("run", graph, "p", "-o", "out").err


def test_a_damaged_approval_is_named_and_can_be_given_again(cli, graph):
    [record] = json.loads(graph.read_text())["photos"].values()
    Path("mine.lessons", record["signature"]["file"]).unlink()
    call = cli("run", graph, "p", "-o", "out")
    assert call.status == 2 and "approval for a.png" in call.err
    assert cli("approve", graph, "p").status == 0 and run(cli, graph) == ("written", False)


def test_only_a_verdict_that_was_given_is_taken_back(cli, graph):
    call = cli("reject", graph, "p/a.png", "--undo")
    assert call.status == 2 and "not been rejected" in call.err
