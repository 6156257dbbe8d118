"""Paths as users give them. pathlib's own methods raise RuntimeError for the odd ones."""

import os
from pathlib import Path


def expand_home(path: str | Path) -> Path:
    """With `~` or `~user` replaced. As in a shell, it stays if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real_path(path: str | Path) -> Path:
    """The absolute path with links followed. A looping link stays, and fails when it is opened."""
    return Path(os.path.realpath(path))
