"""Comparing files by what they are. Names deceive: through links, and where case does not count."""

import os
from pathlib import Path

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
