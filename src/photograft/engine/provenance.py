"""A digest of all the code and data behind a function, so that no stale result is ever served.

It covers the function's whole package, or its lone file and the neighbours that the file names;
then whatever those import, in the same way; and photograft itself. An installed library counts
by the size and time of its main file, which every upgrade rewrites.
"""

import inspect
import os
import re
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from photograft.engine.task import content_digest, key_of

_CORE = Path(__file__).parents[1]
_LARGEST_HASHED = 16 * 2**20
"""Larger files count by their size and time, since reading them would slow every start."""
_IMPORT = re.compile(rb"\n[ \t]*+(?:from ([\w.]+) import|import ([\w., ]+))")
"""Starting with a plain character makes the search several times as quick as starting with ^."""


class _Unit(NamedTuple):
    """A package, a module or a data file."""

    digest: str
    needs: frozenset[Path] = frozenset()
    source: str = ""
    """A digest of its Python files alone, which is the same however it was installed."""


_loaded: dict[str, str] = {}


def loaded_sources() -> dict[str, str]:
    """A digest of the source of each package or lone file with nodes, as it was when it loaded."""
    return dict(_loaded)


def code_digest(function: Callable[..., Any]) -> str:
    """Call this when the function is loaded: its files may be edited while it keeps running."""
    file = Path(inspect.unwrap(function).__code__.co_filename)
    # A function from a notebook has no file, so its results are never taken for another's.
    return _digest_from(_package_of(file)) if os.path.isfile(file) else secrets.token_hex(8)  # noqa: PTH113


@cache
def _digest_from(start: Path) -> str:
    found, pending = {start, _CORE}, [start, _CORE]
    _loaded.update({path.name: _read(path).source for path in found})
    digests = []
    while pending:
        path = pending.pop()
        unit = _stamped(path) if path not in (start, _CORE) and _is_installed(path) else _read(path)
        digests.append(unit.digest)
        pending += unit.needs - found
        found |= unit.needs
    return key_of(*sorted(digests))


@cache
def _read(path: Path) -> _Unit:
    # With text for paths, since every start reads a thousand files and pathlib would triple that.
    digests, sources, imports, needs = [], [], set(), set[Path]()
    is_lone, above = not path.is_dir(), len(str(path)) - len(path.name)
    for file in [str(path)] if is_lone else _files_in(path):
        with suppress(OSError):
            status = os.stat(file)  # noqa: PTH116
            if not S_ISREG(status.st_mode) or status.st_size > _LARGEST_HASHED:
                digests.append(_stamped(Path(file)).digest)
                continue
            with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
                content = opened.read()
            digests += [file[above:], content_digest(content)]
            if file.endswith(".py"):
                sources.append(digests[-1])
                imports.update(_IMPORT.findall(b"\n" + content))
                needs.update(_neighbours_named(path, content) if is_lone else ())
    return _Unit(key_of(*digests), frozenset({*needs, *_imported(imports)}), key_of(*sources))


def _stamped(path: Path) -> _Unit:
    status = (path / "__init__.py" if (path / "__init__.py").exists() else path).stat()
    return _Unit(key_of(path.name, str(status.st_size), str(status.st_mtime_ns)))


def _files_in(folder: Path) -> Iterator[str]:
    for parent, children, names in os.walk(folder):
        children[:] = sorted(c for c in children if c != "__pycache__" and not c.startswith("."))
        yield from (parent + os.sep + name for name in sorted(names) if not name.startswith("."))


def _imported(statements: Iterable[tuple[bytes, bytes]]) -> Iterator[Path]:
    """They are read from the text, because a heavy library is imported only when it is used."""
    for module, modules in statements:
        for name in (module or modules).decode().split(","):
            if path := _located(name.strip().partition(" ")[0]):
                yield path


def _neighbours_named(file: Path, source: bytes) -> Iterator[Path]:
    """The modules beside a lone file that it mentions, and the files and folders that it quotes."""
    for neighbour in file.parent.glob("[!.]*"):
        is_code = neighbour.suffix == ".py" or any(neighbour.glob("*.py"))
        name = re.escape(os.fsencode(neighbour.stem if is_code else neighbour.name))
        if re.search(rb"\b%b\b" % name if is_code else rb"""["'/]%b["'/]""" % name, source):
            yield neighbour


@cache
def _located(module: str) -> Path | None:
    """The package or the lone file that holds a module. Nothing is imported to find it."""
    top, *below = module.split(".")
    if not top or top in sys.stdlib_module_names:
        return None
    with suppress(ImportError, ValueError):
        if (spec := find_spec(top)) and spec.has_location and spec.origin:
            return _located(top) if below else _package_of(Path(spec.origin))
        for folder in (spec and spec.submodule_search_locations) or ():  # A namespace package.
            for file in (Path(folder, *below, "__init__.py"), Path(f"{Path(folder, *below)}.py")):
                if file.is_file():
                    return _package_of(file)
    return None


@cache
def _package_of(file: Path) -> Path:
    """The outermost package around a file, or the file itself if it is in none."""
    is_inside = (file.parent / "__init__.py").is_file() and file.parent != file
    return _package_of(file.parent) if is_inside else file


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
