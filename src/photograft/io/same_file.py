"""Comparing files by what they are. Names deceive: through links, and where case does not count."""

import os
from collections.abc import Iterable
from pathlib import Path

from photograft.errors import FileError
from photograft.paths import real_path


def file_id(path: Path) -> tuple[int, int] | str | None:
    """The same for every name of one file or folder, and None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    if not status.st_ino:  # Some network and cloud drives of Windows number no files.
        return os.path.normcase(real_path(path))
    return status.st_dev, status.st_ino


def require_switch(name: str, value: object) -> None:
    """The text "false" would count as true."""
    if value not in (True, False):
        raise FileError(f"'{name}' must be True or False, not {value!r}.")


def require_free(path: Path, originals: Iterable[Path], overwrite: bool) -> None:
    """Refuse to write over an original under any name, and over another file unless asked to."""
    require_switch("overwrite", overwrite)
    if (there := file_id(path)) is None:
        return
    if there in map(file_id, originals):
        raise FileError(f"{path} is one of the originals. Choose another name.")
    if not overwrite:
        raise FileError(f"{path} exists. Choose another name, or ask to overwrite it.")
