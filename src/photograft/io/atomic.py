"""Writing files so that a reader, or a crash, sees the old content or the new."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from photograft.errors import FileError

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1) if os.name == "nt" else ()


class Draft:
    """A hidden file that is to take the place of `path`. Its block deletes it if it has not."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_published = path, False
        self._partial = path.with_name(f".partial-{secrets.token_hex(8)}{path.suffix}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._is_published:
            with suppress(OSError):
                self._partial.chmod(0o600)  # Windows deletes no read-only file.
            with suppress(OSError):
                self._partial.unlink()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """The file for the block to write."""
        with self._explained():
            if not self._path.parent.is_dir():
                self._path.parent.mkdir(parents=True, exist_ok=True)
            yield self._partial

    def write(self, content: bytes, dated_like: Path | None = None) -> None:
        with self.writing() as partial:
            partial.write_bytes(content)
            if dated_like:
                os.utime(partial, ns=(time.time_ns(), dated_like.stat().st_mtime_ns))

    def flush(self) -> None:
        """Wait until what was written is on the disk. Call this before `publish`."""
        with self._explained(), self._partial.open("rb+", buffering=0) as file:
            os.fsync(file.fileno())

    def publish(self) -> None:
        with self._explained():
            with suppress(FileNotFoundError):
                self._partial.chmod(self._path.stat().st_mode)
            _replace(self._partial, self._path)
        self._is_published = True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FileError(f"Cannot write {self._path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if the block succeeds.

    Parameters
    ----------
    path
        The file to make or replace. Its folder is made if need be.

    Examples
    --------
    >>> with replacing(Path("note.txt")) as partial:
    ...     _ = partial.write_text("whole")
    >>> Path("note.txt").read_text()
    'whole'
    """
    with Draft(path) as draft:
        with draft.writing() as partial:
            yield partial
        draft.flush()
        draft.publish()


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while either file is open, as it is for a moment to a virus scanner."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)


def write_atomically(path: Path, content: bytes, dated_like: Path | None = None) -> None:
    """Write a file so that a reader, or a crash, sees all of the old content or all of the new.

    Parameters
    ----------
    path
        The file to make or replace. Its folder is made if need be.
    content
        All that it should hold.
    dated_like
        A file whose date of modification it gets.
    """
    with Draft(path) as draft:
        draft.write(content, dated_like)
        draft.flush()
        draft.publish()


def remove_abandoned(folder: Path) -> None:
    """Delete the partial files that killed processes left. Recent ones may still be in use."""
    for partial in folder.glob(f".partial-{'[0-9a-f]' * 16}*"):
        with suppress(OSError):
            status = partial.stat()  # One in use may have been given an older date just now.
            if time.time() - max(status.st_mtime, status.st_atime) > 600:
                partial.unlink()
