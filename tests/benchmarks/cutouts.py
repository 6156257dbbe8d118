"""Clicks and edges.

The `cutout` graph's node, `cutout.segment`, on the GrabCut photos and on those of alphamatting.com.
Settings were chosen on every other photo; the rest are held out. The first click is in the middle
of the object, and each further one in the largest error. The loose loop is the object's convex hull
grown by a tenth of its size, and the loose box is about a tenth too large on each side. A matte's
error is the sum of absolute differences in thousands of pixels, from the set's wide trimaps. Times
are CPU seconds on one thread, the best of three.

The cluttered photos are COCO's: the first three in which the thing covers 3% or more, for each of
nine classes. Two weights of the pick were chosen with them in view. They are indexed and searched,
and each match is cut out with no marks. It is compared with the one outlined thing of its class
that it overlaps most. Three of the classes have sketches.

The flag for a thing that is unlike its sketch is measured on four sketches of each class, in an
index that has eight photos of only every second class. Any flag of the pick counts. Its threshold
was chosen on TU-Berlin's sketches, but with results for these classes in view.
"""

import json
import sys
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from photograft.imaging.regions import distance_from
from photograft.samples import sample_photos
from photograft.sdk import Workers, read_photo
from photograft.values import Trimap
from photograft_nodes.backbones import sam
from photograft_nodes.cutout.find import find
from photograft_nodes.cutout.marks import BACKGROUND, OBJECT, UNKNOWN
from photograft_nodes.cutout.segment import segment
from photograft_nodes.index.update import update
from photograft_nodes.search.find import deep_search
from photograft_nodes.search.sketches import load_sketch
from tests.benchmarks.measure import command, scratch, table
from tests.support import iou, photos


def beside(photo, folder):
    return cv2.imread(str(photo.parents[1] / folder / f"{photo.stem}.png"), cv2.IMREAD_GRAYSCALE)


def cutter(photo):
    image = read_photo(photo)
    embedding = sam.embed_photo(image.within(1024), segmenter=sam.Sam())

    def cut(marks=None):
        if marks is None:
            return segment(
                image, guess=find(image, embedding=embedding).result, embedding=embedding
            ).coverage
        return segment(image, Trimap(marks.copy()), embedding=embedding).coverage

    return cut


def clicked(cut, truth):
    marks, found = np.full(truth.shape, UNKNOWN, np.uint8), np.zeros(truth.shape, bool)
    for _ in range(3):
        errors = {OBJECT: (truth == OBJECT) & ~found, BACKGROUND: (truth == BACKGROUND) & found}
        depths = {mark: distance_from(~np.pad(e, 1))[1:-1, 1:-1] for mark, e in errors.items()}
        mark = max(depths, key=lambda mark: depths[mark].max())
        if depths[mark].max() > 2:
            y, x = np.unravel_index(depths[mark].argmax(), truth.shape)
            cv2.circle(marks, (int(x), int(y)), 2, mark, cv2.FILLED)
        yield (found := cut(marks) > 0.5)


