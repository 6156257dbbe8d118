"""Learning from edits.

Errors are the mean colour difference (CIE76) from the edited photo, over that of the untouched
photo, on photos that were not learned from. Four edits were made by formulas inside the data sets'
masks, each with five pairs and eight tests, and are scored where either edit changes a pixel by
over 3. All of this data guided the method. Real retouching is expert C's on 20 photos of FiveK, in
four folds. For evened-out exposure, BSDS500 photos were darkened by up to two stops and the edit
brings each to one mean; the learned graph's sliders are then swapped for other learners, and 20
photos are tested. Time and memory are of the command, on a global edit of landscapes at 900 x 600.
"""

import resource
import sys
from dataclasses import replace

import numpy as np
import PIL.Image

import photograft
from photograft.io.photos.read import read_photo
from tests.benchmarks.measure import command, scratch, table
from tests.support import DATA, photos


def errors(macro, photo, edited):
    """The result's and the untouched photo's distances from the edit, and the result's change."""
    before, theirs, ours = (
        read_photo(photo).lab(),
        read_photo(edited).lab(),
        macro.run(photo).value.lab(),
    )
    return [
        np.linalg.norm(a - b, axis=2) for a, b in ((ours, theirs), (before, theirs), (ours, before))
    ]


def error_left(macro, tests, folder):
    means = [[each.mean() for each in errors(macro, p, folder / p.name)[:2]] for p in tests]
    return np.sum(means, axis=0)


def four_edits(_):
    rows = []
    for edit in ("whole", "sky", "portrait", "subject"):
        lessons, left, untouched = DATA / "pairs" / edit / "lessons", 0, 0
        learned = photograft.learn(lessons / "before", lessons / "after")
        for photo in photos(f"pairs/{edit}/tests/before"):
            error, wanted, made = errors(
                learned.macro, photo, photo.parents[1] / "after" / photo.name
            )
            left, untouched = (
                left + error[(wanted > 3) | (made > 3)].sum(),
                untouched + wanted[wanted > 3].sum(),
            )
        rows.append((edit, "; ".join(learned.steps), f"{left / untouched:.2f}"))
    table(("Edit", "Steps found", "Error"), rows)


def retouching(_):
    originals, edited = photos("retouch/before"), DATA / "retouch/after"
    look = photograft.load("look")
    lessons = {photo: look.lesson(photo, None, edited / photo.name) for photo in originals}
    totals = {"`learn`": 0, "`look`": 0}
    for fold in range(4):
        tests = originals[fold::4]
        others = [photo for photo in originals if photo not in tests]
        look.document = replace(look.document, lessons=dict(lessons[photo] for photo in others))
        totals["`look`"] += error_left(look, tests, edited)
        totals["`learn`"] += error_left(photograft.learn(others, edited).macro, tests, edited)
    table(("Real retouching", "Error"), [(name, f"{a / b:.2f}") for name, (a, b) in totals.items()])


def evening_out(folder):
    random, originals = np.random.default_rng(0), []
    for side in ("dark", "even"):
        (folder / side).mkdir()
    for source in photos("natural_photos/photos")[60:92]:
        light = (np.asarray(PIL.Image.open(source).convert("RGB")) / 255) ** 2.2
        dark = light * 2 ** random.uniform(-2, 0)
        even = dark * (0.4 / (dark ** (1 / 2.2)).mean()) ** 2.2
        for side, pixels in (("dark", dark), ("even", even)):
            levels = (255 * pixels.clip(0, 1) ** (1 / 2.2)).round().astype(np.uint8)
            PIL.Image.fromarray(levels).save(folder / side / source.name, quality=95)
        originals.append(folder / "dark" / source.name)
    kinds, rows = ("parameter.auto", "parameter.lars", "parameter.mean"), []
    for count in (5, 12):
        macro, row = photograft.learn(originals[:count], folder / "even").macro, [count]
        sliders = [path for path in macro.document.learners if macro.document.is_slider(path)]
        for kind in kinds:
            for path in sliders:
                macro.swap(path, kind)
                if (
                    kind == "parameter.lars"
                ):  # As in the paper, and not with our choice of features.
                    macro.document = macro.document.edit(
                        lambda graph, path=path: graph.reset(f"{path}.use")
                    )
            row.append(f"{np.divide(*error_left(macro, originals[12:], folder / 'even')):.2f}")
        rows.append(row)
    table(("Pairs with exposure evened out", "As learned", "LARS", "The mean"), rows)


def scale(folder):
    sources, rows = photos("landscapes/images"), []
    for side in ("before", "after"):
        (folder / side).mkdir()
    curves = [
        round(255 * (level / 255) ** gamma) for gamma in (0.7, 0.8, 1) for level in range(256)
    ]
    for number in range(200):  # Past the number of landscapes they come again, cropped differently.
        photo, trim = PIL.Image.open(sources[number % len(sources)]), 10 * (number // len(sources))
        photo = photo.convert("RGB").resize((900, 600), box=(trim, trim, *photo.size))
        photo.save(folder / f"before/{number:03}.jpg", quality=92)
        photo.point(curves).save(folder / f"after/{number:03}.jpg", quality=92)
    for count in (5, 200):
        originals = sorted((folder / "before").iterdir())[:count]
        start = resource.getrusage(resource.RUSAGE_CHILDREN)
        _, peak = command(
            "learn", *originals, "--after", folder / "after", "-o", folder / f"{count}.graft"
        )
        time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(start[:2])
        rows.append((count, f"{time:.0f} s", f"{peak:.1f} GB"))
    table(("Pairs", "CPU time", "Peak memory"), rows)


if __name__ == "__main__":
    for part in (four_edits, retouching, evening_out, scale):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with scratch() as folder:
                part(folder)
