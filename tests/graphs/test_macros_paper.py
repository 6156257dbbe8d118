"""The macros paper's pipeline as graphs: each stage is a node that a plug-in can replace."""

from collections.abc import Sequence

import numpy as np
import pytest

import photograft
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.sdk import Prediction, WorkingImage, learner, node, read_photo
from photograft.values import Features, Image, Labels, Mask, Region, Stroke, Strokes
from photograft_nodes.parameters.base import SliderLearner
from photograft_nodes.select.base import Selector
from photograft_nodes.strokes.base import StrokeLearner
from photograft_nodes.strokes.scenery import around
from tests.portraits import PORTRAIT, turned

STREAM = read_photo(sample_photos()["stream"], 160)


@node("label.dark")
def dark(image: WorkingImage) -> Labels:
    return Labels((Region("dark", (image.lab()[..., 0] < 15).astype(np.float32)),))


@node("features.greenness")
def greenness(image: WorkingImage) -> Features:
    green = image.lab()[..., 1:2]
    return Features({"colour": green, "offset/down": np.linspace(0, 1, 9)[:, None, None]})


@learner("select.first")
class FirstSelection(Selector):
    @staticmethod
    def examples(answer: Mask) -> Mask:
        return answer

    @staticmethod
    def fit(examples: Sequence[Mask]) -> Mask:
        return examples[0]

    @staticmethod
    def predict(model: Mask) -> Prediction[Mask]:
        return Prediction(model, 0.5)


@learner("strokes.first")
class FirstStrokes(StrokeLearner):
    @staticmethod
    def examples(answer: Strokes) -> Strokes:
        return answer

    @staticmethod
    def fit(examples: Sequence[Strokes]) -> Strokes:
        return examples[0]

    @staticmethod
    def predict(model: Strokes) -> Prediction[Strokes]:
        return Prediction(model, 0.5)


@learner("parameter.least")
class Least(SliderLearner):
    @staticmethod
    def fit(examples: Sequence[dict]) -> float:
        return min(each["answer"] for each in examples)

    @staticmethod
    def predict(model: float) -> Prediction[float]:
        return Prediction(model, 0.5)


def exposed(gain):
    return Image(np.round(STREAM.pixels * gain * 255).clip(0, 255) / 255)


@pytest.fixture(scope="module")
def waterfall():
    """Taught on one stream at several exposures: the lighter it is, the more opaque the blur."""
    macro = photograft.load("paper-waterfall").set("deep_features.patches", 100)
    falls = STREAM.lab()[..., 0] > 55
    spill = Strokes((Stroke(((0.45, 0.6), (0.55, 0.6)), 0.08),))
    for gain in (0.8, 0.9, 1.0, 1.1, 1.2):
        macro.teach(exposed(gain), {"falls": falls, "opacity": gain - 0.3})
    macro.teach(exposed(1.0), {"falls": falls, "opacity": 0.7, "spill": spill})
    trial = Image(np.roll(exposed(1.15).pixels, 6, axis=1))
    return macro.document, trial, macro.run(trial).value.pixels


@pytest.mark.parametrize(
    ("stage", "plug_in"),
    [
        ("scene", dark),
        ("pixel_features", greenness),
        ("stroke_features", greenness),
        ("region_features", greenness),
        ("falls", FirstSelection),
        ("spill", FirstStrokes),
        ("opacity", Least),
    ],
)
def test_a_plug_in_in_place_of_any_stage_changes_the_result(waterfall, stage, plug_in):
    document, trial, before = waterfall
    macro = Macro(document).swap(stage, plug_in)
    assert macro.document.lessons_for("spill") and macro.document.lessons_for("falls")
    assert np.abs(macro.run(trial).value.pixels - before).max() > 0.02


def test_lars_goes_beyond_its_lessons_only_as_in_the_paper(waterfall):
    macro, photo = Macro(waterfall[0]), exposed(0.7)
    assert macro.run(photo, "opacity").value < 0.48
    assert macro.set("opacity.clamp", True).run(photo, "opacity").value == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("graph", "warp"), [("paper-waterfall", ""), ("smooth-waterfall", "warp/")]
)
def test_the_waterfall_has_the_papers_brush_and_warp(graph, warp):
    falls = np.zeros(STREAM.shape, bool)
    falls[30:80, 60:100] = True
    macro = photograft.load(graph).correct(STREAM, {"falls": falls})
    plain = macro.run(STREAM).value.pixels
    macro.set(f"{warp}bottom_right_x", 0.2)
    assert np.abs(macro.run(STREAM).value.pixels - plain)[falls].mean() > 0.01
    over_all = Strokes((Stroke(((0.5, 0.5),), 2.0),))
    brushed = macro.set(f"{warp}bottom_right_x", 0.0).correct(STREAM, {"spill": over_all})
    assert np.abs(plain - STREAM.pixels).max() > 0.1
    assert np.abs(brushed.run(STREAM).value.pixels - STREAM.pixels).max() < 0.005


def test_the_guessed_strokes_run_round_the_selection_and_not_along_the_border():
    falls = np.zeros((120, 160), np.float32)
    falls[:, 70:90] = 1
    strokes = around(Mask(falls), gap=0.01, diameter=0.08).strokes
    columns = sorted(
        np.unique(np.round(s.in_pixels(falls.shape)[0][2:-2, 0])).tolist() for s in strokes
    )
    assert columns == [[60], [99]]


def test_the_papers_lip_gloss_is_learned_from_its_own_guesses():
    macro, (photo, _) = photograft.load("paper-macro"), turned(0, 1.05)
    macro.set("deep_features.patches", 100)
    lips, gloss = (
        macro.run(photo, name).value.coverage > 0.5 for name in ("selection", "highlight")
    )
    macro.teach(PORTRAIT)
    selected = macro.run(photo, "selection").value.coverage
    assert selected[lips].mean() > 0.9 and selected.mean() < 0.05
    assert macro.run(photo, "highlight").value.coverage[gloss].mean() > 0.3
