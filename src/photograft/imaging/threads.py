"""Using all of this process's cores for array work."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import cv2

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order. OpenCV's number of threads counts, since a batch worker sets that."""
    context = copy_context()  # It tells the threads which node is at work, and what cancels it.
    with ThreadPoolExecutor(max(1, cv2.getNumThreads()), "photograft-arrays") as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))
