"""Workers on a Dask cluster."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from photograft.errors import PhotograftError, WorkerCrashError

_WAIT_SECONDS = 10


def on_cluster(
    function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any], address: str
) -> Iterator[tuple[Any, Any]]:
    try:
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
        sent = client.submit(_opened, _Sealed(shared), pure=False)
        waiting, running = iter(items), dict[Any, Any]()
        finished = distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            for item in islice(
                waiting, max(2 * sum(client.nthreads().values()) + 2 - len(running), 0)
            ):
                future = client.submit(_call, function, sent, _Sealed(item), pure=False)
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


class _Sealed:
    """Keeps Dask from searching a value for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _opened(sealed: _Sealed) -> Any:
    return sealed.content


def _call(function: Callable[[Any, Any], Any], shared: Any, item: _Sealed) -> Any:
    return function(shared, item.content)
