"""Comparisons whose scores can be worked out by hand."""

import csv
import json
from pathlib import Path
from statistics import fmean, stdev

import cv2
import numpy as np
import PIL.Image
import pytest
from skimage.color import rgb2lab
from sklearn.metrics import average_precision_score

import photograft
from photograft.batch.truth import average_precision
from photograft.errors import PhotograftError
from photograft.sdk import CurrentPhoto, Prediction, Socket, installed, learner, node
from photograft.teaching.alternatives import alternatives
from photograft.values import Backbone, Image, Mask, Match, Matches, Stroke, Strokes
from tests.nodes.select.stand_ins import MeanColour, colour_backbone

RAMP = np.tile((np.arange(100) + 0.5) / 100, (4, 1))
EDGES = {"a": 0.2, "b": 0.4, "c": 0.8}
"""Each photo's truth is the columns left of its edge."""


@node("toy.left_of")
def left_of(image: Image, edge: float = 0.5, note: str = "") -> Mask:
    return Mask(edge > RAMP)


@node("toy.cut_out")
def cut_out(image: Image, mask: Mask) -> Image:
    return image.changed(alpha=mask.coverage)


@learner("toy.widest")
class Widest:
    @staticmethod
    def untaught(image: Image) -> Prediction[Mask]:
        return Prediction(Mask.empty(image.shape), 0.0)

    @staticmethod
    def examples(answer: Mask) -> float:
        return float(answer.coverage.mean())

    @staticmethod
    def fit(examples: list[float], extra: float = 0.0) -> float:
        return max(examples) + extra

    @staticmethod
    def predict(model: float, image: Image) -> Prediction[Mask]:
        return Prediction(left_of(image, model), 1.0)


@node("toy.search")
def search(query: CurrentPhoto, order: str = "abc") -> Matches:
    return Matches(tuple(Match(name, str(Path(f"photos/{name}.png").resolve())) for name in order))


def save(name, array):
    Path(name).parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(np.uint8(array)).save(name)


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind in (left_of, Widest, search):
        monkeypatch.setitem(installed().types, kind.__node_type__.name, kind.__node_type__)
    for number, (name, edge) in enumerate(EDGES.items()):
        save(f"photos/{name}.png", np.full((4, 100, 3), 50 * number))
        save(f"masks/{name}.png", 255 * (edge > RAMP))


def graph(kind, lessons=""):
    macro = photograft.new()
    macro.add("mask", kind, image=macro.add("photo", "load.photo"))
    for name in lessons:
        macro.teach(f"photos/{name}.png", {"mask": "masks/{stem}.png"})
    return macro


def overlaps(edge):
    return [min(edge, truth) / max(edge, truth) for truth in EDGES.values()]


def values(found, name, lessons):
    return [score.value for score in found.scores[name][lessons]]


def test_a_sweep_on_a_test_set_gives_rows_spread_and_a_plot(cli):
    graph(left_of).save("g.graft")
    arguments = "compare g.graft --sweep mask.edge=0.4,0.8 --test photos --truth masks/{stem}.png"
    call = cli(*arguments.split(), "--csv", "rows.csv", "--plot", "boxes.svg")
    rows = list(csv.DictReader(Path("rows.csv").read_text().splitlines()))
    assert [(row["mask.edge"], Path(row["photo"]).stem) for row in rows] == [
        (edge, name) for edge in ("0.4", "0.8") for name in "abc"
    ]
    assert [float(row["IoU"]) for row in rows] == pytest.approx(overlaps(0.4) + overlaps(0.8))
    mean, spread = fmean(overlaps(0.8)), stdev(overlaps(0.8))
    assert f"mask.edge=0.8 {mean:.3f} ± {spread:.3f}" in " ".join(call.out.split())
    assert "mask.edge=0.8" in Path("boxes.svg").read_text()
    last = json.loads(cli(*arguments.split(), "--json").out)["scores"][-1]
    assert (last["mean"], last["sd"], last["photos"]) == pytest.approx((mean, spread, 3))


def test_lessons_are_held_out_and_a_setting_is_swept_only_where_it_exists():
    macro = graph(Widest, "abc")
    found = macro.compare({"mask": [Widest, left_of]}, sweeps={"mask.extra": np.array([0, 0.2])})
    plain, wider = "toy.widest + mask.extra=0.0", "toy.widest + mask.extra=0.2"
    assert [*found.curves] == [plain, wider, "toy.left_of", "averaged macro"]
    assert sorted(values(found, plain, 2)) == pytest.approx([0.2 / 0.8, 0.4 / 0.8, 0.4 / 0.8])
    assert sorted(values(found, wider, 2)) == pytest.approx([0.2, 0.4, 0.6 / 0.8])
    assert sorted(values(found, "toy.left_of", 2)) == pytest.approx(sorted(overlaps(0.5)))


