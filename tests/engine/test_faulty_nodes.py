"""A node's fault names the node and its line, on a photo of any size and in any process."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from threading import Event

import numpy as np
import PIL.Image
import pytest

import photograft
from photograft.arguments import as_photo
from photograft.batch.run import Batch
from photograft.engine.context import Context
from photograft.errors import PhotograftError
from photograft.macro import Macro
from photograft.sdk import Cancelled, Prediction, learner, node
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Image
from tests.engine import faulty_plugin
from tests.support import noise

SOURCE = Path(faulty_plugin.__file__)
LINE = next(n for n, text in enumerate(SOURCE.read_text().split("\n"), 1) if "faulty line" in text)
SMALL, LARGE = np.zeros((30, 40, 3), np.uint8), np.zeros((1600, 2000, 3), np.uint8)


def chain(*kinds):
    macro = Macro()
    image = macro.add("photo", "load.photo")
    for name, kind in zip(("culprit", "next"), kinds, strict=False):
        image = macro.add(name, kind, image=image)
    return macro


def photograft_with_plugin(folder, *arguments):
    (folder / "plugins").mkdir(exist_ok=True)
    shutil.copy(SOURCE, folder / "plugins")
    command = [sys.executable, "-m", "photograft", "--plugins", "plugins", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("photo", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("after", [(), ("adjust.invert",), ("geometry.flip",)], ids=str)
@pytest.mark.parametrize("kind", [faulty_plugin.at_once, faulty_plugin.in_bands])
def test_a_fault_names_the_node_and_its_line(photo, after, kind, tmp_path):
    with pytest.raises(PhotograftError) as raised:
        chain(kind, *after).run(photo).save(tmp_path / "result.jpg")
    assert str(raised.value).startswith("Node 'culprit': IndexError")
    assert str(raised.value).endswith(f"({SOURCE}, line {LINE})")


def test_a_fault_in_a_shared_table_names_its_own_node():
    @node("test.faulty_colours")
    def faulty(image: Image) -> Image:
        return image.mapped(lambda pixels: pixels[..., 3], continuous=True)

    macro = chain(faulty, "adjust.vibrance").set("next.amount", 0.5)
    with pytest.raises(PhotograftError, match="Node 'culprit': IndexError"):
        np.asarray(macro.run(LARGE))


@pytest.mark.parametrize(
    ("photo", "said"),
    [(SMALL, "Node 'culprit': Some pixels"), (LARGE, "Some pixels")],
    ids=["small", "large"],
)
def test_a_result_with_nan_is_not_written(photo, said, tmp_path):
    @node("test.undefined")
    def undefined(image: Image) -> Image:
        return image.mapped(lambda pixels: np.where(pixels == 0, np.nan, pixels))

    with pytest.raises(PhotograftError, match=f"{said} of the result are NaN"):
        chain(undefined).run(photo).save(tmp_path / "result.jpg")
    assert not list(tmp_path.iterdir())


def answering(predict):
    @learner("test.answering")
    class Answering:
        @staticmethod
        def untaught(image: Image) -> Prediction[Image]:
            return predict(image)

    return chain(Answering)


@pytest.mark.parametrize(
    ("predict", "said"),
    [
        (lambda image: image, "returned Image, but declares Prediction"),
        (lambda image: Prediction(image.pixels), "returned ndarray, but declares Image"),
        (lambda image: Prediction(image, 87), "a confidence is from 0 to 1, not 87"),
    ],
)
def test_a_wrong_prediction_is_blamed_on_its_learner(predict, said):
    with pytest.raises(PhotograftError, match=f"Node 'culprit': .*{said}"):
        answering(predict).run(SMALL)


def test_a_confidence_may_be_one_of_numpys_numbers(tmp_path):
    PIL.Image.fromarray(SMALL).save(photo := tmp_path / "a.png")
    macro = answering(lambda image: Prediction(image, np.float32(0.5)))
    [outcome] = macro.run_all([photo], tmp_path / "out")
    assert (outcome.state, outcome.review.confidence) == ("written", 0.5)


def test_bands_of_the_wrong_shape_are_blamed_on_their_maker():
    with pytest.raises(PhotograftError, match="Node 'culprit': ValueError"):
        chain(faulty_plugin.two_channels, "geometry.flip").run(LARGE)


def test_a_listener_hears_that_the_maker_failed_and_not_the_reader():
    macro, states = chain(faulty_plugin.in_bands, "geometry.flip"), {}
    task = DocumentPlanner(macro.document).task("next", Context(as_photo(LARGE)))
    macro.evaluator.outcomes([task], lambda each: states.update({each.task.node: each.state}))
    assert (states["culprit"], states["next"]) == ("failed", "blocked")


@pytest.mark.parametrize("after", [(), ("geometry.flip",)], ids=["in encoding", "in a later node"])
def test_drawing_a_large_photo_can_be_cancelled(tmp_path, after):
    cancel, drawn = Event(), []

    @node("test.cancelling")
    def cancelling(image: Image) -> Image:
        def recolour(pixels):
            if pixels.shape[1] == LARGE.shape[1]:
                drawn.append(len(pixels))
                cancel.set()
            return pixels

        return image.mapped(recolour)

    PIL.Image.fromarray(LARGE).save(tmp_path / "large.jpg")
    macro = chain(cancelling, *after)
    batch = Batch(macro.document, [tmp_path / "large.jpg"], tmp_path / "out")
    with pytest.raises(Cancelled):
        list(batch.run(macro.evaluator, cancel))
    assert 0 < sum(drawn) < len(LARGE) / 2 and not list(tmp_path.glob("out/*.jpg"))


@pytest.mark.parametrize("workers", ["0", "1"])
def test_json_stays_clean_and_faults_have_their_lines(tmp_path, workers):
    PIL.Image.fromarray(LARGE).save(tmp_path / "large.jpg")
    chain(faulty_plugin.in_bands, faulty_plugin.talkative).save(tmp_path / "g.graft")
    (plugins := tmp_path / "plugins").mkdir()
    (plugins / "typo.py").write_text("\n\ndef (:\n")
    (plugins / "missing.py").write_text("import json\njson.loads('{')\n")
    call = photograft_with_plugin(
        tmp_path, "run", "g.graft", "large.jpg", "-o", "out", "--json", "--workers", workers
    )
    [photo] = json.loads(call.stdout)["photos"]
    assert "Node 'culprit': IndexError" in photo["error"]
    assert f"{plugins / SOURCE.name}, line {LINE}" in photo["error"]
    assert "from Python" in call.stderr and "from the system" in call.stderr
    assert "typo.py, line 3" in call.stderr and "missing.py, line 2" in call.stderr


@pytest.mark.parametrize("swallows", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        ("run", "g.graft", "0.png", "-o", "out"),
        ("teach", "g.graft", "0.png", "--answer", "amount=0.2"),
        ("check", "g.graft"),
        ("compare", "g.graft", "--swap", "amount=faulty.interrupted"),
        ("export", "g.graft", "-o", "shared.graft"),
    ],
    ids=lambda command: command[0],
)
def test_ctrl_c_while_learning_gives_130(cli, tmp_path, monkeypatch, command, swallows):
    """With a cache in common, so a model that was cut short and kept would fail the next case."""
    monkeypatch.chdir(tmp_path)
    kind = faulty_plugin.Interrupted
    monkeypatch.setitem(photograft.sdk.installed().types, "faulty.interrupted", kind.__node_type__)
    macro = Macro()
    photo = macro.add("photo", "load.photo")
    amount = macro.add("amount", kind, image=photo, swallows=swallows)
    macro.add("result", "adjust.exposure", image=photo, stops=amount)
    for seed in range(3):
        PIL.Image.fromarray(noise(seed=seed).srgb_bytes()).save(f"{seed}.png")
    for seed in (1, 2):
        macro.teach(f"{seed}.png", {"amount": 0.1 * seed})
    macro.save("g.graft")
    assert cli(*command).status == 130
