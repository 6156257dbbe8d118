"""Finding the photos among the files and folders that a user names."""

import errno
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from photograft.errors import FileError
from photograft.io.photos.decode import PHOTO_SUFFIXES
from photograft.paths import real_path


@dataclass(frozen=True)
class Found:
    path: Path
    relative: Path
    """Its place below the folder that was named, or just its name."""


def find_photos(sources: Iterable[Path], skip: Path | None = None) -> list[Found]:
    """Each photo once, in a fixed order. Hidden files, lessons and `skip` are left out.

    Parameters
    ----------
    sources
        Photos, and folders that are searched with their sub-folders.
    skip
        A folder not to search, such as that of the results.

    Examples
    --------
    >>> from photograft.samples import FOLDER
    >>> [found.relative.name for found in find_photos([FOLDER / "sky"])]
    ['meadow.png', 'peaks.png', 'sunset.png']
    """
    found: dict[Path, Found] = {}
    for source in sources:
        if not source.exists() and not _loops(source):
            raise FileError(f"There is no file or folder {source}.")
        for path in _walk(source, skip and real_path(skip)) if source.is_dir() else [source]:
            relative = Path(path.name) if path is source else path.relative_to(source)
            found.setdefault(real_path(path.parent) / path.name, Found(path, relative))
    return list(found.values())


def _loops(path: Path) -> bool:
    """Such a link counts as a photo, which fails alone when it is read."""
    try:
        path.stat()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def _walk(top: Path, skip: Path | None) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        raise FileError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    visited = {real_path(top), skip}
    for folder, children, names in os.walk(top, onerror=unreadable, followlinks=True):
        wanted = []
        for child in sorted(children):
            real = real_path(Path(folder, child))
            if not child.startswith(".") and not child.endswith(".lessons") and real not in visited:
                visited.add(real)
                wanted.append(child)
        children[:] = wanted
        for name in sorted(names):
            if not name.startswith(".") and Path(name).suffix.lower() in PHOTO_SUFFIXES:
                yield Path(folder, name)
