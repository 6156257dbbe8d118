"""The commands for the model store and the cache."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from photograft.console import FOLDER, say, show_table
from photograft.errors import PhotograftError, suggestion

if TYPE_CHECKING:
    from photograft.io.weights import Model


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List, fetch or add the pretrained models."""
    from photograft.io.folders import models_folder

    if context.invoked_subcommand is None:
        rows = [
            (name, "yes" if model.is_installed else "no", model.licence, model.purpose)
            for name, model in _models().items()
        ]
        show_table(("Model", "Installed", "Licence", "For"), rows)
        say(f"\nThey are kept in {models_folder()}. PHOTOGRAFT_MODELS moves it.")


@models.command()
@click.argument("names", nargs=-1)
def fetch(names: tuple[str, ...]) -> None:
    """Download all models, or those named, that are missing or damaged."""
    known = _models()
    for name in names or known:
        if name not in known:
            raise PhotograftError(f"There is no model '{name}'.{suggestion(name, known)}")
        known[name].fetch(repair=True)
        say(f"{name} is ready.")


@models.command()
@click.argument("folder", type=FOLDER)
def add(folder: Path) -> None:
    """Copy models from a folder, for a machine with no network."""
    added = [name for name, model in _models().items() if model.add(folder)]
    if not added:
        wanted = "; ".join(f"{', '.join(m.files)} from {m.source}" for m in _models().values())
        raise PhotograftError(f"{folder} holds no intact model. These are looked for: {wanted}.")
    say(f"Added {', '.join(added)}.")


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show the size of the cache of results, or clear it."""
    from photograft.io.folders import shared_disk_cache

    if context.invoked_subcommand is None:
        disk = shared_disk_cache()
        say(f"{disk.folder} holds {disk.used >> 20:,} MB of at most {disk.budget >> 20:,} MB.")
        say("PHOTOGRAFT_CACHE moves it, and PHOTOGRAFT_CACHE_GB sets its budget.")


@cache.command()
def clear() -> None:
    """Empty the cache. Nothing is lost: results are computed again when needed."""
    from photograft.io.folders import shared_disk_cache

    shared_disk_cache().clear()
    say("The cache is empty.")


def _models() -> dict[str, "Model"]:
    from photograft.engine.registry import installed
    from photograft.io.weights import Model

    return {model.name: model for model in installed().instances(Model)}
