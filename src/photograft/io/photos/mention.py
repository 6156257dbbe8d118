"""Telling the user of what was passed over in a file that could be read all the same."""

import logging
from functools import lru_cache
from threading import Lock

_LOCK = Lock()


def mention(remark: str) -> None:
    """Say it once, though a photo is decoded at several sizes and on several threads at a time."""
    with _LOCK:
        _once(remark)


@lru_cache(maxsize=1024)
def _once(remark: str) -> None:
    logging.getLogger(__name__).warning("%s", remark)


def mention_frames(name: str, count: int) -> None:
    """Say that all but the main picture of an animation or a burst is passed over."""
    if count > 1:
        mention(f"{name} holds {count} frames or parts. Only the main one is used.")
