"""Paths as users give them. pathlib's own methods raise RuntimeError for the odd ones."""

import os
from pathlib import Path
from unicodedata import normalize


def expand_home(path: str | Path) -> Path:
    """With `~` or `~user` replaced. As in a shell, it stays if there is no such user."""
    return as_spelled(Path(os.path.expanduser(as_file_name(str(path)))))  # noqa: PTH111


def as_spelled(path: Path) -> Path:
    """With each accented name as the disk spells it, if it is there.

    macOS often stores an accent as a character of its own, and other systems join it to its letter.
    """
    if str(path).isascii() or path == path.parent or os.path.lexists(path):
        return path
    folder, text = as_spelled(path.parent), as_text(path.name)
    others = (folder / as_file_name(normalize(form, text)) for form in ("NFC", "NFD"))
    return next(filter(os.path.lexists, others), folder / path.name)


def folded(name: str) -> str:
    """The same for names that differ only in case, or in how their accents are stored."""
    return normalize("NFC", name.casefold())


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
