"""A learner's answer from what a user gives: a file, an array, typed text, or the value itself."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from photograft.engine.context import WORKING_SIZE, Photo
from photograft.engine.patterns import STEM
from photograft.errors import FileError
from photograft.imaging.resample import same_proportions, shape_within
from photograft.io.coco import read_coco_mask
from photograft.io.patterns import file_for
from photograft.io.photos.marks import read_mask, read_strokes, within_photo
from photograft.io.photos.masks import as_mask
from photograft.io.photos.read import read_bytes
from photograft.teaching.document import Document
from photograft.values import Mask, Strokes, Value, codec

_COCO = re.compile(r"(.*\.json)(?:#(.*))?", re.IGNORECASE)


def read_answers(given: Mapping[str, Any], document: Document, photo: Photo) -> dict[str, Any]:
    """By learner."""
    return {
        path: read_answer(answer, document.answer_port(path).type, photo, path)
        for path, answer in given.items()
    }


def read_answer(given: Any, kind: Any, photo: Photo, learner: str = "") -> Any:
    """In a file's name, `{stem}` stands for the photo's. A setting may be in a file, too.

    A mask may be in a COCO file, named with its category as in "coco.json#dog".
    """
    if kind is Mask and isinstance(given, str | Path) and (coco := _COCO.fullmatch(str(given))):
        whole = read_coco_mask(file_for(coco[1], photo), photo.path, coco[2] or "", learner)
        given = Mask(whole.at(shape_within(whole.shape, WORKING_SIZE)))
    if kind is Mask and isinstance(given, np.ndarray):
        given = as_mask(given, f"The mask for {photo.name}")
    if isinstance(given, Strokes):
        return within_photo(given, photo.load().shape, f"the answer for {photo.name}")
    if isinstance(given, Mask) and not same_proportions(
        given.shape, photo.load(WORKING_SIZE).shape
    ):
        raise FileError(f"The mask for {photo.name} does not have the shape of that photo.")
    if not isinstance(given, str | Path):
        return given
    path = file_for(given, photo)
    if kind is Mask:
        return read_mask(path, photo.load(WORKING_SIZE).shape)
    if kind is Strokes:
        return read_strokes(path, photo.load().shape)
    if path.suffix == ".npz" and isinstance(kind, type) and issubclass(kind, Value):
        try:
            return codec.loads(read_bytes(path))
        except ValueError as error:
            raise FileError(f"Cannot read {path}: {error}.") from error
    if (
        STEM in str(given)
        or (isinstance(given, Path) and kind is not Path)
        or path.suffix in (".json", ".txt")
    ):
        return read_bytes(path, 2**20).decode("utf-8-sig", "replace").strip().strip('"')
    return given
