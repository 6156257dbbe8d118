"""Selecting any thing.

The `select` graph on COCO's cluttered photos, in 18 classes. A class is taught on the first, third
and fifth largest of its photos, or only named, and is scored on the next six and on two photos
without it. No model was fitted on these photos, but other photos of some of these classes were
among those fitted on. Two constants for words were chosen with these in view. COCO's outlines
are coarse, and its classes are not always what three photos suggest. A burst is seven frames of
DAVIS, taught on the first. "Rank" is Spearman's correlation of the confidence with the IoU, and a
result is flagged at the default `min_confidence`. The class "person" is found by the head for
people, which was fitted on other photos of COCO.

Cars are taught on three frames of CamVid at dusk and scored on 18 others, 17 of them by day. Hair
is taught on three of FASSEG's portraits and scored on 8 others: as they are, with the hair made
blond and the skin darker inside the true masks, and without the face labeler, as when it misses a
head. These were at hand when the settings were chosen.
"""

import csv

import numpy as np
import PIL.Image
from scipy.stats import spearmanr

import photograft
from photograft.imaging.resample import blur
from photograft.macro import Macro
from photograft.sdk import read_photo
from photograft.teaching.teach import freeze
from photograft.values import Image
from tests.benchmarks.measure import scratch, table
from tests.support import DATA, iou, photos

THINGS = DATA / "things"
CAR, HAIR = 8, 5


def truth(photo):
    return np.asarray(PIL.Image.open(photo.parents[1] / "masks" / f"{photo.stem}.png").convert("L"))


def taught(lessons, answer, graph="select", **settings):
    macro = photograft.load(graph)
    for name, value in settings.items():
        macro.set(f"selection.{name}", value)
    for photo in lessons:
        macro.teach(photo, {"selection": answer(truth(photo))})
    return macro


def episodes():
    """For each class: its name, its lessons, its tests, and photos without it."""
    with (THINGS / "contents.csv").open() as file:
        share = {(row["id"], row["class"]): float(row["share"]) for row in csv.DictReader(file)}
    everything = {photo.stem: photo for photo in sorted(THINGS.glob("*/images/*"))}
    for number, name in enumerate(sorted(each.name for each in THINGS.iterdir() if each.is_dir())):
        shown = sorted(photos(f"things/{name}/images"), key=lambda p: -share[p.stem, name])
        absent = [photo for stem, photo in sorted(everything.items()) if (stem, name) not in share]
        tests = (shown[1:6:2] + shown[6:])[:6]
        yield name.replace("_", " "), shown[0:6:2], tests, absent[number :: len(absent) // 2][:2]


def row(trials):
    """Each trial is a macro, the photos to score it on, and some that lack the thing."""
    scored, intruded = [], []
    for macro, tests, absent in trials:
        for photo in tests:
            result, marks = macro.run(photo), truth(photo)
            found = (np.asarray(result) > 0.5) & (marks != 128)
            scored.append((iou(found, marks == 255), result.confidence, bool(result.flags)))
        intruded += [(np.asarray(macro.run(photo)) > 0.5).mean() > 0.005 for photo in absent]
    ious, confidences, flagged = np.transpose(scored)
    shares = intruded, flagged[ious < 0.5], flagged[ious > 0.8]
    return (
        len(ious),
        f"{ious.mean():.2f}",
        f"{confidences.mean():.2f}, off by {np.abs(confidences - ious).mean():.2f}",
        f"{spearmanr(confidences, ious)[0]:.2f}",
        *(f"{int(np.sum(share))} of {len(share)}" if len(share) else "" for share in shares),
    )


def trials(lesson_count, with_words):
    for name, lessons, tests, absent in episodes():
        text = name if with_words else ""
        yield taught(lessons[:lesson_count], lambda marks: marks > 0, text=text), tests, absent


def bursts():
    for folder in photos("shoots"):
        lesson, *tests = photos(f"shoots/{folder.name}/images")
        yield taught([lesson], lambda marks: marks > 0), tests, []


def things():
    header = "From", "Photos", "IoU", "Confidence", "Rank", "Selected where it is absent"
    table(
        (*header, "Flagged under IoU 0.5", "Flagged over IoU 0.8"),
        [
            ("Three lessons", *row(trials(3, False))),
            ("Words", *row(trials(0, True))),
            ("Words and one lesson", *row(trials(1, True))),
            ("Words and three", *row(trials(3, True))),
            ("A burst's first frame", *row(bursts())),
        ],
    )


def recoloured(photo):
    pixels, marks = read_photo(photo).srgb(), truth(photo)
    hair = blur((marks == HAIR).astype(np.float32), 1.5)[..., None]
    skin = blur(np.isin(marks, (1, 2, 3, 4)).astype(np.float32), 2)[..., None]
    grey = pixels.mean(axis=2, keepdims=True)
    blond = (grey / grey[marks == HAIR].mean()) ** 0.6 * (0.68, 0.59, 0.4)
    mixed = (pixels + hair * (blond - pixels)) * (1 - skin * (0.45, 0.52, 0.58))
    return Image(mixed.clip(0, 1).astype(np.float32))


def other_conditions():
    streets = [p for p in photos("streets/images") if (truth(p) == CAR).sum() > 1700]
    faces = photos("faces/images")

    def score(macro, tests, value, shown=lambda photo: photo):
        found = {photo: np.asarray(macro.run(shown(photo))) > 0.5 for photo in tests}
        ious = [iou(mask & (truth(p) != 11), truth(p) == value) for p, mask in found.items()]
        return f"{np.mean(ious):.2f}"

    cars = taught(streets[:3], lambda marks: marks == CAR)
    hair, tests = taught(faces[:3], lambda marks: marks == HAIR), faces[-30::4]
    faceless = Macro(freeze(hair.document, hair.evaluator)).swap("faces", "label.scene")
    scores = score(cars, streets[3:], CAR), score(hair, tests, HAIR)
    scores += score(hair, tests, HAIR, recoloured), score(faceless, tests, HAIR)
    table(
        ("", "Cars", "Hair", "Blond hair, darker skin", "Hair, no face found"), [("IoU", *scores)]
    )


if __name__ == "__main__":
    with scratch():
        things()
        other_conditions()
