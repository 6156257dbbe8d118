"""The `learn` command."""

import sys
from pathlib import Path

import click

from photograft.console import PATH, complain, count, json_option, print_json, progress_share, say
from photograft.errors import FileError

_NAMED = 10


@click.command()
@click.argument("photos", nargs=-1, required=True, type=PATH)
@click.option(
    "--after",
    required=True,
    metavar="PATTERN",
    help='Each photo as you edited it, such as "edited/{stem}.jpg", or their folder.',
)
@click.option("--output", "-o", required=True, type=PATH, help="The new FILE.graft.")
@click.option("--report", type=PATH, metavar="FILE.html", help="Write a page with pictures.")
@click.option(
    "--max-pairs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Of more pairs, take so many, evenly spread. Default: 200.",
)
@json_option("Print JSON, with every pair.")
def learn(
    photos: tuple[Path, ...],
    after: str,
    output: Path,
    report: Path | None,
    max_pairs: int | None,
    as_json: bool,
) -> None:
    """Learn your edit from originals and their edited versions. It becomes a graph with lessons."""
    from photograft.learning import MAX_PAIRS, learn_edit, refuse_foreign_page

    if output.exists():
        raise FileError(f"{output} exists. Choose another name.")
    if report:
        refuse_foreign_page(report)
    with progress_share("Learning") as progress:
        learned = learn_edit(photos, after, progress=progress, max_pairs=max_pairs or MAX_PAIRS)
    learned.macro.save(output)
    if report:
        learned.write_report(report)
    for problem in learned.skipped.values():
        complain(problem)
    if unedited := learned.unedited:
        names = ", ".join(map(str, unedited[:_NAMED])) + (", ..." if unedited[_NAMED:] else "")
        complain(
            f"No edited version was found of {count(len(unedited), 'photo')}: {names}", "yellow"
        )
    if as_json:
        print_json(learned.as_json(), indent=2)
    else:
        say("\n".join(f"{number}. {step}" for number, step in enumerate(learned.steps, 1)))
        say("\n".join(["", *learned.summary(), f"Wrote {output}."]))
    if learned.is_useless:
        complain(
            f"{output} does not help: on pairs held out, the originals are as near your edits."
        )
    if learned.skipped or learned.is_useless:
        sys.exit(1)
