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

from photograft.sdk import FileError, Workers, file_digest
from photograft.values import Index, Sketch, Vectors
from photograft.values.vectors import normalised
from photograft_nodes.index import _filling, _lock, _neighbours, _postings
from photograft_nodes.index import update as updating
from photograft_nodes.index._reconcile import Report
from photograft_nodes.search.find import deep_search, shog_search
from photograft_nodes.search.look_up import look_up
from photograft_nodes.search.sketches import load_sketch

KEPT = Path(__file__).with_name("format-1-index.zip")


@pytest.fixture
def described(monkeypatch):
    """The name of each photo that has been read for an index, once for each pass."""
    names, describe = [], _filling.describe
    monkeypatch.setattr(
        _filling,
        "describe",
        lambda recipes, order: names.append(Path(order.path).name) or describe(recipes, order),
    )
    return names


def update(library, index, deep=False, **options):
    return updating.update([library], index, deep=deep, workers=Workers(0), **options)


def found(index, sketch, search=shog_search):
    return [Path(match.path).name for match in search(load_sketch(sketch), index).found]


@pytest.mark.parametrize("deep", [False, True])
def test_a_second_run_reads_only_what_changed(library, tmp_path, described, tracing, deep):
    index, cat, rocket = tmp_path / "index 写", library / "cat.jpg", library / "rocket.jpg"
    search, of_cat, of_rocket = deep_search if deep else shog_search, tracing(cat), tracing(rocket)
    assert update(library, index, deep).added == 5
    described.clear()
    before = {path: path.read_bytes() for path in index.iterdir()}
    assert update(library, index, deep) == Report(photos=5)
    assert before == {path: path.read_bytes() for path in index.iterdir()}

    shutil.copy(cat, library / "new [1].JPG")
    cat.write_bytes(rocket.read_bytes())
    rocket.unlink()
    (library / "coffee.jpg").rename(library / "tea.jpg")
    os.utime(library / "pagoda.jpg")
    report = update(library, index, deep)
    assert report == Report(photos=5, added=1, changed=1, moved=1, removed=1)
    assert sorted(described) == sorted(["cat.jpg", "new [1].JPG"] * (1 + deep))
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


