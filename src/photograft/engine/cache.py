"""Results by key, in memory and on disk, each within a byte budget. Losing one is harmless."""

import logging
import sqlite3
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import diskcache

from photograft.values import codec

MISSING: Any = object()
GIGABYTE = 2**30


class MemoryCache:
    """Forgets what was used least recently."""

    def __init__(self, budget: int) -> None:
        self.budget, self.used = budget, 0
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._lock = Lock()

    def get(self, key: str) -> Any:
        with self._lock:
            if key not in self._entries:
                return MISSING
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: str, value: Any, size: int) -> None:
        with self._lock:
            if size > self.budget or key in self._entries:
                return
            self._entries[key] = value, size
            self.used += size
            while self.used > self.budget:
                self.used -= self._entries.popitem(last=False)[1][1]


class DiskCache:
    """Shared by any number of processes. A damaged entry is a miss, and a full disk a warning."""

    def __init__(self, folder: Path, budget: int) -> None:
        self.folder, self.budget = folder, budget
        self._store: diskcache.Cache | None = None
        with self._tolerant():
            # Results show the user's photos, so other accounts may not look.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._store = diskcache.Cache(
                str(folder), size_limit=budget, eviction_policy="least-recently-used"
            )

    @property
    def used(self) -> int:
        return 0 if self._store is None else int(self._store.volume())

    def get(self, key: str) -> Any:
        with self._tolerant(), suppress(ValueError):
            if self._store is not None and (data := self._store.get(key)) is not None:
                return codec.loads(data)
        return MISSING

    def put(self, key: str, value: Any) -> None:
        with self._tolerant(), suppress(TypeError):  # A foreign type stays in memory only.
            if self._store is not None and len(data := codec.dumps(value)) <= self.budget:
                self._store.set(key, data)
                self._store.cull()

    def clear(self) -> None:
        if self._store is not None:
            self._store.clear()

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            self._store = None
            logging.getLogger(__name__).warning(
                "Going on without the cache in %s: %s", self.folder, error
            )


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
        if self.disk and seconds > 0.02 + size / 20e6:
            self.disk.put(key, value)
