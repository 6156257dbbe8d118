"""Windows, macOS, clusters and shared homes. What they do is played here wherever it can be."""

import io
import os
import re
import sqlite3
import subprocess
import sys
import threading
import tomllib
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

import diskcache
import PIL.Image
import pytest
from packaging.requirements import Requirement

import photograft
from photograft.batch.destinations import distinguishing
from photograft.batch.workers import Workers, spread
from photograft.cli.main import main
from photograft.engine.cache import DiskCache
from photograft.engine.registry import installed
from photograft.errors import FileError, PhotograftError
from photograft.io.atomic import write_atomically
from photograft.io.same_file import file_id
from photograft.io.weights import Model
from photograft.values import Colour

ROOT = Path(__file__).parents[1]
NAME = "東京-Łódź"
only_on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows behaves so")


def photo(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.new("RGB", (8, 6), "grey").save(path)
    return path


@pytest.mark.parametrize(
    ("kind", "folders", "expected"),
    [
        (PureWindowsPath, ["C:/card", "E:/card"], ["C/card", "E/card"]),
        (PureWindowsPath, ["C:/", "//nas/home/card"], ["C", "nas/home/card"]),
        (PureWindowsPath, ["C:/Trips/mon", "c:/trips/tue"], ["mon", "tue"]),
        (PurePosixPath, ["/trips", "/trips/tue"], ["", "tue"]),
        (PurePosixPath, ["/a:b", "/c"], ["a:b", "c"]),
    ],
)
def test_photos_of_one_name_are_told_apart_by_folder_and_drive(kind, folders, expected):
    assert distinguishing([*map(kind, folders)]) == [*map(kind, expected)]


@only_on_windows
def test_photos_on_two_drives_are_both_done(cli, tmp_path):
    first, second = (
        photo(tmp_path / "bridge.jpg"),
        Path(photograft.__file__).parent / "samples/bridge.jpg",
    )
    if first.drive == second.drive:
        pytest.skip("photograft and the temporary folder are on one drive")
    assert cli("run", "convert", first, second, "-o", tmp_path / "out").status == 0
    assert len([*(tmp_path / "out").rglob("bridge.jpg")]) == 2


def test_any_name_can_be_printed_to_a_file_in_a_code_page(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit) as stopped:
        main(["new", "lomo", str(tmp_path / f"{NAME}.graft")])
    sys.stdout.flush()
    expected = NAME.encode() if os.name == "nt" else NAME.encode("cp1252", "backslashreplace")
    assert not stopped.value.code and expected in sys.stdout.buffer.getvalue()


def test_names_outside_the_code_page_are_read_and_written(cli, tmp_path):
    source, graph = photo(tmp_path / NAME / f"{NAME}.jpg"), tmp_path / NAME / f"{NAME}.graft"
    assert cli("new", "convert", graph).status == 0
    for suffix in ("jpg", "png", "tif", "exr", "psd"):
        there, back = (tmp_path / f"{NAME}-{way}-{suffix}" for way in ("there", "back"))
        assert cli("run", graph, source, "-o", there, "--format", suffix).status == 0
        assert cli("run", graph, there, "-o", back, "--format", "png").status == 0
        assert PIL.Image.open(back / f"{NAME}.png").size == (8, 6)


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path):
    (file := tmp_path / "graph").write_bytes(b"old")
    threading.Timer(0.1, file.open("rb").close).start()
    write_atomically(file, b"new")
    assert file.read_bytes() == b"new"


