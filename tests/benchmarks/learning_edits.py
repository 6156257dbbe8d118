"""Learning from edits.

An error is the mean colour difference (CIE76) from the edited photo, over that of the untouched
photo, on photos that were not learned from. It counts the pixels that either edit changes by over
3, and for retouching all pixels. "Said" is the error that `learn` expected from its own pairs.

The first table's edits played no part in choosing the method: three styles of RawTherapee
5.9 (tests/benchmarks/styles), on photos of ADE20K, AFW and Helen. All of the second table's data
guided the method, so its figures are hopeful. Retouching is expert C's on 20 photos of FiveK, in
three folds. For `auto`, photos that its estimator was not fitted to were darkened by up to 2.5
stops and tinted at random; in about half, blown highlights stay white, as in a camera. Its
real faults are in photos of COCO that a model labelled beforehand, leaving out doubtful ones.
Nothing was fitted or chosen on these, though two showed the need for the network for rooms.
"Changed" is by over 2, and for a fault in the right direction, which need not be all the way. For
`match-look`, a burst's first frame was graded, and its last frame spoiled. Time and memory are of
the command, on landscapes at 900 x 600 whose exposure was corrected photo by photo.
"""

import itertools
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image

import photograft
from photograft.io.photos.read import read_photo
from photograft.values import Image
from photograft_nodes.adjust.channels import saturation
from photograft_nodes.adjust.light import exposure, white_balance
from photograft_nodes.adjust.tone import brightness_contrast
from scripts.fit_light import spoiled
from tests.benchmarks.measure import command, scratch, table
from tests.real_light import outcomes
from tests.support import DATA, photos

STYLES = sorted(Path(__file__).with_name("styles").glob("*.pp3"))


def distance(a, b):
    return np.linalg.norm(a.lab() - b.lab(), axis=2)


def tried(originals, edited, tests, wanted):
    """The steps, and the error said and found."""
    learned, left, untouched = photograft.learn(originals, edited), 0, 0
    for photo in tests:
        before, theirs = read_photo(photo), read_photo(wanted / photo.name)
        ours, change = learned.macro.run(photo).value, distance(before, theirs)
        left += distance(ours, theirs)[(change > 3) | (distance(ours, before) > 3)].sum()
        untouched += change[change > 3].sum()
    steps = "; ".join(learned.steps)
    return steps, f"{1 - learned.reproduced:.2f}", f"{left / untouched:.2f}"


def own_styles(folder):
    """Needs rawtherapee-cli."""
    used = {photo.stem for photo in DATA.glob("edits/film/*/before/*")}
    land, people = (
        [p for p in photos(f"{s}/images") if p.stem not in used] for s in ("landscapes", "people")
    )
    (source := folder / "originals").mkdir()
    mixed = [p for three in zip(land[1::5], land[3::5], people[1::4], strict=False) for p in three]
    for number, path in enumerate(mixed[:20]):
        photo = PIL.Image.open(path).convert("RGB")
        photo.thumbnail((600, 600), PIL.Image.LANCZOS)
        photo.save(source / f"{number:02}.jpg", quality=95)
    originals, rows = sorted(source.iterdir()), []
    for style in STYLES:
        (edited := folder / style.stem).mkdir()
        options = "-o", edited, "-p", style, "-j95", "-js3", "-c", source
        subprocess.run(["rawtherapee-cli", *options], check=True, capture_output=True)
        rows.append((style.stem, 10, 10, *tried(originals[:10], edited, originals[10:], edited)))
    table(("New style", "Pairs", "Tests", "Steps found", "Said", "Error"), rows)


def known_edits(_):
    rows = []
    for edit in (*photos("edits"), DATA / "low_light", *photos("pairs")):
        pairs, tests = (sorted((edit / part / "before").iterdir()) for part in ("lessons", "tests"))
        found = tried(pairs, edit / "lessons/after", tests, edit / "tests/after")
        rows.append((edit.name, len(pairs), len(tests), *found[::2]))
    table(("Known edit", "Pairs", "Tests", "Steps found", "Error"), rows)


