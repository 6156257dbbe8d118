"""The `index` and `search` commands."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from photograft.console import (
    INTERRUPTED,
    PATH,
    complain,
    count,
    progress_bar,
    say,
    scheduler_option,
    workers_option,
)
from photograft.errors import FileError, PhotograftError

if TYPE_CHECKING:
    from photograft.values import Image, Matches, Sketch

_METHODS = click.Choice(["deep", "shog"])


@click.command()
@click.argument("folders", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", required=True, type=PATH, help="The index, a folder.")
@click.option(
    "--method",
    type=_METHODS,
    default="deep",
    help="shog is much faster, and serves only the paper's search.",
)
@workers_option
@scheduler_option
def index(
    folders: tuple[Path, ...], output: Path, method: str, workers: int | None, scheduler: str | None
) -> None:
    """Index photos for sketch search. A repeated run does only what has changed."""
    from photograft.sdk import Workers
    from photograft_nodes.index.update import update

    try:
        with progress_bar("Indexing") as advance:
            deep, spread = method == "deep", Workers(workers, scheduler)
            report = update(folders, output, deep=deep, workers=spread, progress=advance)
    except KeyboardInterrupt:
        complain("Stopped. The same command goes on from here.", "yellow")
        sys.exit(INTERRUPTED)
    for failure in report.failures:
        complain(failure)
    changes = {state: getattr(report, state) for state in ("added", "changed", "moved", "removed")}
    told = [
        f"{n:,} {state}" for state, n in {**changes, "skipped": len(report.failures)}.items() if n
    ]
    say(f"{output} holds {count(report.photos, 'photo')}: {', '.join(told) or 'nothing changed'}.")
    sys.exit(1 if report.failures else 0)


@click.command()
@click.argument("index", type=PATH)
@click.argument("sketches", nargs=-1, required=True, type=PATH)
@click.option("--top", type=click.IntRange(1, 1000), default=36, help="How many matches for each.")
@click.option("--method", type=_METHODS, default="deep", help="shog is the paper's.")
@click.option("--canvas", type=PATH, help="Prefer matches that would blend into this picture.")
@click.option("--sheet", type=PATH, metavar="FILE.jpg", help="Also write a contact sheet.")
@click.option("--json", "as_json", is_flag=True, help="Print a line for each sketch.")
def search(
    index: Path,
    sketches: tuple[Path, ...],
    top: int,
    method: str,
    canvas: Path | None,
    sheet: Path | None,
    as_json: bool,
) -> None:
    """Find the photos that sketches show. Draw dark lines on a light or transparent ground."""
    from photograft.sdk import WORKING_SIZE, read_photo, write_sheet
    from photograft_nodes.search.find import deep_search, shog_search
    from photograft_nodes.search.rerank import rerank
    from photograft_nodes.search.sketches import load_sketch

    find = deep_search if method == "deep" else shog_search
    backdrop = read_photo(canvas, WORKING_SIZE) if canvas else None
    pictures, failed = [], False
    for path in sketches:
        try:
            if (sketch := load_sketch(path)).is_empty:
                raise PhotograftError(f"{path} is empty. Draw what you are looking for.")
        except PhotograftError as error:
            complain(str(error))
            failed = True
            continue
        matches = find(sketch, index, top)
        matches = rerank(matches, backdrop, sketch) if backdrop else matches
        if as_json:
            print(json.dumps({"sketch": str(path), "matches": matches.to_json()}), flush=True)
        else:
            say("\n".join([str(path), *(f"  {m.score:6.3f}  {m.path}" for m in matches.found)]))
        if sheet:
            pictures += _pictures(path, sketch, matches)
    if sheet and pictures:
        write_sheet(sheet, pictures, columns=min(top + 1, 8), cell=(160, 200))
    sys.exit(int(failed))


def _pictures(path: Path, sketch: "Sketch", matches: "Matches") -> list[tuple[str, "Image"]]:
    """The sketch, then each photo, dimmed outside the part that matched."""
    from photograft.sdk import read_photo
    from photograft.values import Box, Image, Window

    pictures = [(path.name, Image.from_array(1 - sketch.ink).within(200))]
    for rank, match in enumerate(matches.found, 1):
        with suppress(FileError):
            photo = read_photo(Path(match.path), 200)
            pixels = photo.pixels / 2
            part = Window.around(Box(*match.box).corners * photo.shape[::-1], 0, photo.shape)
            pixels[part] = photo.region(part)
            pictures.append((f"{rank}  {Path(match.path).name}", photo.with_pixels(pixels)))
    return pictures
