"""Files as users make them. Nothing here imports photograft, so the tests run on any release."""

import json
from pathlib import Path

import numpy as np
import PIL.ExifTags
import PIL.Image

GAMMA_GRAPH = {
    "photo": {"type": "load.photo"},
    "gamma": {"type": "parameter.mean", "wires": {"image": "photo"}, "settings": {"guess": 1}},
    "black": {"type": "parameter.mean", "wires": {"image": "photo"}, "settings": {"guess": 0}},
    "result": {
        "type": "adjust.levels",
        "wires": {"image": "photo", "gamma": "gamma", "black": "black"},
    },
}


def put_photo(path, seed=0):
    """A small photo of noise, in the format that its suffix names."""
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    levels = np.random.default_rng(seed).integers(0, 256, (24, 32, 3), np.uint8)
    PIL.Image.fromarray(levels).save(path)
    return path


def put_graph(path, nodes=GAMMA_GRAPH):
    """A graph whose output is its last node."""
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"photograft": 1, "output": [*nodes][-1], "nodes": nodes}))
    return path


def rate(path, stars=4):
    """Write a rating into a photo, as a photo manager does, leaving its picture alone."""
    packet = b'<x:xmpmeta xmlns:x="adobe:ns:meta/" Rating="%d"/>' % stars
    if (path := Path(path)).suffix == ".jpg":
        segment, data = b"http://ns.adobe.com/xap/1.0/\0" + packet, path.read_bytes()
        path.write_bytes(
            data[:2] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + data[2:]
        )
    else:
        exif = PIL.Image.Exif()
        exif[PIL.ExifTags.Base.Rating] = stars
        PIL.Image.fromarray(pixels(path)).save(path, exif=exif, lossless=True)


def pixels(path):
    with PIL.Image.open(path) as image:
        return np.array(image)


def gamma_of(result, photo):
    """The gamma that turns a photo into its result."""
    before, after = (pixels(path).astype(float) / 255 for path in (photo, result))
    middle = (before > 0.3) & (before < 0.7)
    return round(float(np.median(np.log(before[middle]) / np.log(after[middle]))), 1)


def entries(graph, kind="lessons"):
    """A graph file's lessons or corrections, by their photos' names."""
    return {
        each["name"]: each for each in json.loads(Path(graph).read_text()).get(kind, {}).values()
    }


def replace_in(graph, old, new):
    """Edit a graph file by hand."""
    Path(graph).write_text(Path(graph).read_text().replace(old, new))
