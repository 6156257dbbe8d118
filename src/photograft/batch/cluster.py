"""Workers on a Dask cluster.

The scheduler unpickles every task, and may have no photograft. So a task is a function of the
standard library, and all that is ours travels through the scheduler as bytes.
"""

import logging
import operator
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from photograft.batch.processes import cap_threads
from photograft.engine.provenance import loaded_sources
from photograft.engine.registry import installed
from photograft.errors import PhotograftError, WorkerCrashError

_WAIT_SECONDS, _POLL_SECONDS = 10, 1


def on_cluster(
    function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any], address: str
) -> Iterator[tuple[Any, Any]]:
    try:
        import cloudpickle
        import distributed
    except ImportError as error:
        raise PhotograftError(
            "A cluster needs Dask. Install photograft with its extra `cluster`, "
            'as in: pip install ".[cluster]"'
        ) from error
    try:
        client = distributed.Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PhotograftError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        work, crashed = cloudpickle.dumps(partial(_call, function, shared, loaded_sources())), []
        try:
            for item, result in _completed(client, work, iter(items)):
                if isinstance(result, WorkerCrashError):
                    crashed.append(item)
                else:
                    yield item, result
            # Dask blames every task that a dead worker had been given. Alone, only the cause fails.
            for item in crashed:
                yield from _completed(client, work, iter([item]))
        except ImportError as error:
            raise PhotograftError(
                f"The cluster at {address} could not do the work: {error}. "
                "Each worker needs the same photograft and plug-ins as this machine."
            ) from error
        except Exception as error:
            is_cut_off = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if is_cut_off or client.status != "running":
                raise PhotograftError(
                    f"The Dask scheduler at {address} has stopped, or is out of reach. "
                    "What was finished is kept, and the same command goes on from there."
                ) from error
            raise


def _completed(client: Any, work: bytes, waiting: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    import cloudpickle
    import distributed

    # A task, where scattered data would be lost with the workers that hold it.
    sent = client.submit(pickle.loads, work, pure=False)
    running, finished, had_workers = dict[Any, Any](), SimpleQueue[Any](), True
    while True:
        slots = Counter[str]()
        for worker, threads in client.nthreads().items():
            slots[distributed.comm.get_address_host(worker)] += threads
        if had_workers and not slots:
            logging.getLogger(__name__).warning("The cluster has no workers. Waiting for one.")
        had_workers = bool(slots)
        for item in islice(waiting, max(2 * slots.total() + 2 - len(running), 0)):
            task = cloudpickle.dumps((item, slots))
            running[future := client.submit(operator.call, sent, task, pure=False)] = item
            future.add_done_callback(finished.put)
        if not running:
            return
        try:
            result = (future := finished.get(timeout=_POLL_SECONDS)).result()
        except Empty:
            continue  # Workers may have joined or left meanwhile.
        except distributed.KilledWorker:
            result = WorkerCrashError()
        yield running.pop(future), result


def _call(
    function: Callable[[Any, Any], Any], shared: Any, sources: dict[str, str], task: bytes
) -> Any:
    """A task is an item, and how many tasks each machine of the cluster runs at once."""
    import distributed

    installed()
    # The client records a result as made by its own code.
    if stale := [name for name, own in loaded_sources().items() if sources.get(name, own) != own]:
        raise ImportError(f"a worker was started with another version of {stale[0]}")
    (item, slots), worker = pickle.loads(task), distributed.get_worker()
    at_once = slots[distributed.comm.get_address_host(worker.address)] or worker.state.nthreads
    cap_threads(at_once)
    return function(shared, item)