def retouching(_):
    originals, edited, rows = photos("retouch/before"), DATA / "retouch/after", []
    for tests in (originals[fold::3] for fold in range(3)):
        macro = photograft.learn([p for p in originals if p not in tests], edited).macro
        for photo in tests:
            result, theirs = macro.run(photo), read_photo(edited / photo.name)
            errors = (distance(each, theirs).mean() for each in (result.value, read_photo(photo)))
            rows.append((*errors, result.confidence, bool(result.flags)))
    left, untouched, confidence, flagged = np.transpose(rows)
    worse = left > untouched + 1
    figures = f"{left.sum() / untouched.sum():.2f}", f"{confidence.mean():.2f}"
    counts = (int(each.sum()) for each in (flagged, worse, worse * flagged))
    header = (
        "Retouched photos",
        "Error",
        "Mean confidence",
        "Flagged",
        "Made worse",
        "Of them flagged",
    )
    table(header, [(len(rows), *figures, *counts)])


def auto(_):
    macro, random, rows = photograft.load("auto"), np.random.default_rng(0), []
    for name in ("landscapes", "people"):
        found = []
        for path in photos(f"{name}/images"):
            good = Image(read_photo(path, 256).srgb())
            copies = (spoiled(good.pixels, random) for _ in itertools.count())
            bad = next(Image(copy) for copy, gains in copies if gains.any() and gains[0] < 2.5)
            runs = macro.run(good), macro.run(bad)
            errors = (distance(each, good).mean() for each in (*(r.value for r in runs), bad))
            found.append([*errors, *(bool(run.flags) for run in runs)])
        change, left, untouched, needlessly, flagged = np.transpose(found)
        shares = (f"{each.mean():.0%}" for each in (left > untouched + 1, change < 2, change > 5))
        flags = (f"{each.sum():.0f} of {len(each)}" for each in (needlessly, flagged[left > 10]))
        rows.append((name, len(found), f"{left.sum() / untouched.sum():.2f}", *shares, *flags))
    table(
        (
            "`auto` on",
            "Photos",
            "Error",
            "Spoiled ones made worse",
            "Good ones changed by under 2",
            "By over 5",
            "Good ones flagged",
            "Flagged, of those left off by over 10",
        ),
        rows,
    )


def real_faults(_):
    rows = []
    for light in ("orange", "dark", "good"):
        changed, flagged = outcomes(light)
        rows.append(
            (light, len(changed), changed.sum(), flagged.sum(), (~changed & ~flagged).sum())
        )
    table(("`auto` on light that is", "Photos", "Changed", "Flagged", "Neither"), rows)


def match_look(folder):
    def graded(image):
        return saturation(brightness_contrast(white_balance(image, -0.25), -0.1, 0.3), -0.3)

    errors = []
    for shoot in photos("shoots"):
        first, *_, last = (read_photo(p, 400) for p in sorted((shoot / "images").iterdir()))
        photograft.load("convert").run(graded(first)).save(hero := folder / f"{shoot.name}.png")
        bad = exposure(white_balance(last, 0.3), -1)
        result = photograft.load("match-look").set("reference.path", hero).run(bad).value
        errors.append([distance(each, graded(last)).mean() for each in (result, bad)])
    table(
        ("Bursts for `match-look`", "Error"),
        [(len(errors), f"{np.divide(*np.sum(errors, 0)):.2f}")],
    )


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
        dark = photo.point(lambda level, gain=0.6 + number % 5 / 10: round(gain * level))
        dark.save(folder / f"before/{number:03}.jpg", quality=92)
        photo.point(curves).save(folder / f"after/{number:03}.jpg", quality=92)
    for count in (10, 200):
        originals = sorted((folder / "before").iterdir())[:count]
        start = resource.getrusage(resource.RUSAGE_CHILDREN)
        _, peak = command(
            "learn", *originals, "--after", folder / "after", "-o", folder / f"{count}.graft"
        )
        time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(start[:2])
        rows.append((count, f"{time:.0f} s", f"{peak:.1f} GB"))
    table(("Pairs", "CPU time", "Peak memory"), rows)


if __name__ == "__main__":
    for part in (own_styles, known_edits, retouching, auto, real_faults, match_look, scale):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with scratch() as folder:
                part(folder)
