"""The sketch panel: the library, the words, and what the sketch and the words have found."""

from pathlib import Path

from PySide6.QtCore import QSettings, QSize
from PySide6.QtWidgets import QFileDialog, QLineEdit, QProgressBar, QWidget

from photograft.editor.files import choose
from photograft.editor.model.display.results import Summary
from photograft.editor.model.edits import node_types
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import downloads
from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.panels.cards import Card, CardList
from photograft.editor.viewer.toolbox import Toolbox
from photograft.editor.widgets import (
    action,
    add_menu,
    button,
    column,
    holding,
    label,
    row,
    show_progress,
    shrinking,
    tip,
    tool_button,
)
from photograft.values import Match, Matches


class SketchPanel(QWidget):
    def __init__(self, sketching: Sketching, toolbox: Toolbox, settings: QSettings) -> None:
        super().__init__()
        self.sketching, self.session, self._toolbox = sketching, sketching.session, toolbox
        self._settings, self._library = settings, sketching.library
        self._chosen: Match | None = None
        if (remembered := settings.value("library")) and isinstance(remembered, str):
            self._library.folder = Path(remembered)
        self.library, self.hint = shrinking(), label(role="muted", wrap=True)
        self.folder = button(
            "Choose a folder…", self._choose, "Index your photos, and search them."
        )
        self.download = button("Download", self._download, primary=True)
        self.words = QLineEdit(
            placeholderText="Words, alone or to narrow a sketch", clearButtonEnabled=True
        )
        self.words.returnPressed.connect(self._search)
        self.matches = CardList(self._card, "grid", QSize(112, 92))
        self.matches.picked.connect(self._pick)
        self.like = action(self, "More like this", self._find_like, "Ctrl+L")
        add_menu(self.matches, [self.like])
        self.clear = button("Clear", sketching.clear, "Give up this sketch.")
        self.next = button("New part", self._sketch_next, "Sketch or describe the next thing.")
        self._stage, self._bar = label(role="muted"), QProgressBar(textVisible=False)
        stop = tool_button(action(self, "Stop indexing", self._library.stop, picture="close"))
        self.progress = holding(row(self._stage, self._bar, stop))
        top = row(label("Library", "muted"), self.library, self.folder)
        top.setStretch(1, 1)
        self.hint.setMinimumHeight(48)
        search = row(self.words, self.clear, self.next)
        parts = top, self.progress, search, self.hint, self.download, self.matches
        self.setLayout(column(*parts, margin=10, spacing=8))
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS | Change.SUMMARIES, self._refresh)
        self.session.subscribe(Change.SKETCH, self._library_changed)
        self.session.subscribe(Change.THUMBNAILS, self.matches.viewport().update)
        self.session.subscribe(Change.WORK, self._show_progress)
        self._show_progress()

    def showEvent(self, _event: object) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        part, graph, folder = self.sketching.part, self.session.document.graph, self._library.folder
        self.library.setText(folder.name if folder else "Sample photos")
        self.library.setToolTip(tip(str(folder or "")))
        search = self.sketching.controller.previews.summaries.get(part.search, Summary())
        found = search.setting.found if isinstance(search.setting, Matches) else ()
        chosen = next(filter(self.sketching.is_chosen, found), None)
        self.matches.placeholder = (
            search.error.reason if search.error else "Searching…" if part.search else ""
        )
        is_new = list(found) != self.matches.keys
        if is_new or chosen != self._chosen:  # Otherwise the user may be going through them.
            self._chosen = chosen
            self.matches.show_keys(found, chosen)
        if is_new:
            self.matches.scrollToTop()
        is_waiting = bool(part.search and not part.pick)
        if not self.words.isModified():
            self.words.setText(graph[part.search].settings.get("text", "") if is_waiting else "")
        self.clear.setVisible(is_waiting)
        self.next.setVisible(bool(part.pick))
        absent = downloads.missing(node_types.SKETCH_MODELS)
        self.download.setVisible(bool(absent))
        self.download.setText(f"Download {downloads.size_of(absent)}")
        for each in (self.folder, self.words):
            each.setEnabled(not absent)
        if absent:
            hint = "This needs pretrained models, downloaded once. Your photos stay here."
        elif is_waiting:
            hint = "Click a photo, or right-click for more like it. More lines or words narrow it."
        elif part.pick:
            hint = "Sketch the next thing, or click another photo to use that instead."
        elif graph.output:
            hint = "Sketch a thing where and as large as you want it, or describe it."
        else:
            hint = "Sketch or describe a background, or add a photo to be the background."
        self.hint.setText(hint)

    def _show_progress(self) -> None:
        progress = self._library.progress
        self.progress.setVisible(bool(progress))
        if progress:
            self._stage.setText(progress.title)
            show_progress(self._bar, progress.done, progress.total)

    def _card(self, match: Match) -> Card:
        thumbnail = self.sketching.controller.thumbnails[Path(match.path)]
        return Card(
            thumbnail.picture,
            stand_in="offline" if thumbnail.error else "",
            hint=thumbnail.error or match.path,
        )

    def _choose(self) -> None:
        mode = QFileDialog.FileMode.Directory
        choose(self, "Photos to search", mode, lambda paths: self._library.use(paths[0]))

    def _download(self) -> None:
        downloads.fetch(self.sketching.controller, downloads.missing(node_types.SKETCH_MODELS))

    def _library_changed(self) -> None:
        if self._library.folder:
            self._settings.setValue("library", str(self._library.folder))
        self._refresh()

    def _search(self) -> None:
        self.words.setModified(False)
        self.sketching.set_words(self.words.text())

    def _find_like(self) -> None:
        if match := self.matches.current_key:
            self.sketching.find_like(match)

    def _pick(self, match: Match) -> None:
        self.sketching.pick(match)
        self._toolbox.use("pencil")

    def _sketch_next(self) -> None:
        self.session.select(None)
        self._toolbox.use("pencil")
