"""A result's confidence is an estimate, or is absent."""

import json
from typing import NamedTuple

import numpy as np
import pytest

import photograft
from photograft.macro import Macro, as_photo
from photograft.sdk import Prediction, Socket, learner, node
from photograft.teaching.lessons import PhotoRecord
from photograft.values import Assessment, Image, Mask
from tests import toys
from tests.desk import put_graph, put_photo

GREY = np.full((8, 8, 3), 0.5)


@learner("test.estimating")
class Estimating:
    @staticmethod
    def untaught(guess: float = 0.0, estimate: float = 0.0) -> Prediction[float]:
        return Prediction(guess, estimate)


class Assessed(NamedTuple):
    result: Image
    assessment: Assessment


@node("test.assessing")
def assessing(image: Image) -> Assessed:
    return Assessed(image, Assessment(0.2, "dark") if image.pixels.max() < 0.3 else Assessment())


def test_a_plain_node_flags_a_photo_until_it_is_approved():
    macro = photograft.new()
    macro.add("step", assessing, image=macro.add("photo", "load.photo"))
    assert (macro.run(GREY).confidence, macro.run(GREY).flags) == (None, ())
    assert (macro.run(GREY / 2).confidence, macro.run(GREY / 2).flags) == (0.2, ("step: dark",))
    approved = {as_photo(GREY / 2).identity: PhotoRecord("dark", verdict="approved")}
    macro.document = macro.document.with_records(approved)
    assert "step: dark" not in macro.run(GREY / 2).flags


def test_the_json_and_the_report_say_that_nothing_was_estimated(cli, tmp_path):
    graph, photo = put_graph(tmp_path / "mine.graft"), put_photo(tmp_path / "a.png")
    report = tmp_path / "report.html"
    call = cli("run", graph, photo, "-o", tmp_path / "out", "--json", "--report", report)
    assert json.loads(call.out)["photos"][0]["confidence"] is None
    assert "confidence not estimated" in report.read_text()


def test_a_copied_selection_claims_no_confidence():
    macro = photograft.new()
    macro.add("copy", "select.average", image=macro.add("photo", "load.photo"))
    macro.teach(GREY, {"copy": Mask(np.tri(8))})
    assert (macro.run(GREY).confidence, macro.run(GREY / 2).confidence) == (1, None)


def test_a_result_has_the_lowest_estimate_that_was_made():
    macro = photograft.new()
    unknown = macro.add("unknown", "parameter.mean", image=macro.add("photo", "load.photo"))
    low = macro.add("low", Estimating, guess=unknown, estimate=0.3)
    macro.add("high", Estimating, guess=low, estimate=0.8)
    assert macro.run(GREY).confidence == 0.3
    assert macro.correct(GREY, {"low": 1}).run(GREY).confidence == 0.8
    assert macro.correct(GREY, {"high": 1}).run(GREY).confidence is None
    assert macro.correct(GREY, {"unknown": 1}).run(GREY).confidence == 1


def test_an_input_that_is_wired_to_an_absent_confidence_keeps_its_default():
    macro = Macro()
    macro.add("slider", "parameter.mean", image=macro.add("photo", "load.photo"))
    macro.add("product", toys.multiply, a=Socket("slider", "confidence"), b=3)
    assert macro.run(GREY).value == pytest.approx(3)
