"""Using all of this process's cores for array work."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from functools import cache
from threading import Lock
from typing import TypeVar

import cv2
import numpy as np

T = TypeVar("T")
R = TypeVar("R")

_LARGEST_HEAP_BLOCK = 31 * 2**20


def side_by_side(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order, from a thread for each core."""
    context = copy_context()  # It tells the threads which node is at work, and what cancels it.
    with _pool() as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))


def in_runs(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """As `side_by_side`, but a thread takes neighbouring items for as long as it can.

    One that has none left takes over the second half of the longest run.
    """
    runs = [range(len(items)), *[range(0)] * (_threads() - 1)]
    results, lock = dict[int, R](), Lock()

    def next_for(thread: int) -> int | None:
        with lock:
            if not runs[thread]:
                longest = runs.index(rest := max(runs, key=len))
                runs[longest], runs[thread] = rest[: len(rest) // 2], rest[len(rest) // 2 :]
            own, runs[thread] = runs[thread], runs[thread][1:]
            return own[0] if own else None

    def work(thread: int) -> None:
        while (index := next_for(thread)) is not None:
            results[index] = function(items[index])

    with _pool() as pool:
        try:
            workers = [pool.submit(copy_context().run, work, n) for n in range(len(runs))]
            for worker in as_completed(workers):
                worker.result()
        finally:  # After a fault or Ctrl+C, the others stop too.
            with lock:
                runs[:] = [range(0)] * len(runs)
    return [results[index] for index in range(len(items))]


def _threads() -> int:
    """OpenCV's number, since a batch worker sets that."""
    return max(1, cv2.getNumThreads())


@cache
def _keep_scratch_memory() -> None:
    """Spare each band the page faults of fresh memory, which cost a tenth of a large photo's time.

    glibc keeps up to twice the largest block that was ever freed (mallopt(3), M_MMAP_THRESHOLD).
    """
    np.empty(_LARGEST_HEAP_BLOCK, np.uint8)


def _pool() -> ThreadPoolExecutor:
    _keep_scratch_memory()
    return ThreadPoolExecutor(_threads(), "photograft-arrays")
