"""Removing backgrounds.

The IoU of the alpha that `remove-background` gives untaught, against the masks of the GrabCut set
and of COCO photos that a model chose for having one clear subject. scripts/subject_photos.txt lists
them. The subject's head was fitted on one half, and the other is held out from that. The outline's
settings were chosen with both in view; the [gallery](gallery.md) judges photos that were not. The
masks are not always the whole subject: six of GrabCut's leave out clothes, a second person or a
second car, and COCO's mark only one class.
"Patches" is `label.subject` with that method, and `mask.label`.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import PIL.Image

import photograft
from tests.benchmarks.measure import scratch, table
from tests.support import DATA, iou

PHOTOS = Path(__file__).parents[2] / "scripts" / "subject_photos.txt"
SETS = {"cutout_grabcut": "GrabCut", "things": "COCO"}


def score(macro, photo):
    truth = np.asarray(PIL.Image.open(photo.parent.with_name("masks") / f"{photo.stem}.png"))
    result = macro.run(photo).value
    found = np.ones(result.shape, bool) if result.alpha is None else result.alpha > 0.5
    return iou(found[truth != 128], truth[truth != 128] == 255)


def main():
    scores = defaultdict(list)
    macros = [photograft.load("remove-background") for _ in range(2)]
    macros[1].set("labels.method", "patches")
    lines = [line.split() for line in PHOTOS.read_text("utf-8").splitlines() if line[0] != "#"]
    for use, sort, name in lines:
        if (source := SETS.get(name.split("/")[0])) and sort not in ("crowd", "room"):
            found = [score(macro, DATA / name) for macro in macros]
            for half in ("held out" if use == "test" else "fitted on", "all"):
                scores[f"{source}, {half}"].append(found)
    table(
        ["Photos", "Count", "Mean IoU", "Median", "Patches, mean"],
        [
            [name, len(rows), *(f"{x:.3f}" for x in (whole.mean(), np.median(whole), rough.mean()))]
            for name, rows in sorted(scores.items())
            for whole, rough in [np.transpose(rows)]
        ],
    )


if __name__ == "__main__":
    with scratch():
        main()