def test_an_alternative_cannot_gain_by_changing_the_truth():
    macro = graph(Widest, "abc")
    macro.add("faded", "mask.levels", mask=Socket("mask"))
    found = macro.compare(sweeps={"faded.opacity": [0, 1]})
    assert found.curves["faded.opacity=0"][2].value == 0 < found.curves["faded.opacity=1"][2].value


def test_a_test_set_is_scored_untaught_and_taught_and_never_from_its_corrections():
    macro = graph(Widest, "ab").correct("photos/c.png", {"mask": "masks/c.png"})
    [curve] = macro.compare(test="photos/c.png", truth="masks").curves.values()
    assert (curve[0].value, curve[2].value) == (0, 0.5) and curve[1].value in (0.25, 0.5)
    with pytest.raises(PhotograftError, match=r"a\.png is a lesson"):
        macro.compare(test="photos", truth="masks")


def test_a_cut_out_is_scored_by_its_alpha_and_not_where_the_truth_is_grey():
    macro = graph(left_of)
    macro.add("cut", cut_out, image=Socket("photo"), mask=Socket("mask"))
    truth = np.select([RAMP < 0.3, RAMP < 0.4], [255, 128], 0).astype(np.uint8)
    for name in ("cut", "mask"):
        [row] = macro.compare(test=[("photos/a.png", truth)], node=name).rows
        assert row.score.value == pytest.approx(0.3 / 0.4)


def test_a_picture_is_scored_by_its_colour_difference_from_the_edited_photo():
    save("edited/b.png", np.full((4, 100, 3), 150))
    [row] = photograft.load("convert").compare(test="photos/b.png", truth="edited").rows
    before, after = (rgb2lab(np.full(3, level / 255))[0] for level in (50, 150))
    assert row.score.value == pytest.approx(after - before, abs=0.3)


def test_strokes_are_scored_by_their_miss_in_brush_widths():
    @node("toy.level")
    def level(y: float = 0.5) -> Strokes:
        return Strokes((Stroke(((0.1, y), (0.9, y)), 0.1),))

    Path("s.json").write_text('{"strokes": [{"points": [[10, 20], [89, 20]], "diameter": 10}]}')
    macro = photograft.new()
    macro.add("line", level)
    found = macro.compare(
        sweeps={"line.y": [0.205, 0.405]}, test=[(np.zeros((100, 100)), "s.json")]
    )
    assert [row.score.value for row in found.rows] == pytest.approx([0, 2], abs=0.05)


def test_a_search_is_scored_against_categories_or_against_named_photos(cli):
    macro = photograft.new()
    macro.add("rank", search)
    macro.save("g.graft")
    save("sketches/b.png", np.full((4, 100), 255))
    Path("truth.csv").write_text("file,category\nsketches/b.png,x\nphotos/a.png,x\nphotos/c.png,x")
    for truth, expected in [("truth.csv", [(1 + 2 / 3) / 2, 1]), ("photos", [1 / 2, 1 / 3])]:
        arguments = "compare g.graft --sweep rank.order=abc,cab --test sketches --json --truth"
        scores = json.loads(cli(*arguments.split(), truth).out)["scores"]
        assert [each["mean"] for each in scores] == pytest.approx(expected)


def test_each_alternative_of_a_search_gets_an_index_of_its_own():
    for number, corners in enumerate((3, 4, 5, 6, 8, 40)):
        turns = np.arange(corners) * 2 * np.pi / corners
        outline = [np.int32(64 + 50 * np.c_[np.cos(turns), np.sin(turns)])]
        paper = np.full((128, 128, 3), 255, np.uint8)
        save(f"library/{number}.png", cv2.fillPoly(paper.copy(), outline, (40, 40, 40)))
        save(f"sketches/{number}.png", cv2.polylines(paper, outline, True, (0, 0, 0), 2))
    found = photograft.load("paper-search").compare(
        sweeps={"vocabulary.words": [2, 100]}, test="sketches", truth="library", library="library"
    )
    too_few, enough = (curve[0].value for curve in found.curves.values())
    assert enough > max(0.8, too_few + 0.1)