def test_an_update_can_be_searched_under_way_and_resumed(
    library, tmp_path, described, tracing, monkeypatch
):
    monkeypatch.setattr(_lock, "PATIENCE", 0)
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
    if os.name == "nt":  # Links need privileges there.
        (library / "gone.jpg").touch()
    else:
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
    assert "5 of 5 photos have no deep vectors" in cli("search", index, sketch).err
    assert "holds no vectors of siglip-base" in cli("search", index, "--text", "cat").err
    assert "Did you mean 'layout'" in cli("search", index, sketch, "--space", "layut").err
    assert "no space 'colour'" in cli("index", library, "-o", index, "--drop", "colour").err
    assert "named `outputs`" in cli("index", library, "-o", index, "--graph", "lomo").err
    assert "with the same --graph" in cli("search", index, sketch, "--graph", "paper-search").err
    assert "Give a sketch" in cli("search", index).err
    with closing(sqlite3.connect(index / "catalogue.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 3")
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


def test_an_index_of_format_1_gains_the_new_space_and_keeps_photos_out_of_reach(
    cli, library, tmp_path
):
    zipfile.ZipFile(KEPT).extractall(index := tmp_path / "index")
    with closing(sqlite3.connect(index / "catalogue.sqlite")) as connection, connection:
        for number, path in connection.execute("SELECT id, path FROM photos").fetchall():
            file = library / Path(os.fsdecode(path)).name
            row = os.fsencode(file), file_digest(file), number
            connection.execute("UPDATE photos SET path = ?, digest = ? WHERE id = ?", row)
    for photo in library.glob("[!c]*"):
        photo.unlink()
    assert "to search by words" in cli("search", index, "--text", "a cat").err
    report = updating.update([*library.iterdir()], index, workers=Workers(0))
    assert (report.photos, report.added, report.described) == (3, 1, 1)
    assert Path(deep_search(text="a cat", index=index).found[0].path).name == "cat.jpg"
    everything = deep_search(Sketch(np.eye(99)), index).found
    assert sorted(Path(match.path).stem for match in everything) == ["cat", "coffee", "rocket"]


def test_every_photo_can_be_found_by_its_edges_while_the_deep_vectors_fill_in(
    library, tmp_path, described, tracing, monkeypatch
):
    monkeypatch.setattr(_filling, "_SECONDS_BETWEEN_COMMITS", 0)
    monkeypatch.setattr(_filling, "_TIME_FOR_PUBLISHING", 1e9)
    index, firsts = tmp_path / "index", {}

    def search(*_, **__):
        if (name := {3: "cat.jpg", 8: "rocket.jpg"}.get(len(described))) and name not in firsts:
            firsts[name] = found(index, tracing(library / name), deep_search)

    update(library, index, deep=True, progress=search)
    assert firsts["cat.jpg"] == ["cat.jpg", "astronaut.jpg"]
    assert "rocket.jpg" in firsts["rocket.jpg"][:2] and len(firsts["rocket.jpg"]) == 5


def test_the_short_codes_of_a_large_index_find_what_an_exact_scan_does(tmp_path, monkeypatch):
    import faiss

    monkeypatch.delattr(faiss, "IO_FLAG_MMAP")  # As on Windows.
    monkeypatch.setattr(_neighbours, "_SCANNED_WHOLE", 0)
    monkeypatch.setattr(_neighbours, "_LISTS_SCANNED", 6)
    monkeypatch.setattr(_neighbours, "_MOST_DIMENSIONS", 24)
    random = np.random.default_rng(0)
    rows = random.normal(size=(40, 48)).repeat(50, 0) + random.normal(0, 0.4, (2000, 48))
    rows = normalised(rows * np.geomspace(1, 0.05, 48)).astype("f4")
    index = _neighbours.trained(rows, 2000)
    _neighbours.add(index, enumerate(rows.reshape(1000, 2, -1)), 64)
    _neighbours.keep_only(index, np.arange(1, 1000), 64)
    index = _neighbours.mapped(tmp_path, _neighbours.save(index, tmp_path))
    for query in rows[::200]:
        exact = set(np.argsort(-rows @ query)[:10] // 2) - {0}
        near = set(_neighbours.nearest(index, query, 30, 64))
        assert exact <= near and 0 not in near and len(near) <= 30


@settings(max_examples=30)
@given(st.integers(0, 3), st.floats(0, 1), st.binary(min_size=1, max_size=64), st.booleans())
def test_a_damaged_index_gives_matches_or_a_clear_error(tmp_path_factory, which, at, junk, cut):
    zipfile.ZipFile(KEPT).extractall(index := tmp_path_factory.mktemp("damaged"))
    file = sorted(index.iterdir())[which]
    content = file.read_bytes()
    start = int(at**3 * (len(content) - 1))
    file.write_bytes(content[:start] + junk + (b"" if cut else content[start + len(junk) :]))
    query = Vectors(np.full((1, 384), 0.05), basis="dinov2-small")
    for search in (
        lambda: shog_search(Sketch(np.eye(200)), index, 5).found,
        lambda: np.unique(look_up(query, Index(str(index)), "dinov2").ids),
    ):
        try:
            assert len(search()) <= 5
        except FileError as error:
            assert str(index) in str(error)


@pytest.mark.parametrize("order", ["faiss, sklearn.cluster", "sklearn.cluster, faiss"])
def test_faiss_and_scikit_learn_work_in_either_order(order):
    program = f"""import {order}, numpy
rows = numpy.random.default_rng(0).random((2000, 8), "f4")
faiss.Kmeans(8, 4).train(rows)
print(len(sklearn.cluster.KMeans(4).fit(rows).cluster_centers_))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "4\n"
