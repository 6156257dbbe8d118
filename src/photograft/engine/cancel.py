"""Stopping work that is no longer wanted."""

from contextvars import ContextVar
from threading import Event

cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)


class Cancelled(BaseException):
    """The evaluation was cancelled. Like KeyboardInterrupt, no node should catch it."""


def checkpoint() -> None:
    """Call this now and then in a slow node: it raises if the evaluation has been cancelled."""
    event = cancellation.get()
    if event is not None and event.is_set():
        raise Cancelled
