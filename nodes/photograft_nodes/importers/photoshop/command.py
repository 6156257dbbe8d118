"""The `import-log` command."""

from pathlib import Path

import click

from photograft.console import PATH, complain, count, say
from photograft.errors import FileError


@click.command()
@click.argument("logs", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", required=True, type=PATH, help="The new FILE.graft.")
@click.option(
    "--photo",
    "photos",
    multiple=True,
    type=PATH,
    help="The unedited photo of each recording, to make it a lesson.",
)
def import_log(logs: tuple[Path, ...], output: Path, photos: tuple[Path, ...]) -> None:
    """Import Photoshop's ScriptListener logs. They become a graph and its lessons."""
    from photograft_nodes.importers.photoshop._importer import import_logs

    if output.exists():
        raise FileError(f"{output} exists. Choose another name.")
    imported = import_logs(logs, photos)
    document = imported.macro.save(output).document
    say("\n".join(imported.summary))
    if imported.not_carried:
        complain("\n  ".join(["Not carried over in full:", *imported.not_carried]), "yellow")
    learners, lessons = len(document.learners), len(document.lessons)
    say(f"Wrote {output}, with {count(learners, 'learner')} and {count(lessons, 'lesson')}.")
