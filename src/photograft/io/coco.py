"""Masks in COCO's format for data sets (cocodataset.org/#format-data)."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path, PurePosixPath

import cv2
import msgspec
import numpy as np
from msgspec import Struct

from photograft.errors import FileError, GraphError, suggestion
from photograft.imaging.arrays import check_size
from photograft.io.photos.read import read_bytes
from photograft.io.stamp import Stamp
from photograft.paths import folded, real_path
from photograft.values import Array, Mask, Shape

_FRACTION_BITS = 4


class Picture(Struct, omit_defaults=True):
    id: int | str
    file_name: str
    width: int
    height: int
    not_exhaustive_category_ids: list[int | str] = []
    """As in LVIS: the categories that the picture was not searched for."""


class RunLengths(Struct):
    """Of background and mask in turn, down the columns. As text, they are compressed."""

    size: tuple[int, int]
    counts: list[int] | str


class Annotation(Struct):
    image_id: int | str
    category_id: int | str
    segmentation: RunLengths | list[list[float]] = []
    id: int | str = 0
    area: float = 0
    bbox: list[float] = []
    iscrowd: int | bool = 0


class Category(Struct):
    id: int | str
    name: str


class DataSet(Struct):
    images: list[Picture]
    annotations: list[Annotation]
    categories: list[Category]
    info: object = {}
    licenses: object = []


def annotation(number: int, picture: Picture, category: Category, selected: Array) -> Annotation:
    """For a mask of booleans."""
    line = selected.ravel(order="F")
    changes = np.flatnonzero(np.diff(line, prepend=False))
    counts = np.diff(changes, prepend=0, append=line.size).tolist()
    lengths = RunLengths((picture.height, picture.width), counts)
    box = [*cv2.boundingRect(selected.astype(np.uint8))]
    return Annotation(picture.id, category.id, lengths, number, int(line.sum()), box)


def read_coco_mask(file: Path, photo: Path, categories: str, otherwise: str = "") -> Mask:
    """All of some categories in a photo, which may be nothing. Commas separate their names.

    Without any, it is the file's only category, or else the one named `otherwise`.
    """
    try:
        coco = _opened(file, Stamp.of(file))
    except OSError as error:
        raise FileError(f"Cannot read {file}: {error.strerror}.") from error
    wanted, picture = coco.category_ids(categories, otherwise), coco.picture_of(photo)
    if not wanted.isdisjoint(picture.not_exhaustive_category_ids):
        raise FileError(f"In {file}, {photo.name} is not fully labelled with that category.")
    check_size(shape := (picture.height, picture.width))
    try:
        selected = np.zeros(shape, bool)
        for each in coco.annotations[picture.id]:
            if each.category_id in wanted:
                selected |= _decoded(each.segmentation, shape)
        return Mask(selected)
    except (ValueError, OverflowError) as error:
        raise FileError(f"Cannot read the mask of {photo.name} in {file}: {error}.") from error


class _Indexed:
    def __init__(self, file: Path, data: DataSet) -> None:
        self._file, self._categories = file, data.categories
        self._pictures: defaultdict[str, list[Picture]] = defaultdict(list)
        self.annotations: defaultdict[int | str, list[Annotation]] = defaultdict(list)
        for picture in data.images:
            self._pictures[folded(_listed(picture).stem)].append(picture)
        for each in data.annotations:
            self.annotations[each.image_id].append(each)

    def category_ids(self, text: str, otherwise: str) -> set[int | str]:
        names = {category.name for category in self._categories}
        wanted = {text} if text in names else {*filter(None, map(str.strip, text.split(",")))}
        wanted = wanted or (names if len(names) == 1 else names & {otherwise})
        if not wanted:
            raise GraphError(f"Give a --category of {self._file}.{suggestion('', names)}")
        if unknown := min(wanted - names, default=""):
            raise GraphError(
                f"{self._file} has no category '{unknown}'.{suggestion(unknown, names)}"
            )
        return {category.id for category in self._categories if category.name in wanted}

    def picture_of(self, photo: Path) -> Picture:
        """The one with the photo's stem. Of several, the one with the most similar path."""
        folder, real = real_path(self._file.parent), real_path(photo)
        candidates: Collection[Picture] = self._pictures[folded(photo.stem)]
        if real.is_relative_to(folder):  # A mask that lies beside a listed photo is not that photo.
            places = ((each, real_path(folder / _listed(each))) for each in candidates)
            candidates = [each for each, place in places if place == real or not place.exists()]

        def likeness(picture: Picture) -> tuple[int, bool]:
            pairs = zip(_listed(picture).parts[-2::-1], real.parts[-2::-1], strict=False)
            return [*(a == b for a, b in pairs), False].index(False), _listed(
                picture
            ).name == photo.name

        best = max(map(likeness, candidates), default=None)
        found = [each for each in candidates if likeness(each) == best]
        if len(found) != 1:
            raise FileError(f"{self._file} lists {len(found) or 'no'} pictures like {photo}.")
        return found[0]


@lru_cache(maxsize=2)
def _opened(file: Path, stamp: Stamp) -> _Indexed:
    try:
        return _Indexed(file, msgspec.json.decode(read_bytes(file), type=DataSet))
    except (msgspec.DecodeError, RecursionError) as error:
        raise GraphError(f"Cannot read {file} as COCO: {error}.") from error


def _listed(picture: Picture) -> PurePosixPath:
    return PurePosixPath(picture.file_name.replace("\\", "/").replace("\0", ""))


def _decoded(outline: RunLengths | list[list[float]], shape: Shape) -> Array:
    if isinstance(outline, RunLengths):
        counts = _expanded(outline.counts) if isinstance(outline.counts, str) else outline.counts
        if outline.size != shape or sum(counts) != shape[0] * shape[1] or min(counts) < 0:
            raise ValueError("its run lengths do not add up to the picture's size")
        return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(shape, order="F")
    if not outline:
        raise ValueError("a thing has only a box, and no outline")
    # OpenCV also fills all that an edge touches, so it draws on finer pixels than the picture's.
    finer = max(1, min(4, 4096 // max(shape)))
    drawn = np.zeros((shape[0] * finer, shape[1] * finer), np.uint8)
    for polygon in filter(None, outline):
        corners = (np.reshape(polygon, (-1, 2)) * finer - 0.5).clip(-1e6, 1e6) * 2**_FRACTION_BITS
        cv2.fillPoly(drawn, [np.rint(corners).astype(np.int32)], 255, shift=_FRACTION_BITS)
    inside: Array = cv2.resize(drawn, shape[::-1], interpolation=cv2.INTER_AREA) > 140
    return inside


def _expanded(text: str) -> list[int]:
    """Each count has five bits in a character. From the fourth on, it adds to the last but one."""
    counts, value, shift = list[int](), 0, 0
    for code in (ord(character) - 48 for character in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if shift > 40:
            raise ValueError("a run length is too large")
        if not code & 32:
            value -= 1 << shift if code & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
