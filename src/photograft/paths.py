"""Paths as users give them. pathlib's own methods raise RuntimeError for the odd ones."""

import os
from pathlib import Path


def expand_home(path: str | Path) -> Path:
    """With `~` or `~user` replaced. As in a shell, it stays if there is no such user."""
    return Path(os.path.expanduser(as_file_name(str(path))))  # noqa: PTH111


def as_file_name(text: str) -> str:
    """Text as the system can take it for a name. What the locale cannot spell is put in UTF-8."""
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        return os.fsdecode(text.encode(errors="surrogateescape"))
    return text


def as_text(name: str) -> str:
    """A file's name or an argument as text. Bytes that the locale lacks are read as UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def real_path(path: str | Path) -> Path:
    """The absolute path with links followed. A looping link stays, and fails when it is opened."""
    return Path(os.path.realpath(path))
