from typing import NamedTuple

import numpy as np
import pytest

import photograft
from photograft.arguments import as_photo
from photograft.engine.cache import Cache
from photograft.engine.context import Context
from photograft.engine.evaluator import Evaluator
from photograft.errors import GraphError
from photograft.samples import sample_photos
from photograft.sdk import Socket, node, read_photo
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Assessment, Image
from photograft_nodes.adjust.light import exposure
from tests.nodes.flow.scenes import TALL, WIDE, grey_photo, level, switched, with_condition

PHOTO = Socket("photo")


class Doubted(NamedTuple):
    result: Image
    assessment: Assessment


@pytest.fixture
def doubting():
    """A node that flags every photo, and notes each that it is run on."""

    @node("test.doubting")
    def doubt(image: Image) -> Doubted:
        doubt.shapes.append(image.shape)
        return Doubted(image, Assessment(0.2, "doubtful"))

    doubt.shapes = []
    return doubt


def test_the_other_branch_neither_runs_nor_flags(doubting):
    macro = with_condition()
    macro.evaluator = Evaluator()
    doubted = macro.add("doubt", doubting, image=PHOTO)
    switched(macro, doubted, macro.add("negative", "adjust.invert", image=PHOTO))
    wide = macro.run(np.zeros((*WIDE, 3)))
    assert (np.asarray(wide).mean(), wide.flags, wide.confidence) == (1, (), None)
    assert doubting.shapes == []
    tall = macro.run(np.zeros((*TALL, 3)))
    assert (np.asarray(tall).mean(), tall.flags, tall.confidence) == (0, ("doubt: doubtful",), 0.2)
    assert macro.set("switch.condition", 0).run(np.zeros((*TALL, 3))).flags == ()


@pytest.mark.parametrize("options", [{}, {"masks": True}, {"format": "psd"}], ids=str)
def test_a_file_that_only_the_other_branch_reads_may_be_missing(tmp_path, options):
    macro = with_condition()
    mask = macro.add("mask", "load.mask", image=PHOTO, path=tmp_path / "masks/{stem}.png")
    negative = macro.add("negative", "adjust.invert", image=PHOTO)
    switched(
        macro, macro.add("inside", "composite.apply", image=PHOTO, edit=negative, mask=mask), PHOTO
    )
    grey_photo(tmp_path / "p/wide.png", WIDE)
    grey_photo(tmp_path / "p/tall.png", TALL)
    grey_photo(tmp_path / "masks/tall.png", TALL, 255)
    for state in ("written", "unchanged"):
        outcomes = macro.run_all(tmp_path / "p", tmp_path / "out", **options)
        assert [(each.state, each.review.flags) for each in outcomes] == [(state, ())] * 2
        assert all(file.exists() for each in outcomes for file in each.job.files)


def test_a_new_condition_changes_results_and_flags(tmp_path):
    macro = with_condition()
    switched(macro, macro.add("negative", "adjust.invert", image=PHOTO), PHOTO)
    photo = grey_photo(tmp_path / "p/a.png", WIDE)
    macro.approve(photo)
    for text, expected, flags in (("a > b", 100, 0), ("a < b", 155, 1), ("a > 2 * b", 100, 0)):
        [outcome] = macro.set("condition.text", text).run_all(photo, tmp_path / "out")
        assert (level(outcome.job.destination), len(outcome.review.flags)) == (expected, flags)


def test_every_size_takes_the_same_branch():
    macro = with_condition("b > 1500")
    switched(macro, macro.add("negative", "adjust.invert", image=PHOTO), PHOTO)
    photo = np.zeros((20, 2000, 3))
    assert [np.asarray(macro.run(photo, size=size)).mean() for size in (None, 100)] == [1, 1]


def test_the_photo_is_decoded_once_for_the_condition_and_the_branch():
    macro, ran = with_condition(), []
    switched(macro, PHOTO, macro.add("negative", "adjust.invert", image=PHOTO))
    task = DocumentPlanner(macro.document).task("switch", Context(as_photo(np.zeros((4, 6, 3)))))
    Evaluator(Cache(0)).values([task], lambda p: p.state == "done" and ran.append(p.task.node))
    assert ran == ["photo", "facts", "condition", "negative", "switch"]


def test_a_photo_teaches_only_its_own_branch_and_its_lesson_remembers_which(tmp_path):
    macro, branches = with_condition("a > 1000", a="iso"), []
    for name in ("night", "day"):
        stops = macro.add(name, "parameter.auto", image=PHOTO, guess=0.5)
        branches.append(macro.add(f"{name} light", "adjust.exposure", image=PHOTO, stops=stops))
    switched(macro, *branches)
    for tone in (40, 50):
        macro.teach(grey_photo(tmp_path / f"{tone}.jpg", WIDE, tone, iso=3200), {"night": 2})
    macro.teach(grey_photo(tmp_path / "60.jpg", WIDE, 60, iso=3200))
    macro = photograft.load(macro.save(tmp_path / "mine.graft").path)
    assert [len(macro.document.lessons_for(name)) for name in ("night", "day")] == [3, 0]
    # The lessons' copies have no EXIF. Had they taken the other branch, nothing would be at stake.
    pictures = macro.check()[0].trials[0].pictures
    assert macro.evaluator.value(pictures[0]).pixels.mean() > 1.8 * 40 / 255


def test_branches_must_give_the_same_type():
    macro = with_condition()
    with pytest.raises(GraphError, match=r"switch\.otherwise"):
        switched(macro, PHOTO, Socket("condition"))


def test_a_reroute_changes_no_key():
    macro = photograft.new()
    macro.add("sum", "value.expression", a=(number := macro.add("number", "value.number")))
    before = DocumentPlanner(macro.document).task("sum", Context()).key
    macro.set("sum.a", macro.add("dot", "flow.reroute", value=number))
    assert DocumentPlanner(macro.document).task("sum", Context()).key == before


def test_an_edited_photo_sets_only_the_sliders_of_its_branch():
    macro, branches = with_condition(), []
    for name in ("tall", "wide"):
        stops = macro.add(name, "parameter.mean", image=PHOTO, guess=0.0)
        branches.append(macro.add(f"{name} light", "adjust.exposure", image=PHOTO, stops=stops))
    photo = read_photo(sample_photos()["meadow"], 192)
    switched(macro, *branches).teach(photo, after=exposure(photo, -1))
    [lesson] = macro.document.lessons.values()
    assert {n: a.unpack() for n, a in lesson.answers.items()} == pytest.approx(
        {"wide": -1}, abs=0.05
    )
