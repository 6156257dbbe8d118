"""Opening another program's file as a graph, through the entry points `photograft.importers`."""

from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Protocol

from photograft.editor.model.jobs.controller import Controller
from photograft.teaching.document import Document


class Imported(Protocol):
    """What an importer returns for a path."""

    @property
    def document(self) -> Document: ...
    @property
    def notes(self) -> list[str]: ...


def importers() -> dict[str, EntryPoint]:
    """By suffix, such as ".xmp"."""
    return {f".{point.name}": point for point in entry_points(group="photograft.importers")}


def open_imported(controller: Controller, path: Path, done: Callable[[list[str]], object]) -> None:
    """As a graph that is not saved yet. `done` gets what the user should know of it."""

    def read(*_: object) -> Imported:
        imported: Imported = importers()[path.suffix.lower()].load()(path)
        return imported

    def opened(imported: Imported) -> None:
        controller.session.open(imported.document, path.stem, None, saved=Document())
        done(imported.notes)

    controller.enqueue(read, opened)
