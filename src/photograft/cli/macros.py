"""The commands that make, teach and share a macro."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from photograft.console import PATH, complain, count, progress_bar, say
from photograft.errors import FileError, GraphError, PhotograftError
from photograft.startup import importing

if TYPE_CHECKING:
    from photograft.engine.evaluator import Listener, Progress
    from photograft.macro import Macro
    from photograft.teaching.measure import Score

category_option = click.option(
    "--category",
    metavar="NAME",
    help="For an answer that is a COCO file: what to take from it. Separate several by commas.",
)


@click.command()
@click.argument("template")
@click.argument("file", type=PATH)
def new(template: str, file: Path) -> None:
    """Copy a graph, to edit and teach. TEMPLATE is a shipped graph or a file."""
    if file.exists():
        raise FileError(f"{file} exists. Choose another name.")
    open_macro(template).save(file)
    say(f"Wrote {file}.")


@click.command("set")
@click.argument("file", type=PATH)
@click.argument("settings", nargs=-1, required=True, metavar="NODE.PARAM=VALUE...")
def store_settings(file: Path, settings: tuple[str, ...]) -> None:
    """Change a graph's settings for good, as `run --set` does for one run."""
    macro = open_macro_file(file)
    apply_settings(macro, settings, "set")
    macro.save()
    say(f"Wrote {file}.")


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
@click.option(
    "--after",
    metavar="PATTERN",
    help="Each photo as you edited it, or their folder. Sliders and selections are fitted to it.",
)
@category_option
def teach(
    file: Path,
    photos: tuple[Path, ...],
    answers: tuple[str, ...],
    after: str | None,
    category: str | None,
) -> None:
    """Make photos into lessons. Without --answer or --after, their present results are approved."""
    from photograft.batch.pairing import pair_photos
    from photograft.io.weights import ModelError
    from photograft.teaching.check import fit_to_edit

    macro = open_macro_file(file)
    given = given_answers(macro, answers, category)
    found, lessons = pair_photos(photos, given, after), []
    with progress_bar("Reading lessons", len(found)) as advance:
        for pair in found:
            try:
                # All against the macro as it was, so that their order cannot matter.
                shown = macro.demonstrate(pair.checked().photo, pair.answers, pair.after)
                if fit := fit_to_edit(macro.document, shown.lesson, macro.evaluator):
                    say(f"{pair.photo}: {_described(fit)}")
                lessons.append(shown)
            except PhotograftError as error:
                # What does not depend on the photo would fail for every one.
                by_photo = any("{stem}" in answer for answer in given.values())
                if isinstance(error.__cause__, ModelError) or (
                    isinstance(error, GraphError) and not by_photo
                ):
                    raise
                named = str(pair.photo) in str(error)
                complain(str(error) if named else f"{pair.photo}: {error}")
            advance()
    if lessons:
        for shown in lessons:
            macro.document = shown.teach(macro.document)
        macro.save()
        with learning() as listener:
            macro.fit(listener)
    total = count(len(macro.document.lessons), "lesson")
    say(f"Taught {count(len(lessons), 'photo')}. {file} has {total}.")
    if len(lessons) < len(found):
        sys.exit(1)


def _described(fit: "Score") -> str:
    share = max(fit.reproduced or 0, 0)
    figures = f"colour difference {fit.value:.1f}, untouched {fit.untouched:.1f}"
    advice = (
        " `photograft learn` builds a graph to suit it." if share < 0.5 and fit.value > 3 else ""
    )
    return f"the graph reproduces {share:.0%} of this edit ({figures}).{advice}"


