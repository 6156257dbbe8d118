"""The `photograft` command."""

import logging
import os
import sys
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import Annotated

import typer

from photograft.cli import catalogue, check, compare, demo, macros, run, stores
from photograft.console import complain, say
from photograft.errors import PhotograftError

COMMANDS_ENTRY_POINT = "photograft.commands"


def edit(
    graph: Annotated[str | None, typer.Argument(help="A file, or a shipped graph's name.")] = None,
    photos: Annotated[list[Path] | None, typer.Argument(help="Photos and folders.")] = None,
) -> None:
    """Open the editor."""
    from photograft.editor.launch import launch

    raise typer.Exit(launch(graph, photos or []))


def start(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    plugins: Annotated[
        list[Path] | None,
        typer.Option(exists=True, file_okay=False, help="Load nodes from this folder's .py files."),
    ] = None,
) -> None:
    """A node-graph photo editor whose graphs learn. With no command, it opens the editor."""
    if plugins:  # In the environment, so that worker processes load them too.
        folders = [os.environ.get("PHOTOGRAFT_PLUGINS", ""), *(str(p.resolve()) for p in plugins)]
        os.environ["PHOTOGRAFT_PLUGINS"] = os.pathsep.join(folders)
    if show_version:
        say(f"photograft {version('photograft')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        edit()


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(start)
    for command in (
        edit,
        demo.demo,
        macros.new,
        run.run,
        macros.teach,
        check.check,
        compare.compare,
        macros.export,
        catalogue.nodes,
        catalogue.graphs,
    ):
        app.command()(command)
    app.add_typer(stores.models, name="models")
    app.add_typer(stores.cache, name="cache")
    for point in entry_points(group=COMMANDS_ENTRY_POINT):
        try:
            app.command(point.name)(point.load())
        except Exception as error:
            complain(f"The plug-in command {point.name} failed to load: {error!r}", "yellow")
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when all is done, 1 when some photos failed, and 2 for a wrong call or graph."""
    logging.getLogger("photograft").addHandler(logging.StreamHandler())
    try:
        build_app()(arguments, prog_name="photograft")
    except PhotograftError as error:
        complain(str(error))
        sys.exit(2)
