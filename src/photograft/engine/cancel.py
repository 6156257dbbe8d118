"""Stopping work that is no longer wanted."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, current_thread, main_thread

cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)


class Cancelled(BaseException):
    """The evaluation was cancelled. Like KeyboardInterrupt, no node should catch it."""


def checkpoint() -> None:
    """Call this now and then in a slow node: it raises if the evaluation has been cancelled.

    Examples
    --------
    >>> for _ in range(3):
    ...     checkpoint()
    """
    event = cancellation.get()
    if event is not None and event.is_set():
        raise Cancelled


@contextmanager
def cancellable(event: Event | None) -> Iterator[None]:
    """In this block, checkpoints heed the event. Drawing a large picture has one at every band."""
    token = cancellation.set(event)
    try:
        yield
    finally:
        cancellation.reset(token)


@contextmanager
def cancelled_by_ctrl_c(cancel: Event, pressed: Event) -> Iterator[None]:
    """Ctrl-C sets both events, and ends the block even if a library swallows KeyboardInterrupt.

    scikit-learn's networks do, and would leave a half-trained model in the cache.
    """
    on_main_thread = current_thread() is main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def interrupt(*_: object) -> None:
        pressed.set()
        cancel.set()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Cancelled:
        if not pressed.is_set():
            raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed.is_set():
        raise KeyboardInterrupt
