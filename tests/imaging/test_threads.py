import threading
from itertools import pairwise

import pytest

from photograft.imaging import threads
from photograft.imaging.threads import in_runs


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(threads.cv2, "getNumThreads", lambda: 3)


@pytest.mark.parametrize("count", [0, 1, 2, 100])
def test_each_item_is_done_once_and_the_results_are_in_order(count):
    done = []
    assert in_runs(lambda n: done.append(n) or -n, range(count)) == [-n for n in range(count)]
    assert sorted(done) == [*range(count)]


def test_threads_share_the_items_in_a_few_long_runs():
    all_began, began = threading.Barrier(3, timeout=30), set()

    def thread_of(_):
        if (own := threading.get_ident()) not in began:
            began.add(own)
            all_began.wait()
        return own

    owners = in_runs(thread_of, range(3000))
    assert len(set(owners)) == 3 and sum(a != b for a, b in pairwise(owners)) < 100


def test_a_fault_is_raised():
    with pytest.raises(ZeroDivisionError):
        in_runs(lambda n: 1 / (n - 70), range(100))
