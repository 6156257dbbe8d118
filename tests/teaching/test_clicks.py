import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.arguments import as_photo
from photograft.drawing.painted import painted_answer
from photograft.engine.registry import installed
from photograft.values import Image, Mask, MaskStroke, Stroke
from tests.nodes.select.stand_ins import colour_segmenter

pytestmark = pytest.mark.usefixtures("scratch_folder")


@pytest.fixture
def selected(cli, monkeypatch):
    """Runs `correct` on three stripes, and says which of them are then selected."""
    kind = colour_segmenter.__node_type__
    monkeypatch.setitem(installed().types, kind.name, kind)
    PIL.Image.fromarray(np.uint8(255 * np.eye(3)[None]).repeat(90, 0).repeat(50, 1)).save("a.png")
    macro = photograft.new()
    photo, segmenter = macro.add("photo", "load.photo"), macro.add("segmenter", colour_segmenter)
    macro.add("thing", "select.deep", image=photo, segmenter=segmenter)
    macro.save("mine.graft")

    def correct(*options):
        call = cli("correct", "mine.graft", "a.png", *options)
        mask = np.asarray(photograft.load("mine.graft").run("a.png"))
        return call.err or mask[45, 25::50].round().tolist()

    return correct


def test_clicks_add_and_take_away_things_one_command_after_another(selected):
    assert selected("--click", "thing=20,40", "--click", "thing=0.9,0.5") == [1, 0, 1]
    PIL.Image.fromarray(np.uint8([[255, 0, 255]]).repeat(90, 0).repeat(50, 1)).save("mask.png")
    assert selected("--answer", "thing=mask.png", "--erase", "thing=25,60") == [0, 0, 1]
    assert selected("--undo", "thing") == [0, 0, 0]


def test_a_click_keeps_the_strokes_that_were_painted(selected):
    dab = MaskStroke(Stroke(((0.5, 0.5),), 0.1), "brush", 1.0)
    answer = painted_answer(Mask.empty((1, 1)), [dab], Image(np.zeros((90, 150, 3), np.float32)))
    macro = photograft.load("mine.graft")
    macro.document = macro.document.correct(as_photo("a.png"), "thing", answer)
    macro.save("mine.graft")
    assert selected("--click", "thing=20,40") == [1, 1, 0]
    kept = photograft.load("mine.graft").document.given(as_photo("a.png"), "thing").unpack()
    assert [each.stroke.points for each in kept.painted] == [dab.stroke.points]


def test_a_wrong_click_is_explained(selected):
    assert "outside a.png" in selected("--click", "thing=151,40")
    assert "NODE=X,Y" in selected("--click", "20,40")
    assert "no learner 'photo'" in selected("--click", "photo=20,40")
