"""Selecting any thing from three lessons.

The `select` graph on COCO's cluttered photos. A class is taught on the first, third and fifth
largest of its photos, and scored on the next six and on two photos without it. Settings were chosen
on every other class in the alphabet; the rest were scored only afterwards. COCO's outlines are
coarse, and its classes are not always what three photos suggest. "Patches alone" is `objects` set
to never with snapped edges. A result is flagged at the default `min_confidence`.

Cars are taught on three frames of CamVid at dusk and scored on 18 others, 17 of them by day. Hair
is taught on three of FASSEG's portraits and scored on 8 others: as they are, with the hair made
blond and the skin darker inside the true masks, and without the face labeler, as when it misses
a head. These were at hand when the settings were chosen.

Time is that of the processor, on one thread, for the whole graph on photos that show the thing,
against SAM's embedding of the same photos. A photo without the thing needs no embedding.
"""

import csv
import time

import cv2
import numpy as np
import PIL.Image

import photograft
from photograft.imaging.resample import blur
from photograft.macro import Macro
from photograft.sdk import read_photo
from photograft.teaching.teach import freeze
from photograft.values import Image
from photograft_nodes.backbones.sam import Sam
from tests.benchmarks.measure import scratch, table
from tests.support import DATA, iou, photos

THINGS = DATA / "things"
PATCHES_ALONE = {"objects": "never"}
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
    """For each class: its lessons, its tests, and photos without it."""
    with (THINGS / "contents.csv").open() as file:
        share = {(row["id"], row["class"]): float(row["share"]) for row in csv.DictReader(file)}
    everything = {photo.stem: photo for photo in sorted(THINGS.glob("*/images/*"))}
    for number, name in enumerate(sorted(each.name for each in THINGS.iterdir() if each.is_dir())):
        shown = sorted(photos(f"things/{name}/images"), key=lambda p: -share[p.stem, name])
        absent = [photo for stem, photo in sorted(everything.items()) if (stem, name) not in share]
        yield shown[0:6:2], (shown[1:6:2] + shown[6:])[:6], absent[number :: len(absent) // 2][:2]


def things_row(chosen, **settings):
    scored, intruded = [], []
    for lessons, tests, absent in chosen:
        macro = taught(lessons, lambda marks: marks > 0, **settings)
        for photo in tests:
            result, marks = macro.run(photo), truth(photo)
            found = (np.asarray(result) > 0.5) & (marks != 128)
            scored.append((iou(found, marks == 255), result.confidence, bool(result.flags)))
        intruded += [(np.asarray(macro.run(photo)) > 0.5).mean() > 0.005 for photo in absent]
    ious, confidences, flagged = np.transpose(scored)
    shares = intruded, flagged[ious < 0.5], flagged[ious > 0.8]
    return (
        f"{ious.mean():.2f}",
        f"{confidences.mean():.2f}, off by {np.abs(confidences - ious).mean():.2f}",
        *(f"{int(np.sum(share))} of {len(share)}" for share in shares),
    )


def things():
    every = list(episodes())
    header = "Classes", "Method", "IoU", "Confidence", "Selected where it is absent"
    table(
        (*header, "Flagged under IoU 0.5", "Flagged over IoU 0.8"),
        [
            ("9 held out", "Default", *things_row(every[1::2])),
            ("9 held out", "Patches alone", *things_row(every[1::2], **PATCHES_ALONE)),
            ("9 that settings were chosen on", "Default", *things_row(every[::2])),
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

    rows = []
    for method, settings in (("Default", {}), ("Patches alone", PATCHES_ALONE)):
        cars = taught(streets[:3], lambda marks: marks == CAR, **settings)
        hair, tests = taught(faces[:3], lambda marks: marks == HAIR, **settings), faces[-30::4]
        scores = [score(cars, streets[3:], CAR), score(hair, tests, HAIR)]
        scores.append(score(hair, tests, HAIR, recoloured))
        faceless = Macro(freeze(hair.document, hair.evaluator)).swap("faces", "label.scene")
        rows.append((method, *scores, score(faceless, tests, HAIR)))
    table(("IoU", "Cars", "Hair", "Blond hair, darker skin", "Hair, no face found"), rows)


def speed():
    def processor_seconds(call, argument):
        start = time.process_time()
        call(argument)
        return time.process_time() - start

    cv2.setNumThreads(1)  # Our sessions of onnxruntime take their number of threads from it.
    ours, embedding = [], []
    for lessons, tests, _ in list(episodes())[1:6:2]:
        macro = taught(lessons, lambda marks: marks > 0, objects="always")
        if not ours:
            macro.run(lessons[0])  # Loads the networks.
        macro.fit()
        for photo in tests[1::3]:
            ours.append(processor_seconds(macro.run, photo))
            # Mirrored, since the segmenter remembers its last photos.
            mirrored = read_photo(photo).srgb()[:, ::-1].copy()
            embedding.append(processor_seconds(Sam().embed, mirrored))
    ratio = f"{np.mean(ours):.1f} s, {sum(ours) / sum(embedding):.2f} embeddings"
    table(
        ("Work", "Figure", "Peer", "Target"),
        [("A taught thing, a photo", ratio, f"one embedding, {np.mean(embedding):.1f} s", "1.5")],
    )


if __name__ == "__main__":
    with scratch():
        speed()
        things()
        other_conditions()
