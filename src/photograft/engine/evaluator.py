"""Running tasks: only those whose results are needed and not cached, side by side on threads."""

import heapq
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import Any, Literal

from photograft.engine.cache import MISSING, Cache
from photograft.engine.cancel import Cancelled, cancellation, cancelled_by_ctrl_c, checkpoint
from photograft.engine.task import Keep, Task
from photograft.errors import PhotograftError, describe
from photograft.imaging.deferred import Draw, supervisor
from photograft.values import Array, Image, Mask, Window


class NodeError(PhotograftError):
    """A node failed. Its dependants fail with the same error."""

    def __init__(self, node: str, cause: BaseException) -> None:
        self.node, self.__cause__, self.reason = node, cause, describe(cause)
        super().__init__(f"Node '{node}': {self.reason}")

    def __reduce__(self) -> tuple[Any, ...]:
        """From a worker it comes as text, since a plug-in's exception may not survive the trip."""
        return NodeError, (self.node, PhotograftError(self.reason))


class _DrawingError(NodeError):
    """From the drawing that a node left for later. Whoever asked for the pixels is not to blame."""

    def __init__(self, task: Task, cause: BaseException) -> None:
        super().__init__(task.node, cause)
        self.task = task


def _supervised(task: Task, draw: Draw) -> Draw:
    def band(window: Window) -> Array:
        checkpoint()
        try:
            return draw(window)
        except _DrawingError:
            raise
        except (Exception, SystemExit) as error:
            raise _DrawingError(task, error) from error

    return band


@dataclass(frozen=True)
class Progress:
    """What became of a task. "blocked" means that something upstream failed."""

    task: Task
    state: Literal["cached", "queued", "running", "done", "failed", "blocked"]
    seconds: float = 0.0
    error: NodeError | None = None


Listener = Callable[[Progress], None]


class Evaluator:
    def __init__(self, cache: Cache | None = None, threads: int = 2) -> None:
        self.cache, self.threads = cache or Cache(), threads

    def outcomes(
        self, tasks: Sequence[Task], listener: Listener | None = None, cancel: Event | None = None
    ) -> list[Any]:
        """Each task's value, or its NodeError. The listener is called on this thread.

        Raises Cancelled once `cancel` is set. What had finished by then stays cached.

        A large image is drawn only as its pixels are read. That raises the NodeError of a faulty
        node, and can be stopped inside `cancellable`.
        """
        evaluation = _Evaluation(self, tasks, listener, cancel or Event())
        with cancelled_by_ctrl_c(evaluation.cancel, evaluation.interrupted):
            return evaluation.finish()

    def values(
        self, tasks: Sequence[Task], listener: Listener | None = None, cancel: Event | None = None
    ) -> list[Any]:
        """Like `outcomes`, but raises the first error."""
        outcomes = self.outcomes(tasks, listener, cancel)
        for outcome in outcomes:
            if isinstance(outcome, NodeError):
                raise outcome
        return outcomes

    def value(self, task: Task) -> Any:
        """One task's value with no work left in it: even a large image or mask is drawn."""
        [value] = self.values([task])
        return value.drawn() if isinstance(value, Image | Mask) else value


@dataclass(order=True)
class _Work:
    place: tuple[int, ...]
    """In the order of running. What a branch adds takes the place of the task that chose it."""
    task: Task = field(compare=False)
    reads: list[str] = field(compare=False)
    """The keys of the results that are held for it."""
    unmet: int = field(default=0, compare=False)


