"""The command that says how robust a macro is."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from photograft.cli.macros import open_macro
from photograft.console import PATH, count, json_option, print_json, progress_bar, say, show_table

if TYPE_CHECKING:
    from photograft.teaching.check import Step

_SHORT_NAMES = {"colour difference": "CIE76"}


@click.command()
@click.argument("file", type=PATH)
@json_option("Print JSON, with every lesson.")
@click.option("--report", type=PATH, metavar="FILE.html", help="Write a page with the worst cases.")
def check(file: Path, as_json: bool, report: Path | None) -> None:
    """Say how robust a macro is. Each lesson is predicted from the others, step by step."""
    from photograft.io.reports.pages import refuse_foreign_page, write_check_report

    if report:
        refuse_foreign_page(report)
    macro = open_macro(file, memory_budget=2**29)
    with progress_bar("Lessons", len(macro.document.lessons)) as advance:
        steps = macro.check(advance)
    if report:
        write_check_report(report, file.name, steps, macro.evaluator)
    if as_json:
        print_json({"steps": [_as_json(step) for step in steps]}, indent=2)
        return
    show_table(
        ("Step", "Lessons", "Measure", "Learned", "Averaged", "Untouched", "MSE", "Verdict"),
        [
            (
                step.name,
                str(len(step.trials)),
                _SHORT_NAMES.get(step.measure.name, step.measure.name),
                f"{step.learned.value:.2f}",
                f"{step.averaged.value:.2f}",
                "" if step.learned.untouched is None else f"{step.learned.untouched:.2f}",
                f"{step.learned.mse:.4f}",
                step.verdict,
            )
            for step in steps
        ],
    )
    say("")
    if edited := sum(bool(trial.lesson.after) for trial in steps[-1].trials):
        say(f"Results are scored against the edited photo in {count(edited, 'lesson')}.")
    for path, reason in macro.drivers().items():
        say(f"{path}: {reason}")
    say(f"The hardest lesson is {steps[-1].worst_first[0].lesson.photo.name}.")


def _as_json(step: "Step") -> dict[str, Any]:
    return {
        "name": step.name,
        "measure": step.measure.name,
        "learned": vars(step.learned),
        "averaged": vars(step.averaged),
        "untouched": step.learned.untouched,
        "verdict": step.verdict,
        "lessons": [
            {"photo": t.lesson.photo.name, "learned": vars(t.learned), "averaged": vars(t.averaged)}
            for t in step.worst_first
        ],
    }
