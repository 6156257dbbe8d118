"""Quality by the number of lessons.

`Macro.compare` on 25 photos of each kind, in five folds: each photo is predicted from 1 to 20 of
the others. The averaged macro is the paper's baseline, which copies a lesson's answer. These
landscapes are among those that the scene labeler was fitted on, which flatters both sky selectors.
"""

from pathlib import Path

import numpy as np
import PIL.Image

import photograft
from photograft.io.reports.plot import as_plot
from tests.benchmarks.measure import table
from tests.support import photos

PLOT = Path(__file__).parents[2] / "docs" / "images" / "learning-curves.png"


def selection(folder, value):
    macro = photograft.load("select")
    for photo in photos(f"{folder}/images"):
        truth = (
            np.asarray(PIL.Image.open(photo.parents[1] / "masks" / f"{photo.stem}.png")) == value
        )
        if truth.any() and len(macro.document.lessons) < 25:
            macro.teach(photo, {"selection": truth})
    return macro.compare({"selection": ["select.deep", "select.bayes"]})


def eyeliner():
    macro = photograft.load("strokes")
    macro.document = macro.document.edit(lambda graph: graph.with_output("strokes"))
    for photo in photos("faces/images")[:25]:
        macro.teach(photo, {"strokes": photo.parents[1] / "eyeliner/{stem}.json"})
    return macro.compare({"strokes": ["strokes.transfer", "strokes.markov"]})


if __name__ == "__main__":
    found = {
        "Sky": selection("landscapes", 255),
        "Hair": selection("faces", 5),
        "Eyeliner": eyeliner(),
    }
    panels = {f"{thing}, {each.measure.name}": each for thing, each in found.items()}
    PLOT.write_bytes(as_plot(panels, ".png"))
    print(f"![Learning curves](images/{PLOT.name})\n")
    rows = [
        (title, name, *(f"{score.value:.2f}" for score in curve.values()))
        for title, comparison in panels.items()
        for name, curve in comparison.curves.items()
    ]
    table(("Task", "Method", "1", "3", "5", "10", "20"), rows)
