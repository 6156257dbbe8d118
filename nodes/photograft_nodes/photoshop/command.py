"""The `import-log` command."""

from pathlib import Path
from typing import Annotated

import typer


def import_log(
    logs: Annotated[list[Path], typer.Argument(help="ScriptingListenerJS.log files.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new FILE.graft.")],
    photos: Annotated[
        list[Path] | None,
        typer.Option("--photo", help="The unedited photo of each recording, to make it a lesson."),
    ] = None,
) -> None:
    """Turn Photoshop's ScriptListener logs into a graph and its lessons."""
    from photograft.console import complain, count, say
    from photograft.errors import FileError
    from photograft_nodes.photoshop._importer import import_logs

    if output.exists():
        raise FileError(f"{output} exists. Choose another name.")
    imported = import_logs(logs, photos or [])
    document = imported.macro.save(output).document
    say("\n".join(imported.summary))
    if imported.not_carried:
        complain("\n  ".join(["Not carried over in full:", *imported.not_carried]), "yellow")
    learners, lessons = len(document.learners), len(document.lessons)
    say(f"Wrote {output}, with {count(learners, 'learner')} and {count(lessons, 'lesson')}.")
