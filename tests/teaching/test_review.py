"""A result's confidence is an estimate, or is absent."""

import json
from typing import NamedTuple

import numpy as np
import pytest

import photograft
from photograft.arguments import as_photo
from photograft.macro import Macro
from photograft.sdk import Prediction, Socket, learner, node
from photograft.values import Assessment, Image, Mask
from tests import toys
from tests.desk import put_graph, put_photo

GREY = np.full((8, 8, 3), 0.5)


@learner("test.estimating")
class Estimating:
    @staticmethod
    def untaught(guess: float = 0.0, estimate: float = 0.0) -> Prediction[float]:
        return Prediction(guess, estimate)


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


class Doubted(NamedTuple):
    result: Image
    assessment: Assessment


@node("test.doubting")
def doubting(image: Image) -> Doubted:
    return Doubted(image, Assessment(0.2, "may show"))


def test_a_plain_node_is_heard_only_where_it_is_at_work():
    macro = photograft.load("convert")
    macro.add("fill", doubting, image=macro.document.output())
    macro.document = macro.document.keep_to(as_photo(GREY), ["fill"])
    own, other = macro.run(GREY), macro.run(GREY / 2)
    assert (own.confidence, own.flags) == (0.2, ("fill: may show",))
    assert (other.confidence, other.flags) == (None, ())
    assert not macro.approve(GREY).run(GREY).flags


def test_a_selection_that_no_longer_fits_its_frame_is_flagged():
    macro = photograft.new()
    crop = macro.add("crop", "geometry.crop", image=macro.add("photo", "load.photo"))
    macro.add("selection", "select.average", image=crop)
    macro.correct(photo := np.zeros((80, 80, 3)), {"selection": Mask(np.tri(80))})
    assert (macro.run(photo).confidence, macro.run(photo).flags) == (1, ())
    assert "another shape" in macro.set("crop.left", 0.3).run(photo).flags[0]
