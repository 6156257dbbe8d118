"""A damaged cache mends itself, and touches no file but its own."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from photograft.engine.cache import MISSING, DiskCache

VALUE = np.arange(20_000)


def overwritten(start):
    def damage(file):
        content = file.read_bytes()
        file.write_bytes(content[:start] + b"\xa5" * (len(content) - start))

    return damage


def altered(statement):
    def damage(file):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute(statement)

    return damage


DAMAGE = {
    "all of it": overwritten(0),
    "its later pages": overwritten(12288),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:5000]),
    "a column": altered("ALTER TABLE Cache RENAME COLUMN filename TO other"),
}


@pytest.fixture(params=DAMAGE)
def folder(request, tmp_path, monkeypatch):
    disk = DiskCache(tmp_path, 2**30)
    disk.put("old", VALUE)
    disk._store.close()
    DAMAGE[request.param](tmp_path / "cache.db")
    (tmp_path / "mine.val").write_text("the user's own")
    monkeypatch.setenv("PHOTOGRAFT_CACHE", str(tmp_path))
    return tmp_path


def works(folder):
    DiskCache(folder, 2**30).put("new", VALUE)
    return np.array_equal(DiskCache(folder, 2**30).get("new"), VALUE)


def test_clearing_repairs_it(cli, folder, caplog):
    assert cli("cache", "clear").status == 0
    assert [file.name for file in folder.rglob("*.val")] == ["mine.val"]
    caplog.clear()
    assert works(folder) and not caplog.text


def test_ordinary_use_repairs_it(folder):
    assert DiskCache(folder, 2**30).get("old") is MISSING
    assert works(folder) and len(list(folder.rglob("*.val"))) == 2


def test_a_cache_that_cannot_be_cleared_is_not_called_empty(cli, tmp_path, monkeypatch):
    (tmp_path / "cache.db").mkdir()
    monkeypatch.setenv("PHOTOGRAFT_CACHE", str(tmp_path))
    call = cli("cache", "clear")
    assert call.status == 2 and "Cannot clear the cache" in call.err and not call.out
