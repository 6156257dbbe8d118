"""The commands that mend and judge single photos, and that take back what a macro was shown."""

from collections import defaultdict
from pathlib import Path

import click

from photograft.cli.macros import category_option, given_answers, open_macro_file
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
@category_option
@click.option(
    "--click",
    "clicks",
    multiple=True,
    metavar="NODE=X,Y",
    help="Add the thing there to a selection. In pixels, or fractions if neither is above 1.",
)
@click.option("--erase", multiple=True, metavar="NODE=X,Y", help="Take the thing there out of it.")
@click.option("--undo", multiple=True, metavar="NODE", help="Let this learner predict again.")
def correct(
    file: Path,
    photos: tuple[Path, ...],
    answers: tuple[str, ...],
    category: str | None,
    clicks: tuple[str, ...],
    erase: tuple[str, ...],
    undo: tuple[str, ...],
) -> None:
    """Mend photos without teaching. The next run redoes only those."""
    from photograft.batch.pairing import pair_photos

    if not (answers or clicks or erase or undo):
        raise click.UsageError("Give an --answer, a --click or an --erase, or --undo one.")
    macro, added, erased = (
        open_macro_file(file),
        _points("--click", clicks),
        _points("--erase", erase),
    )
    found = pair_photos(photos, given_answers(macro, answers, category))
    for pair in found:
        macro.correct(pair.checked().photo, {**dict.fromkeys(undo), **pair.answers})
        for node in {**added, **erased}:
            macro.click(pair.photo, node, added[node], erased[node])
    macro.save()
    corrected = found[0].photo if len(found) == 1 else count(len(found), "photo")
    total = count(len(macro.document.corrections), "corrected photo")
    say(f"Corrected {corrected}. {file} has {total}.")


def _points(option: str, given: tuple[str, ...]) -> defaultdict[str, list[tuple[float, float]]]:
    points = defaultdict(list)
    for each in given:
        node, _, place = each.rpartition("=")
        try:
            x, y = map(float, place.split(",") if node else ())
        except ValueError:
            raise GraphError(f"{option} takes NODE=X,Y, such as selection=320,200.") from None
        points[node].append((x, y))
    return points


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
    """Drop photos' lessons, corrections and verdicts. One that is gone may be given by its name."""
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
