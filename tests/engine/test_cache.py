import multiprocessing
import shutil

import numpy as np

from photograft.engine.cache import MISSING, Cache, DiskCache
from photograft.values import Mask

BLOCK = 256 * 256 * 4


def block(number):
    return Mask(np.full((256, 256), number, np.float32))


def test_memory_forgets_the_least_recently_used_to_stay_in_budget():
    cache = Cache(int(2.5 * BLOCK))
    cache.put("a", block(1))
    cache.put("b", block(2))
    cache.get("a")
    cache.put("c", block(3))
    assert [cache.get(key) is not MISSING for key in "abc"] == [True, False, True]


def test_large_results_do_not_push_out_small_ones():
    cache = Cache(int(2.5 * BLOCK))
    cache.put("small", 0.5)
    for number in range(9):
        cache.put(str(number), block(number))
    assert cache.get("small") == 0.5 and cache.get("8") is not MISSING


def test_disk_stays_in_budget_and_keeps_the_newest(tmp_path):
    disk = DiskCache(tmp_path, 20 * BLOCK)
    for number in range(60):
        disk.put(str(number), block(number))
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.val")) <= 20 * BLOCK
    assert disk.get("0") is MISSING
    assert (disk.get("59").coverage == 59).all()


def test_only_what_is_slow_goes_to_disk(tmp_path):
    cache = Cache(disk=DiskCache(tmp_path, 2**30))
    cache.put("quick", block(1), seconds=0.001)
    cache.put("slow", block(1), seconds=1)
    assert [cache.disk.get(key) is not MISSING for key in ("quick", "slow")] == [False, True]


def test_a_damaged_or_deleted_cache_is_only_a_miss(tmp_path):
    disk = DiskCache(tmp_path / "cache", 2**30)
    disk.put("a", block(1))
    [file] = disk.folder.rglob("*.val")
    file.write_bytes(file.read_bytes().replace(b"\x80?", b"\x00@", 1))
    assert disk.get("a") is MISSING
    disk.put("a", block(2))
    assert (disk.get("a").coverage == 2).all()
    shutil.rmtree(disk.folder, ignore_errors=True)  # Windows keeps the database, which is open.
    assert disk.get("a") is MISSING


def test_a_cache_that_cannot_be_made_is_done_without(tmp_path, caplog):
    (tmp_path / "file").touch()
    cache = Cache(disk=DiskCache(tmp_path / "file" / "cache", 2**30))
    cache.put("a", 1)
    assert cache.get("a") == 1
    assert "without the cache" in caplog.text


def churn(folder, seed):
    disk, hits = DiskCache(folder, 30 * BLOCK), 0
    for number in np.random.default_rng(seed).integers(0, 40, 200).tolist():
        if (found := disk.get(str(number))) is MISSING:
            disk.put(str(number), block(number))
        else:
            assert (found.coverage == number).all()
            hits += 1
    return hits


def test_processes_share_the_disk_without_ever_reading_a_wrong_value(tmp_path):
    with multiprocessing.get_context("spawn").Pool(3) as pool:
        assert min(pool.starmap(churn, [(tmp_path, seed) for seed in range(3)])) > 20