@click.command()
@click.argument("file", type=PATH)
@click.option("--output", "-o", required=True, type=PATH, help="The file to write.")
def export(file: Path, output: Path) -> None:
    """Write a macro as one file to share. It holds what was learned, and no lessons."""
    from photograft.io.graphs.exported_paths import is_held, name_beside

    macro = open_macro(file)
    with learning() as listener:
        macro.export(output, listener)
    say(f"Wrote {output}.")
    for read in dict.fromkeys(macro.document.for_any_photo().flat.files()):
        if is_held(read):
            say(f"It holds a copy of {read}.")
        else:
            say(f"It will look for {name_beside(read, output.resolve().parent)} beside itself.")


@click.command()
@click.argument("graph")
@click.option("--output", "-o", required=True, type=PATH, help="The FILE.cube to write.")
@click.option("--photo", type=PATH, help="Give learned sliders their values for this photo.")
@click.option("--points", default=33, show_default=True, help="Along each side, up to 65.")
@click.option(
    "--set", "settings", multiple=True, metavar="NODE.PARAM=VALUE", help="Change a setting first."
)
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
def export_lut(
    graph: str,
    output: Path,
    photo: Path | None,
    points: int,
    settings: tuple[str, ...],
    overwrite: bool,
) -> None:
    """Write a graph's global colour steps as a .cube LUT, and list the steps left out."""
    macro = open_macro(graph)
    apply_settings(macro, settings)
    lut = macro.export_lut(output, photo, points, overwrite)
    say(f"Wrote {output}, for sRGB.")
    if lut.fixed:
        example = photo or "a sample photo. Choose another with --photo"
        say(f"The sliders {', '.join(lut.fixed)} are fixed as they are for {example}.")
    if lut.left_out:
        reasons = [f"  {name}: {reason}." for name, reason in lut.left_out.items()]
        complain("\n".join(["Left out:", *reasons]), "yellow")


@click.command()
@click.argument("file", type=PATH)
@click.option("--output", "-o", required=True, type=PATH, help="A new or an empty folder.")
def lessons(file: Path, output: Path) -> None:
    """Write a macro's lessons as a data set: photos, answers, and the masks as COCO."""
    macro = open_macro_file(file)
    macro.write_lessons(output)
    say(f"Wrote {count(len(macro.document.lessons), 'lesson')} to {output}.")


def apply_settings(macro: "Macro", settings: tuple[str, ...], option: str = "--set") -> None:
    for target, value in pairs(option, settings).items():
        macro.set(target, value)


def given_answers(macro: "Macro", answers: tuple[str, ...], category: str | None) -> dict[str, str]:
    """By learner. The category goes after the name of each COCO file, as Python takes it."""
    from photograft.values import Mask

    given = pairs("--answer", answers)
    selections = [path for path in given if macro.document.learner(path).answer_type is Mask]
    from_coco = [path for path in selections if given[path].lower().endswith(".json")]
    if category and not from_coco:
        raise GraphError("--category goes with a COCO file, as in --answer selection=coco.json.")
    return given | {path: f"{given[path]}#{category}" for path in from_coco if category}


def open_macro_file(file: Path) -> "Macro":
    """For a command that saves, and so cannot take a shipped graph's name."""
    if not file.is_file():
        raise FileError(f"There is no file {file}. Make one with `photograft new TEMPLATE {file}`.")
    return open_macro(file)


def open_macro(graph: str | Path, memory_budget: int | None = None) -> "Macro":
    with importing():  # Loading a graph imports the nodes.
        from photograft.io.folders import BATCH_MEMORY, default_evaluator
        from photograft.macro import Macro

        return Macro.load(graph, default_evaluator(memory_budget or BATCH_MEMORY))


@contextmanager
def learning() -> Iterator["Listener"]:
    """A bar that follows the lessons being studied."""
    with progress_bar("Learning") as advance:

        def follow(progress: "Progress") -> None:
            if progress.task.stage in ("examples", "fit"):
                advance(progress.state == "done", more=progress.state == "queued")

        yield follow


def pairs(option: str, given: tuple[str, ...]) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise GraphError(f"{option} takes NAME=VALUE, and '{pair}' has no '='.")
    return dict(pair.split("=", 1) for pair in given)
