"""Local worker processes.

Each has one item at a time, so a crash costs only that item. In the standard library's pools a
crash fails everything that is pending, and no one can tell which item caused it.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from multiprocessing.connection import Connection, wait
from typing import Any

import cv2
import joblib
import pyvips
import threadpoolctl

from photograft.errors import WorkerCrashError, describe

_NOTHING = object()
_MOST_ON_WINDOWS = 60
"""It waits for no more pipes at once."""


def in_processes(
    function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any], count: int
) -> Iterator[tuple[Any, Any]]:
    crashed, count = [], min(count, _MOST_ON_WINDOWS) if os.name == "nt" else count
    for item, result in _pool(function, shared, iter(items), count):
        if isinstance(result, WorkerCrashError):
            crashed.append(item)
        else:
            yield item, result
    # Once more and alone, in case it was the others that had used up the memory.
    yield from _pool(function, shared, iter(crashed), 1)


def _pool(
    function: Callable[[Any, Any], Any], shared: Any, items: Iterator[Any], count: int
) -> Iterator[tuple[Any, Any]]:
    # Spawned, since a child that is forked after OpenMP has run is killed.
    context, threads = multiprocessing.get_context("spawn"), max(1, joblib.cpu_count() // count)
    processes, idle = list[Any](), list[Connection]()
    busy: dict[Any, Any] = {}

    def start() -> Connection:
        ours, theirs = context.Pipe()
        processes.append(context.Process(target=_serve, args=(theirs, threads), daemon=True))
        with _deaf_to_ctrl_c():
            processes[-1].start()
        theirs.close()
        return ours

    def hand_out() -> None:
        fresh = {}
        while len(busy) < count and (item := next(items, _NOTHING)) is not _NOTHING:
            is_new, pipe = not idle, idle.pop() if idle else start()
            busy[pipe] = item
            fresh[pipe] = [(function, shared), item] if is_new else [item]
        for pipe, messages in fresh.items():  # Only now, so that new workers start side by side.
            with suppress(OSError):  # It has died, which `wait` is about to tell.
                for message in messages:
                    pipe.send(message)

    try:
        hand_out()
        while busy:
            pipe: Any = wait(list(busy))[0]
            item = busy.pop(pipe)
            try:
                result, error = pipe.recv()
                idle.append(pipe)
            except (EOFError, OSError):
                result, error = WorkerCrashError(), None
            if error:
                raise error
            hand_out()
            yield item, result
    finally:
        for process in processes:
            process.kill()
            process.join()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A process started in this block ignores Ctrl-C from its first moment. The parent ends it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@lru_cache(maxsize=1)
def cap_threads(threads: int) -> None:
    """Keep this worker to its share of the cores."""
    cv2.setNumThreads(threads)  # Our own threads and onnxruntime's follow this number.
    pyvips.concurrency_set(threads)
    threadpoolctl.threadpool_limits(threads, "blas")
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))  # Its libraries are loaded later.


def _serve(pipe: Connection, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows this is not inherited.
    cap_threads(threads)
    with suppress(EOFError, OSError):  # The parent has gone.
        function, shared = pipe.recv()
        while True:
            item = pipe.recv()
            try:
                pipe.send((function(shared, item), None))
            except Exception as error:
                error.add_note(f"In a worker: {describe(error)}")  # Its traceback stays here.
                pipe.send((None, error))
