"""How commands talk, a plug-in's included. Users' text is never read as markup."""

import ctypes
import errno
import functools
import io
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import click


class _PossiblePath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(value)
        # Among many photos, a looping link is one failure and the rest are done.
        faults = [errno.ENAMETOOLONG] + [errno.ELOOP] * (param is None or param.nargs != -1)
        # Each name is tried alone too, since the system stops at the first folder that is missing.
        for tried, refused in [(path, faults), *((Path(name), faults[:1]) for name in path.parts)]:
            try:
                tried.stat()
            except OSError as error:
                if error.errno in refused:
                    self.fail(f"Cannot use {_printable(str(path))}: {error.strerror}.", param, ctx)
        return path


PATH = _PossiblePath(path_type=Path)
"""The type of any path that could exist. What else is wrong with it is said where it is used."""
FOLDER = click.Path(path_type=Path, exists=True, file_okay=False)
INTERRUPTED = 130

workers_option = click.option(
    "--workers",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many processes. Default: as cores and memory allow.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster instead."
)


_JSON_LINES = "photograft.json"


def json_option(help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command `--json`, as its parameter `as_json`.

    With it, standard output gets only what the command passes to `print_json`. All that nodes,
    libraries and workers print goes to standard error.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def guarded(*arguments: Any, as_json: bool, **options: Any) -> None:
            if not as_json:
                return command(*arguments, as_json=False, **options)
            lines = click.get_current_context().meta[_JSON_LINES] = []
            try:
                with stdout_to_stderr():
                    return command(*arguments, as_json=True, **options)
            finally:
                sys.stdout.writelines(lines)

        return click.option("--json", "as_json", is_flag=True, help=help)(guarded)

    return decorate


def print_json(content: Any, indent: int | None = 2) -> None:
    """Print a result, in a command with `json_option`. With `indent=None` it takes one line."""
    click.get_current_context().meta[_JSON_LINES].append(json.dumps(content, indent=indent) + "\n")


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Divert what is printed, also by compiled code and by processes that start meanwhile."""

    def flush() -> None:
        for stream in filter(None, (sys.stdout, sys.__stdout__)):
            stream.flush()
        with suppress(OSError, AttributeError):  # The C library has a buffer of its own.
            ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)

    flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        flush()
        os.dup2(saved, 1)
        os.close(saved)


def prepare_streams() -> None:
    """Let any name be printed. Windows gives a file or a pipe a code page that holds few."""
    is_utf_8 = os.name == "nt" and "PYTHONIOENCODING" not in os.environ
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if is_utf_8 else None, errors="backslashreplace")


def quoted(path: Path) -> str:
    """A path as it is typed in this system's shell."""
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


# The streams are named so that a progress bar, which replaces them, can keep below the text.
def say(text: str) -> None:
    click.echo(_printable(text), sys.stdout)


def complain(text: str, colour: str = "red") -> None:
    click.secho(_printable(text), sys.stderr, fg=colour)


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False, header_style="bold")
    table.columns[0].no_wrap = True
    for row in rows:
        table.add_row(*map(_printable, row))
    width = None if sys.stdout.isatty() else 400  # A file has no margin to cut figures off at.
    Console(markup=False, highlight=False, emoji=False, width=width).print(table)


@contextmanager
def progress_bar(title: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Shows a bar on a terminal. Call what it yields after each step, or with `more=` new steps."""
    if not sys.stderr.isatty():
        yield lambda *_, **__: None
        return
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeRemainingColumn,
    )

    columns = TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=total)

        def advance(steps: int = 1, more: int = 0) -> None:
            grown = (bar.tasks[0].total or 0) + more if more else None
            bar.update(task, advance=steps, total=grown)

        yield advance


@contextmanager
def progress_share(title: str) -> Iterator[Callable[[str, float], None]]:
    """A bar for work that reports what it is doing, and the share of it that is done."""
    shown = 0
    with progress_bar(title, 100) as advance:

        def follow(_: str, share: float) -> None:
            nonlocal shown
            advance(round(100 * share) - shown)
            shown = round(100 * share)

        yield follow


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _printable(text: str) -> str:
    """A file's name may hold escape codes, or bytes that are not text."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
