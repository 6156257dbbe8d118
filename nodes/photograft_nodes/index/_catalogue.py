"""The catalogue of an index: its spaces, and what is known of each photo, in SQLite.

It is the only truth. The files that make a search fast are derived from it, and it names them, so
one commit switches readers from the old files to the new.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from photograft.sdk import FileError, Stamp
from photograft.values import Array
from photograft_nodes.index import _format_1
from photograft_nodes.index._damage import DamagedError, DerivedFileError, decoding
from photograft_nodes.index._encoding import Stored, Views, decode, decode_views
from photograft_nodes.index._schema import TABLES, VERSION, Space

NAME = "catalogue.sqlite"


class Entry(NamedTuple):
    id: int
    stamp: Stamp
    digest: str
    """Of the file's bytes, when it was first indexed."""
    identity: str | None
    """Of its picture. Format 1 did not record it."""


class Catalogue:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql, self.commit = connection.execute, connection.commit

    def spaces(self) -> dict[str, Space]:
        with decoding():
            rows = self._sql("SELECT name, json FROM spaces ORDER BY name")
            return {name: msgspec.json.decode(json, type=Space) for name, json in rows}

    def set_space(self, name: str, space: Space) -> None:
        self._sql("REPLACE INTO spaces VALUES (?, ?)", [name, msgspec.json.encode(space)])

    def drop_space(self, name: str) -> None:
        self._sql("DELETE FROM spaces WHERE name = ?", [name])
        self._sql("DELETE FROM descriptions WHERE space = ?", [name])
        self.mark_published(name)

    def __len__(self) -> int:
        [(photos,)] = self._sql("SELECT count(*) FROM photos")
        return int(photos)

    def entries(self) -> dict[str, Entry]:
        rows = self._sql("SELECT path, id, size, times, digest, identity FROM photos")
        with decoding():
            return {
                os.fsdecode(path): Entry(number, Stamp(size, times), digest, identity)
                for path, number, size, times, digest, identity in rows
            }

    def named(self, ids: Array) -> dict[int, tuple[str, str]]:
        """What each photo is known by, and its path. Those that have gone are left out."""
        query = f"SELECT id, coalesce(identity, digest), path FROM photos WHERE id IN {_set(ids)}"
        with decoding():
            return {n: (str(digest), os.fsdecode(path)) for n, digest, path in self._sql(query)}

    def ids_of(self, digest: str) -> Array:
        return _ids(self._sql("SELECT id FROM photos WHERE ? IN (digest, identity)", [digest]))

    def places_of(self, digest: str) -> list[tuple[str, str]]:
        """The path and identity of each photo that has this identity, or had this digest."""
        query = "SELECT path, coalesce(identity, digest) FROM photos WHERE ? IN (digest, identity)"
        with decoding():
            return [(os.fsdecode(path), known) for path, known in self._sql(query, [digest])]

    def add(self, path: str, stamp: Stamp, digest: str, identity: str) -> int:
        """It takes the place of any photo at that path, under a new id."""
        row = [os.fsencode(path), *stamp, digest, identity]
        return int(
            self._sql("REPLACE INTO photos VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0
        )

    def move(self, number: int, path: str, stamp: Stamp) -> None:
        self._sql(
            "UPDATE OR REPLACE photos SET path = ?, size = ?, times = ? WHERE id = ?",
            [os.fsencode(path), *stamp, number],
        )

    def identify(self, number: int, identity: str) -> None:
        self._sql("UPDATE photos SET identity = ? WHERE id = ?", [identity, number])

    def remove(self, number: int) -> None:
        self._sql("DELETE FROM photos WHERE id = ?", [number])

    def describe(self, number: int, space: str, data: bytes) -> None:
        self._sql("REPLACE INTO descriptions VALUES (?, ?, ?)", [number, space, data])
        self._sql("REPLACE INTO unpublished VALUES (?, ?)", [space, number])

    def described(self, space: str) -> Array:
        """The ids of the photos that have a description in a space."""
        return _ids(self._sql("SELECT photo FROM descriptions WHERE space = ?", [space]))

    def unpublished(self, space: str) -> Array:
        """Those whose description is not in the derived files yet."""
        return _ids(self._sql("SELECT photo FROM unpublished WHERE space = ?", [space]))

    def mark_published(self, space: str) -> None:
        self._sql("DELETE FROM unpublished WHERE space = ?", [space])

    def read(
        self, space: str, kind: type[Stored], ids: Sequence[int] | Array
    ) -> Iterator[tuple[int, Any]]:
        """The id and description of those that have one, in the order given."""
        query = "SELECT data FROM descriptions WHERE photo = ? AND space = ?"
        for number in map(int, ids):
            for (data,) in self._sql(query, [number, space]).fetchall():
                yield number, decode(data, kind)

    def views(self, space: str, ids: Array) -> Views:
        query = f"SELECT photo, data FROM descriptions WHERE space = ? AND photo IN {_set(ids)}"
        return decode_views(dict(sorted(self._sql(query, [space]))))

    def mounts(self) -> set[str]:
        """The folders on which drives with photos were mounted."""
        with decoding():
            return {os.fsdecode(path) for (path,) in self._sql("SELECT path FROM mounts")}

    def add_mounts(self, folders: Iterable[str]) -> None:
        for folder in set(folders) - self.mounts():
            self._sql("INSERT INTO mounts VALUES (?)", [os.fsencode(folder)])


@contextmanager
def opened(folder: Path, writing: bool = False) -> Iterator[Catalogue]:
    """A reader sees one state throughout. Only a writer may find the folder empty."""
    if not (writing or (folder / NAME).is_file()):
        raise FileError(f"{folder} is not an index. Make one with `photograft index`.")
    try:
        with closing(sqlite3.connect(folder / NAME, timeout=120)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("BEGIN")
            [(version,)] = connection.execute("PRAGMA user_version")
            if version > VERSION:
                raise FileError(
                    f"The index {folder} is from a later photograft. Upgrade to use it."
                )
            if version == 1:
                (_format_1.migrate if writing else _format_1.present)(connection)
            elif not version and writing:
                for statement in TABLES:
                    connection.execute(statement)
            elif not version:
                raise holds_nothing(folder)
            if writing:
                connection.commit()
            yield Catalogue(connection)
    except DerivedFileError:
        raise
    except sqlite3.OperationalError as error:  # Such as a full disk, or no permission.
        raise FileError(f"Cannot use the index {folder}: {error}.") from error
    except (sqlite3.Error, UnicodeDecodeError, DamagedError) as error:
        raise FileError(
            f"The catalogue of the index {folder} is damaged: {error}. "
            "Delete the index, and index the photos again."
        ) from error


def holds_nothing(folder: Path) -> FileError:
    return FileError(f"The index {folder} holds no photos yet. Run `photograft index` on it.")


def _set(ids: Array) -> str:
    """Written out, since SQLite limits the number of parameters."""
    return f"({', '.join(str(int(number)) for number in ids)})"


def _ids(rows: Iterable[tuple[int]]) -> Array:
    with decoding():
        return np.sort(np.fromiter((number for (number,) in rows), np.int64))
