"""Work off the UI thread. Each queue has one thread, which takes its jobs in order."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import Any, TypeVar

from photograft.engine.cancel import Cancelled, cancellable
from photograft.errors import PhotograftError

T = TypeVar("T")

_PROGRESS_SECONDS = 0.05

CallSoon = Callable[[Callable[[], object]], None]
"""Has a function called on the UI thread, soon."""


@dataclass(eq=False)
class Job:
    call_soon: CallSoon
    cancel: Event = field(default_factory=Event)
    started: bool = False

    def report(self, slot: Callable[..., object], *arguments: Any) -> None:
        """Call a function on the UI thread, unless the job has been cancelled by then."""
        self.call_soon(lambda: None if self.cancel.is_set() else slot(*arguments))

    def counter(self, slot: Callable[[int, int], object]) -> Callable[..., None]:
        """A progress callback that passes on the steps done and their total, but not too often."""
        done, total, reported = 0, 0, 0.0

        def advance(steps: int = 1, more: int = 0) -> None:
            nonlocal done, total, reported
            done, total = done + steps, total + more
            if more or done == total or time.monotonic() - reported > _PROGRESS_SECONDS:
                reported = time.monotonic()
                self.report(slot, done, total)

        return advance

    def pause(self, seconds: float = 0) -> None:
        """Wait, to see whether the job is still wanted."""
        if self.cancel.wait(seconds):
            raise Cancelled


class JobQueue:
    """Its methods are for the UI thread, which is also where `done` and `failed` are called."""

    def __init__(
        self,
        call_soon: CallSoon,
        failed: Callable[[Exception], object],
        busy_changed: Callable[[], object] = lambda: None,
    ) -> None:
        self._call_soon, self._failed, self._busy_changed = call_soon, failed, busy_changed
        self._thread = ThreadPoolExecutor(1, "photograft-editor")
        self._jobs: list[Job] = []
        self._closed = False

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, work: Callable[[Job], T], done: Callable[[T], object] | None = None) -> None:
        if not self._closed:
            self._jobs.append(job := Job(self._call_soon))
            self._thread.submit(self._run, job, work, done)
            self._busy_changed()

    def cancel(self, spare_running: bool = False) -> None:
        for job in self._jobs:
            if not (spare_running and job.started):
                job.cancel.set()

    def close(self) -> None:
        """Cancel everything, and wait for the thread."""
        self._closed = True
        self.cancel()
        self._thread.shutdown()

    def _run(self, job: Job, work: Callable[[Job], T], done: Callable[[T], object] | None) -> None:
        job.started = True
        try:
            job.pause()
            with cancellable(job.cancel):
                result = work(job)
            if done:
                job.report(done, result)
        except Cancelled:
            pass
        except Exception as error:
            if not isinstance(error, PhotograftError):
                logging.getLogger(__name__).exception("A job of the editor failed.")
            job.report(self._failed, error)
        finally:
            self._call_soon(partial(self._finished, job))

    def _finished(self, job: Job) -> None:
        self._jobs.remove(job)
        if not self._closed:
            self._busy_changed()
