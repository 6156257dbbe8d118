"""Writes the files in format-1/, and the results that they give. Run it with commit 1fc2fac.

It shows how the files came about. They are never written again: they stand for what users stored.
The photos are small copies of the samples, whose credits are in src/photograft/samples/CREDITS.md.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

import photograft
from photograft.samples import FOLDER, sample_photos
from photograft.values import Colour, Curve, Labels, Region, Stroke, Strokes

KEPT = Path(__file__).with_name("format-1")
PHOTOS = KEPT / "photos"
SCENES = ("meadow", "peaks", "sunset")
SELECTORS = ("deep", "bayes", "sklearn", "average")
STROKE_LEARNERS = ("transfer", "markov", "average")
SLIDER_LEARNERS = ("auto", "lars", "least_squares", "mean", "nearest", "sklearn")
FACES = {"near": (140, 30, 310, 220), "far": (100, 0, 380, 280), "aside": (150, 10, 390, 250)}
LIPS = [(199, 141), (222, 139), (246, 143), (236, 156), (222, 159), (207, 154)]
BROW = [(188, 90), (197, 85), (206, 85), (214, 89)]


def write_photos():
    PHOTOS.mkdir(parents=True)
    for name in (*SCENES, "bridge", "leaves", "dogs", "cat", "coffee", "rocket"):
        photo = PIL.Image.open(sample_photos()[name]).convert("RGB")
        photo.thumbnail((128, 128))
        photo.save(PHOTOS / f"{name}.jpg", quality=85)
    for name, box in FACES.items():
        face = PIL.Image.open(sample_photos()["astronaut"]).crop(box)
        face.thumbnail((176, 176))
        face.save(PHOTOS / f"{name}.jpg", quality=85)


def sky(name):
    size = PIL.Image.open(PHOTOS / f"{name}.jpg").size
    return np.asarray(PIL.Image.open(FOLDER / "sky" / f"{name}.png").convert("L").resize(size))


def on_face(name, points):
    left, top, right, bottom = FACES[name]
    return (np.array(points) - (left, top)) / (right - left, bottom - top)


def lips(name):
    mask = PIL.Image.new("L", PIL.Image.open(PHOTOS / f"{name}.jpg").size)
    PIL.ImageDraw.Draw(mask).polygon((on_face(name, LIPS) * mask.size).ravel().tolist(), 255)
    return np.asarray(mask)


def stroke(points, diameter):
    return Strokes((Stroke(tuple(map(tuple, np.asarray(points).tolist())), diameter),))


def labelled(labeler):
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    labels = macro.add("labels", "label.merge", first=macro.add("found", labeler, image=photo))
    return macro, {"image": photo, "labels": labels}


def selections():
    macro, inputs = labelled("label.scene")
    for kind in SELECTORS:
        macro.add(kind, f"select.{kind}", **inputs)
    for name in SCENES:
        # An export of select.sklearn holds every sample, so one lesson keeps the file small.
        taught = [kind for kind in SELECTORS if kind != "sklearn" or name == "peaks"]
        macro.teach(PHOTOS / f"{name}.jpg", dict.fromkeys(taught, sky(name)))
    return macro, SELECTORS, ["bridge", "meadow"]


def faces():
    macro, inputs = labelled("label.face")
    macro.add("lips", "select.deep", **inputs)
    macro.add("lips by bayes", "select.bayes", **inputs)
    for kind in STROKE_LEARNERS:
        macro.add(kind, f"strokes.{kind}", **inputs)
    for name in ("near", "far"):
        brow = dict.fromkeys(STROKE_LEARNERS, stroke(on_face(name, BROW), 0.015))
        macro.teach(
            PHOTOS / f"{name}.jpg", {"lips": lips(name), "lips by bayes": lips(name), **brow}
        )
    return macro, ["lips", "lips by bayes", *STROKE_LEARNERS], ["aside"]


def scenery():
    macro, inputs = labelled("label.scene")
    for kind in STROKE_LEARNERS:
        macro.add(kind, f"strokes.{kind}", **inputs)
    for name, height in (("meadow", 0.2), ("peaks", 0.1)):
        cloud = stroke([(0.3, height), (0.45, height - 0.03), (0.6, height)], 0.04)
        macro.teach(PHOTOS / f"{name}.jpg", dict.fromkeys(STROKE_LEARNERS, cloud))
    return macro, STROKE_LEARNERS, ["bridge"]


def sliders():
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    for kind in SLIDER_LEARNERS:
        macro.add(kind, f"parameter.{kind}", image=photo)
    macro.add("colour", "parameter.auto", image=photo, guess="#808080")
    macro.add("curve", "parameter.auto", image=photo, guess=Curve())
    for name in (*SCENES, "dogs", "cat"):
        tone = float(np.mean(PIL.Image.open(PHOTOS / f"{name}.jpg")) / 255)
        others = {"colour": Colour(tone, 0.5, 0.2), "curve": Curve(((0, 0), (0.5, tone), (1, 1)))}
        macro.teach(PHOTOS / f"{name}.jpg", dict.fromkeys(SLIDER_LEARNERS, 1 - tone) | others)
    return macro, [*SLIDER_LEARNERS, "colour", "curve"], ["bridge", "leaves"]


def corrections():
    macro = photograft.load("dark-sky")
    macro.teach(PHOTOS / "meadow.jpg", {"selection": sky("meadow"), "gamma": 0.5})
    macro.correct(PHOTOS / "peaks.jpg", {"selection": 255 - sky("peaks"), "gamma": 2.0})
    corner = np.zeros((8, 8), np.float32)
    corner[4:, :4] = 1
    macro.correct(PHOTOS / "bridge.jpg", {"labels": Labels((Region("sky", corner),))})
    return macro, ["sky", "result"], ["peaks", "bridge", "leaves"]


def numbers(value):
    if isinstance(value, Strokes):
        return np.vstack([each.points for each in value.strokes])
    if isinstance(value, Colour | Curve):
        return np.array(value.rgb if isinstance(value, Colour) else value.points)
    pixels = getattr(value, "pixels", getattr(value, "coverage", None))
    return np.array(value) if pixels is None else np.rint(pixels.clip(0, 1) * 255).astype(np.uint8)


def write_graphs():
    results = {}
    for build in (selections, faces, scenery, sliders, corrections):
        macro, nodes, photos = build()
        macro.save(KEPT / f"{build.__name__}.graft")
        macro.export(KEPT / f"{build.__name__}-export.graft")
        for file in (f"{build.__name__}.graft", f"{build.__name__}-export.graft"):
            opened = photograft.load(KEPT / file)
            for node in nodes:
                for photo in photos:
                    value = opened.run(PHOTOS / f"{photo}.jpg", node).value
                    results[f"{file}:{node}:{photo}"] = numbers(value)
    np.savez_compressed(KEPT / "results.npz", **results)
    for lock in KEPT.glob(".*.lock"):
        lock.unlink()


def write_index():
    def call(*arguments):
        command = [sys.executable, "-m", "photograft", *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True).stdout

    sketch = PIL.Image.new("L", (128, 96), 255)
    outline = [(10, 80), (40, 25), (60, 55), (85, 15), (118, 80), (10, 80)]
    PIL.ImageDraw.Draw(sketch).line(outline, 0, 2)
    sketch.save(KEPT / "sketch.png")
    library = shutil.copytree(PHOTOS, Path(tempfile.gettempdir(), "photos"))
    with tempfile.TemporaryDirectory() as index:
        call("index", library, "-o", index)
        found = {}
        for method in ("deep", "shog"):
            said = json.loads(
                call("search", index, KEPT / "sketch.png", "--json", "--method", method)
            )
            found[method] = [
                {"photo": Path(each["path"]).name, "score": each["score"], "box": each["box"]}
                for each in said["matches"]
            ]
        shutil.make_archive(KEPT / "index", "zip", index)
    shutil.rmtree(library)
    (KEPT / "matches.json").write_text(json.dumps(found) + "\n")


if __name__ == "__main__":
    write_photos()
    write_graphs()
    write_index()
