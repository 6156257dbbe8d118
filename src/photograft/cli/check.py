"""The command that says how robust a macro is."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from photograft.cli.macros import open_macro
from photograft.console import PATH, progress_bar, say, show_table

if TYPE_CHECKING:
    from photograft.teaching.check import Step


@click.command()
@click.argument("file", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every lesson.")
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
        print(json.dumps({"steps": [_spelled(step) for step in steps]}, indent=2))
        return
    show_table(
        ("Step", "Lessons", "Measure", "Learned", "Averaged", "MSE", "Verdict"),
        [
            (
                step.name,
                str(len(step.trials)),
                step.measure.name,
                f"{step.learned.value:.2f}",
                f"{step.averaged.value:.2f}",
                f"{step.learned.mse:.4f}",
                step.verdict,
            )
            for step in steps
        ],
    )
    say("")
    for path, reason in macro.drivers().items():
        say(f"{path}: {reason}")
    say(f"The hardest lesson is {steps[-1].worst_first[0].lesson.photo.name}.")


def _spelled(step: "Step") -> dict[str, Any]:
    return {
        "name": step.name,
        "measure": step.measure.name,
        "learned": vars(step.learned),
        "averaged": vars(step.averaged),
        "verdict": step.verdict,
        "lessons": [
            {"photo": t.lesson.photo.name, "learned": vars(t.learned), "averaged": vars(t.averaged)}
            for t in step.worst_first
        ],
    }
