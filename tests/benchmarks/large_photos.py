"""Large photos.

Every shipped graph that edits a photo, from JPEG to JPEG at 20 megapixels, as a multiple of the
time that pyvips takes to only decode and encode that file. The photo is `sunset_by_the_pier`, or
where a graph needs a face or another subject, the sample that suits it, enlarged and given a
sensor's noise. "P3" is the same photo's numbers as Display P3, so much of it is beyond sRGB.

Each row is a new process with an empty cache. Its first photo also loads the code and the networks,
and shows how long those networks run. The photo is then edited twice more with their outputs
played back, each time in turn with the peer, and the better counts as the graph's own time.
A row that is the first on its machine to need a network or a compiled loop also builds it, which
adds several seconds to its first photo.

The composite lays three lassoed parts of 24-megapixel photos on a canvas of that size, which one
nearly fills: all matched, or one feathered and two by Poisson blending, the large one with mixed
gradients. `look` is taught, so it also predicts its sliders.
"""

import json
import sys
import time

import numpy as np
import onnxruntime
import pyvips

import photograft
from photograft.editor.model.display.gallery import sample_for
from photograft.io.graphs.shipped import shipped_graphs
from photograft.io.photos.profiles import DISPLAY_P3
from photograft.samples import sample_photos
from photograft.values import Image, Mask, Stroke, Strokes, codec
from tests.benchmarks.measure import alone, peak_gigabytes, scratch, seconds, table
from tests.support import DATA

PIER = DATA / "large_photos" / "sunset_by_the_pier.jpg"
JPEG = {"Q": 95, "subsample_mode": "off"}
SLIDERS = {
    "blacks": 0.02, "temperature": 0.1, "tint": 0.05, "exposure": 0.3, "brightness": 0.1,
    "contrast": 0.2, "saturation": 0.15,
}  # fmt: skip
NOT_FOR_A_PIER = "astronaut", "coffee", "stream"
"""Graphs that these samples suit need a face, a thing or a waterfall."""
OTHER_PHOTOS = {"snow": "meadow", "tilt-shift": "street", "recolor-car": "street"}
PARTS = {
    "leaves": ({"scale": 1.2}, {"method": "poisson", "mixed": True}),
    "cat": ({"x": 0.3, "scale": 0.6, "angle": 20}, {"method": "feather"}),
    "coffee": ({"x": 0.7, "scale": 0.5}, {"method": "poisson"}),
}


def copy(source, target):
    pyvips.Image.new_from_file(source, access="sequential").write_to_file(target, **JPEG)


def look(source, target):
    """The operations of `look`, but for a cheaper saturation, and with nothing to predict."""
    image = pyvips.Image.new_from_file(source, access="sequential")
    image = ((image - 5.1) / 0.98).cast("uchar").sRGB2scRGB() * [1.34, 1.2, 1.17]
    image = image.scRGB2sRGB() / 255
    image = image * 1.116 / (image * 0.116 + 1)
    image = image - (image * 360).sin() * (0.2 / 2 / np.pi)
    saturate = 255 * (1.18 * np.eye(3) - 0.18 * np.array([0.3, 0.59, 0.11]))
    image.recomb(saturate.tolist()).cast("uchar").write_to_file(target, **JPEG)


class Networks:
    """Times every network's first run on an input, and plays its outputs back for later ones."""

    def __init__(self):
        self.outputs, self.spans, real = {}, [], onnxruntime.InferenceSession.run

        def run(session, names, feed, *rest):
            if (key := (id(session), codec.digest((names, feed)))) not in self.outputs:
                start = time.perf_counter()
                self.outputs[key] = real(session, names, feed, *rest)
                self.spans.append((start, time.perf_counter()))
            return [each.copy() for each in self.outputs[key]]

        onnxruntime.InferenceSession.run = run

    def seconds(self):
        """During which any was running."""
        total = reached = 0
        for start, end in sorted(self.spans):
            total, reached = total + max(end - max(start, reached), 0), max(end, reached)
        return total


def edits_a_photo(graph):
    """Whether it makes a picture of a photo with no lesson, mark, index or other input."""
    document = photograft.load(graph).document
    kinds = {node.type.name for node in document.graph.nodes.values()}
    is_picture = document.graph.output_type(document.output()) is Image
    needs_more = any(kind.startswith("search.") for kind in kinds)
    needs_more |= graph.startswith("strokes") or graph in ("match-look", "watermark")
    return is_picture and "load.photo" in kinds and not needs_more


def photo_for(graph):
    sample = sample_for(graph).stem
    suited = sample if sample in NOT_FOR_A_PIER and graph != "cross-process" else "pier"
    return OTHER_PHOTOS.get(graph, suited)