def test_average_precision_agrees_with_scikit_learn(tmp_path):
    files, right = [tmp_path / str(n) for n in range(20)], np.random.default_rng(0).random(20) < 0.4
    found = Matches(tuple(Match("", str(file)) for file in files))
    expected = average_precision_score(right, -np.arange(20))
    assert average_precision(found, set(np.compress(right, files))) == pytest.approx(expected)


def test_a_setting_that_cannot_matter_is_said_to_be_so(cli):
    macro = graph(left_of)
    macro.add("unused", "value.number")
    macro.set_output("mask").save("g.graft")
    test_set = "--test", "photos/a.png", "--truth", "masks"
    assert "do not lead" in cli("compare", "g.graft", "--sweep", "unused.value=1,2", *test_set).err
    assert not cli("compare", "g.graft", "--sweep", "mask.edge=0.1,0.2", *test_set).err


def test_values_may_hold_commas_and_stay_text_in_the_table(cli):
    graph(left_of).save("g.graft")
    sweeps = "--sweep", 'mask.note="a, b",[1, 2]', "--sweep", "mask.note==1+1,$x^$"
    outputs = "--csv", "rows.csv", "--plot", "plot.png"
    cli("compare", "g.graft", *sweeps, "--test", "photos/a.png", "--truth", "masks", *outputs)
    rows = csv.DictReader(Path("rows.csv").read_text().splitlines())
    assert [row["mask.note"] for row in rows] == ["a, b", "[1, 2]", "'=1+1", "$x^$"]
    assert PIL.Image.open("plot.png").width > 400


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--sweep mask.edge=0.1,0.2", "--test and --truth"),
        ("--test photos", "--test and --truth"),
        ("--test photos --truth masks --sweep mask.edgy=1", "Did you mean 'edge'"),
        ("--test photos --truth masks --sweep mask.edge=0.1,wide", "a number such as"),
        ("--test photos --truth gone/{stem}.png", "no truth for"),
        ("--test photos --truth masks --library photos", "this one does not"),
        ("--test photos --truth masks --plot masks/a.png --overwrite", "not from a comparison"),
        ("--test photos --truth masks --csv spare.jpg --overwrite", "not from a comparison"),
        ("--test photos --truth masks --csv g.graft --overwrite", "one of the originals"),
    ],
)
def test_a_wrong_call_says_why(cli, arguments, message):
    graph(left_of).save("g.graft")
    PIL.Image.new("RGB", (4, 4)).save("spare.jpg")
    call = cli("compare", "g.graft", *arguments.split())
    assert call.status == 2 and message in call.err


@learner("toy.reddest")
class Reddest:
    @staticmethod
    def untaught(image: Image, backbone: Backbone | None = None) -> Prediction[Mask]:
        return Prediction(Mask(backbone.width / 10 > RAMP))


@node("backbone.wide")
def wide(width: int = 2) -> Backbone:
    return MeanColour("wide", width, 8)


@pytest.mark.parametrize("target", ["mask.backbone", "backbone"])
def test_a_backbone_that_is_not_wired_can_be_swapped_and_its_settings_swept(target):
    macro = photograft.new()
    macro.add("mask", Reddest, image=macro.add("photo", "load.photo"))
    found = macro.compare(
        {target: [colour_backbone, wide]},
        sweeps={"backbone.width": [4, 8]},
        test=[(np.zeros((4, 100, 3)), RAMP < 0.4)],
    )
    assert {name: curve[0].value for name, curve in found.curves.items()} == pytest.approx(
        {
            "backbone.colour": 3 / 4,
            "backbone.wide + backbone.width=4": 1,
            "backbone.wide + backbone.width=8": 1 / 2,
        }
    )
    assert "backbone" not in macro.document.graph.nodes


def swapped(graph, **swaps):
    kinds = {
        target.replace("_", "."): [installed()[name] for name in names]
        for target, names in swaps.items()
    }
    return alternatives(photograft.load(graph).document, kinds, {})


def test_no_backbone_is_compared_for_a_learner_that_has_none():
    learners, backbones = ["select.deep", "select.bayes"], ["backbone.dinov2", "backbone.siglip"]
    found = swapped("select", selection=learners, selection_backbone=backbones)
    assert [each.name for each in found] == [
        "select.deep + backbone.dinov2",
        "select.deep + backbone.siglip",
        "select.bayes",
    ]


def test_a_labeler_that_takes_the_place_of_a_merge_gets_the_photo():
    [found] = swapped("select", selection_labels=["label.face"])
    assert found.document.flat["labels"].wires["image"].node == "photo"
