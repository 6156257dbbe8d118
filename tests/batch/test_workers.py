import pickle
import subprocess
import sys
import threading
import time
import weakref
from pathlib import Path

import joblib
import numpy as np
import psutil
import pytest

import photograft
from photograft.batch.render import Order, Renderer
from photograft.batch.run import Batch
from photograft.batch.targets import targets_of
from photograft.batch.workers import Workers, spread, spread_in_chunks
from photograft.engine import provenance
from photograft.engine.cache import Cache
from photograft.engine.evaluator import Evaluator
from photograft.engine.graph import Socket
from photograft.engine.registry import installed
from photograft.errors import PhotograftError, WorkerCrashError
from photograft.io.photos import read
from photograft.io.photos.delivery import Delivery
from photograft.io.photos.read import PhotoFile
from photograft.io.photos.write import encode_photo
from photograft.teaching.planner import DocumentPlanner
from tests.batch.crashing import square_or_crash, threads_after
from tests.support import noise


def test_a_crash_costs_only_its_item_and_only_if_it_happens_again(tmp_path):
    found = dict(spread(square_or_crash, tmp_path, ["always", "once", 2, 3], 4, Workers(2)))
    assert isinstance(found.pop("always"), WorkerCrashError)
    assert found == {"once": 0, 2: 4, 3: 9}


def test_quick_items_travel_in_chunks_and_a_crash_in_one_costs_only_its_item(tmp_path):
    items = [*range(200), "always", *range(200, 400)]
    chunks = list(spread_in_chunks(square_or_crash, tmp_path, items, len(items), Workers(1)))
    found = dict(pair for chunk in chunks for pair in chunk)
    assert max(map(len, chunks)) > 1 and sum(map(len, chunks)) == len(items)
    assert isinstance(found.pop("always"), WorkerCrashError)
    assert found == {number: number * number for number in range(400)}


def test_a_slow_item_ends_its_chunk_and_the_rest_is_handed_out_again(tmp_path):
    items = [*range(40), "slow", *range(40, 80)]
    chunks = list(spread_in_chunks(square_or_crash, tmp_path, items, len(items), Workers(1)))
    assert [item for chunk in chunks for item, _ in chunk] == items
    assert "slow" in [chunk[-1][0] for chunk in chunks]


def test_an_error_in_a_worker_ends_the_work(tmp_path):
    with pytest.raises(TypeError):
        list(spread(square_or_crash, tmp_path, [None], 1, Workers(1)))


@pytest.fixture
def taught(tmp_path):
    """A macro with a fitted selection and slider, and a folder of photos of mixed sizes."""
    (tmp_path / "in").mkdir()
    for seed in range(16):
        photo = noise((60 + 8 * seed, 200), seed)
        (tmp_path / "in" / f"{seed}.png").write_bytes(encode_photo(photo, ".png"))
    macro = photograft.load(Path(__file__).parents[1] / "io" / "graphs" / "kept" / "format-1.graft")
    return macro.teach(tmp_path / "in" / "0.png", {"gamma": 2, "selection": np.eye(60, 200)})


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.png")}


def test_local_workers_give_the_same_pixels(taught, tmp_path):
    for name, workers in (("here", 0), ("workers", 2)):
        taught.run_all([tmp_path / "in"], tmp_path / name, workers)
    assert len(contents(tmp_path / "here")) == 16
    assert contents(tmp_path / "workers") == contents(tmp_path / "here")


def test_a_cluster_gives_the_same_pixels_also_when_a_worker_is_killed(taught, tmp_path, cluster):
    taught.run_all([tmp_path / "in"], tmp_path / "here")
    batch, states = Batch(taught.document, [tmp_path / "in"], tmp_path / "cluster"), []
    for outcome in batch.run(
        taught.evaluator, workers=Workers(scheduler=cluster.scheduler_address)
    ):
        states.append(outcome.state)
        if len(states) == 3:
            psutil.Process(cluster.workers[0].pid).kill()
    assert states == ["written"] * 16
    assert contents(tmp_path / "cluster") == contents(tmp_path / "here")


