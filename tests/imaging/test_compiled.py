import errno

import pytest
from numba.core import caching

from photograft.imaging.compiled import kernel


def doubled(number):
    return 2 * number


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    "fault",
    [(caching.IndexDataCacheFile, "save"), (caching._CacheLocator, "ensure_cache_path")],
    ids=["full disk", "no folder can be written"],
)
def test_a_loop_runs_though_it_cannot_be_cached(monkeypatch, fault):
    monkeypatch.setattr(*fault, full_disk)
    assert kernel(doubled)(21) == 42
