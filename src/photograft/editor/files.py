"""The window's dealings with files: dialogs, prompts, recent files and recovery."""

import json
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from photograft.editor.model.display.gallery import sample_for
from photograft.editor.model.edits.building import takes_photo, with_photo
from photograft.editor.model.edits.parts import parts_of
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.place import Place
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import export, importing
from photograft.editor.widgets import Slot, ask
from photograft.engine.graph import Graph
from photograft.engine.task import key_of
from photograft.io.graphs.shipped import SUFFIX, shipped_graphs
from photograft.io.photos.decode import PHOTO_SUFFIXES
from photograft.samples import sample_photos
from photograft.teaching.document import Document

_GRAPHS = f"Graphs (*{SUFFIX})"
_PHOTOS = f"Photos ({' '.join(f'*{suffix}' for suffix in sorted(PHOTO_SUFFIXES))})"
_MOST_RECENT = 12


def choose(
    parent: QWidget,
    title: str,
    mode: QFileDialog.FileMode,
    chosen: Callable[[list[Path]], object],
    pattern: str = "",
    suggested: Path | None = None,
) -> None:
    """A file dialog that does not block. With a `suggested` name it is one for saving."""
    dialog = QFileDialog(parent, title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == QFileDialog.FileMode.Directory)
    dialog.setNameFilters([*filter(None, [pattern]), "All files (*)"])
    if suggested:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suggested.suffix)
        dialog.selectFile(str(suggested))
    dialog.filesSelected.connect(lambda names: chosen([*map(Path, names)]))
    dialog.open()


class Files:
    def __init__(self, window: QWidget, controller: Controller, settings: QSettings) -> None:
        self.window, self.controller, self.session = window, controller, controller.session
        self._settings = settings
        self.workspace_wanted: Callable[[str], object] = lambda _: None
        self.session.subscribe(Change.FILE, self._remember)

    @property
    def recent(self) -> list[str]:
        return cast(list[str], self._settings.value("recent", [], list))

    def open(self, graph: str, photos: Sequence[Path] = ()) -> None:
        """A shipped graph with no photo to work on gets the samples."""

        def opened() -> None:
            session = self.session
            needs_photo = takes_photo(session.document.graph)
            if not needs_photo:  # Or the same result would be exported under each photo's name.
                session.set_photos([])
            self._return_to_place(with_photos=not photos)
            if not session.path and any(
                part.blend and part.sketch for part in parts_of(session.document.graph)
            ):
                self.workspace_wanted("Sketch")
            if photos:
                self.controller.add_photos(photos)
            elif needs_photo and graph in shipped_graphs() and set(session.photos) <= set(samples):
                self.controller.add_photos([sample_for(graph), *samples])

        def imported(notes: list[str]) -> None:
            if photos or not self.session.photos:
                self.controller.add_photos(photos or [*samples])
            ask(self.window, f"Imported {Path(graph).name}", "\n".join(notes), {"OK": None})

        samples = sample_photos().values()
        if Path(graph).suffix.lower() in importing.importers():
            self.after_saving(
                partial(importing.open_imported, self.controller, Path(graph), imported)
            )
        else:
            self.after_saving(partial(self.controller.open, graph, opened))

    def new(self) -> None:
        def begin() -> None:
            self._open_empty()
            if not self.session.photos:
                self.controller.add_photos(list(sample_photos().values()))

        self.after_saving(begin)

    def _open_empty(self) -> None:
        self.session.open(Document(Graph.with_output(*with_photo(Graph()))), "Untitled", None)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Photos, folders and a graph, in any mixture."""
        graphs = [path for path in paths if path.suffix.lower() == SUFFIX]
        foreign = [path for path in paths if path.suffix.lower() in importing.importers()]
        photos = [path for path in paths if path not in graphs + foreign]
        # A file that is named like one of the photos is its sidecar, and came along with it.
        names = {name for photo in photos for name in (photo.stem, photo.name)}
        graphs += [path for path in foreign if path.stem not in names]
        if graphs:
            self.open(str(graphs[0]), photos)
        elif photos and not self.session.document.graph.nodes:
            self._open_empty()
            self.controller.add_photos(photos)
        elif photos:
            self.controller.add_photos(photos)

    def choose_graph(self) -> None:
        mode = QFileDialog.FileMode.ExistingFile
        kinds = f"Graphs and presets (*{' *'.join([SUFFIX, *importing.importers()])})"
        choose(self.window, "Open a graph", mode, lambda paths: self.open(str(paths[0])), kinds)

    def choose_photos(self) -> None:
        mode = QFileDialog.FileMode.ExistingFiles
        choose(self.window, "Add photos", mode, self.open_paths, _PHOTOS)

    def choose_folder(self) -> None:
        choose(self.window, "Add a folder", QFileDialog.FileMode.Directory, self.open_paths)

    def save(self, then: Slot = lambda: None) -> None:
        if self.session.path:
            self.controller.save(self.session.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Slot = lambda: None) -> None:
        self._choose_target("Save the graph", "", lambda path: self.controller.save(path, then))

    def export_macro(self) -> None:
        write = partial(export.export_macro, self.controller)
        self._choose_target("Export the macro without its photos", "-shared", write)

    def after_saving(self, proceed: Slot) -> None:
        """Go on once unsaved changes are saved or given up."""
        self.remember_place()
        if not self.session.is_modified:
            proceed()
            return
        ask(
            self.window,
            f"Save the changes to {self.session.name}?",
            "Lessons and corrections are saved with the graph.",
            {"Save": partial(self.save, proceed), "Discard": proceed, "Cancel": None},
        )

    def offer_recovery(self) -> None:
        for recoverable in self.controller.autosave.recoverable()[:1]:
            recover = partial(self.after_saving, partial(self.controller.recover, recoverable))
            ask(
                self.window,
                f"Recover the unsaved changes to {os.fsdecode(recoverable.manifest.name)}?",
                "The editor was stopped before they were saved.",
                {"Recover": recover, "Discard": recoverable.discard, "Later": None},
            )

    def remember_place(self) -> None:
        """Going to another photo or workspace is no reason to save, so it is noted aside."""
        if (path := self.session.path) and (key := _place_key(path)):
            place = Place.of(self.session, path.parent).to_json()
            self._settings.setValue(key[0], json.dumps({key[1]: place}))

    def _return_to_place(self, with_photos: bool) -> None:
        if (path := self.session.path) and (key := _place_key(path)):
            noted = json.loads(str(self._settings.value(key[0], "{}")))
            place = Place.from_json(noted.get(key[1], self.session.document.editor))
            self.workspace_wanted(place.workspace)
            if with_photos:
                self.controller.return_to(place, path.parent)

    def _choose_target(self, title: str, ending: str, write: Callable[[Path], object]) -> None:
        folder = self.session.path.parent if self.session.path else Path.cwd()
        suggested, mode = (
            folder / f"{self.session.name}{ending}{SUFFIX}",
            QFileDialog.FileMode.AnyFile,
        )
        choose(self.window, title, mode, lambda paths: write(paths[0]), _GRAPHS, suggested)

    def _remember(self) -> None:
        if self.session.path:
            paths = dict.fromkeys([str(self.session.path), *self.recent])
            self._settings.setValue("recent", list(paths)[:_MOST_RECENT])


def _place_key(graph: Path) -> tuple[str, str] | None:
    """The setting that notes a graph's place, and the version of the file that it holds for."""
    try:
        return f"places/{key_of(str(graph))}", str(graph.stat().st_mtime_ns)
    except OSError:
        return None
