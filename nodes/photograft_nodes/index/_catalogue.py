"""The catalogue of an index: what is known of each photo, in SQLite.

It is the only truth. The files that make a search fast are derived from it, and it names them, so
one commit switches readers from the old files to the new.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from photograft.sdk import FileError
from photograft.values import Array
from photograft_nodes.search.describe import WIDTH, DamagedError, Description
from photograft_nodes.search.lines import LAYOUT_SIZE

NAME = "catalogue.sqlite"
VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE, size INTEGER, times TEXT,
    digest TEXT, edges BLOB, layout BLOB, vectors BLOB, boxes BLOB
);
CREATE TABLE edition (json BLOB);
INSERT INTO edition VALUES ('{{}}');
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Edition(msgspec.Struct, frozen=True):
    """The derived files that searches use now. Each is named by a digest of its content."""

    last_id: int = 0
    """Later photos are in the catalogue, and cannot be found yet."""
    photos: int = 0
    trained_on: int = 0
    vocabulary: str = ""
    postings: tuple[str, ...] = ()
    neighbours: str = ""

    @property
    def files(self) -> set[str]:
        return {self.vocabulary, self.neighbours, *self.postings} - {""}


class Stamp(NamedTuple):
    """What changes when a file does. A copy can forge the first time, but not the second."""

    size: int
    times: str

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}")


class Entry(NamedTuple):
    id: int
    stamp: Stamp
    digest: str
    is_deep: bool


class Catalogue:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql, self.commit = connection.execute, connection.commit

    @property
    def edition(self) -> Edition:
        with _trusting():
            [(spelled,)] = self._sql("SELECT json FROM edition")
            return msgspec.json.decode(spelled, type=Edition)

    @edition.setter
    def edition(self, edition: Edition) -> None:
        self._sql("UPDATE edition SET json = ?", [msgspec.json.encode(edition)])

    def entries(self) -> dict[str, Entry]:
        rows = self._sql("SELECT path, id, size, times, digest, length(vectors) FROM photos")
        with _trusting():
            return {
                os.fsdecode(path): Entry(number, Stamp(size, times), digest, bool(deep))
                for path, number, size, times, digest, deep in rows
            }

    def ids(self) -> Array:
        return np.sort(np.fromiter((n for (n,) in self._sql("SELECT id FROM photos")), np.int64))

    def paths_of(self, digest: str) -> list[str]:
        rows = self._sql("SELECT path FROM photos WHERE digest = ?", [digest])
        return [os.fsdecode(path) for (path,) in rows]

    def add(self, path: str, stamp: Stamp, seen: Description) -> None:
        """It takes the place of any photo at that path, under a new id."""
        arrays = seen.layout, seen.vectors, seen.boxes
        self._sql(
            "REPLACE INTO photos VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            [os.fsencode(path), *stamp, seen.digest, seen.edges, *(a.tobytes() for a in arrays)],
        )

    def move(self, number: int, path: str, stamp: Stamp) -> None:
        self._sql(
            "UPDATE OR REPLACE photos SET path = ?, size = ?, times = ? WHERE id = ?",
            [os.fsencode(path), *stamp, number],
        )

    def remove(self, number: int) -> None:
        self._sql("DELETE FROM photos WHERE id = ?", [number])

    def read(self, ids: Sequence[int] | Array) -> Iterator[tuple[int, str, Description]]:
        """The id, path and description of those that are still there, in the order given."""
        for number in map(int, ids):
            query = "SELECT path, digest, edges, layout, vectors, boxes FROM photos WHERE id = ?"
            for path, *stored in self._sql(query, [number]).fetchall():
                with _trusting():
                    row = number, os.fsdecode(path), _described(*stored)
                yield row


@contextmanager
def opened(folder: Path, writing: bool = False) -> Iterator[Catalogue]:
    """A reader sees one state throughout. Only a writer may find the folder empty."""
    if not (writing or (folder / NAME).is_file()):
        raise FileError(f"{folder} is not an index. Make one with `photograft index`.")
    try:
        with closing(sqlite3.connect(folder / NAME, timeout=120)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            if not writing:
                connection.execute("BEGIN")
            [(version,)] = connection.execute("PRAGMA user_version")
            if version > VERSION:
                raise FileError(
                    f"The index {folder} is from a later photograft. Upgrade to use it."
                )
            if not version and writing:
                connection.executescript(_SCHEMA)
            elif not version:
                raise holds_nothing(folder)
            yield Catalogue(connection)
    except sqlite3.OperationalError as error:  # Such as a full disk, or no permission.
        raise FileError(f"Cannot use the index {folder}: {error}.") from error
    except (sqlite3.Error, UnicodeDecodeError, DamagedError) as error:
        raise FileError(
            f"The index {folder} is damaged: {error}. Delete it and index the photos again."
        ) from error


def holds_nothing(folder: Path) -> FileError:
    return FileError(f"The index {folder} holds no photos yet. Run `photograft index` to the end.")


@contextmanager
def _trusting() -> Iterator[None]:
    """SQLite gives whatever a cell holds, so damage shows only when that is used."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise DamagedError(error) from error


def _described(
    digest: str, edges: bytes, layout: bytes, vectors: bytes, boxes: bytes
) -> Description:
    views = np.frombuffer(vectors, np.float16).reshape(-1, WIDTH)
    return Description(
        digest,
        edges,
        np.frombuffer(layout, np.uint8).reshape(LAYOUT_SIZE),
        views,
        np.frombuffer(boxes, np.float16).reshape(len(views), 4),
    )
