"""Errors whose message is written for the user, and is shown without a traceback."""

import sys
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class PhotograftError(Exception):
    """Something that the user can mend. The message names the file or node, and the cause."""


class GraphError(PhotograftError):
    """A graph, or a request to change one, is wrong."""


class FileError(PhotograftError):
    """A file cannot be read or written."""


class WorkerCrashError(PhotograftError):
    """An item of a batch ended its worker process, also when it was tried alone."""

    def __init__(self) -> None:
        super().__init__("it crashed its worker each time it was tried. It may need more memory.")


def suggestion(wrong: str, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the nearest valid name, or a short list of all."""
    names = sorted(valid)
    if nearest := get_close_matches(wrong, names, n=1):
        return f" Did you mean '{nearest[0]}'?"
    return f" Choose from: {', '.join(names)}." if 0 < len(names) <= 16 else ""


def describe(error: BaseException) -> str:
    """An exception on one line. One that was not written for users says where it was raised."""
    if isinstance(error, PhotograftError):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename:
        return f"{type(error).__name__}: {error.msg} ({error.filename}, line {error.lineno})"
    place = _place_in_plugin(error)
    return f"{type(error).__name__}: {error}" + (f" ({place})" if place else "")


def _place_in_plugin(error: BaseException) -> str:
    """The last line that ran of the first package that photograft called.

    That is the plug-in's own line, also if the exception comes from a library that it uses.
    """
    frames = [
        (package, Path(frame.f_code.co_filename), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (package := frame.f_globals.get("__name__", "").partition(".")[0]) != "photograft"
        and package not in sys.stdlib_module_names
    ]
    if not frames:
        return ""
    plugin, first_file, _ = frames[0]
    own_folder = None if first_file.parent.name.endswith("-packages") else first_file.parent
    return next(
        f"{file}, line {line}"
        for package, file, line in reversed(frames)
        if package == plugin or file.parent == own_folder
    )
