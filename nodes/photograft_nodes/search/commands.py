"""The `index` and `search` commands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from photograft.console import (
    INTERRUPTED,
    PATH,
    complain,
    count,
    json_option,
    print_json,
    progress_bar,
    say,
    scheduler_option,
    workers_option,
)
from photograft.errors import FileError, PhotograftError

if TYPE_CHECKING:
    from photograft.values import Image, Matches, Sketch


class _Query(NamedTuple):
    said: dict[str, str]
    """What was asked, as --json prints it."""
    sketch: "Sketch | None" = None
    example: "Image | None" = None


@click.command()
@click.argument("folders", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", required=True, type=PATH, help="The index, a folder.")
@click.option(
    "--method",
    type=click.Choice(["deep", "shog"]),
    default="deep",
    help="shog is much faster and needs no model, but knows photos only by their edges.",
)
@click.option("--graph", metavar="GRAPH", help="Add this graph's named outputs as spaces.")
@click.option("--drop", multiple=True, metavar="SPACE", help="Remove a space from the index.")
@click.option(
    "--prune", is_flag=True, help="Drop all missing photos, even if they may only be offline."
)
@workers_option
@scheduler_option
def index(
    folders: tuple[Path, ...],
    output: Path,
    method: str,
    graph: str | None,
    drop: tuple[str, ...],
    prune: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Index photos for search. A repeated run does only what has changed."""
    from photograft.sdk import Workers, load_document
    from photograft_nodes.index.update import update

    try:
        with progress_bar("Indexing") as advance:
            report = update(
                folders,
                output,
                graph=load_document(graph) if graph else None,
                deep=method == "deep",
                drop=drop,
                prune=prune,
                workers=Workers(workers, scheduler),
                progress=advance,
            )
    except KeyboardInterrupt:
        complain("Stopped. The same command goes on from here.", "yellow")
        sys.exit(INTERRUPTED)
    for failure in report.failures:
        complain(failure)
    changes = {
        **{state: getattr(report, state) for state in ("added", "changed", "moved", "removed")},
        "described anew": report.described,
        "offline": report.offline,
        "skipped": len(report.failures),
    }
    told = [f"{n:,} {state}" for state, n in changes.items() if n]
    told += [f"the space '{name}' dropped" for name in drop]
    say(f"{output} holds {count(report.photos, 'photo')}: {', '.join(told) or 'nothing changed'}.")
    if report.offline:
        say("Offline photos stay, in case their drive comes back. --prune drops them.")
    sys.exit(1 if report.failures else 0)


@click.command()
@click.argument("index", type=PATH)
@click.argument("sketches", nargs=-1, type=PATH)
@click.option(
    "--text",
    "texts",
    multiple=True,
    metavar="WORDS",
    help="A query in English. Beside sketches or --like, the words narrow each of those.",
)
@click.option("--like", multiple=True, type=PATH, metavar="PHOTO", help="Find more like this.")
@click.option("--top", type=click.IntRange(1, 1000), default=36, help="How many matches for each.")
@click.option(
    "--method", type=click.Choice(["deep", "shog"]), default="deep", help="shog is the paper's."
)
@click.option("--space", default="", metavar="NAME", help="Look only in this space of the index.")
@click.option("--graph", metavar="GRAPH", help="Run this search graph on each sketch instead.")
@click.option("--canvas", type=PATH, help="Prefer matches that would blend into this picture.")
@click.option("--sheet", type=PATH, metavar="FILE.jpg", help="Also write a contact sheet.")
@json_option("Print a line for each query.")
def search(
    index: Path,
    sketches: tuple[Path, ...],
    texts: tuple[str, ...],
    like: tuple[Path, ...],
    top: int,
    method: str,
    space: str,
    graph: str | None,
    canvas: Path | None,
    sheet: Path | None,
    as_json: bool,
) -> None:
    """Find photos by sketches, words or other photos.

    Draw dark lines on a light or transparent ground.
    """
    from photograft.sdk import WORKING_SIZE, read_photo, write_sheet
    from photograft_nodes.search.rerank import rerank

    if not (sketches or texts or like) or not all(text.strip() for text in texts):
        raise click.UsageError("Give a sketch, some words with --text, or a photo with --like.")
    if (graph or method == "shog") and (texts or like or space or (graph and method == "shog")):
        option = "--graph" if graph else "--method shog"
        raise click.UsageError(f"{option} takes only sketches, and chooses the space itself.")
    if canvas and not sketches:
        raise click.UsageError("--canvas needs a sketch, whose place on it is what counts.")
    find = _finder(index, top, method, space, graph)
    backdrop = read_photo(canvas, WORKING_SIZE) if canvas else None
    pictures: list[tuple[str, Image]] = []
    failed = False
    for query in _queries(sketches, texts, like):
        if isinstance(query, PhotograftError):
            complain(str(query))
            failed = True
            continue
        matches = find(query)
        if backdrop and query.sketch:
            matches = rerank(matches, backdrop, query.sketch)
        _print(query, matches, as_json)
        if sheet:
            pictures += _pictures(query, matches)
    if method == "deep" and not (graph or space):
        _mention_waiting_photos(index)
    if sheet and pictures:
        write_sheet(sheet, pictures, columns=min(top + 1, 8), cell=(160, 200))
    sys.exit(int(failed))


