"""Errors whose message is written for the user, and is shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class PhotograftError(Exception):
    """Something that the user can mend. The message names the file or node, and the cause."""


class GraphError(PhotograftError):
    """A graph, or a request to change one, is wrong."""


class FileError(PhotograftError):
    """A file cannot be read or written."""


def suggestion(wrong: str, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest valid name, or a short list of all."""
    names = sorted(valid)
    if nearest := get_close_matches(wrong, names, n=1):
        return f" Did you mean '{nearest[0]}'?"
    return f" Choose from: {', '.join(names)}." if 0 < len(names) <= 16 else ""
