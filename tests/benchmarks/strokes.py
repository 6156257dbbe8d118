"""Strokes on other photos, and their confidence.

Eyeliner is taught on FASSEG's first studio portraits, or on photos of AFW and Helen, and scored on
the 23 photos of AFW and Helen that no setting was chosen on. True strokes there are splines through
iBUG's landmarks of the upper lids, which lie lower than FASSEG's: that adds to the miss.
The miss is the mean distance both ways, in % of the eyes' spacing, and at most 25 for a face. "As
in the paper" has the chain of `paper-macro`.
One of the 23 prompted the check for misplaced landmarks, whose constants come from the other 24.

Bands run across ADE20K's landscapes, as a shaky hand would draw them: along the skyline, a fixed
way below it, level, or halfway from the skyline to the bottom or the top, which no guide explains.
Each is taught on one, two, two and three photos, and tried on seven others and two with no sky,
none of which a setting was chosen on. Their miss is in brush widths, and at most 5.

Quality is the share of the strokes within a brush width of the true ones, both ways, on a photo's
worst marked face. Confidence estimates it. A result is ruined if its quality is under a half.
"""

import json
from functools import cache, partial

import numpy as np
import PIL.Image
from scipy.spatial import KDTree

import photograft
from photograft.sdk import read_photo, read_strokes
from photograft.values import Stroke, Strokes
from photograft_nodes.paths import resampled, smoothed, spline
from tests.benchmarks.measure import table
from tests.support import DATA, photos

PAPER = {
    "align": "none", "relative_colour": False, "neaten": False, "hidden_parts": True,
    "temper": False, "drop_scraps": False,
}  # fmt: skip
VARIANTS = {
    "`strokes.transfer`": ("strokes", {}, 3),
    "`strokes.markov`": ("strokes-markov", {}, 10),
    "`strokes.markov`, as in the paper": ("strokes-markov", PAPER, 10),
}
BANDS = {
    "On the skyline": (0.04, lambda line: smoothed(line, 0.05, 100)),
    "Below it": (0.08, lambda line: smoothed(line, 0.15, 100) + 0.15),
    "Level": (0.06, lambda line: np.full(100, 0.6)),
    "Halfway to the bottom": (0.05, lambda line: (smoothed(line, 0.15, 100) + 1) / 2),
    "Halfway to the top": (0.05, lambda line: smoothed(line, 0.15, 100) / 2),
}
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


def band(diameter, heights, photo):
    random, shape = np.random.default_rng([*photo.stem.encode()]), shape_of(photo)
    shake = random.normal() + 3 * smoothed(random.normal(size=100), 0.08)
    y = heights(skyline(photo)) + 0.2 * shake * diameter * np.hypot(*shape) / shape[0]
    start, end = random.integers(5, 15), random.integers(85, 95)
    points = np.c_[np.linspace(0, 1, 100), y.clip(0.03, 0.97)][start:end]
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
    for name, (diameter, heights) in BANDS.items():
        misses, trials, noticed, answer = [], [], 0, partial(band, diameter, heights)
        for start, count in ((5, 1), (0, 2), (10, 2), (20, 3)):
            macro = taught("strokes", {}, held[start : start + count], answer)
            for photo in held[start + count :][:7]:
                result, width = macro.run(photo, "strokes"), diameter * np.hypot(*shape_of(photo))
                truth = lines(answer(photo), photo)
                miss, quality = compared(lines(result.value, photo), truth, width)
                misses.append(min(miss / width, 5))
                trials.append((quality, result.confidence, bool(result.flags)))
            noticed += sum(bool(macro.run(photo, "strokes").flags) for photo in skyless)
        yield name, f"{np.mean(misses):.2f}", *knowing(trials), f"{noticed} of 8"


if __name__ == "__main__":
    table(("Eyeliner by", "Lessons", "Miss", *KNOWING), eyeliner_rows())
    table(("Band", "Miss", *KNOWING, "Flagged without sky"), band_rows())
