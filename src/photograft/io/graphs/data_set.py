"""Lessons as plain files, for other programs to train on and for `teach` to read again."""

from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

import msgspec

from photograft.engine.graph import unused_name
from photograft.engine.ports import to_json
from photograft.errors import FileError, GraphError
from photograft.imaging.resample import same_proportions
from photograft.io import coco
from photograft.io.atomic import write_atomically
from photograft.io.graphs.stored import portable
from photograft.io.photos.read import decode_photo
from photograft.io.photos.write import encode_photo, encode_value
from photograft.paths import as_file_name, as_text
from photograft.teaching.damage import require_undamaged
from photograft.teaching.document import Document
from photograft.teaching.lessons import PerTurn, WorkingCopy
from photograft.teaching.turning import turned
from photograft.values import Image, Mask, PhotoMap, Setting, Strokes, Value


def write_data_set(document: Document, folder: Path) -> None:
    """Each lesson's photo is its working copy, which has no metadata. No file is replaced."""
    require_undamaged(document)
    if not document.lessons:
        raise GraphError("There are no lessons to write. An export holds none.")
    if folder.exists() and (not folder.is_dir() or any(p.is_file() for p in folder.rglob("*"))):
        raise FileError(f"{folder} is not empty. Choose a new folder for the lessons.")
    for name, content in _files(document):
        write_atomically(folder / as_file_name(name), content)


def _files(document: Document) -> Iterator[tuple[str, bytes]]:
    data, categories, stems = coco.DataSet([], [], []), dict[str, coco.Category](), set[str]()
    labelled: list[set[str]] = []
    for _, lesson in sorted(document.lessons.items(), key=lambda each: (each[1].name, each[0])):
        stem = _unique(PurePath(portable(as_text(lesson.name))).stem, stems)
        photo = lesson.photo.load()
        name, content = _picture(f"photos/{stem}", lesson.photo, PhotoMap())
        data.images.append(picture := coco.Picture(len(stems), name, *photo.shape[::-1]))
        labelled.append(set())
        yield name, content
        if lesson.after:
            yield _picture(f"edited/{stem}", lesson.after, lesson.after_turn)
        for path, packed in sorted(lesson.answers.items()):
            answer = packed.unpack()
            if isinstance(answer, Mask | Strokes):
                answer = answer.laid_on(photo.photo_map, photo.shape)
            # One that was made on a crop, and does not know where, cannot be laid on the photo.
            if isinstance(answer, Mask) and same_proportions(answer.shape, photo.shape):
                answer = Mask(answer.at(photo.shape))
                kind = categories.setdefault(path, coco.Category(len(categories) + 1, path))
                labelled[-1].add(path)
                if (selected := answer.coverage >= 0.5).any():
                    number = len(data.annotations) + 1
                    data.annotations.append(coco.annotation(number, picture, kind, selected))
            suffix, content = _encoded(answer, photo)
            yield f"answers/{portable(path.replace('/', '.')).strip('.')}/{stem}{suffix}", content
    for picture, own in zip(data.images, labelled, strict=True):
        picture.not_exhaustive_category_ids = [c.id for n, c in categories.items() if n not in own]
    data.categories = [*categories.values()]
    yield "coco.json", msgspec.json.encode(data)


def _unique(stem: str, taken: set[str]) -> str:
    """Also where case does not count. It is added to those taken."""
    stem = stem.strip(". ") or "photo"
    free = unused_name(stem.casefold(), taken)
    taken.add(free)
    return stem + free.removeprefix(stem.casefold())


def _picture(name: str, copy: WorkingCopy, turn: PhotoMap) -> tuple[str, bytes]:
    """Encoded again, since a copy keeps the colours under what is transparent."""
    image = turned(decode_photo(copy.data, copy.name), turn)
    suffix = ".tif" if image.depth == 32 else ".png"
    return name + suffix, encode_photo(image, suffix)


def _encoded(answer: Any, photo: Image) -> tuple[str, bytes]:
    if isinstance(answer, PerTurn) and all(map(_is_plain, answer.answers)):
        return ".json", msgspec.json.encode([*map(to_json, answer.answers)])
    is_json = isinstance(answer, Strokes) or _is_plain(answer)
    suffix = ".png" if isinstance(answer, Mask) else ".json" if is_json else ".npz"
    return suffix, encode_value(answer, suffix, photo.shape)


def _is_plain(answer: Any) -> bool:
    return isinstance(answer, Setting) or not isinstance(answer, Value)