def make_photo(folder, name, megapixels=20):
    """Each is made once."""
    if name == "pier":
        return PIER
    if not (path := folder / f"{name}-{megapixels}.jpg").exists():
        alone(write_photo, path, name, megapixels)
    return path


def write_photo(path, name, megapixels):
    if name == "P3":
        image = pyvips.Image.new_from_file(PIER).copy()
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", DISPLAY_P3)
    else:
        street = DATA / "streets" / "images" / "0001TP_007320.jpg"
        image = pyvips.Image.new_from_file(street if name == "street" else sample_photos()[name])
        image = image.resize(np.sqrt(megapixels * 1e6 / image.width / image.height))
        grain = pyvips.Image.gaussnoise(512, 512, mean=0, sigma=2, seed=0).copy_memory()
        image = (image + grain.embed(0, 0, image.width, image.height, extend="repeat")).cast(
            "uchar"
        )
    image.write_to_file(path, Q=92, subsample_mode="off")


def write_composite(folder, poisson):
    turn = np.linspace(0, 2 * np.pi, 60)
    loop = tuple(map(tuple, (0.5 + 0.42 * np.c_[np.cos(turn), np.sin(turn)]).tolist()))
    lasso = Strokes((Stroke(loop, 0.035),)).to_json()
    nodes, below = {"photo": {"type": "load.photo"}}, "photo"
    for name, (place, blend) in PARTS.items():
        path = make_photo(folder, name, 24).name
        nodes[f"{name} photo"] = {"type": "load.image", "settings": {"path": path}}
        nodes[name] = {
            "type": "group",
            "include": "parts/part",
            "wires": {"image": below, "part": f"{name} photo"},
            "settings": {"lasso": lasso, **place, **(blend if poisson else {})},
        }
        below = name
    graph = folder / "composite.graft"
    graph.write_text(json.dumps({"photograft": 2, "output": below, "nodes": nodes}), "utf-8")
    return graph


def prepared(graph, photo):
    macro = photograft.load(graph)
    if graph == "look":
        for share, name in ((0.8, "meadow"), (1, "stream"), (1.2, "bridge")):
            macro.teach(sample_photos()[name], {n: v * share for n, v in SLIDERS.items()})
    if graph == "remove-object":
        posts = np.zeros((100, 150), np.float32)
        posts[46:58, 51:72] = 1
        macro.correct(photo, {"selection": Mask(posts)})
    return macro


def measure(graph, photo, peer, rounds):
    """The seconds of the first photo, its networks, a later photo and the peer; and the memory."""
    networks, times = Networks(), []
    for _ in range(1 + rounds):
        with scratch() as folder:
            start = time.perf_counter()
            macro = prepared(graph, photo)
            start = time.perf_counter() if times else start
            [outcome] = macro.run_all([photo], folder / "out")
            assert outcome.state == "written", outcome
            took = time.perf_counter() - start
            if not times:
                spent, peak = networks.seconds(), peak_gigabytes()
            del macro
            times.append((took, min(seconds(peer, photo, folder / "peer.jpg") for _ in range(2))))
    own, theirs = np.min(times[1:], axis=0)
    return times[0][0], spent, own, theirs, peak, bool(outcome.review.flags)


def row(title, graph, photo, peer=copy, rounds=2):
    first, networks, own, theirs, peak, flagged = alone(measure, graph, photo, peer, rounds)
    name = "pier" if photo == PIER else photo.stem.partition("-")[0]
    return (
        title, name + ", flagged" * flagged, f"{theirs:.2f}", f"{own:.2f}", f"{own / theirs:.1f}x",
        f"{networks:.2f}", f"{(own + networks) / theirs:.1f}x", f"{first:.1f}", f"{peak:.2f}",
    )  # fmt: skip


def rows(folder, names):
    """Of all graphs, or of those that are named."""
    for graph in filter(edits_a_photo, shipped_graphs()):
        if graph in names or not names:
            yield row(f"`{graph}`", graph, make_photo(folder, photo_for(graph)))
    if "others" in names or not names:
        yield row("`cross-process`", "cross-process", make_photo(folder, "P3"))
        yield row("`look`, beside its operations in pyvips", "look", PIER, look)
        yield row("`dark-sky`, 100 MP", "dark-sky", make_photo(folder, "peaks", 100), rounds=1)
    if "composite" in names or not names:
        for title, poisson in ("Composite, 24 MP", False), ("The same by Poisson", True):
            graph = write_composite(folder, poisson)
            yield row(title, graph, make_photo(folder, "peaks", 24), rounds=1)


if __name__ == "__main__":
    header = (
        "Graph", "Photo", "pyvips, s", "Own, s", "Times pyvips", "Networks, s", "With them",
        "First photo, s", "Peak GB",
    )  # fmt: skip
    with scratch() as photos:
        table(header, rows(photos, sys.argv[1:]))
