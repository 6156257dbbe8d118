"""The `import-preset` command."""

from pathlib import Path

import click

from photograft.console import PATH, complain, count, say
from photograft.errors import FileError


@click.command()
@click.argument("preset", type=PATH)
@click.option("--output", "-o", required=True, type=PATH, help="The new FILE.graft.")
def import_preset(preset: Path, output: Path) -> None:
    """Import a Lightroom or Camera Raw .xmp preset. It becomes a graph with a similar look."""
    from photograft.macro import Macro
    from photograft_nodes.importers.lightroom import preset as importer

    if output.exists():
        raise FileError(f"{output} exists. Choose another name.")
    imported = importer.import_preset(preset)
    Macro(imported.document).save(output)
    say(f"Wrote {output}, with {count(len(imported.steps), 'step')}.")
    complain("\n".join(imported.notes), "yellow")