@only_on_windows
def test_a_file_that_stays_open_is_named_and_nothing_is_left_over(tmp_path):
    (file := tmp_path / "graph").write_bytes(b"old")
    with file.open("rb"), pytest.raises(FileError, match=r"Cannot write .*graph"):
        write_atomically(file, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_files_differ_on_a_drive_that_does_not_number_them(tmp_path, monkeypatch):
    first, second = photo(tmp_path / "a.png"), photo(tmp_path / "b.png")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", lambda path: os.stat_result((0,) * 10))
        ids = [file_id(path) for path in (first, tmp_path / ".." / tmp_path.name / "a.png", second)]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.skipif(os.name == "nt", reason="its OpenMP reads the environment only at the start")
def test_on_macos_the_two_openmp_runtimes_may_coexist_and_start_no_threads():
    program = (
        "import os, sys; real, sys.platform = sys.platform, 'darwin'; import photograft;"
        "sys.platform = real; import faiss;"
        "print(faiss.omp_get_max_threads(), os.environ['KMP_DUPLICATE_LIB_OK'])"
    )
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "KMP_"))}
    printed = subprocess.check_output([sys.executable, "-c", program], env=plain, text=True)
    assert printed.split() == ["1", "True"]


def declared(lines, **machine):
    requirements = map(Requirement, lines)
    return {r.name.lower(): r for r in requirements if not r.marker or r.marker.evaluate(machine)}


def dependencies(**machine):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return declared(project["dependencies"], **machine)


@pytest.mark.parametrize(
    ("name", "without_wheel"),
    [("numba", "0.63"), ("onnxruntime", "1.24"), ("rawpy", "0.26"), ("ai-edge-litert", "2.1")],
)
def test_an_intel_mac_is_asked_for_nothing_that_has_no_wheel_there(name, without_wheel):
    machine = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    needed = dependencies(**machine)
    locked = declared((ROOT / "requirements.lock").read_text("utf-8").splitlines(), **machine)
    assert name not in needed or without_wheel not in needed[name].specifier
    for pinned in locked[name].specifier if name in locked else ():
        assert pinned.version in needed[name].specifier


@pytest.mark.parametrize(
    ("name", "failing"),
    [("pyvips", "3.1"), ("psd-tools", "1.26"), ("openexr", "3.4"), ("msgspec", "0.20")],
)
def test_versions_that_fail_are_not_allowed(name, failing):
    assert failing not in dependencies()[name].specifier


_WITHOUT_PHOTOGRAFT = """
import sys, distributed
sys.modules["photograft"] = sys.modules["photograft_nodes"] = None
with distributed.LocalCluster(
    n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
) as cluster:
    print(cluster.scheduler_address, flush=True)
    input()
    cluster.sync(cluster.workers[0].close)
    print("The worker has left.", flush=True)
    input()
"""


@contextmanager
def running(*arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, *arguments], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_only_the_workers_of_a_cluster_need_photograft():
    def work(address):
        return [*spread(getattr, Colour(1, 0, 0), ["red"], 1, Workers(scheduler=address))]

    with running("-c", _WITHOUT_PHOTOGRAFT) as bare:
        address = bare.stdout.readline().strip()
        with pytest.raises(PhotograftError, match="Each worker needs the same photograft"):
            work(address)
        print(file=bare.stdin, flush=True)
        bare.stdout.readline()
        options = "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"
        with running("-m", "distributed.cli.dask_worker", address, *options):
            assert work(address) == [("red", 1)]


def test_the_cache_shares_no_memory_between_machines_even_if_an_old_one_did(tmp_path):
    with diskcache.Cache(tmp_path) as as_released:
        as_released["old"] = 1
    disk = DiskCache(tmp_path, 2**30)
    disk.put("new", 2)
    assert disk.get("new") == 2
    assert not [*tmp_path.glob("*-wal"), *tmp_path.glob("*-shm")]
    with closing(sqlite3.connect(tmp_path / "cache.db")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() != ("wal",)


def test_every_model_from_the_hub_is_asked_for_by_its_commit(tmp_path, monkeypatch):
    asked = []  # The arguments are -c, the program, the repository and then the revision.
    monkeypatch.setattr("photograft.io.downloads._python", lambda a, *_, **__: asked.append(a[3]))
    for model in installed().instances(Model):
        if "huggingface.co" in model.source:
            model.download(tmp_path)
    assert len(asked) >= 4 and all(re.fullmatch("[0-9a-f]{40}", each or "") for each in asked)
