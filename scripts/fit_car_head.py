"""Fit the head of `label.car`, and score it on each car when that is left out of the fit.

python scripts/fit_car_head.py DATA
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from fit_scene_head import fit
from PIL import Image as Picture
from PIL import ImageDraw

from photograft.imaging.resample import resize
from photograft.sdk import read_photo
from photograft.values import Array
from photograft_nodes.backbones.dinov2 import DINOV2_SMALL
from photograft_nodes.geometry.frame import crop, flip
from photograft_nodes.label.car import HEAD, KINDS, PATCHES, close_up
from photograft_nodes.label.heads import kind_chances, patches_of

MARKS = Path(__file__).with_name("car_marks.txt")
_SIDE = 400


def drawn(parts: list[str]) -> Array:
    """Each pixel's kind as an index, which is beyond the kinds where it may be any."""
    canvas = Picture.new("L", (_SIDE, _SIDE))
    for kind, *spelled in map(str.split, parts):
        points = [int(number) * _SIDE / 100 for point in spelled for number in point.split(",")]
        pen, index = ImageDraw.Draw(canvas), (*KINDS, "any").index(kind)
        (pen.ellipse if len(spelled) == 2 else pen.polygon)(points, index)
    return np.asarray(canvas)


def cars(data: Path) -> Iterator[tuple[Array, Array]]:
    """For each crop, its patches and their shares of each kind, as it is and mirrored."""
    for paragraph in MARKS.read_text().split("\n\n")[1:]:
        heading, *parts = paragraph.splitlines()
        name, box = heading.split()
        image = crop(read_photo(data / name), *(int(edge) / 100 for edge in box.split(",")))
        kinds = (drawn(parts)[..., None] == np.arange(len(KINDS))).astype(np.float32)
        features, shares = [], []
        for view, truth, count in ((image, kinds, PATCHES), (flip(image), kinds[:, ::-1], 500)):
            patches = patches_of(close_up(view, count), DINOV2_SMALL, count)
            features.append(patches.reshape(-1, patches.shape[2]))
            shares.append(resize(truth.copy(), patches.shape[:2]).reshape(-1, len(KINDS)))
        yield np.vstack(features), np.vstack(shares)


def fitted(seen: list[tuple[Array, Array]]) -> Array:
    features, shares = map(np.vstack, zip(*seen, strict=True))
    patch, kind = np.nonzero(shares > 0.05)
    weights = shares[patch, kind] * np.where(kind == KINDS.index("other"), 0.5, 1)
    return fit(features[patch], np.eye(len(KINDS), dtype=np.float32)[kind], weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    seen = list(cars(parser.parse_args().data))
    np.savetxt(HEAD, fitted(seen), "%.5f", header=" ".join(KINDS))
    overlaps = []
    for index, (features, shares) in enumerate(seen):
        found = kind_chances(features, fitted(seen[:index] + seen[index + 1 :])) > 0.5
        found, truth = found[shares.sum(axis=1) > 0.5], shares[shares.sum(axis=1) > 0.5] > 0.5
        overlaps.append((found & truth).sum(axis=0) / (found | truth).sum(axis=0))
    for kind, overlap in zip(KINDS, np.mean(overlaps, axis=0), strict=True):
        print(f"{kind}: mean IoU {overlap:.3f} over {len(seen)} crops")


if __name__ == "__main__":
    main()
