"""One writer at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from photograft.sdk import FileError, checkpoint
from photograft_nodes.index._catalogue import NAME

PATIENCE = 30
"""How many seconds an update waits for another, which may have hours to go."""


@contextmanager
def locked(folder: Path, seconds: float) -> Iterator[None]:
    """Make the folder if need be, and keep other writers out of it."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
        if names and NAME not in names:
            raise FileError(f"{folder} holds other files. Give an index a folder of its own.")
        lock, deadline = FileLock(folder / ".lock"), time.monotonic() + seconds
        while not lock.is_locked:
            checkpoint()
            with suppress(Timeout):
                lock.acquire(timeout=0.1)
            if not lock.is_locked and time.monotonic() > deadline:
                raise FileError(f"Another process is updating the index {folder}. Try again later.")
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise FileError(f"Cannot write the index {folder}: {error.strerror}.") from error
