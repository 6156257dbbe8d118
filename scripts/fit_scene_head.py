"""Fit the head of `label.scene`, and score it on the photos that are kept out of the fit.

    python scripts/fit_scene_head.py DATA [--score-only]

docs/labelers.md describes the data. Most marks allow several kinds, so the loss is that of
partial labels: minus the log of the chance of any allowed kind.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image as Picture
from scipy.optimize import minimize
from segmentation_data import by_class, is_stuff

from photograft.imaging.resample import centres, resize, sample
from photograft.sdk import WORKING_SIZE, read_photo
from photograft.values import Array, Box, Image
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.heads import both_layers, kind_chances
from photograft_nodes.label.scene import HEAD, KINDS, REGIONS, cell_chances, scene_regions

MARKS = Path(__file__).with_name("scene_marks.txt")
PENALTY = 8e-2
PATCHES, CELLS_PER_PHOTO = (484, 900), 600
STREET_KINDS = {
    "sky": [0],
    "solid": [1, 2, 6, 7, 9, 10],
    "bare": [3, 4],
    "tree": [5],
    "car": [8],
}
COCO_KINDS = {
    "sky": "sky-other-merged",
    "grass": "grass-merged",
    "tree": "tree-merged",
    "bare": "road pavement-merged dirt-merged sand gravel snow",
    "bare|grass": "playingfield",
    "water|foam": "sea river water-other",
    "solid": "building-other-merged house fence-merged rock-merged bridge roof",
    "solid|tree|grass": "mountain-merged",
    "solid|indoors": "wall-other-merged wall-tile wall-brick wall-wood door-stuff window-other",
    "indoors": "ceiling-merged floor-other-merged floor-wood rug-merged cabinet-merged table-merged"
    " curtain counter dining_table bed oven sink microwave refrigerator",
    "car": "car",
    "car|solid": "truck bus",
    "tree|indoors": "potted_plant",
}
"""Any other thing is solid, or indoors."""
OUTDOORS = "car", "sky-other-merged", "grass-merged", "tree-merged", "road", "sea", "snow"


class Example(NamedTuple):
    image: Image
    allowed: Array
    """For each pixel, one bit for each kind that it may be of."""


def bits(*kinds: str) -> int:
    return sum(1 << KINDS.index(kind) for kind in kinds)


ANYTHING = bits(*KINDS)


def surely(allowed: Array, *kinds: str) -> Array:
    """Where the marks leave no other kinds than these."""
    inside: Array = allowed & (ANYTHING - bits(*kinds)) == 0
    return inside


def share(seen: Example, *kinds: str) -> float:
    return float(surely(seen.allowed, *kinds).mean())


def sidecar(photo: Path, folder: str) -> Array:
    return np.asarray(Picture.open(photo.parent.parent / folder / f"{photo.stem}.png"))


def held_out(data: Path) -> list[Path]:
    """The photos that selections and edits are scored on, which the labels must not flatter."""
    landscapes = sorted((data / "landscapes/images").iterdir())
    with_sky = [photo for photo in landscapes if (sidecar(photo, "masks") == 255).any()]
    streets = sorted((data / "streets/images").iterdir())
    with_cars = [photo for photo in streets if (sidecar(photo, "masks") == 8).sum() > 1700]
    edited = {p.name for sets in ("pairs", "edits") for p in data.glob(f"{sets}/*/tests/before/*")}
    return [p for p in landscapes if p not in with_sky[:-30] or p.name in edited] + with_cars[3:]


def marked_photos(data: Path) -> dict[Path, list[str]]:
    lines = [line.split() for line in MARKS.read_text().splitlines() if line[:1] not in "#"]
    streets = sorted((data / "streets/images").iterdir())
    marked = {data / name: marks for name, *marks in lines} | {photo: [] for photo in streets}
    kinds = {name: kind for kind, names in COCO_KINDS.items() for name in names.split()}
    classes = by_class(data)
    telling = {each.photo for name in ("car", *filter(is_stuff, classes)) for each in classes[name]}
    outdoors = {each.photo for name in OUTDOORS for each in classes[name]}
    for name, shown in classes.items():
        for photo, numbers in shown if name in kinds or not is_stuff(name) else ():
            if photo in telling:
                kind = kinds.get(name, "solid" if photo in outdoors else "solid|indoors")
                marked.setdefault(photo, []).append(f"{kind}={','.join(map(str, numbers))}")
    return marked


def example(photo: Path, marks: list[str]) -> Example:
    height, width = read_photo(photo).shape
    allowed, collection = np.full((height, width), ANYTHING, np.uint16), photo.parent.parent.name
    if collection == "streets":
        for kind, values in STREET_KINDS.items():
            allowed[np.isin(sidecar(photo, "masks"), values)] = bits(kind)
    if collection == "landscapes":
        allowed[sidecar(photo, "masks") == 0] = ANYTHING - bits("sky", "indoors")
        allowed[sidecar(photo, "masks") == 255] = bits("sky")
    for mark in marks:
        kinds, numbers = re.split("[=@]|$", mark)[0].split("|"), re.findall(r"\d+", mark)
        if "=" in mark:
            numbered = sidecar(photo, "instances" if collection == "instances" else "regions")
            allowed[np.isin(numbered, np.array(numbers, int))] = bits(*kinds)
        else:
            percent = np.array(numbers or [0, 0, 100, 100], int)
            left, top, right, bottom = percent * [width, height, width, height] // 100
            allowed[top:bottom, left:right] = bits(*kinds)
    return Example(read_photo(photo, WORKING_SIZE), allowed)


def relit(seen: Example, random: np.random.Generator) -> Example:
    """The same scene at night or at sunset, of which the data has few."""
    pixels, sky = seen.image.pixels, seen.allowed == bits("sky")
    sky = resize(sky.astype(np.float32), seen.image.shape)[..., None]
    grey = pixels.mean(-1, keepdims=True)
    if random.random() < 0.6:
        stars = (random.random(grey.shape) > 0.9985) * random.random(grey.shape) * random.random()
        night = grey * np.array([0.5, 0.65, 1]) * random.uniform(0.02, 0.3) + stars
        changed = sky * night + (1 - sky) * pixels**2 * random.uniform(0.25, 0.7)
    else:
        down = np.linspace(0, 2, len(pixels))[:, None, None].clip(0, 1)
        glow = (1 - down) * random.uniform(0.3, 0.8, 3) + down * [
            1.2,
            random.uniform(0.4, 0.8),
            0.2,
        ]
        changed = sky * grey * glow + (1 - sky) * pixels * np.array([0.5, 0.33, 0.25])
    return Example(Image(changed.clip(0, 1)), seen.allowed)


def with_falls(seen: Example, random: np.random.Generator) -> Example:
    """A waterfall drawn over the scene's rocks or trees: the data to fit on has no real one."""
    height, width = shape = seen.image.shape
    allowed = cv2.resize(seen.allowed, shape[::-1], interpolation=cv2.INTER_NEAREST)
    behind = np.argwhere(surely(allowed[: height * 2 // 3], "solid", "tree"))
    top, middle = behind[random.integers(len(behind) // 3)]

    def noise(rows: int, columns: int) -> Array:
        cells = random.standard_normal((rows, columns)).astype(np.float32)
        smooth: Array = cv2.resize(cells, shape[::-1], interpolation=cv2.INTER_CUBIC)
        return smooth

    y, x = np.indices(shape, np.float32)
    down = (y - top + 3 * noise(3, 30)) / (random.uniform(0.4, 0.65) * height)
    sway = random.uniform(-0.12, 0.12) * np.sqrt(down.clip(0)) + 0.004 * noise(10, 2)
    half_width = random.uniform(0.02, 0.09) * (1 + random.uniform(0.3, 1.5) * down.clip(0))
    across = ((x - np.clip(middle, 0.2 * width, 0.8 * width)) / width - sway) / half_width
    streaks = noise(8, 40) + 0.7 * noise(14, 160) + random.uniform(0, 0.7) * noise(90, 220)
    streaks = cv2.remap(streaks, np.float32(width * (0.5 + across / 8)), y, cv2.INTER_LINEAR)
    sheet = (2.2 * (1 - across**2) + 0.3 * streaks).clip(0, 1) * (down * 20).clip(0, 1)
    spray = np.exp(-((across / 1.4) ** 2) - ((down - 1) / 0.07) ** 2) * (1.3 + 0.2 * noise(60, 40))
    cover = np.maximum(sheet * ((1.05 - down) * 10).clip(0, 1), spray.clip(0, 1))[..., None]
    tint = np.array([random.uniform(0.8, 1), 0.97, 1]) * random.uniform(0.8, 1)
    water = (0.88 + 0.08 * streaks * (1 - spray.clip(0, 1)))[..., None] * tint
    wet = 1 - 0.6 * np.exp(-((across / 3) ** 2) - (1.6 * down - 0.8) ** 4)[..., None]
    allowed[cover[..., 0] > 0.5] = bits("foam")
    pixels = cover * water + (1 - cover) * seen.image.pixels * wet
    return Example(Image(pixels.clip(0, 1)), allowed)


def with_towers(seen: Example, random: np.random.Generator) -> Example:
    """A pale tower and a mast drawn on the skyline, since patches easily take those for sky."""
    height, width = shape = seen.image.shape
    allowed = cv2.resize(seen.allowed, shape[::-1], interpolation=cv2.INTER_NEAREST)
    pixels, (y, x) = np.array(seen.image.pixels), np.indices(shape, np.float32)
    for radius in random.uniform((0.015, 0.004), (0.035, 0.01)) * width:
        middle = int(random.uniform(0.1, 0.9) * width)
        foot = (allowed[:, middle] == bits("sky")).sum() + 0.05 * height
        down = 1 + (y - foot) / (random.uniform(0.5, 0.9) * foot)
        gallery = np.abs(down - 0.15) < 0.015
        across = (x - middle) / (radius * (0.65 + 0.35 * down.clip(0) + 0.4 * gallery))
        inside = (np.abs(across) < np.sqrt((down * 20).clip(0, 1))) & (down < 1)
        lit = random.uniform(0.6, 1) * (1 - 0.15 * (across - random.uniform(-0.6, 0.6)) ** 2)
        colours = lit[..., None] * random.uniform(0.9, 1, 3)
        colours[np.sin(down * random.uniform(8, 20)) > random.uniform(0, 2)] *= (0.7, 0.2, 0.2)
        colours[gallery | ((np.abs(down - 0.09) < 0.03) & (np.abs(across) < 0.7))] *= 0.3
        cover = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.6)[..., None]
        pixels += cover * (colours.clip(0, 1) - pixels)
        # A patch that holds a mast is mostly sky, and would be learned as that.
        allowed[cv2.dilate(inside.astype(np.uint8), np.ones((1, width // 100))) > 0] = bits("solid")
    return Example(Image(pixels), allowed)


def close_up(seen: Example, kind: str) -> Example:
    """The part of the photo around what is marked as one kind."""
    box = Box.around(seen.allowed == bits(kind))
    margin = np.maximum(box.size * 0.2, 0.2 - box.size / 2)
    corners = (box.corners[::2] + np.array([-margin, margin])).clip(0, 1)

    def cut(array: Array) -> Array:
        (left, top), (right, bottom) = (corners * array.shape[1::-1]).astype(int)
        return array[top:bottom, left:right]

    return Example(Image(cut(seen.image.pixels)), cut(seen.allowed))


def training_examples(photos: dict[Path, list[str]]) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for number, (photo, marks) in enumerate(photos.items()):
        yield (seen := example(photo, marks))
        if photo.parent.parent.name in ("landscapes", "streets") and number % 3 == 0:
            yield relit(seen, random)
        if share(seen, "solid", "tree") > 0.3 and share(seen, "water", "foam") > 0.02:
            yield from (with_falls(seen, np.random.default_rng([number, n])) for n in range(2))
        if photo.parent.parent.name == "landscapes" and share(seen, "sky") > 0.25:
            yield with_towers(seen, np.random.default_rng(number))
        for kind in ("car", "foam"):
            if share(seen, kind) > 0.01:
                yield close_up(seen, kind)


def rows(seen: Example, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """Features as `cell_chances` weighs them, allowed kinds, and weights.

    A cell has a row for each mark that touches it.
    """
    both = both_layers(deep_features(seen.image, random.choice(PATCHES)))
    midway, shape = np.split(both, 2, axis=2)[1], (2 * len(both), 2 * both.shape[1])
    codes, found = np.setdiff1d(seen.allowed, [ANYTHING]), []
    for code in codes:
        part = resize(np.float32(seen.allowed == code), shape)
        places = np.argwhere(part > 0.05)
        # Small regions keep all their cells: cars and narrow rivers are rare enough already.
        y, x = random.permutation(places)[: CELLS_PER_PHOTO // len(codes) + 40].T
        weight = part[y, x] * (len(places) / part.size / max(len(y), 1)) ** 0.5
        slopes = (midway[y // 2, x // 2] * (2 * (at % 2) - 1)[:, None] for at in (x, y))
        own = np.hstack([sample(both, centres(shape)[y, x]), *slopes], dtype=np.float32)
        found.append((own, np.full(len(weight), code), weight))
    columns, marks, weights = map(np.concatenate, zip(*found, strict=True))
    return columns, (marks[:, None] >> np.arange(len(KINDS)) & 1).astype(np.float32), weights


def fit(features: Array, allowed: Array, weights: Array, penalty: float = PENALTY) -> Array:
    """A head, from rows of features and of 1 for each kind that they may be of."""
    count = allowed.shape[1]
    weights = (weights / weights.sum()).astype(np.float32)
    mean = features.mean(0)
    features = features - mean

    def loss(flat: Array) -> tuple[float, Array]:
        head = flat.reshape(-1, count).astype(np.float32)
        chances = kind_chances(features, head) + 1e-12
        right = (chances * allowed).sum(1)
        error = (chances - chances * allowed / right[:, None]) * weights[:, None]
        slope = np.vstack([features.T @ error + penalty * head[:-1], error.sum(0)])
        value = -weights @ np.log(right, dtype=float) + penalty / 2 * (head[:-1] ** 2).sum()
        return value, slope.ravel().astype(float)

    start = np.zeros((features.shape[1] + 1) * count)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    head: Array = best.x.reshape(-1, count)
    head[-1] -= mean @ head[:-1]
    return head


def score(head: Array, photos: dict[Path, list[str]], patches: int) -> None:
    """Print each region's IoU, on the pixels whose marks settle whether they belong to it."""
    overlaps, strays = defaultdict(list), defaultdict(list)
    for photo, marks in photos.items():
        image, allowed = example(photo, marks)
        labels = scene_regions(image, cell_chances(deep_features(image, patches), head))
        for name, kinds in REGIONS.items():
            inside, outside = surely(allowed, *kinds), allowed & bits(*kinds) == 0
            found = labels.mask(allowed.shape, name).coverage > 0.5
            key = photo.parent.parent.name, name
            if inside.sum() > 100:
                overlaps[key].append((found & inside).sum() / (inside | found & outside).sum())
            else:
                strays[key].append((found & outside).mean())
    print("| Photos | Region | Shown in | Mean IoU | Absent from | Area taken there |")
    print("|---|---|---|---|---|---|")
    for key, shown in sorted(overlaps.items()):
        taken = f"{np.mean(strays[key]):.2%}" if strays[key] else ""
        cells = *key, len(shown), f"{np.mean(shown):.3f}", len(strays[key]), taken
        print("|", " | ".join(map(str, cells)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--score-only", action="store_true", help="keep the head as it is")
    arguments = parser.parse_args()
    photos = marked_photos(arguments.data)
    tests = {photo: photos.pop(photo) for photo in held_out(arguments.data)}
    if not arguments.score_only:
        random = np.random.default_rng(0)
        gathered = [rows(seen, random) for seen in training_examples(photos)]
        head = fit(*map(np.concatenate, zip(*gathered, strict=True)))
        np.savetxt(HEAD, head, "%.5f", header=" ".join(KINDS))
    for patches in PATCHES:
        print(f"\nWith {patches} patches:\n")
        score(np.loadtxt(HEAD, np.float32), tests, patches)


if __name__ == "__main__":
    main()
