"""The commands that mend and judge single photos, and that take back what a macro was shown."""

from pathlib import Path

import click

from photograft.cli.macros import open_macro_file, pairs
from photograft.console import PATH, count, progress_bar, say
from photograft.errors import GraphError, suggestion


@click.command()
@click.argument("file", type=PATH)
@click.argument("photos", nargs=-1, required=True, type=PATH)
@click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="NODE=VALUE",
    help="A learner's right answer: a value or a file. {stem} is the photo's name.",
)
@click.option("--undo", multiple=True, metavar="NODE", help="Let this learner predict again.")
def correct(
    file: Path, photos: tuple[Path, ...], answers: tuple[str, ...], undo: tuple[str, ...]
) -> None:
    """Mend photos without teaching. The next run redoes only those."""
    from photograft.batch.pairing import pair_photos

    if not (answers or undo):
        raise click.UsageError("Give an --answer, or --undo one.")
    macro, found = open_macro_file(file), pair_photos(photos, pairs("--answer", answers))
    for pair in found:
        macro.correct(pair.checked().photo, {**dict.fromkeys(undo), **pair.answers})
    macro.save()
    corrected = found[0].photo if len(found) == 1 else count(len(found), "photo")
    total = count(len(macro.document.corrections), "corrected photo")
    say(f"Corrected {corrected}. {file} has {total}.")


@click.command()
@click.argument("file", type=PATH)
@click.argument("photos", nargs=-1, required=True, type=PATH)
@click.option("--undo", is_flag=True, help="Take the approval back.")
def approve(file: Path, photos: tuple[Path, ...], undo: bool) -> None:
    """Lock photos' results against later lessons. One that changes anyway is flagged."""
    _judge(file, photos, "approved", undo)


@click.command()
@click.argument("file", type=PATH)
@click.argument("photos", nargs=-1, required=True, type=PATH)
@click.option("--undo", is_flag=True, help="Take the rejection back.")
def reject(file: Path, photos: tuple[Path, ...], undo: bool) -> None:
    """Have photos' results flagged in every run."""
    _judge(file, photos, "rejected", undo)


def _judge(file: Path, photos: tuple[Path, ...], verdict: str, undo: bool) -> None:
    macro = open_macro_file(file)
    judge = macro.approve if verdict == "approved" else macro.reject
    with progress_bar("Photos", len(photos)) as advance:
        for photo in photos:
            judge(photo, undo)
            advance()
    macro.save()
    total = sum(record.verdict == verdict for record in macro.document.records.values())
    say(f"{file} has {count(total, f'{verdict} photo')}.")


@click.command()
@click.argument("file", type=PATH)
@click.argument("photos", nargs=-1, type=PATH)
@click.option(
    "--learner", "learners", multiple=True, metavar="NODE", help="Drop all that it was taught."
)
def forget(file: Path, photos: tuple[Path, ...], learners: tuple[str, ...]) -> None:
    """Drop photos' lessons and corrections. A photo that is gone may be given by its name."""
    from photograft.teaching.damage import orphans

    if not (photos or learners):
        raise click.UsageError("Name a photo, or a --learner.")
    macro = open_macro_file(file)
    for photo in photos:
        macro.forget(photo)
    taught = macro.document.answered | {*orphans(macro.document)}
    for learner in learners:
        if learner not in taught:
            raise GraphError(f"'{learner}' has been taught nothing.{suggestion(learner, taught)}")
        macro.document = macro.document.without_teaching(learner)
    macro.save()
    say(f"{file} now has {count(len(macro.document.lessons), 'lesson')}.")
