"""Writes the files in format-2/, and the results that they give. Run it with commit b4f9fa4.

It shows how the files came about. They are never written again: they stand for what users stored.
The photos are those of format-1/.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image

import photograft
from photograft.arguments import as_photo
from photograft.teaching.planner import DocumentPlanner
from photograft.teaching.verdicts import judged
from photograft.values.prompts import Prompt, Prompts
from tests.kept import write_format_1 as first
from tests.kept.write_format_1 import PHOTOS, SCENES, numbers, sky

KEPT = Path(__file__).with_name("format-2")
SKETCH = first.KEPT / "sketch.png"


def call(*arguments):
    command = [sys.executable, "-m", "photograft", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def review():
    """Corrections, both verdicts, the locks of an approval, and a crop of one photo alone."""
    macro, nodes, photos = first.corrections()
    macro.add("crop", "geometry.crop", image=macro.document.output(), left=0.25)
    macro.document = macro.document.keep_to(as_photo(PHOTOS / "leaves.jpg"), ["crop"])
    for name, verdict in (("sunset", "approved"), ("leaves", "approved"), ("cat", "rejected")):
        photo, planner = as_photo(PHOTOS / f"{name}.jpg"), DocumentPlanner(macro.document)
        record = judged(planner, photo, verdict, macro.evaluator)
        macro.document = macro.document.with_records({photo.identity: record})
    macro.teach(PHOTOS / "rocket.jpg", {"gamma": 1.5})  # The locks hold against it.
    return macro, [*nodes, "crop"], [*photos, "sunset"]


def learned():
    """The sky is darkened, and the whole is warmed."""
    with tempfile.TemporaryDirectory() as edited:
        for name in SCENES:
            pixels = np.asarray(PIL.Image.open(PHOTOS / f"{name}.jpg")) / 255
            pixels = pixels ** (1 + 0.7 * sky(name)[..., None] / 255) * (1, 0.94, 0.85)
            PIL.Image.fromarray(np.rint(pixels * 255).astype(np.uint8)).save(f"{edited}/{name}.png")
        originals = [PHOTOS / f"{name}.jpg" for name in SCENES]
        call("learn", *originals, "--after", edited, "-o", f"{edited}/learned.graft")
        macro = photograft.load(f"{edited}/learned.graft")
    return macro, [str(macro.document.output())], ["bridge", "meadow"]


def composite():
    """A cat, cut out by a click and blended into each photo."""
    shutil.copy(PHOTOS / "cat.jpg", KEPT)
    macro = photograft.new()
    photo, cat = macro.add("photo", "load.photo"), macro.add("cat", "load.image")
    macro.set("cat.path", KEPT / "cat.jpg")
    macro.document = macro.document.include("part", photograft.load("parts/part").document)
    macro.document = macro.document.edit(lambda graph: graph.with_output("part"))
    settings = {"image": photo, "part": cat, "x": 0.4, "y": 0.6, "size": 0.5, "shadow": 0.5}
    for port, value in settings.items():
        macro.set(f"part.{port}", value)
    macro.set("part.prompts", Prompts((Prompt("click", ((0.5, 0.5),)),)))
    return macro, ["part"], ["meadow"]


def write_graphs():
    results = {}
    builders = (first.selections, first.faces, first.scenery, first.sliders)
    for build in (*builders, review, learned, composite):
        macro, nodes, photos = build()
        macro.save(KEPT / f"{build.__name__}.graft")
        macro.export(KEPT / f"{build.__name__}-export.graft")
        for file in (f"{build.__name__}.graft", f"{build.__name__}-export.graft"):
            opened = photograft.load(KEPT / file)
            for node in (node for node in nodes if node in opened.document.flat.nodes):
                for photo in photos:
                    value = opened.run(PHOTOS / f"{photo}.jpg", node).value
                    results[f"{file}:{node}:{photo}"] = numbers(value)
    np.savez_compressed(KEPT / "results.npz", **results)
    for lock in KEPT.glob(".*.lock"):
        lock.unlink()


def write_index():
    library = shutil.copytree(PHOTOS, Path(tempfile.gettempdir(), "photos"))
    with tempfile.TemporaryDirectory() as index:
        call("index", library, "-o", index)
        found = {}
        for method in ("deep", "shog"):
            said = json.loads(call("search", index, SKETCH, "--json", "--method", method))
            found[method] = [
                {"photo": Path(each["path"]).name, "score": each["score"], "box": each["box"]}
                for each in said["matches"]
            ]
        shutil.make_archive(KEPT / "index", "zip", index)
    shutil.rmtree(library)
    (KEPT / "matches.json").write_text(json.dumps(found) + "\n")


if __name__ == "__main__":
    KEPT.mkdir()
    write_graphs()
    write_index()
