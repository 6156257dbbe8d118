"""Our learners beside the papers'.

Each is taught on the first photos of a set that show the thing, and scored on the last 30. The sky
is that of ADE20K, where a model labelled which region it is; the rest is on FASSEG's portraits. A
stroke's miss is the mean distance both ways, in % of the eyes' spacing, and at most 25. The papers'
learners have [our departures](papers.md). Settings were chosen with these sets at hand, and the
scene labeler was fitted on other landscapes of the same set, so expect less elsewhere.
"""

import numpy as np

import photograft
from tests.benchmarks import strokes
from tests.benchmarks.measure import scratch, table
from tests.benchmarks.selections import taught, truth
from tests.support import DATA, iou, photos

LESSONS, TESTS = (3, 20), 30
UNLABELLED, FEWEST_PIXELS = 128, 100
THINGS = {"Sky": ("landscapes", 255), "Hair": ("faces", 5), "Mouth": ("faces", 4)}


def overlap(graph, lessons, folder, value):
    showing = [p for p in photos(f"{folder}/images") if (truth(p) == value).sum() > FEWEST_PIXELS]
    macro, scores = taught(showing[:lessons], lambda marks: marks == value, graph), []
    for photo in showing[-TESTS:]:
        found = np.asarray(macro.run(photo)) > 0.5
        scores.append(iou(found & (truth(photo) != UNLABELLED), truth(photo) == value))
    return f"{np.mean(scores):.2f}"


def miss(graph, lessons):
    faces = photos("faces/images")
    macro = strokes.taught(graph, {}, faces[:lessons], strokes.eyeliner)
    return strokes.on_faces(macro, faces[-TESTS:])[0]


def colour_cut():
    macro, scores = photograft.load("cutout-gmm"), []
    macro.set("trimap.path", DATA / "cutout_grabcut/lasso/{stem}.png")
    for photo in photos("cutout_grabcut/images"):
        found = np.asarray(macro.run(photo)) > 0.5
        scores.append(iou(found & (truth(photo) != UNLABELLED), truth(photo) == 255))
    return np.mean(scores)


def rows():
    for thing, where in THINGS.items():
        graphs = "select", "select-bayes"
        yield f"{thing}, IoU", *(overlap(g, n, *where) for g in graphs for n in LESSONS)
    yield "Eyeliner, miss", *(miss(g, n) for g in ("strokes", "strokes-markov") for n in LESSONS)


if __name__ == "__main__":
    with scratch():
        table(
            ("Task", "Default, 3 lessons", "With 20", "The paper's, 3 lessons", "With 20"), rows()
        )
        print("Photosketcher's cut-out, `cutout-gmm`, from a traced lasso on GrabCut's 32 photos:")
        print(
            f"IoU {colour_cut():.2f}. Our default is under [Clicks and edges](#clicks-and-edges)."
        )
