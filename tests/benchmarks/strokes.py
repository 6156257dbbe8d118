"""Strokes on other photos, and their confidence.

Eyeliner is taught on FASSEG's first studio portraits, or on photos of AFW and Helen, and scored on
the 23 photos of AFW and Helen that no setting was chosen on. True strokes there are splines through
iBUG's landmarks of the upper lids, which lie lower than FASSEG's: that adds to the miss.
The miss is the mean distance both ways, in % of the eyes' spacing, and at most 25 for a face. "As
in the paper" has the chain of `paper-macro`, and "version 1" that of a graph saved by 0.1.0.
On one photo the labeler finds the face in the wrong place, which adds about 0.9 to every miss. That
photo prompted the check for misplaced landmarks, whose constants come from the other 24.

Bands run over four fifths of a landscape: along the skyline, smoothly below it, or level at a fixed
height. Each is taught three times on two photos of ADE20K, and tried on eight others and two with
no sky, none of which a setting was chosen on. Their miss is in brush widths, and at most 5.

Quality is the share of the strokes within a brush width of the true ones, both ways, on a photo's
worst marked face. Confidence estimates it. A result is ruined if its quality is under a half.
"""

import json
from functools import cache

import numpy as np
import PIL.Image
from scipy.spatial import KDTree

import photograft
from photograft.sdk import read_photo, read_strokes
from photograft.values import Stroke, Strokes
from photograft_nodes.strokes.paths import resampled, smoothed, spline
from tests.benchmarks.measure import table
from tests.support import DATA, photos

MARKOV_1 = {"align": "upright", "relative_colour": False, "neaten": False, "hidden_parts": True}
PAPER = MARKOV_1 | {"align": "none", "temper": False, "drop_scraps": False}
VARIANTS = {
    "`strokes.transfer`": ("strokes", {}, 3),
    "`strokes.markov`": ("strokes-markov", {}, 10),
    "`strokes.markov`, version 1": ("strokes-markov", MARKOV_1, 10),
    "`strokes.markov`, as in the paper": ("strokes-markov", PAPER, 10),
}
BANDS = {"Skyline": (0.0, 0.05, 0.04), "Below it": (0.15, 0.15, 0.08), "Level": (None, 0, 0.06)}
KNOWING = "Quality", "Confidence", "Ruined, of which flagged", "Others flagged"


@cache
def shape_of(photo):
    return read_photo(photo).shape


def eyeliner(photo):
    if photo.parents[1].name == "faces":
        return read_strokes(DATA / f"faces/eyeliner/{photo.stem}.json", shape_of(photo))
    faces = json.loads((DATA / "people/landmarks.json").read_text())[f"images/{photo.name}"]
    strokes = []
    for marks in map(np.array, faces):
        width = 0.055 * np.linalg.norm(marks[36:42].mean(axis=0) - marks[42:48].mean(axis=0))
        for corner in (36, 42):
            lid = spline(marks[corner : corner + 4])
            strokes.append(Stroke.from_pixels(lid, width, shape_of(photo)))
    return Strokes(tuple(strokes))


@cache
def skyline(photo):
    """For each column, the depth of the sky's lowest pixel as a share of the height."""
    sky = np.asarray(PIL.Image.open(DATA / f"landscapes/masks/{photo.stem}.png")) == 255
    return (1 - sky[::-1].argmax(axis=0) / len(sky)) * sky.any(axis=0)


def band(photo, below, smoothing, diameter):
    y = np.full(100, 0.6) if below is None else smoothed(skyline(photo), smoothing, 100) + below
    points = np.c_[np.linspace(0, 1, 100), y.clip(0.03, 0.97)][10:90]
    return Strokes((Stroke(tuple(map(tuple, points.tolist())), diameter),))


def lines(strokes, photo):
    return [resampled(stroke.in_pixels(shape_of(photo))[0], 200) for stroke in strokes.strokes]


def compared(drawn, truth, width):
    """The miss in pixels, and the quality."""
    if not drawn:
        return np.inf, 0.0
    a, b = np.vstack(drawn), np.vstack(truth)
    distances = KDTree(a).query(b)[0], KDTree(b).query(a)[0]
    return np.mean([d.mean() for d in distances]), np.mean([(d < width).mean() for d in distances])


def taught(graph, settings, lessons, answer):
    macro = photograft.load(graph)
    for name, value in settings.items():
        macro.set(f"strokes.{name}", value)
    for photo in lessons:
        macro.teach(photo, {"strokes": answer(photo)})
    return macro


def knowing(trials):
    """From each photo's quality, confidence and whether it was flagged."""
    quality, confidence, flagged = np.array(trials).T
    ruined = quality < 0.5
    return (
        f"{quality.mean():.2f}",
        f"{confidence.mean():.2f}",
        f"{ruined.sum()}, {flagged[ruined].sum():.0f}",
        f"{flagged[~ruined].sum():.0f} of {(~ruined).sum()}",
    )


def on_faces(macro, tests):
    misses, trials = [], []
    for photo in tests:
        result, truth = macro.run(photo, "strokes"), lines(eyeliner(photo), photo)
        drawn, qualities = lines(result.value, photo), []
        for eyes in zip(truth[::2], truth[1::2], strict=True):
            right, left = np.mean(eyes, axis=1)
            spacing, middle = np.linalg.norm(right - left), (right + left) / 2
            # Not every face is marked, so only the strokes near this one count.
            own = [d for d in drawn if np.linalg.norm(d.mean(axis=0) - middle) < 1.5 * spacing]
            miss, quality = compared(own, eyes, 0.055 * spacing)
            misses.append(min(100 * miss / spacing, 25))
            qualities.append(quality)
        trials.append((min(qualities), result.confidence, bool(result.flags)))
    return f"{np.mean(misses):.1f}", *knowing(trials)


def eyeliner_rows(variants=VARIANTS):
    people = photos("people/images")
    for name, (graph, settings, count) in variants.items():
        for source, lessons in (("FASSEG", photos("faces/images")), ("AFW, Helen", people[::4])):
            macro = taught(graph, settings, lessons[:count], eyeliner)
            yield name, f"{count} of {source}", *on_faces(macro, people[1::2])


def band_rows():
    landscapes = photos("landscapes/images")
    held = [photo for photo in landscapes if (skyline(photo) > 0.03).mean() > 0.9][1::2]
    skyless = [photo for photo in landscapes if not skyline(photo).any()][-2:]
    for name, shape in BANDS.items():
        for keep_length in (True, False):
            misses, trials, noticed = [], [], 0
            for start in (0, 10, 20):
                settings, lessons = {"keep_length": keep_length}, held[start : start + 2]
                macro = taught("strokes", settings, lessons, lambda p, s=shape: band(p, *s))
                for photo in held[start + 2 : start + 10]:
                    result, width = (
                        macro.run(photo, "strokes"),
                        shape[2] * np.hypot(*shape_of(photo)),
                    )
                    truth = lines(band(photo, *shape), photo)
                    miss, quality = compared(lines(result.value, photo), truth, width)
                    misses.append(min(miss / width, 5))
                    trials.append((quality, result.confidence, bool(result.flags)))
                noticed += sum(bool(macro.run(photo, "strokes").flags) for photo in skyless)
            switch = "on" if keep_length else "off, as in version 1"
            yield name, switch, f"{np.mean(misses):.2f}", *knowing(trials), f"{noticed} of 6"


if __name__ == "__main__":
    table(("Eyeliner by", "Lessons", "Miss", *KNOWING), eyeliner_rows())
    table(("Band", "`keep_length`", "Miss", *KNOWING, "Flagged without sky"), band_rows())
