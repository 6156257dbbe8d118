"""An index loses no photo by accident, and never answers from what it can no longer trust."""

import gc
import json
import os
import shutil
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Timer

import cv2
import numpy as np
import pytest
from filelock import FileLock

from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.sdk import Stamp, file_digest
from photograft_nodes.index import reader
from photograft_nodes.index._catalogue import opened
from photograft_nodes.index._reconcile import Report, reconcile
from tests.kept.write_format_1 import KEPT
from tests.support import link

NAMES = "cat", "coffee", "rocket", "pagoda", "peaks"
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" %s/></rdf:RDF></x:xmpmeta>"""


@pytest.fixture
def drive(tmp_path):
    """Five photos, of which two are in the folder `usb`."""
    (tmp_path / "photos" / "usb").mkdir(parents=True)
    for name in NAMES:
        photo = cv2.resize(cv2.imread(str(sample_photos()[name])), (160, 120), interpolation=3)
        folder = "photos/usb" if name in NAMES[:2] else "photos"
        cv2.imwrite(str(tmp_path / folder / f"{name}.jpg"), photo)
    cat = cv2.imread(str(tmp_path / "photos/usb/cat.jpg"), 0)
    cv2.imwrite(str(tmp_path / "cat.png"), 255 - cv2.Canny(cv2.blur(cat, (3, 3)), 40, 80))
    return tmp_path / "photos"


@pytest.fixture
def index(cli, tmp_path):
    return lambda *more: cli("index", *more, "-o", tmp_path / "index", "--method", "shog")


@pytest.fixture
def search(cli, tmp_path):
    options = "--method", "shog", "--json"
    return lambda: cli("search", tmp_path / "index", tmp_path / "cat.png", *options)


def best(call):
    return json.loads(call.out)["matches"][0]


@pytest.mark.parametrize("which", ["", "usb"])
@pytest.mark.parametrize("how", ["empty mount point", "dangling link", "mount point removed"])
def test_photos_on_an_unplugged_drive_stay(drive, index, search, tmp_path, monkeypatch, which, how):
    mount, away = drive / which, tmp_path / "away"
    if how == "dangling link":
        old, mount = mount, mount.rename(tmp_path / "volume")
        link(old, mount)
    if how == "mount point removed":
        monkeypatch.setattr(os.path, "ismount", lambda path: Path(path) == mount and mount.exists())
    index(drive)
    mount.rename(away)
    if how == "empty mount point":
        mount.mkdir()
    call = index(drive)
    assert call.status == 0 and f"5 photos: {2 if which else 5} offline" in call.out
    assert best(search())["offline"] and best(search())["path"].endswith("cat.jpg")
    if how == "empty mount point":
        mount.rmdir()
    away.rename(mount)
    assert "5 photos: nothing changed" in index(drive).out and "offline" not in best(search())


@pytest.mark.parametrize("how", ["empty mount point", "dangling link", "mount point removed"])
def test_a_copy_of_an_offline_photo_is_another_photo(drive, index, tmp_path, monkeypatch, how):
    mount = drive / "usb"
    if how == "dangling link":
        link(drive / "usb", mount := mount.rename(tmp_path / "volume"))
    if how == "mount point removed":
        monkeypatch.setattr(os.path, "ismount", lambda path: Path(path) == mount and mount.exists())
    index(drive)
    shutil.copy2(mount / "cat.jpg", drive / "copy.jpg")
    mount.rename(tmp_path / "away")
    if how == "empty mount point":
        mount.mkdir()
    assert "6 photos: 1 added, 2 offline" in index(drive).out


def test_photos_that_leave_an_empty_folder_behind_have_moved(drive, index):
    index(drive)
    for photo in list((drive / "usb").iterdir()):
        photo.rename(drive / photo.name)
    assert "5 photos: 2 moved." in index(drive).out


def test_a_photo_that_is_deleted_while_its_folder_is_renamed_is_dropped(drive, index):
    index(drive)
    (drive / "rocket.jpg").unlink()
    assert "4 photos: 4 moved, 1 removed" in index(drive.rename(drive.with_name("new"))).out


def test_a_photo_is_described_again_when_a_sidecar_turns_it(drive, index):
    index(drive)
    sidecar = drive / "rocket.xmp"
    sidecar.write_text(XMP % 'tiff:Orientation="6"')
    assert "1 changed" in index(drive).out
    sidecar.write_text(XMP % 'tiff:Orientation="6" tiff:Artist="Ana"')
    assert "nothing changed" in index(drive).out
    (drive / "rocket.jpg").rename(drive / "without its sidecar.jpg")
    assert "1 changed, 1 moved" in index(drive).out


