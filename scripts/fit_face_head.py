"""Fit the head that finds the faces that the detector misses.

    python scripts/fit_face_head.py DATA

The detector marks the faces that it is sure of, on the people whom COCO's annotators outlined.
DINOv2 sees a profile or half a face as much the same thing, so the head finds those too.
"""

import argparse
from pathlib import Path

import numpy as np
import segmentation_data as data_sets
from fit_mlp import fit, save
from segmentation_data import Marked

from photograft.imaging.regions import dilated
from photograft.imaging.resample import resize
from photograft.values import Array, Image, Shape
from photograft.values.vectors import normalised
from photograft_nodes.features.deep import deep_features
from photograft_nodes.label.face_head import head_over
from photograft_nodes.label.heads import both_layers
from photograft_nodes.privacy import SURE, possible_faces

_FACE = 0.7
"""The size of a face, as a share of its head."""
_ON_A_FACE = 0.3
"""A patch counts as a face from this share on, since a small face never fills one."""
_WEIGHT_OF_FACES, _WEIGHT_OF_BODIES = 300, 4
"""Of all a photo's faces together, and of a patch of a body. One of the background weighs 1."""


def marked(people: Marked, image: Image) -> tuple[Array, Array]:
    """Where a face is known to be, and where there may be one."""
    numbered = people.instances()
    face, may_be = np.zeros((2, *image.shape), bool)
    for score, window in possible_faces(image) if people.numbers else []:
        may_be |= head_over(window, image.shape)
        oval = head_over(window.scaled(_FACE), image.shape)
        if score > SURE and (numbered[oval] > 0).sum() > oval.sum() / 2:
            face |= oval & (numbered > 0)
    for number in set(people.numbers) - set(numbered[face].tolist()):
        may_be |= dilated(numbered == number, 3)
    return face, may_be


def answers(people: Marked, image: Image, grid: Shape) -> tuple[Array, Array]:
    """Whether each patch shows a face, and its weight, which is 0 where that is unknown."""
    face, may_be, body = (
        resize(each.astype(np.float32), grid).ravel()
        for each in (*marked(people, image), people.coverage())
    )
    is_face = face > _ON_A_FACE
    other = (may_be < 0.05) * (1 + (_WEIGHT_OF_BODIES - 1) * body)
    return is_face, np.where(is_face, _WEIGHT_OF_FACES / (face.sum() + 10), other)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    people = {each.photo: each for each in data_sets.by_class(data)["person"]}
    seen = []
    for photo in data_sets.photos_in(data / "instances"):
        image = data_sets.image_of(photo)
        patches = normalised(both_layers(deep_features(image))).astype(np.float16)
        truth = answers(people.get(photo, Marked(photo, ())), image, patches.shape[:2])
        seen.append((patches.reshape(-1, patches.shape[2]), *truth))
    rows, targets, weights = map(np.concatenate, zip(*seen, strict=True))
    save("face", fit(rows, targets, weights, units=8, steps=1500, decay=3))


if __name__ == "__main__":
    main()
