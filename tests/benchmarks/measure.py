"""What the benchmarks share. Each prints Markdown, and its docstring is its method."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

PHOTOGRAFT = [sys.executable, "-m", "photograft"]


def table(header, rows):
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def seconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def best_times(calls, rounds=5):
    """Each call's best milliseconds, taking turns so that all meet the same load."""
    times = [{name: seconds(call) for name, call in calls.items()} for _ in range(rounds)]
    return {name: 1000 * min(each[name] for each in times) for name in calls}


@contextmanager
def scratch():
    """An empty folder, which also holds the cache."""
    with tempfile.TemporaryDirectory() as name:
        os.environ["PHOTOGRAFT_CACHE"] = str(Path(name, "cache"))
        yield Path(name)


def alone(function, *arguments):
    """Call it in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gigabytes():
    """Of this process."""
    if os.name == "nt":
        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def command(*arguments):
    """The seconds of a photograft command, and the peak gigabytes of it and its workers."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([*PHOTOGRAFT, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    assert process.returncode == 0, arguments
    return time.perf_counter() - start, peak / 1e9
