"""The command that runs a graph on photos."""

import signal
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from photograft.cli.macros import apply_settings, learning, open_macro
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
from photograft.startup import importing

if TYPE_CHECKING:
    from photograft.batch.run import Outcome
    from photograft.batch.watch import Watcher


@click.command()
@click.argument("graph")
@click.argument("photos", nargs=-1, type=PATH)
@click.option("--output", "-o", required=True, type=PATH, help="The folder for the results.")
@click.option(
    "--format", metavar="EXT", help="jpg, png, tif, webp, avif, exr, or in layers psd or ora."
)
@click.option("--size", type=int, metavar="PIXELS", help="The longest side. Nothing is enlarged.")
@click.option("--quality", type=int, metavar="1-100", help="Of JPEG, WebP and AVIF.")
@click.option(
    "--name",
    metavar="TEMPLATE",
    help='Such as "{stem}-web", with no extension. Also {folder}, {graph} and {number}.',
)
@click.option("--depth", type=int, metavar="8|16|32", help="Bits per channel.")
@click.option(
    "--profile", metavar="NAME", help="srgb, display-p3, adobe-rgb, prophoto, or an ICC file."
)
@click.option("--sharpen", metavar="none|screen|print", help="Sharpen after scaling.")
@click.option("--location/--no-location", default=None, help="Keep GPS and place names, or not.")
@click.option("--masks/--no-masks", default=None, help="Write the edit's masks beside each result.")
@click.option(
    "--keep-date/--no-keep-date", default=None, help="Give each result its photo's file date."
)
@click.option("--preset", metavar="NAME", help="The options above: web, print, or one you saved.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NODE.PARAM=VALUE",
    help="Change a setting for this run. In a file's name, {stem} is the photo's.",
)
@click.option("--save", metavar="NODE", help="Write this node's value instead.")
@click.option("--overwrite", is_flag=True, help="Replace files that this graph did not write.")
@click.option("--dry-run", is_flag=True, help="Only say what would be done.")
@click.option("--watch", is_flag=True, help="Go on, and edit photos as they arrive, until Ctrl-C.")
@json_option("Print a summary as JSON.")
@click.option(
    "--report",
    type=PATH,
    metavar="FILE.html",
    help="Write a page of results, least confident first.",
)
@workers_option
@scheduler_option
def run(
    graph: str,
    photos: tuple[Path, ...],
    output: Path,
    settings: tuple[str, ...],
    save: str | None,
    overwrite: bool,
    dry_run: bool,
    watch: bool,
    as_json: bool,
    report: Path | None,
    workers: int | None,
    scheduler: str | None,
    **export_options: Any,
) -> None:
    """Run a graph file or a shipped graph on photos and folders.

    A repeated run does only what is missing or changed.
    """
    with importing():
        from photograft.batch.maker import Maker
        from photograft.batch.run import Batch
        from photograft.batch.summary import summary, write_review_page
        from photograft.batch.watch import Watcher
        from photograft.batch.workers import Workers
        from photograft.io.photos.export_presets import delivery_of
        from photograft.io.photos.write import WRITABLE_SUFFIXES
        from photograft.io.reports.pages import refuse_foreign_page

    if watch and (dry_run or not photos):
        raise click.UsageError("--watch needs a folder to watch, and cannot be a --dry-run.")
    if output.suffix.lower() in WRITABLE_SUFFIXES and not output.exists():
        named = f"--name {output.stem} --format {output.suffix[1:]}"
        raise click.UsageError(f"-o takes a folder. For this file, use -o {output.parent} {named}")
    delivery = delivery_of(**export_options)
    macro, name = open_macro(graph), Path(graph).stem
    apply_settings(macro, settings)
    if report:
        refuse_foreign_page(report)
    batch_of = partial(
        Batch,
        macro.document,
        photos,
        output,
        delivery,
        node=save,
        overwrite=overwrite,
        maker=Maker(name, macro.path),
    )
    batch = batch_of(only=() if watch else None)
    if not dry_run:
        with learning() as listener:
            batch.fit(macro.evaluator, listener)

    def arrived(ready: Collection[Path]) -> Iterator["Outcome"]:
        # A few photos are done in this process, which keeps its networks loaded between them.
        local = workers if Workers(None).count_for(len(ready)) else 0
        return batch_of(only=ready).run(macro.evaluator, workers=Workers(local, scheduler))

    if watch:
        outcomes = _watched(Watcher(macro.document.flat, photos, output, arrived))
    elif dry_run:
        outcomes = follow(batch.plan(macro.evaluator), len(batch.jobs))
    else:
        work = batch.run(macro.evaluator, workers=Workers(workers, scheduler))
        outcomes = follow(work, len(batch.jobs))
    if as_json:
        print_json(summary(outcomes))
    else:
        conclude(outcomes, output, dry_run)
    if len(outcomes) < len(batch.jobs):
        complain("Stopped. The same command goes on from here.", "yellow")
        sys.exit(INTERRUPTED)
    if report and not dry_run:
        write_review_page(report, name, outcomes)
    sys.exit(1 if any(outcome.error for outcome in outcomes) else 0)


def follow(work: Iterable["Outcome"], total: int) -> list["Outcome"]:
    """Show progress and name each failed or flagged photo, until the end or Ctrl-C."""
    outcomes = []
    with suppress(KeyboardInterrupt), progress_bar("Photos", total) as advance:
        for outcome in work:
            outcomes.append(outcome)
            _mention_trouble(outcome)
            advance()
    return outcomes


def _watched(watcher: "Watcher") -> list["Outcome"]:
    """Name each result as it is written, until Ctrl-C. Gives the last outcome of each photo."""
    latest: dict[Path | None, Outcome] = {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # That is how a service is stopped.
    say("Watching for photos. Ctrl-C ends it.")
    with suppress(KeyboardInterrupt):
        for outcome in watcher.forever():
            latest[outcome.job.source] = outcome
            if outcome.state == "written":
                say(_described(outcome))
            _mention_trouble(outcome)
    for outcome in watcher.unreported:
        latest[outcome.job.source] = outcome
        _mention_trouble(outcome)
    return [*latest.values()]


def _mention_trouble(outcome: "Outcome") -> None:
    if outcome.error:
        complain(outcome.error)
    if flags := outcome.review.flags:
        complain(f"Check {outcome.job.source or 'the result'}: {'; '.join(flags)}", "yellow")


def _described(outcome: "Outcome") -> str:
    results = ", ".join(map(str, (outcome.job.destination, *outcome.job.others)))
    return f"{outcome.job.source or 'The graph'} -> {results}"


def conclude(outcomes: list["Outcome"], folder: Path, dry_run: bool = False) -> None:
    from photograft.batch.summary import tally

    for outcome in outcomes:
        if outcome.state == "pending":
            say(_described(outcome))
    counts, fresh = tally(outcomes), ("written", "pending")
    further = sum(len(outcome.job.others) for outcome in outcomes if outcome.state in fresh)
    files = count(sum(map(counts.pop, fresh)) + further, "file")
    others = [f"{number:,} {state}" for state, number in counts.items() if number]
    say(", ".join([f"{'Would write' if dry_run else 'Wrote'} {files} to {folder}", *others]) + ".")
