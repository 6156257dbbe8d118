"""Removing things.

Holes in the shapes of COCO's things, of 0.5% to 8% of the picture, are cut at random into photos of
512 pixels and filled by `paint.remove`, so that what they hid is known. The error is the mean
colour difference from that, after a blur of 6 pixels, and a fill is good if it is under 5. Settings
and the confidence were fitted on other photos. A hole can hide a whole thing, which no fill can
know, so this is stricter than the eye.
"""

import numpy as np
import PIL.Image
from sklearn.metrics import roc_auc_score

from photograft.imaging.resample import blur, resize
from photograft.sdk import read_photo
from photograft.values import Mask, Window
from photograft_nodes.paint.remove import remove
from tests.benchmarks.measure import table
from tests.support import DATA

GOOD = 5.0


def holes_in(photos, data=DATA):
    """Each photo, with a mask."""
    random = np.random.default_rng(0)
    outlines = sorted((data / "instances/instances").iterdir())
    for photo in photos:
        image = read_photo(photo, 512)
        numbers = np.asarray(PIL.Image.open(outlines[random.integers(len(outlines))]))
        thing = numbers == random.choice(numbers[::16, ::16].ravel())
        thing = thing[Window.covering(thing)].astype(np.float32)
        area = np.exp(random.uniform(np.log(0.005), np.log(0.08))) * np.prod(image.shape)
        scale = min(np.sqrt(area / thing.sum()), *(0.7 * np.divide(image.shape, thing.shape)))
        rows, columns = (max(int(side * scale), 2) for side in thing.shape)
        top, left = random.integers(np.subtract(image.shape, (rows, columns)))
        hole = np.zeros(image.shape, np.float32)
        hole[top : top + rows, left : left + columns] = resize(thing, (rows, columns))
        yield image, Mask(hole)


def error(filled, image, hole):
    apart = np.linalg.norm(blur(filled.lab() - image.lab(), 6), axis=2)
    return float(np.average(apart, weights=hole.coverage))


def row(name, photos):
    found = []
    for image, hole in holes_in(photos):
        filled, assessment = remove(image, hole)
        found.append((error(filled, image, hole), assessment.confidence, bool(assessment.flag)))
    errors, confidences, flags = map(np.array, zip(*found, strict=True))
    good = errors < GOOD
    return (
        name,
        f"{errors.mean():.1f}",
        f"{good.sum()}, {flags[good].sum()}",
        f"{(~good).sum()}, {flags[~good].sum()}",
        f"{errors[~flags].mean():.1f}, {errors[flags].mean():.1f}",
        f"{roc_auc_score(good, confidences):.2f}",
    )


if __name__ == "__main__":
    sets = {
        "BSDS500": sorted(DATA.glob("natural_photos/*/*.jpg")),
        "COCO": sorted({p.name: p for p in DATA.glob("things/*/images/*")}.items())[::3],
    }
    sets["COCO"] = [photo for _, photo in sets["COCO"]]
    header = "Photos", "Error", "Good, of which flagged", "Bad, of which flagged"
    table((*header, "Error unflagged, flagged", "AUC"), (row(*each) for each in sets.items()))
