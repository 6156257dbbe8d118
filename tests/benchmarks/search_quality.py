"""Quality of search.

Precision is the share of the first matches that show the query's thing. Settings were chosen on
every other category of each set in the alphabet, and the remaining ones are held out. The list of
nouns was written for everyday things and holds these categories. So for "unlisted" each query's
own noun is taken off it, with its kinds, such as "electric guitar" for "guitar".

The last table's sketch is the outline of a photo's object, among 32 of GrabCut and their mirror
images. It counts how often the photo comes before its own mirror image.
"""

import csv
import json
import re
from collections import defaultdict
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from photograft.cli.main import main
from photograft_nodes.search import nouns
from photograft_nodes.segmentation.vocabulary import Nouns
from tests.benchmarks.measure import scratch, table
from tests.support import DATA, photos

METHODS = (), ("--method", "shog"), ("--graph", "paper-search")


def photograft(*arguments):
    """The command's output. It runs in this process, so that the list of nouns can be changed."""
    with redirect_stdout(StringIO()) as output, pytest.raises(SystemExit) as stopped:
        main([*map(str, arguments)])
    assert not stopped.value.code, arguments
    return output.getvalue()


def indexed(index, library, *options):
    photograft("index", *library, "-o", index, "--workers", 0, *options)
    return index


def best(index, top, *queries):
    """For each query, the names of its matches, without their suffixes."""
    lines = photograft("search", index, *queries, "--top", top, "--json").splitlines()
    return [[Path(match["path"]).stem for match in json.loads(line)["matches"]] for line in lines]


def without_noun(category):
    names, plain, drawn = nouns.known()
    kept = [n for n, name in enumerate(names) if not re.search(rf"\b{spoken(category)}$", name)]
    fewer = Nouns([names[n] for n in kept], plain[kept], drawn[kept])
    return patch.object(nouns, "known", lambda: fewer)


def spoken(category):
    return category.replace("_", " ")


class Task:
    """By category: the arguments that ask for it, and the names of the photos that show it."""

    def __init__(self, index, top, queries, showing):
        self.index, self.top, self.queries, self.showing = index, top, queries, showing
        self.held_out = sorted(queries)[1::2]

    def precisions(self, category, *options):
        found = best(self.index, self.top, *self.queries[category], *options)
        return [len(self.showing[category].intersection(names)) / self.top for names in found]

    def overall(self, *options):
        return mean(self.precisions(category, *options) for category in self.queries)

    def listed(self):
        found = {category: self.precisions(category) for category in self.queries}
        return mean(found.values()), mean(map(found.get, self.held_out))

    def unlisted(self):
        found = []
        for category in self.held_out:
            with without_noun(category):
                found.append(self.precisions(category))
        return mean(found)


def mean(groups):
    return f"{np.concatenate([*groups]).mean():.2f}"


def grouped(table_file, key, value):
    groups = defaultdict(list)
    with (DATA / table_file).open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            groups[row[key]].append(row[value])
    return groups


def freehand(index):
    folder = DATA / "sketch_search"
    drawn, shown = (
        grouped(folder / f"{n}.csv", "category", "file") for n in ("sketches", "photos")
    )
    queries = {category: [folder / file for file in files] for category, files in drawn.items()}
    showing = {category: {Path(file).stem for file in files} for category, files in shown.items()}
    return Task(index, 36, queries, showing)


def sketches_in(folder):
    return {each.parent.name: photos(each) for each in sorted(DATA.glob(f"{folder}/*/sketches"))}


def doodles(folder):
    library = sorted(DATA.glob("doodles/*/photos"))
    showing = {each.parent.name: {photo.stem for photo in photos(each)} for each in library}
    return Task(indexed(folder / "doodles", library), 20, sketches_in("doodles"), showing)


def clutter(folder):
    """A task for sketches, and one for words."""
    once_each = {photo.stem: photo for photo in sorted(DATA.glob("things/*/images/*"))}
    index = indexed(folder / "clutter", once_each.values())
    showing = {name: {*ids} for name, ids in grouped("things/contents.csv", "class", "id").items()}
    words = {name: ["--text", spoken(name)] for name in showing}
    return Task(index, 10, sketches_in("things"), showing), Task(index, 10, words, showing)


def traced(index, *options):
    outlines = photos("natural_photos/drawings")
    found = best(index, 5, *outlines, *options)
    hits = [each.stem.split("_")[0] in names for each, names in zip(outlines, found, strict=True)]
    return mean([hits])


def indexes(folder, library):
    """One for each of the methods."""
    default = indexed(folder / library, [DATA / library / "photos"])
    paper = indexed(folder / f"{library}.paper", [DATA / library / "photos"], *METHODS[2])
    return default, default, paper


def poses(folder):
    library, outlines = folder / "both ways", []
    library.mkdir()
    for photo in photos("cutout_grabcut/images"):
        pixels = cv2.imread(str(photo))
        cv2.imwrite(str(library / f"{photo.stem}.png"), pixels)
        cv2.imwrite(str(library / f"{photo.stem} mirrored.png"), pixels[:, ::-1])
        mask = cv2.imread(str(photo.parents[1] / f"masks/{photo.stem}.png"), cv2.IMREAD_GRAYSCALE)
        rim = cv2.morphologyEx(mask // 255 * 255, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        outlines.append(folder / f"{photo.stem}.png")
        cv2.imwrite(str(outlines[-1]), 255 - rim)
    for options in ((), ("--drop", "layout")):
        found = best(indexed(folder / "poses", [library], *options), 2 * len(outlines), *outlines)
        right = [
            names.index(outline.stem) < names.index(f"{outline.stem} mirrored")
            for outline, names in zip(outlines, found, strict=True)
        ]
        yield f"{sum(right)} of {len(right)}"


def report(folder):
    caltech = indexes(folder, "sketch_search")
    sketched, crude, (cluttered, words) = freehand(caltech[0]), doodles(folder), clutter(folder)
    rows = [
        ("260 sketches of TU-Berlin", "1,054 of Caltech-101", sketched),
        ("128 doodles of Quick, Draw!", "320 of Caltech-101", crude),
        ("56 sketches of both", "198 cluttered ones of COCO", cluttered),
    ]
    rows = [(*named, task.top, *task.listed(), task.unlisted()) for *named, task in rows]
    rows.append(("18 nouns", "The same", words.top, *words.listed(), ""))
    table(("Queries", "Photos", "Matches", "Precision", "Held out", "Held out, unlisted"), rows)

    by_edges = [freehand(i).overall(*m) for i, m in zip(caltech[1:], METHODS[1:], strict=True)]
    bsds = zip(indexes(folder, "natural_photos"), METHODS, strict=True)
    table(
        ("Queries", "Default", "`--method shog`", "`paper-search`"),
        [
            ("Those 260 sketches, precision; chance is 0.03", "Above", *by_edges),
            (
                "130 outlines traced on 100 photos of BSDS500, right photo in the first 5",
                *(traced(index, *method) for index, method in bsds),
            ),
        ],
    )
    table(
        ("Pose", "Default", "Without the space `layout`"), [("The right way round", *poses(folder))]
    )


if __name__ == "__main__":
    with scratch() as folder:
        report(folder)
