"""The command that compares learners and labelers."""

from pathlib import Path
from typing import Annotated

import typer

from photograft.cli.macros import GraphFile, open_macro, pairs
from photograft.console import progress_bar, say, show_table
from photograft.errors import FileError


def compare(
    file: GraphFile,
    swaps: Annotated[
        list[str],
        typer.Option("--swap", metavar="NODE=TYPE,TYPE", help="The types to try for a node."),
    ],
    table: Annotated[Path | None, typer.Option("--csv", help="Write the figures here.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Plot the curves: .png, .svg or .pdf.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace those files.")] = False,
) -> None:
    """Cross-validate other types of node on a macro's lessons, and give their learning curves."""
    from photograft.files.atomic import write_atomically
    from photograft.files.curves import PLOT_SUFFIXES, as_csv, as_plot

    for path in (table, plot):
        if path and path.exists() and not overwrite:
            raise FileError(f"{path} exists. Use --overwrite to replace it.")
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise FileError(f"Cannot plot to {plot}: use {', '.join(PLOT_SUFFIXES)}.")
    types = {
        node: [*map(str.strip, names.split(","))] for node, names in pairs("--swap", swaps).items()
    }
    with progress_bar("Trials") as advance:
        found = open_macro(file, memory_budget=2**30).compare(types, advance)
    values = {
        name: {size: s.value for size, s in curve.items()} for name, curve in found.curves.items()
    }
    say(f"Mean {found.measure.name} on held-out lessons, by the number of lessons taught:\n")
    rows = [[name, *(f"{value:.3f}" for value in curve.values())] for name, curve in values.items()]
    show_table(["Alternative", *map(str, next(iter(values.values())))], rows)
    if table:
        write_atomically(table, as_csv(found))
    if plot:
        write_atomically(plot, as_plot({found.measure.name: values}, plot.suffix.lower()))
