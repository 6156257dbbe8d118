"""Removing backgrounds.

The alpha that `remove-background` gives untaught, against the masks of ECSSD and of the GrabCut
set. Nothing was fitted on these photos, though 300 others of ECSSD were fitted on. The threshold of
the flag was chosen with ECSSD's in view, and a faint subject is outlined since one of them failed.
Six of GrabCut's masks leave out clothes, a second person or a second car. "Rank" is Spearman's
correlation of the confidence with the IoU.
"""

import numpy as np
from scipy.stats import spearmanr

import photograft
from tests.benchmarks.measure import scratch, table
from tests.benchmarks.selections import truth
from tests.support import iou, photos

SETS = {"ECSSD": "subjects/tests/images", "GrabCut": "cutout_grabcut/images"}


def score(macro, photo):
    result, marks = macro.run(photo), truth(photo)
    found = np.ones(marks.shape, bool) if result.value.alpha is None else result.value.alpha > 0.5
    return iou(found & (marks != 128), marks == 255), result.confidence, bool(result.flags)


def row(macro, folder):
    ious, confidences, flagged = np.transpose([score(macro, photo) for photo in photos(folder)])
    shares = flagged[ious < 0.8], flagged[ious > 0.95]
    figures = (
        f"{ious.mean():.3f}",
        f"{np.median(ious):.3f}",
        f"{spearmanr(confidences, ious)[0]:.2f}",
    )
    return len(ious), *figures, *(f"{int(share.sum())} of {len(share)}" for share in shares)


if __name__ == "__main__":
    with scratch():
        macro = photograft.load("remove-background")
        table(
            [
                "Photos",
                "Count",
                "Mean IoU",
                "Median",
                "Rank",
                "Flagged under 0.8",
                "Flagged over 0.95",
            ],
            [[name, *row(macro, folder)] for name, folder in SETS.items()],
        )
