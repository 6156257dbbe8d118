"""Choosing each result's file, so that no two share one."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Sequence
from pathlib import Path, PurePath

from photograft.io.photos.write import LOSSLESS_SUFFIX
from photograft.paths import folded


def destinations(
    photos: Sequence[Path],
    wanted: Sequence[Path],
    mask_names: Collection[str] = (),
    holds_result: Callable[[Path, Path], bool] = lambda name, photo: False,
    only: Container[Path] | None = None,
) -> list[Path]:
    """The wanted names, of which those that would clash keep their folders and old suffixes.

    A photo is listed once for each of its results. One whose earlier result has the name keeps it.
    Telling that takes reading the photo, so with `only`, just those photos' names are settled.
    """
    names = list(wanted)
    clashing = _clashes(names, mask_names)
    asked = (c for c in clashing if only is None or any(photos[index] in only for index in c))
    kept = {i for clash in asked for i in clash if holds_result(names[i], photos[i])}
    for clash in clashing:
        parents = [photos[index].parent.resolve() for index in clash]
        if len(set(parents)) > 1:
            for index, below in zip(clash, distinguishing(parents), strict=True):
                names[index] = names[index] if index in kept else Path(below, names[index].name)
    for clash in _clashes(names, mask_names):
        for index in set(clash) - kept:
            name, old = names[index], photos[index].suffix
            if name.suffix != old and len({photos[each] for each in clash}) > 1:
                names[index] = name.with_name(name.stem + old + name.suffix)
    while clashes := _clashes(names, mask_names):
        for number, index in enumerate(sorted(clashes[0], key=lambda i: i not in kept)[1:], 2):
            names[index] = names[index].with_stem(f"{names[index].stem}-{number}")
    return names


def mask_file(result: Path, mask_name: str) -> Path:
    return result.with_name(result.stem + mask_name + LOSSLESS_SUFFIX)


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


def _clashes(names: Sequence[Path], mask_names: Collection[str]) -> list[list[int]]:
    """Groups of results that would share a file, at least where case does not count."""
    groups = defaultdict(list)
    for index, name in enumerate(names):
        for file in {folded(str(f)) for f in (name, *(mask_file(name, m) for m in mask_names))}:
            groups[file].append(index)
    return [*map(list, sorted({tuple(group) for group in groups.values() if len(group) > 1}))]
