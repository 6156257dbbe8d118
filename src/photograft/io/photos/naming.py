"""Templates for the names of results, such as "{stem}-web"."""

import os
import re
from pathlib import Path, PureWindowsPath
from string import Formatter

from photograft.errors import FileError, suggestion
from photograft.paths import as_file_name

_FIELDS = "stem", "folder", "graph", "number"
_FORBIDDEN = re.compile(r'[<>:"|?*\\\x00-\x1f]')  # Windows, and so most cards, have no such names.


def check_template(template: str) -> None:
    """Raise unless it gives a name, perhaps in sub-folders, that stays in the output folder.

    Parameters
    ----------
    template
        As `--name` takes it.

    Examples
    --------
    >>> check_template("web/{stem}-{number:03}")
    """
    try:
        parts = list(Formatter().parse(template))
    except ValueError as error:
        raise _bad(template, "Its braces do not match.") from error
    for text, field, width, conversion in parts:
        if found := _FORBIDDEN.search(text):
            raise _bad(template, f"A file's name cannot have {found[0]!r} in it.")
        if field is not None and field not in _FIELDS:
            hint = suggestion(field, _FIELDS) or " Use {stem}, {folder}, {graph} or {number}."
            raise _bad(template, f"There is no field {{{field}}}.{hint}")
        if conversion or (width and not (field == "number" and re.fullmatch(r"0\d", width))):
            raise _bad(template, "Only {number} takes a width, as in {number:03}.")
    pieces = template.split("/")
    if PureWindowsPath(template).anchor or any(not piece.strip(". ") for piece in pieces):
        raise _bad(template, "It must name a file in the output folder, or in a sub-folder.")


def tells_photos_apart(template: str) -> bool:
    return has_field(template, "stem") or has_field(template, "number")


def has_field(template: str, name: str) -> bool:
    return any(field == name for _, field, *_ in Formatter().parse(template))


def filled(template: str, photo: Path, graph: str, number: int) -> str:
    """The name for a batch's photo, without an extension. `number` counts from 1."""
    folder = Path(os.path.abspath(photo)).parent.name or "photos"  # noqa: PTH100  It drops "..".
    name = as_file_name(template.format(stem=photo.stem, folder=folder, graph=graph, number=number))
    # A field can make a folder "..", as the stem of "...jpg" does, which would lead outside.
    *folders, last = name.replace(os.sep, "/").split("/")
    return "/".join([*(each if each.strip(". ") else "_" for each in folders), last])


def _bad(template: str, cause: str) -> FileError:
    return FileError(f"Cannot name results '{template}'. {cause}")