def loosely_around(truth):
    points, (loop, box) = cv2.findNonZero(truth), np.zeros((2, *truth.shape), np.uint8)
    (x, y, width, height), hull = cv2.boundingRect(points), cv2.convexHull(points)
    cv2.fillPoly(loop, [hull], UNKNOWN)
    cv2.polylines(loop, [hull], True, UNKNOWN, int(0.2 * (width * height) ** 0.5))
    corners = (x - width // 12, y - height // 8), (x + width * 9 // 8, y + height * 13 // 12)
    cv2.rectangle(box, *corners, UNKNOWN, cv2.FILLED)
    box[[0, -1]] = box[:, [0, -1]] = BACKGROUND
    return loop, box


def overlaps(photo):
    cut, truth = cutter(photo), beside(photo, "masks")
    one, _, three = clicked(cut, truth)
    drawn = *loosely_around(truth), beside(photo, "scribbles_sparse"), beside(photo, "lasso")
    found = cut() > 0.5, one, three, *(cut(marks) > 0.5 for marks in drawn)
    return [iou(each & (truth != UNKNOWN), truth == OBJECT) for each in found]


def matte_error(photo):
    found = cutter(photo)(beside(photo, "trimaps"))
    return np.abs(found - beside(photo, "alpha") / 255).sum() / 1000


def accuracy():
    names = (
        "None, with `cutout.find`",
        "One click",
        "Three clicks",
        "A loose loop",
        "A loose box",
        "Scribbles",
        "A traced lasso",
    )
    scores = np.array([overlaps(photo) for photo in photos("cutout_grabcut/images")]).T
    errors = np.array([matte_error(photo) for photo in photos("matting/images")])
    rows = [(f"{name}, IoU", row, ".3f") for name, row in zip(names, scores, strict=True)]
    rows.append(("Hair and plants, error of the matte", errors, ".2f"))
    halves = [(n, *(format(row[at::2].mean(), form) for at in (1, 0))) for n, row, form in rows]
    table(("Marks", "Held out", "Tuned on"), halves)


def instances(photo):
    numbered = beside(photo, "instances")
    return [numbered == number for number in np.unique(numbered)[1:]]


def cluttered_photos():
    """Those of the later half of the classes."""
    classes = [folder.name for folder in photos("things") if folder.is_dir()]
    for name in classes[len(classes) // 2 :]:
        large = (
            p for p in photos(f"things/{name}/images") if max(map(np.mean, instances(p))) > 0.03
        )
        yield from ((name, photo) for photo in islice(large, 3))


def picks(name, photo, index, number):
    """For each way of asking, the IoU of the likelihood's outline."""
    image = read_photo(photo, 1024)
    embedding = sam.embed_photo(image, segmenter=sam.Sam())
    sketches = sorted(photo.parents[1].glob("sketches/*"))
    sketches += [each for each in photos("sketch_search/sketches") if each.stem.startswith(name)]

    def pick(query, told):
        found = deep_search(index=index, count=100, **query).found
        match = next(each for each in found if Path(each.path).name == photo.name)
        region = find(image, match, **told, embedding=embedding).result.coverage > 0.5
        return max(iou(region, truth) for truth in instances(photo))

    words = {"text": name.replace("_", " ")}
    yield "Words", pick(words, words)
    if sketches:
        drawn = {"sketch": load_sketch(sketches[number % len(sketches)])}
        yield "A sketch", pick(drawn, drawn)
    yield "Only the box that the words matched", pick(words, {})


def clutter():
    cases, results = list(cluttered_photos()), defaultdict(list)
    with scratch() as folder:
        update([photo for _, photo in cases], folder / "index", workers=Workers(0))
        for number, (name, photo) in enumerate(cases):
            for way, result in picks(name, photo, folder / "index", number):
                results[way].append(result)
    rows = []
    for way, result in results.items():
        scores = np.array(result)
        good = f"{(scores > 0.75).sum()} of {len(scores)}"
        rows.append((way, f"{scores.mean():.2f}", good))
    table(("A pick in clutter, from", "IoU", "Above 0.75"), rows)


def best_matches(folder, kind):
    """For each sketch, whether its best match is of its class, and whether that is flagged."""
    classes = [each for each in photos(folder) if (each / "sketches").is_dir()]
    indexed = [photo for each in classes[::2] for photo in sorted((each / kind).iterdir())[:8]]
    with scratch() as work:
        update(indexed, work / "index", workers=Workers(0))
        for file in (f for each in classes for f in sorted((each / "sketches").iterdir())[:4]):
            match = deep_search(sketch := load_sketch(file), work / "index").found[0]
            image = read_photo(photo := Path(match.path), 1024)
            embedding = sam.embed_photo(image, segmenter=sam.Sam())
            flag = find(image, match, sketch, embedding=embedding).assessment.flag
            yield photo.parents[1].name == file.parents[1].name, bool(flag)


def poor_matches():
    rows = []
    for name, *where in ("Caltech-101", "doodles", "photos"), ("COCO", "things", "images"):
        right, flagged = np.array([*best_matches(*where)]).T
        rows.append((name, *(f"{flagged[own].sum()} of {own.sum()}" for own in (~right, right))))
    table(("A sketch's best match in", "Wrong ones flagged", "Right ones flagged"), rows)


def speed():
    cv2.setNumThreads(1)  # Our sessions of onnxruntime take their number of threads from it.
    pixels = read_photo(sample_photos()["dogs"], 1024).srgb()
    embedding = sam.Sam().embed(pixels)
    earlier = embedding.propose([(0.5, 0.5)])[0].logits
    calls = (
        lambda: (sam._embed.cache_clear(), sam.Sam().embed(pixels)),
        lambda: embedding.propose([(0.5, 0.5), (0.4, 0.6)], earlier=earlier),
    )
    whole, click = np.min([[cpu_seconds(call) for call in calls] for _ in range(3)], axis=0)
    rows = [
        ("Embedding", f"{whole:.2f}", ""),
        ("A further click, in the network", f"{click:.3f}", f"1/{whole / click:.0f}"),
    ]
    table(("Work", "Seconds", "Of the embedding"), rows)


def cpu_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def memory():
    cut = {"image": "photo", "mask": "cut"}
    click = [{"points": [[0.56, 0.5]], "diameter": 0.003}]
    nodes = {
        "photo": {"type": "load.photo"},
        "cut": {
            "type": "cutout.segment",
            "wires": {"image": "photo"},
            "settings": {"scribbles": click},
        },
        "clean": {"type": "cutout.defringe", "wires": cut},
        "layer": {"type": "composite.layer", "wires": cut | {"image": "clean"}},
    }
    with scratch() as folder:
        photo, graph = folder / "large.jpg", folder / "large.graft"
        cv2.imwrite(str(photo), cv2.resize(cv2.imread(str(sample_photos()["dogs"])), (6000, 4000)))
        graph.write_text(json.dumps({"photograft": 2, "output": "layer", "nodes": nodes}))
        _, peak = command("run", graph, photo, "-o", folder / "out", "--format", "tif")
    print(f"One click to a defringed cut-out at 24 megapixels: {peak:.2f} GB.")


if __name__ == "__main__":
    for part in (speed, accuracy, clutter, poor_matches, memory):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
