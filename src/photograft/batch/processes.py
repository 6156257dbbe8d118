"""Local worker processes.

Each has one item at a time, or one chunk of quick items. After a crash those are tried alone, so it
costs only the item that causes it. In the standard library's pools a crash fails everything that
is pending, and no one can tell which item caused it.
"""

import math
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeAlias

import cv2
import pyvips
import threadpoolctl

from photograft.errors import WorkerCrashError, describe
from photograft.startup import importing

_MOST_ON_WINDOWS = 60
"""It waits for no more pipes at once."""
_CHUNK_SECONDS, _LONGEST_CHUNK = 0.1, 64

Chunk: TypeAlias = list[tuple[Any, Any]]
"""Items, each with its result."""


class _Reply(NamedTuple):
    results: list[Any]
    """For the first items of a chunk: those that there was time for."""
    seconds: float
    error: Exception | None = None


def in_processes(
    function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any], count: int
) -> Iterator[Chunk]:
    crashed, count = list[Any](), min(count, _MOST_ON_WINDOWS) if os.name == "nt" else count
    for chunk in _pool(function, shared, iter(items), count, _LONGEST_CHUNK):
        if isinstance(chunk[0][1], WorkerCrashError):
            crashed += (item for item, _ in chunk)
        else:
            yield chunk
    # Once more and alone, to find the cause, and in case the others had used up the memory.
    yield from _pool(function, shared, iter(crashed), count=1, longest=1)


def _pool(
    function: Callable[[Any, Any], Any], shared: Any, items: Iterator[Any], count: int, longest: int
) -> Iterator[Chunk]:
    # Spawned, since a child that is forked after OpenMP has run is killed.
    context = multiprocessing.get_context("spawn")
    processes, idle, returned = list[Any](), list[Connection](), list[Any]()
    busy: dict[Any, list[Any]] = {}

    def start() -> Connection:
        ours, theirs = context.Pipe()
        processes.append(context.Process(target=_serve, args=(theirs, count), daemon=True))
        with _deaf_to_ctrl_c():
            processes[-1].start()
        theirs.close()
        return ours

    def take(length: int) -> list[Any]:
        taken, returned[:] = returned[:length], returned[length:]
        return [*taken, *islice(items, length - len(taken))]

    def hand_out(length: int) -> None:
        fresh = {}
        while len(busy) < count and (chunk := take(length)):
            is_new, pipe = not idle, idle.pop() if idle else start()
            busy[pipe] = chunk
            fresh[pipe] = [(function, shared), chunk] if is_new else [chunk]
        for pipe, messages in fresh.items():  # Only now, so that new workers start side by side.
            with suppress(OSError):  # It has died, which `wait` is about to tell.
                for message in messages:
                    pipe.send(message)

    try:
        hand_out(1)
        while busy:
            pipe: Any = wait(list(busy))[0]
            chunk = busy.pop(pipe)
            try:
                reply = pipe.recv()
                idle.append(pipe)
            except (EOFError, OSError):
                reply = _Reply([WorkerCrashError() for _ in chunk], math.inf)
            if not reply.error:
                returned += chunk[len(reply.results) :]
                hand_out(min(_next_length(reply), longest))
            if reply.results:
                yield [*zip(chunk, reply.results, strict=False)]
            if reply.error:
                raise reply.error
    finally:
        for process in processes:
            process.kill()
            process.join()


def _next_length(reply: _Reply) -> int:
    """As many items as fit the time, yet at most twice as many as were timed."""
    return max(1, int(len(reply.results) * _CHUNK_SECONDS / max(reply.seconds, _CHUNK_SECONDS / 2)))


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
def cap_threads(workers: int) -> None:
    """Keep this worker, which is one of so many on its machine, to its share of the cores."""
    threads = max(1, cv2.getNumberOfCPUs() // workers)  # It heeds a container's quota.
    cv2.setNumThreads(threads)  # Our own threads and onnxruntime's follow this number.
    pyvips.concurrency_set(threads)
    threadpoolctl.threadpool_limits(threads, "blas")
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))  # Its libraries are loaded later.


def _serve(pipe: Connection, workers: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows this is not inherited.
    cap_threads(workers)
    with suppress(EOFError, OSError):  # The parent has gone.
        with importing():
            function, shared = pipe.recv()
        while True:
            reply = _work(function, shared, pipe.recv())
            try:
                pipe.send(reply)
            except Exception as error:  # A result cannot be pickled.
                pipe.send(_Reply([], 0, error))


def _work(function: Callable[[Any, Any], Any], shared: Any, chunk: list[Any]) -> _Reply:
    """It stops when the time is up, so that slow items after quick ones are shared out again."""
    results, start = list[Any](), time.perf_counter()
    for item in chunk:
        try:
            results.append(function(shared, item))
        except Exception as error:
            error.add_note(f"In a worker: {describe(error)}")  # Its traceback stays here.
            return _Reply(results, 0, error)
        if (seconds := time.perf_counter() - start) > _CHUNK_SECONDS:
            break
    return _Reply(results, seconds)
