"""The command that compares types of node and settings."""

import re
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from photograft.cli.macros import apply_settings, open_macro, pairs
from photograft.console import (
    PATH,
    count,
    json_option,
    print_json,
    progress_bar,
    say,
    show_table,
)
from photograft.errors import FileError

if TYPE_CHECKING:
    from photograft.teaching.compare import Comparison


@click.command()
@click.argument("graph")
@click.option(
    "--swap",
    "swaps",
    multiple=True,
    metavar="NODE=TYPE,TYPE",
    help="The types to try for a node, or for what feeds NODE.INPUT.",
)
@click.option(
    "--sweep",
    "sweeps",
    multiple=True,
    metavar="NODE.PARAM=VALUE,VALUE",
    help="The values to try for a setting.",
)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NODE.PARAM=VALUE",
    help="Change a setting for all. In a file's name, {stem} is the photo's.",
)
@click.option("--test", multiple=True, type=PATH, help="Score on these photos, not on the lessons.")
@click.option(
    "--truth",
    metavar="PATTERN",
    help="The right result for each test photo, with {stem} for its name, or their folder.",
)
@click.option("--library", multiple=True, type=PATH, help="For a search: the photos to look in.")
@click.option("--node", metavar="NODE", help="Score this node's value, not the output.")
@click.option("--csv", "table", type=PATH, help="Write a row for each photo here.")
@click.option("--plot", type=PATH, help="Plot the scores: .png, .svg or .pdf.")
@click.option("--overwrite", is_flag=True, help="Replace those files.")
@json_option("Print the means and spreads as JSON.")
def compare(
    graph: str,
    swaps: tuple[str, ...],
    sweeps: tuple[str, ...],
    settings: tuple[str, ...],
    test: tuple[Path, ...],
    truth: str | None,
    library: tuple[Path, ...],
    node: str | None,
    table: Path | None,
    plot: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Compare other types of node and other settings, on a macro's lessons or on a test set.

    Every combination is scored on the same photos, with more and more of the lessons.
    """
    from photograft.io.atomic import write_atomically
    from photograft.io.reports import drawing, scores
    from photograft.io.reports.plot import as_plot

    for path in filter(None, (table, plot)):
        _check_destination(path, overwrite, [Path(graph), Path(truth or graph)])
    if plot and plot.suffix.lower() not in drawing.SUFFIXES:
        raise FileError(f"Cannot plot to {plot}: use {', '.join(drawing.SUFFIXES)}.")
    macro = open_macro(graph, memory_budget=2**30)
    apply_settings(macro, settings)
    with progress_bar("Trials") as advance:
        found = macro.compare(
            _listed("--swap", swaps),
            advance,
            sweeps=_listed("--sweep", sweeps),
            test=test,
            truth=truth,
            library=library,
            node=node,
        )
    if as_json:
        print_json(scores.as_json(found))
    else:
        _show(found, "test photo" if test else "held-out lesson")
    if table:
        write_atomically(table, scores.as_csv(found))
    if plot:
        write_atomically(plot, as_plot({found.measure.name: found}, plot.suffix.lower()))


def _check_destination(path: Path, overwrite: bool, inputs: list[Path]) -> None:
    from photograft.io.photos.decode import PHOTO_SUFFIXES
    from photograft.io.photos.read import read_bytes
    from photograft.io.reports.drawing import SOFTWARE
    from photograft.io.same_file import require_free

    # A picture could be any of the photos, masks or sketches that the graph or a pattern leads to.
    signatures = SOFTWARE.encode(), b"Matplotlib"  # The first release drew with that.
    is_picture = path.suffix.lower() in PHOTO_SUFFIXES and path.exists()
    if is_picture and not any(signature in read_bytes(path)[:200] for signature in signatures):
        raise FileError(f"{path} exists, and is not from a comparison. Choose another name.")
    require_free(path, inputs, overwrite)


def _listed(option: str, given: tuple[str, ...]) -> dict[str, list[str]]:
    """By name, the values between commas. Those in brackets or double quotes do not count."""
    lists: defaultdict[str, list[str]] = defaultdict(list)
    for pair in given:
        [(name, text)] = pairs(option, (pair,)).items()
        values, depth = [""], 0
        for token in re.findall(r'"(?:[^"\\]|\\.)*"|.', text):
            depth += (token in "([{") - (token in ")]}")
            if token == "," and not depth:
                values.append("")
            else:
                values[-1] += token
        lists[name] += [re.sub(r'^"(.*)"$', r"\1", value.strip()) for value in values]
    return lists


def _show(found: "Comparison", photo: str) -> None:
    """A row for each alternative and number of lessons, so that no width cuts a figure short."""
    spreads, scores = found.spreads, next(iter(found.scores.values()))
    photos = count(len(next(iter(scores.values()))), photo)
    say(f"{found.measure.name} on {photos}, with its standard deviation:\n")
    rows = [
        [name * (index == 0), str(lessons), f"{mean.value:.3f}", f"± {spreads[name][lessons]:.3f}"]
        for name, curve in found.curves.items()
        for index, (lessons, mean) in enumerate(curve.items())
    ]
    table = [["Alternative", "Lessons", "Mean", "Spread"], *rows]
    if [*scores] == [0]:
        table = [[row[0], *row[2:]] for row in table]
    show_table(table[0], table[1:])
