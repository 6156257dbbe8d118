"""The tables of a catalogue, and what it records of each space."""

import msgspec

from photograft_nodes.index._encoding import MOST_VIEWS

VERSION = 2

TABLES = (
    """CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE, size INTEGER, times TEXT,
        digest TEXT, identity TEXT
    )""",
    "CREATE TABLE spaces (name TEXT PRIMARY KEY, json BLOB)",
    """CREATE TABLE descriptions (
        photo INTEGER REFERENCES photos ON DELETE CASCADE, space TEXT, data BLOB,
        UNIQUE (photo, space)
    )""",
    """CREATE TABLE unpublished (
        space TEXT, photo INTEGER, PRIMARY KEY (space, photo)
    ) WITHOUT ROWID""",
    "CREATE TABLE mounts (path BLOB PRIMARY KEY)",
    f"PRAGMA user_version = {VERSION}",
)


class Edition(msgspec.Struct, frozen=True):
    """The derived files that searches of a space use now."""

    photos: int = 0
    trained_on: int = 0
    """How many photos there were when the vocabulary or the clusters were learned."""
    vocabulary: str = ""
    postings: tuple[str, ...] = ()
    neighbours: str = ""
    stride: int = MOST_VIEWS
    """How many ids each photo has among the neighbours."""

    @property
    def files(self) -> set[str]:
        return {self.vocabulary, self.neighbours, *self.postings} - {""}


class Space(msgspec.Struct, frozen=True):
    """One way of describing all photos, and what made it."""

    recipe: bytes
    fingerprint: list[float]
    basis: str
    edition: Edition = Edition()
