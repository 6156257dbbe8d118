"""Which photo each recording was made on."""

import unicodedata
from collections.abc import Sequence
from itertools import product, takewhile
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import unquote

from photograft.console import count
from photograft.sdk import FileError, file_digest


class Pair(NamedTuple):
    photo: Path
    by_name: bool


def paired(recordings: Sequence[tuple[Path, PurePath]], photos: Sequence[Path]) -> list[Pair]:
    """A photo for each (log, opened file): by name where one matches, and the rest in order.

    A recording that does not say which file was opened goes by the name of its log.
    """
    if photos and len(photos) != len(recordings):
        opened = ", ".join(file.stem or "one without a name" for _, file in recordings)
        raise FileError(
            f"The logs edit {count(len(recordings), 'photo')} ({opened}). Give a --photo for "
            f"each, not {len(photos)}."
        )
    if len({*map(file_digest, photos)}) < len(photos):
        raise FileError("The same photo is given twice, and can be only one lesson.")
    likeness = {
        (number, photo): _likeness(file if file.stem else PurePath(log.name), photo.absolute())
        for (number, (log, file)), photo in product(enumerate(recordings), photos)
    }
    pairs, left = dict[int, Pair](), list(photos)
    # The sort is stable, so all that no name decides stays in order.
    for number, photo in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if number not in pairs and photo in left:
            pairs[number] = Pair(photo, any(likeness[number, photo]))
            left.remove(photo)
    return [pairs[number] for number in sorted(pairs)]


def _likeness(opened: PurePath, photo: PurePath) -> tuple[int, bool]:
    """How many names agree, from the stem up through the folders, and whether the suffix does."""
    ours, theirs = ([*map(_folded, (p.stem, *p.parts[-2::-1]))] for p in (opened, photo))
    shared = len([*takewhile(lambda names: names[0] == names[1], zip(ours, theirs, strict=False))])
    return shared, shared > 0 and _folded(opened.suffix) == _folded(photo.suffix)


def _folded(name: str) -> str:
    """Photoshop may escape a name as in a URL, and macOS stores accents apart from letters."""
    return unicodedata.normalize("NFC", unquote(name)).casefold()
