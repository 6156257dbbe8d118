"""The commands that make, teach, run and share a macro."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from photograft.console import complain, count, progress_bar, say
from photograft.errors import FileError, GraphError, PhotograftError

if TYPE_CHECKING:
    from photograft.batch.run import Batch
    from photograft.engine.evaluator import Listener, Progress
    from photograft.macro import Macro

GraphName = Annotated[str, typer.Argument(help="A graph file, or the name of a shipped graph.")]
GraphFile = Annotated[Path, typer.Argument(help="A graph file, such as mine.graft.")]

# Photos pass through once, so memory only has to hold models and one photo's analysis.
_MEMORY_BUDGET = 128 * 2**20


def new(template: GraphName, file: GraphFile) -> None:
    """Copy a graph to a file of your own, to edit and teach."""
    if file.exists():
        raise FileError(f"{file} exists. Choose another name.")
    open_macro(template).save(file)
    say(f"Wrote {file}.")


def run(
    graph: GraphName,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")],
    photos: Annotated[list[Path] | None, typer.Argument(help="Photos and folders.")] = None,
    format: Annotated[
        str | None, typer.Option(metavar="EXT", help="jpg, png, tif, webp, avif or exr.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NODE.PARAM=VALUE",
            help="Change a setting for this run. In a file's name, {stem} is the photo's.",
        ),
    ] = None,
    save: Annotated[
        str | None, typer.Option(metavar="NODE", help="Write this node's value instead.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that photograft did not write.")
    ] = False,
) -> None:
    """Run a graph on photos and folders."""
    from photograft.batch.run import Batch

    macro = open_macro(graph)
    for target, value in _pairs("--set", settings).items():
        macro.set(target, value)
    name = Path(graph).stem
    batch = Batch(
        macro.document,
        photos or [],
        output,
        node=save,
        format=format,
        overwrite=overwrite,
        name=name,
    )
    if not run_batch(macro, batch, output):
        raise typer.Exit(1)


def teach(
    file: GraphFile,
    photos: Annotated[list[Path], typer.Argument(help="Photos and folders.")],
    answers: Annotated[
        list[str] | None,
        typer.Option(
            "--answer",
            metavar="NODE=VALUE",
            help="A learner's right answer: a value or a file. {stem} is the photo's name.",
        ),
    ] = None,
    after: Annotated[
        str | None,
        typer.Option(
            metavar="PATTERN", help="Each photo as you edited it: sliders are fitted to it."
        ),
    ] = None,
) -> None:
    """Make photos into lessons. Without --answer or --after, their present results are approved."""
    from photograft.batch.discover import find_photos

    if not file.is_file():
        raise FileError(f"There is no file {file}. Make one with `photograft new TEMPLATE {file}`.")
    macro, given = open_macro(file), _pairs("--answer", answers)
    for learner in given:
        macro.document.learner(learner)
    found, lessons = find_photos(photos), []
    if not found:
        raise FileError(f"There are no photos in {', '.join(map(str, photos))}.")
    with progress_bar("Reading lessons", len(found)) as advance:
        for photo in found:
            try:
                # All against the macro as it was, so that their order cannot matter.
                lessons.append(macro.lesson(photo.path, given, after))
            except GraphError:
                raise
            except PhotograftError as error:
                named = str(photo.path) in str(error)
                complain(str(error) if named else f"{photo.path}: {error}")
            advance()
    if lessons:
        for digest, lesson in lessons:
            macro.document = macro.document.with_lesson(digest, lesson)
        macro.save()
        with learning() as listener:
            macro.fit(listener)
    total = count(len(macro.document.lessons), "lesson")
    say(f"Taught {count(len(lessons), 'photo')}. {file} has {total}.")
    if len(lessons) < len(found):
        raise typer.Exit(1)


def export(
    file: GraphFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
) -> None:
    """Write a macro as one file to share, with what it has learned and without the photos."""
    with learning() as listener:
        open_macro(file).export(output, listener)
    say(f"Wrote {output}.")


def open_macro(graph: str | Path, memory_budget: int = _MEMORY_BUDGET) -> "Macro":
    from photograft.files.folders import default_evaluator
    from photograft.macro import Macro

    return Macro.load(graph, default_evaluator(memory_budget))


def run_batch(macro: "Macro", batch: "Batch", folder: Path) -> bool:
    """Run with progress, name each failed or flagged photo, and tell whether all succeeded."""
    with learning() as listener:
        batch.fit(macro.evaluator, listener)
    tally: Counter[str] = Counter()
    with progress_bar("Photos", len(batch.jobs)) as advance:
        for outcome in batch.run(macro.evaluator):
            tally[outcome.state] += 1
            if outcome.error:
                complain(outcome.error)
            if outcome.review.flags:
                tally["flagged"] += 1
                complain(f"Check {outcome.job.source}: {'; '.join(outcome.review.flags)}", "yellow")
            advance()
    others = [f"{tally[s]:,} {s}" for s in ("unchanged", "flagged", "failed") if tally[s]]
    say(", ".join([f"Wrote {count(tally['written'], 'file')} to {folder}", *others]) + ".")
    return not tally["failed"]


@contextmanager
def learning() -> Iterator["Listener"]:
    """A bar that follows the lessons being studied."""
    with progress_bar("Learning") as advance:

        def follow(progress: "Progress") -> None:
            if progress.task.stage in ("examples", "fit"):
                advance(progress.state == "done", more=progress.state == "queued")

        yield follow


def _pairs(option: str, spelled: list[str] | None) -> dict[str, str]:
    for pair in spelled or []:
        if "=" not in pair:
            raise GraphError(f"{option} takes NAME=VALUE, and '{pair}' has no '='.")
    return dict(pair.split("=", 1) for pair in spelled or [])