def test_finding_moved_photos_of_one_size_takes_linear_work(tmp_path, monkeypatch):
    def looks_at_the_disk(count):
        (old := tmp_path / f"{count}" / "old").mkdir(parents=True)
        with opened(old.parent, writing=True) as catalogue, monkeypatch.context() as patch:
            for number in range(count):
                (file := old / f"{number}.tif").write_bytes(b"%04d" % number)
                catalogue.add(str(file), Stamp.of(file), file_digest(file), f"picture {number}")
            new, calls, stat = old.rename(old.with_name("new")), [], os.stat
            patch.setattr(os, "stat", lambda *a, **k: calls.append(a) or stat(*a, **k))
            assert not reconcile(catalogue, [new], False, report := Report())
        assert report.moved == count
        return len(calls)

    assert looks_at_the_disk(200) <= 10 * looks_at_the_disk(20)


def test_dropping_most_of_an_index_takes_an_option(drive, index):
    index(drive)
    shutil.rmtree(drive / "usb")
    (drive / "rocket.jpg").unlink()
    assert "5 photos: 3 offline" in index(drive).out
    assert "2 photos: 3 removed" in index(drive, "--prune").out


def test_an_update_waits_for_another_and_both_count(drive, tmp_path, index):
    from photograft_nodes.index.update import update

    (tmp_path / "index").mkdir()
    lock = FileLock(tmp_path / "index" / ".lock", thread_local=False)
    lock.acquire()
    Timer(0.3, lock.release).start()
    with ThreadPoolExecutor() as pool:
        other = pool.submit(update, [drive / "usb"], tmp_path / "index", deep=False)
        assert index(*drive.glob("*.jpg")).status == 0 and other.result().added == 2
    assert "5 photos: nothing changed" in index(drive).out


def test_changed_features_are_refused_and_then_redone(drive, index, search, monkeypatch):
    with monkeypatch.context() as patched:
        canny = cv2.Canny
        patched.setattr(cv2, "Canny", lambda *given, **named: canny(*given, **named)[::-1])
        index(drive)
    call = search()
    assert call.status == 2 and "made with other features" in call.err
    assert "5 described anew" in index(drive).out
    assert best(search())["path"].endswith("cat.jpg")


def test_changed_descriptors_are_redone_without_the_photos(drive, index, search, monkeypatch):
    with monkeypatch.context() as patched:
        box = cv2.boxFilter
        patched.setattr(cv2, "boxFilter", lambda *given, **named: box(*given, **named)[::-1].copy())
        index(drive)
    assert "made with other features" in search().err
    shutil.rmtree(drive)
    index(drive)
    assert best(search())["path"].endswith("cat.jpg")


@pytest.mark.parametrize("kind", ["vocabulary", "postings"])
@pytest.mark.parametrize("damage", ["lost", "overwritten"])
def test_a_search_repairs_a_damaged_derived_file(drive, index, search, tmp_path, kind, damage):
    index(drive)
    shutil.rmtree(drive)
    before, [file] = search().out, (tmp_path / "index").glob(f"{kind}-*")
    content = file.read_bytes()
    if os.name == "nt":  # There a file that this process still has mapped cannot be damaged.
        reader._loaded.cache_clear()
        gc.collect()
    file.unlink()
    if damage == "overwritten":
        file.write_bytes(content[:1000] + bytes(500) + content[1500:])
    assert search().out == before and file.read_bytes() == content


def test_so_it_does_in_a_released_index(cli, tmp_path):
    zipfile.ZipFile(KEPT / "index.zip").extractall(tmp_path)
    next(tmp_path.glob("neighbours-*")).write_bytes(b"junk")
    found = json.loads(cli("search", tmp_path, KEPT / "sketch.png", "--json").out)["matches"]
    kept = json.loads((KEPT / "matches.json").read_text())["deep"]
    assert [Path(match["path"]).name for match in found] == [match["photo"] for match in kept]
    with closing(sqlite3.connect(tmp_path / "catalogue.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_rating_loses_no_choice_and_costs_no_indexing(drive, index, search):
    index(drive)
    macro, cat = Macro(), drive / "usb" / "cat.jpg"
    macro.add("pick", "search.pick", chosen=best(search()))
    before = np.array(macro.run())
    xmp = b'http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x="adobe:ns:meta/" Rating="5"/>'
    content = cat.read_bytes()
    cat.write_bytes(b"\xff\xd8\xff\xe1" + (len(xmp) + 2).to_bytes(2) + xmp + content[2:])
    macro.set("pick.rank", 2)  # So that the result is not the cached one.
    assert (np.array(macro.run()) == before).all()
    assert "nothing changed" in index(drive).out
