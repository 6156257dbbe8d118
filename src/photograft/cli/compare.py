"""The command that compares learners and labelers."""

from pathlib import Path

import click

from photograft.cli.macros import open_macro, pairs
from photograft.console import PATH, progress_bar, say, show_table
from photograft.errors import FileError


@click.command()
@click.argument("file", type=PATH)
@click.option(
    "--swap",
    "swaps",
    multiple=True,
    required=True,
    metavar="NODE=TYPE,TYPE",
    help="The types to try for a node.",
)
@click.option("--csv", "table", type=PATH, help="Write the figures here.")
@click.option("--plot", type=PATH, help="Plot the curves: .png, .svg or .pdf.")
@click.option("--overwrite", is_flag=True, help="Replace those files.")
def compare(
    file: Path, swaps: tuple[str, ...], table: Path | None, plot: Path | None, overwrite: bool
) -> None:
    """Compare other types of node on a macro's lessons. Each gets a learning curve."""
    from photograft.io.atomic import write_atomically
    from photograft.io.reports.curves import PLOT_SUFFIXES, as_csv, as_plot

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
