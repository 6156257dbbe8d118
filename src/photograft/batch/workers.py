"""Spreading one function over many items: in this process, in local workers, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import cv2

from photograft.errors import WorkerCrashError

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

_MEMORY_OF_A_WORKER = 2 * 2**30
_ITEMS_THAT_PAY_FOR_A_WORKER = 4


@dataclass(frozen=True)
class Workers:
    """Where the work of a batch is done.

    Examples
    --------
    >>> Workers(4).count_for(items=2)
    2
    """

    count: int | None = 0
    """Local processes. 0 works in this one, and None suits the cores, the memory and the job."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers are then used instead."""

    def count_for(self, items: int) -> int:
        if self.count is not None:
            return min(self.count, items)
        if items < 2 * _ITEMS_THAT_PAY_FOR_A_WORKER:
            return 0
        import psutil

        room = psutil.virtual_memory().available // _MEMORY_OF_A_WORKER
        return int(max(1, min(cv2.getNumberOfCPUs(), room, items // _ITEMS_THAT_PAY_FOR_A_WORKER)))


def spread(
    function: Callable[[S, T], R], shared: S, items: Iterable[T], total: int, workers: Workers
) -> Iterator[tuple[T, R | WorkerCrashError]]:
    """Each item with `function(shared, item)`, as they finish. There are `total` items at most.

    Items are taken only as workers come free, and `shared` is sent to each worker once. The
    function must stand at the top level of a module. An error that it raises ends the work.

    Parameters
    ----------
    function
        Takes `shared` and one item.
    shared
        What all items need, such as a model.
    items
        The work. They may be made one by one.
    total
        How many items there are at most, which decides how many workers pay.
    workers
        Where to work.

    Examples
    --------
    >>> list(spread(pow, 2, [3, 4], 2, Workers(0)))
    [(3, 8), (4, 16)]
    """
    chunks = spread_in_chunks(function, shared, items, total, workers)
    return (each for chunk in chunks for each in chunk)


def spread_in_chunks(
    function: Callable[[S, T], R], shared: S, items: Iterable[T], total: int, workers: Workers
) -> Iterator[list[tuple[T, R | WorkerCrashError]]]:
    """Like `spread`, with the results that arrive together in one list."""
    if workers.scheduler:
        from photograft.batch.cluster import on_cluster

        return ([each] for each in on_cluster(function, shared, items, workers.scheduler))
    if count := workers.count_for(total):
        from photograft.batch.processes import in_processes

        return in_processes(function, shared, items, count)
    return ([(item, function(shared, item))] for item in items)
