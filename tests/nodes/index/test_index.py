import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photograft.sdk import FileError, Workers
from photograft_nodes.index import _postings
from photograft_nodes.index import update as _update
from photograft_nodes.index.reader import by_meaning, by_words
from photograft_nodes.search.find import deep_search, shog_search
from photograft_nodes.search.sketches import load_sketch

KEPT = Path(__file__).with_name("format-1-index.zip")


@pytest.fixture
def described(monkeypatch):
    """The names of the photos that have been read for an index."""
    names, describe = [], _update.describe
    monkeypatch.setattr(
        _update,
        "describe",
        lambda deep, path: names.append(Path(path).name) or describe(deep, path),
    )
    return names


def update(library, index, deep=False, **options):
    return _update.update([library], index, deep=deep, workers=Workers(0), **options)


def found(index, sketch, search=shog_search):
    return [Path(match.path).name for match in search(load_sketch(sketch), index).found]


@pytest.mark.parametrize("deep", [False, True])
def test_a_second_run_reads_only_what_changed(library, tmp_path, described, tracing, deep):
    index, cat, rocket = tmp_path / "index 写", library / "cat.jpg", library / "rocket.jpg"
    search, of_cat, of_rocket = deep_search if deep else shog_search, tracing(cat), tracing(rocket)
    assert update(library, index, deep).added == 5
    described.clear()
    before = {path: path.read_bytes() for path in index.iterdir()}
    assert update(library, index, deep) == _update.Report(photos=5)
    assert before == {path: path.read_bytes() for path in index.iterdir()}

    shutil.copy(cat, library / "new [1].JPG")
    cat.write_bytes(rocket.read_bytes())
    rocket.unlink()
    (library / "coffee.jpg").rename(library / "tea.jpg")
    os.utime(library / "pagoda.jpg")
    report = update(library, index, deep)
    assert report == _update.Report(photos=5, added=1, changed=1, moved=1, removed=1)
    assert sorted(described) == ["cat.jpg", "new [1].JPG"]
    assert found(index, of_cat, search)[0] == "new [1].JPG"
    assert found(index, of_rocket, search)[0] == "cat.jpg"
    assert set(found(index, of_cat, search)) <= {path.name for path in library.iterdir()}


