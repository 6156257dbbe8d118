"""Fit the head behind `label.subject` and `label.person`.

python scripts/fit_subject_head.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
from fit_scene_head import fit

from photograft.imaging.resample import resize
from photograft.sdk import WORKING_SIZE, read_photo
from photograft.values import Array, Image
from photograft_nodes.backbones.ormbg import people_matte
from photograft_nodes.features.deep import deep_features, deep_map
from photograft_nodes.label.salience import HEAD, KINDS, unlike_border

PHOTOS = Path(__file__).with_name("subject_photos.txt")
PENALTY = 8e-2
ALLOWED = {
    "people": (["person"], ["surroundings"]),
    "thing": (["thing"], ["surroundings"]),
    "unsure": (["thing", "person"], ["surroundings"]),
    "crowd": (["person"], ["surroundings", "thing"]),
    "room": ([], ["surroundings", "thing"]),
    "scenery": ([], ["surroundings"]),
}
"""For each sort of photo, the kinds that a patch may be of inside its mask, and outside."""
_STRIDE = 3
"""Neighbouring patches say much the same."""


def marked(path: Path, sort: str, image: Image, patches: Array) -> Array:
    """A photo's mask. Two of the sets have none, so a model labels their photos."""
    folder = path.parent.parent
    if not ALLOWED[sort][0]:
        return np.zeros((1, 1), np.float32)
    if folder.name == "people":
        return people_matte(image.srgb(), 512)
    if folder.name == "sketch_search":
        return unlike_border(patches)
    masks = folder / ("alpha" if folder.name == "matting" else "masks")
    return read_photo(masks / f"{path.stem}.png").pixels[..., 0]


def example(path: Path, sort: str) -> tuple[Array, Array, Array]:
    """Rows of features, of the kinds that they may be of, and of their weights."""
    image = read_photo(path, WORKING_SIZE)
    patches = deep_map(deep_features(image))
    shares = resize(marked(path, sort, image, patches), patches.shape[:2]).ravel()[::_STRIDE]
    rows = patches.reshape(-1, patches.shape[2])[::_STRIDE]
    weights = np.concatenate([shares, 1 - shares])
    allowed = np.repeat([np.isin(KINDS, kinds) for kinds in ALLOWED[sort]], len(rows), axis=0)
    counted = weights > 0.2
    trust = 0.5 if "sketch_search" in path.parts else 1
    return np.vstack([rows, rows])[counted], allowed[counted], trust * weights[counted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lines = [line.split() for line in PHOTOS.read_text("utf-8").splitlines()]
    examples = [example(data / line[2], line[1]) for line in lines if line[0] == "fit"]
    features, allowed, weights = map(np.concatenate, zip(*examples, strict=True))
    head = fit(features, allowed.astype(np.float32), weights, PENALTY)
    np.savetxt(HEAD, head, "%.5f", header=" ".join(KINDS))


if __name__ == "__main__":
    main()
