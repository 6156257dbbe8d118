"""The commands that mend one photo, and that take back what a macro was shown."""

from pathlib import Path

import click

from photograft.cli.macros import open_macro_file, pairs
from photograft.console import PATH, count, say
from photograft.errors import GraphError, suggestion


@click.command()
@click.argument("file", type=PATH)
@click.argument("photo", type=PATH)
@click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="NODE=VALUE",
    help="A learner's right answer: a value or a file. {stem} is the photo's name.",
)
@click.option("--undo", multiple=True, metavar="NODE", help="Let this learner predict again.")
def correct(file: Path, photo: Path, answers: tuple[str, ...], undo: tuple[str, ...]) -> None:
    """Mend one photo without teaching. The next run redoes only that photo."""
    if not (answers or undo):
        raise click.UsageError("Give an --answer, or --undo one.")
    macro, given = open_macro_file(file), dict.fromkeys(undo) | pairs("--answer", answers)
    macro.correct(photo, given).save()
    total = count(len(macro.document.corrections), "corrected photo")
    say(f"Corrected {photo}. {file} has {total}.")


@click.command()
@click.argument("file", type=PATH)
@click.argument("photos", nargs=-1, type=PATH)
@click.option(
    "--learner", "learners", multiple=True, metavar="NODE", help="Drop all that it was taught."
)
def forget(file: Path, photos: tuple[Path, ...], learners: tuple[str, ...]) -> None:
    """Drop photos' lessons and corrections. A photo that is gone may be given by its name."""
    if not (photos or learners):
        raise click.UsageError("Name a photo, or a --learner.")
    macro = open_macro_file(file)
    for photo in photos:
        macro.forget(photo)
    taught = macro.document.answered
    for learner in learners:
        if learner not in taught:
            raise GraphError(f"'{learner}' has been taught nothing.{suggestion(learner, taught)}")
        macro.document = macro.document.without_teaching(learner)
    macro.save()
    say(f"{file} now has {count(len(macro.document.lessons), 'lesson')}.")
