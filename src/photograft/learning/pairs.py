"""Reading originals and their edited versions, and laying the one over the other."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photograft.batch.pairing import Paired, pair_photos
from photograft.engine.context import WORKING_SIZE
from photograft.errors import FileError
from photograft.imaging.align import Alignment
from photograft.io.photos.read import PhotoCopy, PhotoFile, PhotoInMemory
from photograft.teaching.edited import laid_over, turn_of
from photograft.values import Image, Shape

Progress = Callable[[str, float], object]


_MOST_ANGLE = 20
"""A photo that was turned further was not straightened, but turned."""


@dataclass(frozen=True)
class Framing:
    """How an edited photo was cut out of its original. Ratios are of width to height."""

    angle: float
    """By how many degrees it was turned clockwise."""
    is_upright: bool
    """False if it was mirrored, or turned by more than straightening would."""
    original_ratio: float
    ratio: float
    zoom: float
    """How many times larger a frame of its proportions and angle could have been."""
    position: tuple[float, float]
    """How far the frame was slid to the right and down, as shares of the room that it had."""

    @classmethod
    def of(cls, alignment: Alignment, original: Shape, edited: Shape) -> "Framing":
        size, own = np.array(original[::-1]), np.array(edited[::-1])
        linear = 2 * alignment.weights[1:3].T
        angle = turn_of(alignment, original, edited)
        cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
        spanned = (cos * own + sin * own[::-1]) / alignment.scale(original, edited) / size
        centre = np.linalg.solve(linear, 0.5 - alignment.weights[0])
        x, y = (0.5 + centre / np.maximum(1 - spanned, 1e-9) * (spanned < 0.97)).clip(0, 1).tolist()
        is_upright = bool(np.linalg.det(linear) > 0) and abs(angle) < _MOST_ANGLE
        ratios = original[1] / original[0], edited[1] / edited[0]
        return cls(angle, is_upright, *ratios, float(1 / spanned.max()), (x, y))


@dataclass(frozen=True)
class Pair:
    """An original and its aligned edit. They stay compressed, so that hundreds fit in memory."""

    digest: str
    identity: str
    shape: Shape
    original: PhotoCopy
    edited: PhotoCopy
    files: tuple[PhotoFile, PhotoFile]
    """Both at their full size, and the edited one in its own frame."""
    alignment: Alignment
    framing: Framing

    def load(self) -> tuple[Image, Image]:
        return self.original.load(), self.edited.load()


def find_pairs(sources: Iterable[Path], after: str | Path) -> tuple[list[Paired], list[Path]]:
    """The originals that have an edited version, and the others."""
    found = pair_photos(sources, {}, after)
    edited = {each.photo: each for each in found if each.after and each.after.is_file()}
    if not edited:
        raise FileError(
            f"No original has an edited version: for {found[0].photo} there is no {found[0].after}."
        )
    return list(edited.values()), [each.photo for each in found if each.photo not in edited]


def read_pairs(found: Sequence[Paired], progress: Progress) -> tuple[list[Pair], dict[Path, str]]:
    """Those that can be aligned, and why the others cannot."""
    pairs: dict[str, Pair] = {}
    skipped = {}
    for index, each in enumerate(found):
        progress("Aligning the pairs", index / len(found))
        try:
            pair = _aligned(each.checked())
            if (twin := pairs.setdefault(pair.identity, pair)) is not pair:
                raise FileError(f"It is the same picture as {twin.original.name}.")
        except FileError as error:
            is_named = str(each.photo) in str(error)
            skipped[each.photo] = str(error) if is_named else f"{each.photo}: {error}"
    if not pairs:
        raise FileError("\n".join(["None of the pairs can be used.", *[*skipped.values()][:10]]))
    return list(pairs.values()), skipped


def _aligned(paired: Paired) -> Pair:
    assert paired.after
    photo, after = PhotoFile.at(paired.photo), PhotoFile.at(paired.after)
    copy = PhotoCopy.of(photo)
    original, edited = copy.load(), after.load(WORKING_SIZE)
    aligned, alignment = laid_over(edited, after.name, original, photo.name)
    return Pair(
        photo.digest,
        photo.identity,
        original.shape,
        copy,
        PhotoCopy.of(PhotoInMemory(aligned, photo.name)),
        (photo, after),
        alignment,
        Framing.of(alignment, original.shape, edited.shape),
    )
