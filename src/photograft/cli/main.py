"""The `photograft` command."""

import atexit
import errno
import gc
import logging
import os
import sys
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import click

from photograft.cli import catalogue, check, compare, corrections, demo, macros, run, stores
from photograft.console import FOLDER, INTERRUPTED, PATH, complain, prepare_streams
from photograft.errors import PhotograftError, describe

COMMANDS_ENTRY_POINT = "photograft.commands"


@click.command()
@click.argument("graph", required=False)
@click.argument("photos", nargs=-1, type=PATH)
def edit(graph: str | None, photos: tuple[Path, ...]) -> None:
    """Open the editor. GRAPH is a file or a shipped graph, and PHOTOS may be folders."""
    from photograft.editor.launch import launch

    sys.exit(launch(graph, [*photos]))


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(self.format(record), "yellow")


_WARNINGS = _Warnings()


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would exit with 1, which means that some photos failed.
            complain("Stopped.", "yellow")
            sys.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[
        edit,
        demo.demo,
        macros.new,
        macros.store_settings,
        run.run,
        macros.teach,
        corrections.correct,
        corrections.approve,
        corrections.reject,
        corrections.forget,
        check.check,
        compare.compare,
        macros.lessons,
        macros.export,
        macros.export_lut,
        catalogue.nodes,
        catalogue.graphs,
        stores.models,
        stores.cache,
    ],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="photograft", message="photograft %(version)s")
@click.option(
    "--plugins", multiple=True, type=FOLDER, help="Load nodes from this folder's .py files."
)
@click.pass_context
def photograft(context: click.Context, plugins: tuple[Path, ...]) -> None:
    """A node-graph photo editor whose graphs learn. With no command, it opens the editor."""
    if plugins:  # In the environment, so that worker processes load them too.
        folders = [os.environ.get("PHOTOGRAFT_PLUGINS", ""), *(str(p.resolve()) for p in plugins)]
        os.environ["PHOTOGRAFT_PLUGINS"] = os.pathsep.join(folders)
    if context.invoked_subcommand is None:
        context.invoke(edit, graph=None, photos=())


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when all is done, 1 when some photos failed, 2 for a wrong call or graph, and
    130 after Ctrl-C."""
    atexit.register(gc.freeze)  # Collecting all modules at the exit takes a sixth of a short run.
    # Idle threads of each OpenBLAS spin for 2**26 cycles or more, and keep workers from the cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    prepare_streams()
    logging.getLogger("photograft").addHandler(_WARNINGS)
    for point in entry_points(group=COMMANDS_ENTRY_POINT):
        try:
            with redirect_stdout(sys.stderr):
                photograft.add_command(point.load(), point.name)
        except Exception as error:
            complain(
                f"The plug-in command {point.name} failed to load: {describe(error)}", "yellow"
            )
    try:
        photograft(arguments, prog_name="photograft")
    except PhotograftError as error:
        complain(str(error))
        sys.exit(2)
    except OSError as error:
        if error.filename is None and error.errno != errno.ENOSPC:
            raise
        complain(f"Cannot use {error.filename or 'the output'}: {error.strerror}.")
        sys.exit(2)
