"""Finding the photos among the files and folders that a user names."""

import errno
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from photograft.batch.ledger import LEDGER, Ledger
from photograft.errors import FileError
from photograft.io.photos.decode import PHOTO_SUFFIXES
from photograft.io.photos.mention import mention
from photograft.io.same_file import file_id
from photograft.paths import real_path

_HOUSEKEEPING = re.compile(
    r"\..*|.*\.lessons"
    r"|@(eaDir|tmp|sharebin|sharesnap|Synology.*)|#(recycle|snapshot)"  # Synology
    r"|@(Recycle|Recently-Snapshot|Transcode|__thumb)|~snapshot"  # QNAP and NetApp
    r"|\$RECYCLE\.BIN|RECYCLE[RD]|System Volume Information|FOUND\.\d{3}|lost\+found|LOST\.DIR"
    r"|__MACOSX|Network Trash Folder|Temporary Items|TheVolumeSettingsFolder"
    r"|.*\.lrdata|.*\.lrcat-data|THMBNL",  # Lightroom's previews, and those on a Sony card.
    re.IGNORECASE,
)
"""Folders of thumbnails, deleted files and snapshots."""
_CACHES_WITHIN = {
    "captureone": {"cache"},
    ".cocatalog": {"cache"},
    ".photoslibrary": {"resources", "private", "internal", "scopes"},
}
"""Folders that are a program's cache only in a folder whose name ends so."""
_OTHER_PICTURES = {
    ".afphoto", ".bpg", ".cin", ".dds", ".dib", ".dpx", ".eps", ".fits", ".gpr", ".hdp",
    ".hdr", ".ico", ".j2k", ".jp2", ".jpf", ".jpx", ".jxr", ".kra", ".ora", ".pam",
    ".pbm", ".pcx", ".pfm", ".pgm", ".pict", ".pnm", ".ppm", ".qoi", ".raw", ".sgi", ".svg", ".tga",
    ".wdp", ".x3f", ".xcf",
}  # fmt: skip


@dataclass(frozen=True)
class Found:
    path: Path
    relative: Path
    """Its place below the folder that was named, or just its name."""


def find_photos(sources: Iterable[Path], skip: Path | None = None) -> list[Found]:
    """Each photo once, in a fixed order. Hidden files, lessons and `skip` are left out.

    So are the thumbnails and bins of a NAS or a system. Pictures in formats that cannot be read
    are counted in a warning, as are the results of earlier runs. Those are photos only in a folder
    that holds no others.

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
    found, real = dict[Path, Found](), cache(real_path)
    for source in sources:
        if not source.exists() and not _loops(source):
            raise FileError(f"There is no file or folder {source}.")
        for path in _photos_in(source, skip and real_path(skip)) if source.is_dir() else [source]:
            relative = Path(path.name) if path is source else path.relative_to(source)
            found.setdefault(real(path.parent) / path.name, Found(path, relative))
    return list(found.values())


def pictures_in(sources: Iterable[Path], skip: Path) -> Iterator[Path]:
    """A quick listing of what `find_photos` looks at, with the results of earlier runs."""
    for source in sources:
        yield from _walk(source, real_path(skip)) if source.is_dir() else [source]


def _loops(path: Path) -> bool:
    """Such a link counts as a photo, which fails alone when it is read."""
    try:
        path.stat()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def _photos_in(top: Path, skip: Path | None) -> list[Path]:
    @cache
    def ledgers_over(folder: Path) -> list[Ledger]:
        above = ledgers_over(folder.parent) if folder.parent != folder else []
        return [*above, Ledger(folder)] if file_id(folder / LEDGER) else above

    real = cache(real_path)

    def is_result(path: Path) -> bool:
        folder = real(path.parent)
        return any(ledger.has_written(folder / path.name) for ledger in ledgers_over(folder))

    pictures = [*_walk(top, skip)]
    photos = [path for path in pictures if not is_result(path)]
    if photos and (results := len(pictures) - len(photos)):
        mention(
            f"Passed over {results} result{'s' * (results > 1)} of earlier runs in {top}. "
            "To edit a result again, name its file, or a folder that holds only results."
        )
    return photos or pictures


def _walk(top: Path, skip: Path | None) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        raise FileError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    visited, passed_over = {real_path(top), skip}, Counter[str]()
    for folder, children, names in os.walk(top, onerror=unreadable, followlinks=True):
        wanted = []
        for child in sorted(children):
            real = real_path(Path(folder, child))
            if not _is_housekeeping(folder, child) and real not in visited:
                visited.add(real)
                wanted.append(child)
        children[:] = wanted
        for name in sorted(names):
            suffix = "" if name.startswith(".") else Path(name).suffix.lower()
            if suffix in PHOTO_SUFFIXES:
                yield Path(folder, name)
            elif suffix in _OTHER_PICTURES:
                passed_over[suffix] += 1
    if total := passed_over.total():
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in passed_over.most_common())
        pictures = f"{total} picture{'s' * (total > 1)}"
        mention(f"Passed over {pictures} in {top} that photograft cannot read: {kinds}.")


def _is_housekeeping(parent: str, name: str) -> bool:
    caches = (names for end, names in _CACHES_WITHIN.items() if parent.lower().endswith(end))
    return bool(_HOUSEKEEPING.fullmatch(name)) or name.lower() in next(caches, ())
