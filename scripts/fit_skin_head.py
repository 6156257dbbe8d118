"""Fit the head of `label.skin`. `python -m tests.benchmarks.skin` scores it.

    python scripts/fit_skin_head.py DATA

FASSEG's portraits show where skin and hair end, and the marks what they look like in the wild.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from fit_scene_head import fit
from segmentation_data import Marked, beside, by_class, photos_in

from photograft.imaging.resample import blur, resize, sample
from photograft.sdk import read_photo
from photograft.values import Array, Image, Window
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.geometry.frame import flip
from photograft_nodes.label.face import label_faces
from photograft_nodes.label.heads import patches_of
from photograft_nodes.label.landmarks import Landmarks
from photograft_nodes.label.skin import HEAD, KINDS, PATCHES, around_body

Rows = tuple[Array, Array]
"""Features, and each one's share of each kind."""

MARKS = Path(__file__).with_name("skin_marks.txt")
PORTRAITS = 40
"""FASSEG's first so many are fitted on. The others are kept for scoring."""

_FASSEG_KINDS = [0, 1, 1, 1, 1, 2]
"""For each of its classes. Eyes and lips count as skin, since the landmarks cut them out."""
_PENALTY = 0.02
_ONE_HOT = np.eye(len(KINDS), dtype=np.float32)


def portraits(data: Path) -> Iterator[Rows]:
    """Without most of their background, which is all landscape. Most are of light skin."""
    random = np.random.default_rng(0)
    for number, photo in enumerate(photos_in(data / "faces")[:PORTRAITS] * 2):
        image, kinds = read_photo(photo), _ONE_HOT[_FASSEG_KINDS][beside(photo, "masks")]
        if number >= PORTRAITS:
            image = _darker_skin_lighter_hair(image, kinds, random)
        patches = patches_of(image, DINOV2_SMALL, PATCHES // (2 - number % 2))
        shares = resize(kinds, patches.shape[:2])
        kept = (shares[..., 0] < 0.99) | (random.random(shares.shape[:2]) < 0.15)
        yield patches[kept], shares[kept]


def marked_points(data: Path) -> Iterator[Rows]:
    """Each as the labeler sees it, and mirrored in fewer patches."""
    marks: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for line in MARKS.read_text().splitlines():
        if not line.startswith("#"):
            name, kind, *points = line.split()
            marks[name] += [(*map(int, point.split(",")), KINDS.index(kind)) for point in points]
    for name, marked in marks.items():
        image, table = read_photo(data / name), np.array(marked)
        window = _around_nearest_person(image)
        places = (table[:, :2] / 1000 * image.shape[::-1] - window.origin) / window.shape[::-1]
        close, shares = image.cropped(window), _ONE_HOT[table[:, 2]]
        yield sample(patches_of(close, DINOV2_SMALL, PATCHES), places), shares
        mirrored = patches_of(flip(close), DINOV2_SMALL, PATCHES * 2 // 3)[:, ::-1]
        yield sample(np.ascontiguousarray(mirrored), places), shares


def backgrounds(data: Path) -> Iterator[Rows]:
    """What is no person in COCO's photos: all around people, and elsewhere fur, wood and food."""
    people = {each.photo: each for each in by_class(data)["person"]}
    for photo in photos_in(data / "instances"):
        image, truth = read_photo(photo), people.get(photo, Marked(photo, ())).coverage()
        window = _around_nearest_person(image) if truth.any() else Window.whole(image.shape)
        patches = patches_of(image.cropped(window), DINOV2_SMALL, PATCHES // 2)
        rows = patches[resize(truth[window], patches.shape[:2]) < 0.01][:: 2 if truth.any() else 12]
        yield rows, _ONE_HOT[np.zeros(len(rows), int)]


def _darker_skin_lighter_hair(image: Image, kinds: Array, random: np.random.Generator) -> Image:
    _, skin, hair = np.split(blur(kinds, 1.5), 3, axis=2)
    pixels = image.srgb() * random.uniform(0.35, 0.8) ** skin
    grey = pixels.mean(axis=2, keepdims=True) ** 0.3
    return Image((pixels + random.random() ** 2 * hair * (grey - pixels)).astype(np.float32))


def _around_nearest_person(image: Image) -> Window:
    faces = Landmarks.of(label_faces(image), image.shape).values()
    nearest = max(faces, key=lambda face: face.size, default=None)
    return around_body(nearest, image.shape) if nearest else Window.whole(image.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data, parts = parser.parse_args().data, []
    for source, weight in ((portraits, 0.3), (marked_points, 0.5), (backgrounds, 0.3)):
        features, shares = map(np.vstack, zip(*source(data), strict=True))
        row, kind = np.nonzero(shares > 0.05)
        parts.append((features[row], _ONE_HOT[kind], weight * shares[row, kind] / len(shares)))
    head = fit(*map(np.concatenate, zip(*parts, strict=True)), penalty=_PENALTY)
    np.savetxt(HEAD, head, "%.5f", header=" ".join(KINDS))


if __name__ == "__main__":
    main()
