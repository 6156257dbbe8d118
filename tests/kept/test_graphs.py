"""Graphs, lessons and exports of every release open whole.

What the user gave is compared exactly. Results may get better, so they only have to stay near.
"""

import hashlib
import io
import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from scipy.spatial import KDTree

import photograft
from photograft.engine.context import WORKING_SIZE, Context
from photograft.errors import GraphError
from photograft.imaging.regions import dilated
from photograft.io.photos.read import PhotoFile
from photograft.teaching.lessons import Packed
from photograft.teaching.planner import DocumentPlanner
from photograft.values import Image, Mask, Strokes
from tests.kept.write_format_1 import PHOTOS, numbers
from tests.support import iou

KEPT = Path(__file__).parent
FILES = sorted(path.relative_to(KEPT).as_posix() for path in KEPT.glob("format-*/*.graft"))
WRONG_WHEN_RELEASED = {"scenery.graft:transfer:bridge", "scenery-export.graft:transfer:bridge"}
"""A stroke across a third of the photo had shrunk to a dot."""
WRONG_WHEN_RELEASED |= {
    f"{file}{kind}.graft:{case}"
    for file, case in (
        ("review", "sky:leaves"),
        ("corrections", "sky:leaves"),
        ("composite", "part:meadow"),
        ("scenery", "markov:bridge"),
    )
    for kind in ("", "-export")
}
"""The sky between the leaves was missed, and the cat was cut out without its ear. The walk went
astray in an open sky, as it still does, and the least change in the scene's labels moves it."""


def written(path):
    """A graph file's JSON and its stored files, read without photograft."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            stored = {name: archive.read(name) for name in archive.namelist()}
        text = stored.pop("graph.json").decode()
        # Of a picture that it reads, an export holds only the pixels, so those stand for the file.
        for name in [name for name in stored if name.endswith(".bin")]:
            with suppress(PIL.UnidentifiedImageError):
                pixels = PIL.Image.open(io.BytesIO(stored[name])).tobytes()
                stored[digest := hashlib.sha256(pixels).hexdigest()] = pixels
                text = text.replace(name, digest)
                del stored[name]
        return json.loads(text), stored
    folder = path.with_suffix(".lessons")
    return json.loads(path.read_bytes()), {f.name: f.read_bytes() for f in folder.glob("*")}


def is_near(value, kept):
    found = numbers(value)
    if isinstance(value, Strokes):  # The brushes are 0.015 and 0.04 wide.
        return np.median(KDTree(kept).query(found)[0]) < 0.02
    if found.shape != kept.shape:
        return False
    if isinstance(value, Mask):
        # Lips here are a few pixels thick, so that another edge would halve a plain IoU.
        grown = (dilated(each > 127, 1) for each in (found, kept))
        return iou(*grown) > 0.7 or not (found.any() or kept.any())
    return np.abs(found.astype(float) - kept).mean() < (4 if isinstance(value, Image) else 0.05)


@pytest.fixture
def saved_again(tmp_path):
    def save(file):
        copy = shutil.copytree((KEPT / file).parent, tmp_path / "copy") / Path(file).name
        photograft.load(copy).save()
        return copy

    return save


@pytest.mark.parametrize("file", FILES)
def test_all_that_the_user_gave_survives_a_save_exactly(file, saved_again, caplog):
    (old, old_files), (new, new_files) = written(KEPT / file), written(saved_again(file))
    assert not caplog.records
    assert {name: new_files.get(name) for name in old_files} == old_files
    for part in ("lessons", "corrections", "models"):
        assert new.get(part) == old.get(part)
    for identity, record in old.get("photos", {}).items():
        for field in ("name", "verdict", "locked"):
            assert new["photos"][identity].get(field) == record.get(field)
    assert new["output"] == old["output"]
    graph = photograft.load(KEPT / file).document.graph
    for name, node in old["nodes"].items():
        kept, inputs = new["nodes"][name], graph[name].type.inputs
        assert node.get("wires", {}).items() <= kept.get("wires", {}).items(), name
        meaningful = {port: raw for port, raw in node.get("settings", {}).items() if port in inputs}
        assert meaningful.items() <= kept.get("settings", {}).items(), name


@pytest.mark.parametrize("file", FILES)
def test_results_stay_near_those_of_the_release(file, saved_again):
    results = np.load((KEPT / file).with_name("results.npz"))
    cases = [case for case in results if case.startswith(f"{Path(file).name}:")]
    assert cases
    for macro in (photograft.load(KEPT / file), photograft.load(saved_again(file))):
        for case in sorted({*cases} - WRONG_WHEN_RELEASED):
            _, node, photo = case.split(":")
            assert is_near(macro.run(PHOTOS / f"{photo}.jpg", node).value, results[case]), case


@pytest.mark.parametrize("file", ["format-1/corrections.graft", "format-2/review.graft"])
def test_lessons_corrections_and_locks_are_the_answers_for_their_photos(file):
    macro, (raw, stored) = photograft.load(KEPT / file), written(KEPT / file)
    entries = (
        e for part in ("lessons", "corrections", "photos") for e in raw.get(part, {}).values()
    )
    given = [
        (entry["name"], learner, answer)
        for entry in entries
        for learner, answer in entry.get("answers", entry.get("locked", {})).items()
    ]
    assert len(given) >= 5
    for name, learner, answer in given:
        context = Context(PhotoFile.at(PHOTOS / name), WORKING_SIZE)
        found = macro.evaluator.value(DocumentPlanner(macro.document).prediction(learner, context))
        if isinstance(answer, dict):
            answer = Packed.from_bytes(stored[answer["file"]]).unpack()
        assert Packed.of(found.answer) == Packed.of(answer), (name, learner)


def test_verdicts_and_private_steps_still_hold(saved_again):
    macro = photograft.load(saved_again("format-2/review.graft"))
    leaves, sunset, cat = (PHOTOS / f"{name}.jpg" for name in ("leaves", "sunset", "cat"))
    for photo, width in ((leaves, 96), (sunset, 128)):
        result = macro.run(photo)
        assert (result.value.shape[1], result.flags) == (width, ())
    assert "rejected in review" in macro.run(cat).flags
    assert macro.set("crop.left", 0.5).run(leaves).flags


def test_a_graph_written_by_hand_for_a_release_opens_although_a_setting_is_retired(tmp_path):
    def load(**settings):
        faces = {"type": "label.face", "wires": {"image": "photo"}, "settings": settings}
        nodes = {"photo": {"type": "load.photo"}, "faces": faces}
        (tmp_path / "a.graft").write_text(json.dumps({"photograft": 2, "nodes": nodes}))
        return photograft.load(tmp_path / "a.graft").document.graph["faces"]

    assert load(thorough=True).settings == {}
    with pytest.raises(GraphError, match="thorrough"):
        load(thorrough=True)
