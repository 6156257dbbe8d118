"""Fit the confidence of `paint.remove`, on holes in the photos of `instances` and `landscapes`.

python -m scripts.fit_fill_doubt DATA
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from photograft_nodes.paint.remove import DOUBT, MARGIN, fills_for
from tests.benchmarks.removal import GOOD, error, holes_in


def examples(data):
    photos = [*data.glob("instances/images/*"), *data.glob("landscapes/images/*")]
    for image, hole in holes_in(sorted(photos)[::2], data):
        fills = fills_for(image, hole, MARGIN, 0)
        if len(fills) == 1:
            (window, where, new, risks), pixels = fills[0], np.array(image.pixels)
            pixels[window][where] = new[where]
            yield risks, error(image.changed(pixels=pixels), image, hole) < GOOD


if __name__ == "__main__":
    risks, good = zip(*examples(Path(sys.argv[1])), strict=True)
    model = LogisticRegression(C=10, fit_intercept=False).fit(risks, good)
    DOUBT.write_text(json.dumps(model.coef_[0].round(3).tolist()) + "\n", encoding="utf-8")
    print(f"Fitted on {len(good)} holes, of which {sum(good)} were filled well.")
