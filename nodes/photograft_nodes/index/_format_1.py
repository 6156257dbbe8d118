"""Indexes of format 1, which had one table with a column for each kind of description.

A reader sees one through temporary views, and changes nothing. A writer copies from those views.
"""

import json
import sqlite3
from pathlib import Path

import msgspec
import numpy as np

from photograft.values.vectors import normalised
from photograft_nodes.index._damage import decoding
from photograft_nodes.index._encoding import encode_table
from photograft_nodes.index._schema import TABLES, Edition, Space

_SPACES = Path(__file__).with_name("format_1.json")
"""For each space, the graph that does what that release did, and its fingerprint."""

_DESCRIPTIONS = """
    SELECT id AS photo, 'shog' AS space, edges AS data FROM {photos}
    UNION ALL SELECT id, 'layout', layout_table(layout) FROM {photos}
    UNION ALL SELECT id, 'dinov2', views_table(boxes, vectors) FROM {photos} WHERE length(vectors)
"""
_PHOTOS = "SELECT id, path, size, times, digest, NULL AS identity FROM {photos}"


class _OldEdition(msgspec.Struct):
    last_id: int = 0
    photos: int = 0
    trained_on: int = 0
    vocabulary: str = ""
    postings: tuple[str, ...] = ()
    neighbours: str = ""


def present(connection: sqlite3.Connection) -> None:
    """Make it read like the present format, for this connection."""
    old = _prepared(connection)
    connection.execute(f"CREATE TEMP VIEW photos AS {_PHOTOS}".format(photos="main.photos"))
    connection.execute(
        f"CREATE TEMP VIEW descriptions AS {_DESCRIPTIONS}".format(photos="main.photos")
    )
    connection.execute("CREATE TEMP TABLE spaces (name, json)")
    connection.execute(
        "CREATE TEMP VIEW unpublished AS SELECT space, photo FROM descriptions "
        f"WHERE photo > {old.last_id}"
    )
    _add_spaces(connection, old, is_deep=bool(old.neighbours))


def migrate(connection: sqlite3.Connection) -> None:
    """Convert it, within the connection's transaction. Its derived files stay in use."""
    old, sql = _prepared(connection), connection.execute
    sql("ALTER TABLE photos RENAME TO old")
    for statement in TABLES:
        sql(statement)
    # The derived files may still hold the ids of removed photos, so those are not given out again.
    sql("INSERT INTO sqlite_sequence SELECT 'photos', seq FROM sqlite_sequence WHERE name = 'old'")
    sql(f"INSERT INTO photos {_PHOTOS}".format(photos="old"))
    sql(f"INSERT INTO descriptions {_DESCRIPTIONS}".format(photos="old"))
    sql(
        "INSERT INTO unpublished SELECT space, photo FROM descriptions WHERE photo > ?",
        [old.last_id],
    )
    [(is_deep,)] = sql("SELECT EXISTS (SELECT 1 FROM descriptions WHERE space = 'dinov2')")
    _add_spaces(connection, old, is_deep)
    sql("DROP TABLE old")
    sql("DROP TABLE edition")


def _prepared(connection: sqlite3.Connection) -> _OldEdition:
    connection.create_function("layout_table", 1, _layout_table)
    connection.create_function("views_table", 2, _views_table)
    with decoding():
        [(serialised,)] = connection.execute("SELECT json FROM edition")
        return msgspec.json.decode(serialised, type=_OldEdition)


def _add_spaces(connection: sqlite3.Connection, old: _OldEdition, is_deep: bool) -> None:
    editions = {
        "shog": Edition(old.photos, old.trained_on, old.vocabulary, old.postings),
        "layout": Edition(),
    }
    if is_deep:
        deep = Edition(old.photos, old.trained_on, neighbours=old.neighbours, stride=4)
        editions["dinov2"] = deep if old.neighbours else Edition()
    known = json.loads(_SPACES.read_bytes())
    for name, edition in editions.items():
        graph, fingerprint, basis = (known[name][key] for key in ("graph", "fingerprint", "basis"))
        space = Space(json.dumps(graph).encode(), fingerprint, basis, edition)
        connection.execute("INSERT INTO spaces VALUES (?, ?)", [name, msgspec.json.encode(space)])


def _layout_table(layout: bytes) -> bytes:
    """It was stored as 12 x 12 x 6 bytes, and centred only in a search."""
    cells = np.frombuffer(layout, np.uint8).reshape(144, 6)
    cells = cells - 0.7 * cells.mean(axis=1, keepdims=True)
    row = normalised((cells - cells.mean(axis=0)).ravel())
    return encode_table(np.r_[0, 0, 1, 1, row][None])


def _views_table(boxes: bytes, vectors: bytes) -> bytes:
    rows = np.frombuffer(vectors, np.float16).reshape(-1, 384)
    return encode_table(np.hstack([np.frombuffer(boxes, np.float16).reshape(len(rows), 4), rows]))
