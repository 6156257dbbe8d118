"""Comparing files by what they are. Names deceive: through links, and where case does not count."""

from pathlib import Path


def file_id(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file or folder, and None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
