"""Choosing each result's file, so that no two share one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

from photograft.batch.discover import Found
from photograft.errors import FileError
from photograft.io.photos.layers import LAYERED_SUFFIXES
from photograft.io.photos.write import LOSSLESS_SUFFIX, WRITABLE_SUFFIXES, photo_suffix
from photograft.values import Image, Mask, Setting, Trimap, Value


def result_suffix(kind: Any, chosen: str | None) -> str | None:
    """The suffix for values of a type. None means that of each photo."""
    if (layered := f".{(chosen or '').lower().lstrip('.')}") in LAYERED_SUFFIXES:
        if kind is not Image:
            raise FileError(f"Only a picture can be written in layers, as {chosen}.")
        return layered
    suffix = photo_suffix(chosen) if chosen else None
    if kind is Image or kind is Any:
        return suffix
    if kind in (Mask, Trimap):
        return suffix or LOSSLESS_SUFFIX
    has_arrays = (
        isinstance(kind, type) and issubclass(kind, Value) and not issubclass(kind, Setting)
    )
    return ".npz" if has_arrays else ".json"


def destinations(photos: Sequence[Found], folder: Path, suffix: str | None) -> list[Path]:
    """A file for each photo. Those that would clash keep their folders and old suffixes."""
    names = [_with_suffix(photo.relative, suffix) for photo in photos]
    for clash in _clashes(names):
        parents = [photos[index].path.parent.resolve() for index in clash]
        if len(set(parents)) > 1:
            for index, below in zip(clash, distinguishing(parents), strict=True):
                names[index] = Path(below, names[index].name)
    for clash in _clashes(names):
        for index in clash:
            if names[index].name != photos[index].path.name:
                names[index] = names[index].with_name(photos[index].path.name + names[index].suffix)
    while clashes := _clashes(names):
        for number, index in enumerate(clashes[0][1:], 2):
            names[index] = names[index].with_stem(f"{names[index].stem}-{number}")
    return [folder / name for name in names]


def distinguishing(folders: Sequence[PurePath]) -> list[PurePath]:
    """Each folder without the start that all share. A drive that differs becomes a folder too."""
    plain = [
        type(folder)(*re.findall(r"[^\\/:?]+", folder.drive), *folder.parts[1:])
        for folder in folders
    ]
    shared = next(
        up for up in (plain[0], *plain[0].parents) if all(p.is_relative_to(up) for p in plain)
    )
    return [folder.relative_to(shared) for folder in plain]


def _with_suffix(name: Path, suffix: str | None) -> Path:
    if suffix is None and name.suffix.lower() in WRITABLE_SUFFIXES:
        return name
    return name.with_suffix(suffix or LOSSLESS_SUFFIX)


def _clashes(names: Sequence[Path]) -> list[list[int]]:
    """Groups of names that are one file, at least where case does not count."""
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[str(name).casefold()].append(index)
    return [group for group in groups.values() if len(group) > 1]