def test_a_cluster_with_other_code_is_refused(cluster, monkeypatch):
    installed()
    monkeypatch.setitem(provenance._loaded, "photograft_nodes", "edited since")
    with pytest.raises(PhotograftError, match="another version of photograft_nodes"):
        list(spread(pow, 2, [3], 1, Workers(scheduler=cluster.scheduler_address)))


def test_on_a_cluster_a_crash_costs_only_its_item(tmp_path):
    from dask import config
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with (
        config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(
            n_workers=1, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
        ) as own,
    ):
        workers = Workers(scheduler=own.scheduler_address)
        found = dict(spread(square_or_crash, tmp_path, ["slow", "always", 3], 3, workers))
    assert isinstance(found.pop("always"), WorkerCrashError)
    assert found == {"slow": 0, 3: 9}


def test_the_loss_of_a_clusters_last_worker_is_said_and_waited_out(caplog):
    from distributed import LocalCluster

    def rescue():
        deadline = time.monotonic() + 20
        while "has no workers" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.05)
        own.scale(1)

    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with LocalCluster(
        n_workers=1,
        protocol="tcp",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        **options,
    ) as own:
        work = spread(pow, 2, range(20), 20, Workers(scheduler=own.scheduler_address))
        first = next(work)
        own.scale(0)
        own.sync(own._correct_state)
        (rescuer := threading.Thread(target=rescue)).start()
        assert dict([first, *work]) == {n: 2**n for n in range(20)}
        rescuer.join()
    assert caplog.text.count("has no workers") == 1


def test_a_clusters_workers_share_the_cores(cluster):
    cluster.wait_for_workers(2)
    found = spread(threads_after, 0, range(4), 4, Workers(scheduler=cluster.scheduler_address))
    assert {threads for _, threads in found} == {max(1, joblib.cpu_count() // 2)}


KILLABLE = """
import sys, distributed
with distributed.LocalCluster(
    n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1",
    dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_a_killed_scheduler_gives_a_plain_error(seconds):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLABLE], **pipes) as scheduler:
        workers = Workers(scheduler=scheduler.stdout.readline().strip())
        work = spread(threads_after, seconds, range(50), 50, workers)
        next(work)
        scheduler.kill()
        with pytest.raises(PhotograftError, match="has stopped, or is out of reach"):
            list(work)


def test_a_wrong_scheduler_address_is_explained(taught, tmp_path):
    with pytest.raises(PhotograftError, match="Cannot reach a Dask scheduler at nonsense://"):
        taught.run_all([tmp_path / "in"], tmp_path / "out", scheduler="nonsense://")


def test_a_worker_drops_earlier_photos_and_keeps_what_all_of_them_need(
    taught, tmp_path, monkeypatch
):
    monkeypatch.setenv("PHOTOGRAFT_CACHE", str(tmp_path / "empty cache"))
    macro, output = photograft.new(), Socket("mixed")
    logo = macro.add("logo", "load.image", path=tmp_path / "in" / "0.png")
    macro.add("mixed", "composite.apply", image=macro.add("photo", "load.photo"), edit=logo)
    targets = targets_of(DocumentPlanner(macro.document), None, Delivery())
    sent = pickle.dumps(Renderer(macro.document, output, targets, macro.evaluator))
    renderer, alive, decoded, decode = pickle.loads(sent), weakref.WeakSet(), [], read.decode_photo

    def noting(data, name, *rest):
        decoded.append(Path(name).name)
        alive.add(image := decode(data, name, *rest))
        return image

    monkeypatch.setattr(read, "decode_photo", noting)
    for number in range(1, 9):
        photo = PhotoFile.at(tmp_path / "in" / f"{number}.png")
        assert not renderer.render(Order(number, photo, (".png",))).error
    assert decoded.count("0.png") == 1 and len(alive) == 2


def test_a_batch_holds_on_to_no_more_photos_than_its_budget(taught, tmp_path, monkeypatch):
    alive, load = weakref.WeakSet(), PhotoFile.load
    monkeypatch.setattr(PhotoFile, "load", lambda *a: alive.add(image := load(*a)) or image)
    batch = Batch(taught.document, [tmp_path / "in"], tmp_path / "out")
    held = [len(alive) for _ in batch.run(Evaluator(Cache(2**20)))]
    assert len(held) == 16 and 0 < max(held) <= 6