def test_a_file_replaced_by_one_of_the_same_size_and_date_is_noticed(library, tmp_path, tracing):
    cat, coffee = library / "cat.jpg", library / "coffee.jpg"
    sketch, other, size = tracing(coffee), coffee.read_bytes(), 100_000
    coffee.unlink()
    cat.write_bytes(cat.read_bytes().ljust(size, b"\0"))
    was = cat.stat()
    update(library, tmp_path / "index")
    cat.write_bytes(other.ljust(size, b"\0"))
    os.utime(cat, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert update(library, tmp_path / "index").changed == 1
    assert found(tmp_path / "index", sketch)[0] == "cat.jpg"


def test_another_folder_is_added_and_the_first_stays(library, tmp_path, tracing):
    (other := tmp_path / "other").mkdir()
    (library / "cat.jpg").rename(other / "cat.jpg")
    update(library, tmp_path / "index")
    assert update(other, tmp_path / "index").photos == 5
    assert found(tmp_path / "index", tracing(library / "rocket.jpg"))[0] == "rocket.jpg"


def test_an_update_can_be_searched_under_way_and_resumed(library, tmp_path, described, tracing):
    index, sketch = tmp_path / "index", tracing(library / "cat.jpg")
    update(library, index)
    for number in range(6):
        (library / f"{number}.jpg").write_bytes(
            (library / "rocket.jpg").read_bytes() + b"\0" * number
        )
    described.clear()

    def search_then_stop(*_, **__):
        assert found(index, sketch)[0] == "cat.jpg"
        with pytest.raises(FileError, match="Another process is updating"):
            update(library, index)
        if len(described) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        update(library, index, progress=search_then_stop)
    assert update(library, index).photos == 11
    assert described == [f"{number}.jpg" for number in range(6)]


def test_postings_span_blocks(library, tmp_path, tracing, monkeypatch):
    monkeypatch.setattr(_postings, "BLOCK", 2)
    update(library, tmp_path / "index")
    (library / "cat.jpg").unlink()
    update(library, tmp_path / "index")
    for photo in library.iterdir():
        assert found(tmp_path / "index", tracing(photo))[0] == photo.name


def test_bad_files_are_listed_and_the_rest_indexed(cli, library, tmp_path):
    (library / "empty.jpg").touch()
    (library / "cut.jpg").write_bytes((library / "cat.jpg").read_bytes()[:3000])
    (library / "gone.jpg").symlink_to(tmp_path / "nowhere")
    call = cli("index", library, "-o", tmp_path / "index", "--method", "shog", "--workers", 2)
    assert call.status == 1 and "5 photos: 5 added, 3 skipped" in call.out
    assert all(name in call.err for name in ("empty.jpg", "cut.jpg", "gone.jpg"))


def test_a_cluster_makes_the_same_index(cli, cluster, library, tmp_path, tracing):
    options, sketch = ("--method", "shog"), tracing(library / "cat.jpg")
    cli(
        "index", library, "-o", tmp_path / "far", "--scheduler", cluster.scheduler_address, *options
    )
    call = cli("search", tmp_path / "far", sketch, "--json", *options)
    assert json.loads(call.out)["matches"][0]["path"] == str(library / "cat.jpg")


def test_wrong_calls_say_what_is_wrong(cli, library, tmp_path, tracing):
    index, sketch = tmp_path / "index", tracing(library / "cat.jpg")
    assert "holds other files" in cli("index", library, "-o", library).err
    assert "is not an index" in cli("search", library, sketch).err
    update(library, index)
    assert "only for the method shog" in cli("search", index, sketch).err
    with closing(sqlite3.connect(index / "catalogue.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert "from a later photograft" in cli("search", index, sketch).err


def test_a_lost_derived_file_is_made_again(library, tmp_path, described, tracing):
    update(library, tmp_path / "index")
    next((tmp_path / "index").glob("postings-*")).write_bytes(b"")
    described.clear()
    update(library, tmp_path / "index")
    assert found(tmp_path / "index", tracing(library / "cat.jpg"))[0] == "cat.jpg"
    assert not described


@pytest.mark.parametrize("search", [deep_search, shog_search])
def test_an_index_of_format_1_still_finds_its_photos(library, tmp_path, tracing, search):
    zipfile.ZipFile(KEPT).extractall(tmp_path / "index")
    assert found(tmp_path / "index", tracing(library / "rocket.jpg"), search)[0] == "rocket.jpg"


@settings(max_examples=60)
@given(st.integers(0, 3), st.floats(0, 1), st.binary(min_size=1, max_size=64), st.booleans())
def test_a_damaged_index_gives_matches_or_a_clear_error(tmp_path_factory, which, at, junk, cut):
    zipfile.ZipFile(KEPT).extractall(index := tmp_path_factory.mktemp("damaged"))
    file = sorted(index.iterdir())[which]
    content = file.read_bytes()
    start = int(at**3 * (len(content) - 1))
    file.write_bytes(content[:start] + junk + (b"" if cut else content[start + len(junk) :]))
    for look_up in (
        lambda: by_words(index, np.eye(200, dtype=bool), 5),
        lambda: by_meaning(index, np.full(384, 0.05, "f4"), np.arange(864).astype("u1"), 5),
    ):
        try:
            assert len(look_up().found) <= 5
        except FileError as error:
            assert str(index) in str(error)


@pytest.mark.parametrize("order", ["faiss, sklearn.cluster", "sklearn.cluster, faiss"])
def test_faiss_and_scikit_learn_work_in_either_order(order):
    program = f"""import {order}, numpy
rows = numpy.random.default_rng(0).random((2000, 8), "f4")
faiss.Kmeans(8, 4).train(rows)
print(len(sklearn.cluster.KMeans(4).fit(rows).cluster_centers_))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "4\n"