class _Evaluation:
    def __init__(
        self, owner: Evaluator, targets: Sequence[Task], listener: Listener | None, cancel: Event
    ) -> None:
        self.cache, self.threads = owner.cache, owner.threads
        self.targets, self.listener, self.cancel = targets, listener, cancel
        self.interrupted = Event()
        self.results: dict[str, Any] = {}
        self.readers = Counter(task.key for task in targets)
        self.unfinished: dict[str, _Work] = {}
        self.dependants: defaultdict[str, list[_Work]] = defaultdict(list)
        # The earliest ready task goes first: one lesson is finished before the next is decoded.
        self.ready: list[_Work] = []
        self._schedule(self._find_work(targets), ())

    def finish(self) -> list[Any]:
        running: dict[Future[tuple[Any, float]], Task] = {}
        with ThreadPoolExecutor(self.threads, "photograft") as pool:
            try:
                while (self.ready or running) and not self.cancel.is_set():
                    if self.ready and len(running) < self.threads:
                        self._start_next(pool, running)
                        continue
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        self._finished(running.pop(future), *future.result())
            except KeyboardInterrupt:
                self.cancel.set()
                raise
        if self.cancel.is_set():
            raise Cancelled
        return [self.results[task.key] for task in self.targets]

    def _schedule(self, tasks: Sequence[Task], place: tuple[int, ...]) -> None:
        for index, task in enumerate(tasks):
            inputs = [source.key for source in task.inputs.values()]
            work = _Work((*place, index), task, [*inputs, *_keys_in_branches(task)])
            self.unfinished[task.key] = work
            self.readers.update(work.reads)
            for key in inputs:
                if key not in self.results:
                    self.dependants[key].append(work)
                    work.unmet += 1
            if not work.unmet:
                heapq.heappush(self.ready, work)

    def _find_work(self, targets: Sequence[Task]) -> list[Task]:
        """The tasks to run, each after its inputs. The search stops at cached results."""
        to_run, seen = [], {*self.results, *self.unfinished}
        pending = [(task, False) for task in reversed(targets)]
        while pending:
            task, inputs_found = pending.pop()
            if inputs_found:
                to_run.append(task)
                self._report(task, "queued")
            elif task.key not in seen:
                seen.add(task.key)
                value = MISSING if task.keep is Keep.NEVER else self.cache.get(task.key)
                if value is MISSING:
                    pending.append((task, True))
                    pending += [(source, False) for source in reversed([*task.inputs.values()])]
                else:
                    self.results[task.key] = value
                    self._report(task, "cached")
        return to_run

    def _start_next(
        self, pool: ThreadPoolExecutor, running: dict[Future[tuple[Any, float]], Task]
    ) -> None:
        task = heapq.heappop(self.ready).task
        values = {name: self.results[source.key] for name, source in task.inputs.items()}
        if error := next((v for v in values.values() if isinstance(v, NodeError)), None):
            self._finished(task, error, None)
            return
        self._report(task, "running")
        alone = self.threads == 1 or not (self.ready or running)
        if alone or task.keep is Keep.NEVER:  # Handing it to a thread would gain nothing.
            self._finished(task, *copy_context().run(self._compute, task, values))
        else:
            running[pool.submit(self._compute, task, values)] = task

    def _compute(self, task: Task, values: dict[str, Any]) -> tuple[Any, float]:
        cancellation.set(self.cancel)
        supervisor.set(partial(_supervised, task))
        checkpoint()
        start = time.perf_counter()
        try:
            value = task.run(**values, **task.branches)
            seconds = time.perf_counter() - start
            if task.keep is not Keep.NEVER and not self.interrupted.is_set():
                worth = seconds if task.keep is Keep.IF_SLOW else float("inf")
                self.cache.put(task.key, value, worth)
        except (Exception, SystemExit) as error:
            blamed = error if isinstance(error, _DrawingError) else NodeError(task.node, error)
            return blamed, time.perf_counter() - start
        return value, seconds

    def _finished(self, task: Task, outcome: Any, seconds: float | None) -> None:
        work = self.unfinished.pop(task.key)
        if task.branches and isinstance(outcome, Task):
            relay = Task(task.key, task.node, lambda value: value, {"value": outcome})
            self._schedule([*self._find_work([outcome]), relay], work.place)
        else:
            self._settle(task, outcome, seconds)
        for key in work.reads:
            self.readers[key] -= 1
            if not self.readers[key]:
                self.results.pop(key, None)

    def _settle(self, task: Task, outcome: Any, seconds: float | None) -> None:
        self.results[task.key] = outcome
        if isinstance(outcome, _DrawingError) and outcome.task is not task and seconds is not None:
            self._report(outcome.task, "failed", seconds, outcome)
            seconds = None
        if isinstance(outcome, NodeError):
            self._report(task, "blocked" if seconds is None else "failed", seconds or 0, outcome)
        else:
            self._report(task, "done", seconds or 0)
        for work in self.dependants.pop(task.key, ()):
            work.unmet -= 1
            if not work.unmet:
                heapq.heappush(self.ready, work)

    def _report(self, task: Task, state: Any, *details: Any) -> None:
        if self.listener and task.stage:
            self.listener(Progress(task, state, *details))


def _keys_in_branches(task: Task) -> set[str]:
    """What a task may turn out to need, such as the photo that its condition has just decoded."""
    keys, pending = set(), [*task.branches.values()]
    while pending:
        if (source := pending.pop()).key not in keys and source.keep is not Keep.ALWAYS:
            keys.add(source.key)
            pending += (*source.inputs.values(), *source.branches.values())
    return keys