def _queries(
    sketches: tuple[Path, ...], texts: tuple[str, ...], like: tuple[Path, ...]
) -> Iterator[_Query | PhotograftError]:
    from photograft.sdk import WORKING_SIZE, read_photo
    from photograft_nodes.search.sketches import load_sketch

    if not (sketches or like):
        yield from (_Query({"text": text}) for text in texts)
    words = {"text": " ".join(texts)} if texts else {}
    for kind, path in [*(("sketch", p) for p in sketches), *(("like", p) for p in like)]:
        said = {kind: str(path), **words}
        try:
            if kind == "like":
                yield _Query(said, example=read_photo(path, WORKING_SIZE))
            elif (sketch := load_sketch(path)).is_empty:
                yield PhotograftError(f"{path} is empty. Draw what you are looking for.")
            else:
                yield _Query(said, sketch)
        except PhotograftError as error:
            yield error


def _finder(
    index: Path, top: int, method: str, space: str, graph: str | None
) -> Callable[[Any], "Matches"]:
    from photograft_nodes.search.find import deep_search, shog_search

    if graph:
        from photograft_nodes.search._graphs import graph_search

        find = graph_search(graph, index, top)
        return lambda query: find(Path(query.said["sketch"]))
    if method == "shog":
        return lambda query: shog_search(query.sketch, index, top)
    return lambda query: deep_search(
        query.sketch, index, top, query.said.get("text", ""), example=query.example, space=space
    )


def _print(query: _Query, matches: "Matches", as_json: bool) -> None:
    offline = [not Path(match.path).is_file() for match in matches.found]
    pairs = list(zip(matches.found, offline, strict=True))
    if as_json:
        found = [match.to_json() | ({"offline": True} if away else {}) for match, away in pairs]
        print_json({**query.said, "matches": found}, indent=None)
    else:
        lines = (f"  {m.score:6.3f}  {m.path}{' (offline)' if away else ''}" for m, away in pairs)
        say("\n".join([": ".join(query.said.values()), *lines]))


def _mention_waiting_photos(index: Path) -> None:
    from photograft.values import Index
    from photograft_nodes.index.reader import Reader, consult

    def counts(reader: Reader) -> tuple[int, int]:
        deep = (size for name, size in reader.sizes.items() if reader.basis(name))
        return max(deep, default=0), max(reader.sizes.values(), default=0)

    deep, photos = consult(Index(str(index)), counts)
    if deep < photos:
        complain(
            f"{photos - deep:,} of {photos:,} photos have no deep vectors yet, and are known only "
            "by their edges. `photograft index` adds them.",
            "yellow",
        )


def _pictures(query: _Query, matches: "Matches") -> list[tuple[str, "Image"]]:
    """The query, then each photo, dimmed outside the part that matched."""
    import numpy as np

    from photograft.sdk import read_photo
    from photograft.values import Box, Image, Window

    paper = 1 - query.sketch.ink if query.sketch else np.ones((120, 160), np.float32)
    title = " ".join(text if k == "text" else Path(text).name for k, text in query.said.items())
    pictures = [(title, (query.example or Image.from_array(paper)).within(200))]
    for rank, match in enumerate(matches.found, 1):
        with suppress(FileError):
            photo = read_photo(Path(match.path), 200)
            pixels = photo.pixels / 2
            part = Window.around(Box(*match.box).corners * photo.shape[::-1], 0, photo.shape)
            pixels[part] = photo.region(part)
            pictures.append((f"{rank}  {Path(match.path).name}", photo.with_pixels(pixels)))
    return pictures
