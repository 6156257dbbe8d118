"""Results by key, in memory and on disk, each within a byte budget. Losing one is harmless."""

import io
import logging
import math
import sqlite3
from collections import OrderedDict
from collections.abc import Iterator, Set
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import diskcache

from photograft.errors import FileError
from photograft.values import codec

MISSING: Any = object()
GIGABYTE = 2**30
_LARGEST = 2**27
"""In bytes. Storing a large photo would draw it whole and copy it, however slow it was."""
_HEX = "[0-9a-f]"
_log = logging.getLogger(__name__)


class MemoryCache:
    """Forgets what was used least recently, but keeps a quarter of its room for small results.

    A few large pictures would otherwise push out all that was found out about their photo.
    """

    def __init__(self, budget: int) -> None:
        self.budget, self.used = budget, 0
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._large: OrderedDict[str, int] = OrderedDict()
        self._lock = Lock()

    def get(self, key: str) -> Any:
        with self._lock:
            if key not in self._entries:
                return MISSING
            self._entries.move_to_end(key)
            if key in self._large:
                self._large.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: str, value: Any, size: int) -> None:
        with self._lock:
            if size > self.budget or key in self._entries:
                return
            self._entries[key] = value, size
            self.used += size
            if size > self.budget / 32:
                self._large[key] = size
            while self.used > self.budget:
                large = self._large
                is_crowded = len(large) > 1 and sum(large.values()) > self.budget * 3 / 4
                self._remove(next(iter(large if is_crowded else self._entries)))

    def forget(self, keys: Set[str]) -> None:
        with self._lock:
            for key in keys & self._entries.keys():
                self._remove(key)

    def _remove(self, key: str) -> None:
        self.used -= self._entries.pop(key)[1]
        self._large.pop(key, None)


class DiskCache:
    """Shared by any number of processes, also on several machines.

    A damaged entry is a miss, a damaged database is made anew, and a full disk is a warning.
    """

    def __init__(self, folder: Path, budget: int) -> None:
        self.folder, self.budget = folder, budget
        self._store: diskcache.Cache | None = None
        self._lock = Lock()
        with self._tolerant():
            self._open()

    @property
    def used(self) -> int:
        with self._tolerant() as store:
            if store is not None:
                return int(store.volume())
        return 0

    def get(self, key: str) -> Any:
        data = None
        with self._tolerant() as store:
            # Most keys are missing, and `get` would lock the database to record a use.
            data = store.get(key) if store is not None and key in store else None
        with suppress(ValueError):
            return MISSING if data is None else codec.loads(data)
        return MISSING

    def put(self, key: str, value: Any) -> None:
        if self._store is None:
            return
        try:
            data = codec.dumps(value)
        except TypeError:  # A foreign type stays in memory only.
            return
        with self._tolerant() as store:
            if store is not None and len(data) <= self.budget:
                # Given as bytes, a large value would be written line by line.
                is_large = len(data) >= store.disk_min_file_size
                store.set(key, io.BytesIO(data) if is_large else data, read=is_large)
                store.cull()

    def clear(self) -> None:
        """Leave an empty cache that works, or raise."""
        try:
            with suppress(Exception):
                # Emptied in place if it is sound, since other processes may have it open.
                if self._store is not None and self._is_sound():
                    self._store.clear()
                    self._remove_entries()
                    return
            self._rebuild()
        except (OSError, sqlite3.Error) as error:
            raise FileError(f"Cannot clear the cache in {self.folder}: {error}.") from error

    def _open(self) -> None:
        # Results show the user's photos, so other accounts may not look.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._store = diskcache.Cache(
            str(self.folder),
            size_limit=self.budget,
            eviction_policy="least-recently-used",
            # A write-ahead log and a mapped file need shared memory, which the machines that
            # share a home folder over NFS do not have. A plain journal needs only locks.
            sqlite_journal_mode="truncate",
            sqlite_mmap_size=0,
            sqlite_synchronous=0,  # No waiting for the disk: what a power cut damages is rebuilt.
        )

    def _is_sound(self) -> bool:
        with closing(sqlite3.connect(self.folder / diskcache.core.DBNAME)) as database:
            return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

    def _rebuild(self) -> None:
        """Delete only the cache's own files, since the user may have named a folder with others."""
        if self._store is not None:
            self._store.close()
        # Emptied, since Windows deletes no file that is open. SQLite then drops the journal.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / diskcache.core.DBNAME).write_bytes(b"")
        self._remove_entries()
        self._open()

    def _remove_entries(self) -> None:
        for entry in self.folder.glob(f"{_HEX * 2}/{_HEX * 2}/{_HEX * 28}.val"):
            entry.unlink(missing_ok=True)

    @contextmanager
    def _tolerant(self) -> Iterator[diskcache.Cache | None]:
        store = self._store
        try:
            yield store
        except Exception as error:  # Garbage in the database can raise anything.
            with self._lock:
                if store is self._store:  # Or else another thread has seen to it.
                    self._recover(error)

    def _recover(self, error: Exception) -> None:
        if _is_damage(error):
            with suppress(OSError, sqlite3.Error):
                self._rebuild()
                _log.warning("The cache in %s was damaged, and starts afresh.", self.folder)
                return
        self._store = None
        _log.warning("Going on without the cache in %s: %s", self.folder, error)


def _is_damage(error: Exception) -> bool:
    """As against a disk that is full, busy or closed to us, which deleting would not mend."""
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) == sqlite3.SQLITE_ERROR
    return not isinstance(error, OSError | MemoryError | diskcache.Timeout)


class Cache:
    def __init__(self, memory_budget: int = GIGABYTE, disk: DiskCache | None = None) -> None:
        self.memory, self.disk = MemoryCache(memory_budget), disk

    def get(self, key: str) -> Any:
        """The value, or MISSING."""
        value = self.memory.get(key)
        if value is MISSING and self.disk and (value := self.disk.get(key)) is not MISSING:
            self.memory.put(key, value, codec.size_in_memory(value))
        return value

    def put(self, key: str, value: Any, seconds: float = float("inf")) -> None:
        """Keep a value that took so long to compute: on disk too, if that is worth the space."""
        size = codec.size_in_memory(value)
        self.memory.put(key, value, size)
        if self.disk and seconds > 0.02 + size / 20e6 and (size < _LARGEST or math.isinf(seconds)):
            self.disk.put(key, value)
