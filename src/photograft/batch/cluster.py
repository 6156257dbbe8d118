"""Workers on a Dask cluster.

The scheduler unpickles every task, and may have no photograft. So a task is a function of the
standard library, and all that is ours travels through the scheduler as bytes.
"""

import logging
import operator
import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from photograft.errors import PhotograftError, WorkerCrashError

_WAIT_SECONDS = 10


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
        if not client.nthreads():
            logging.getLogger(__name__).warning("Waiting for workers to join %s.", address)
        # A task, where scattered data would be lost with the workers that hold it.
        work = cloudpickle.dumps(partial(_call, function, shared))
        sent = client.submit(pickle.loads, work, pure=False)
        waiting, running = iter(items), dict[Any, Any]()
        finished = distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            for item in islice(
                waiting, max(2 * sum(client.nthreads().values()) + 2 - len(running), 0)
            ):
                future = client.submit(operator.call, sent, cloudpickle.dumps(item), pure=False)
                running[future] = item
                finished.add(future)

        top_up()
        for future in finished:
            try:
                result = future.result()
            except distributed.KilledWorker:
                result = WorkerCrashError()
            except (ImportError, distributed.client.FutureCancelledError) as error:
                raise PhotograftError(
                    f"The cluster at {address} could not do the work: {error}. It must stay up, "
                    "and each worker needs the same photograft and plug-ins as this machine."
                ) from error
            yield running.pop(future), result
            top_up()


def _call(function: Callable[[Any, Any], Any], shared: Any, item: bytes) -> Any:
    return function(shared, pickle.loads(item))
