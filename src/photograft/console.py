"""How commands talk, a plug-in's included. Users' text is never read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)
"""The type of any path. What is wrong with it is found, and explained, where it is used."""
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
    Console(markup=False, highlight=False, emoji=False).print(table)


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


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _printable(text: str) -> str:
    """A file's name may hold escape codes, or bytes that are not text."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
