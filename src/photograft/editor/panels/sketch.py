"""The sketch panel: the library, what a sketch has found, and the steps that make it a part."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QSize
from PySide6.QtWidgets import QFileDialog, QPushButton, QWidget

from photograft.editor.files import choose
from photograft.editor.model.display.results import Summary
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.panels.cards import Card, CardList
from photograft.editor.viewer.toolbox import Toolbox
from photograft.editor.widgets import button, column, label, row, shrinking, tip
from photograft.engine.graph import Socket
from photograft.values import Match, Matches


class SketchPanel(QWidget):
    def __init__(self, sketching: Sketching, toolbox: Toolbox, settings: QSettings) -> None:
        super().__init__()
        self.sketching, self.session, self._toolbox = sketching, sketching.session, toolbox
        self._settings = settings
        if (remembered := settings.value("library")) and isinstance(remembered, str):
            sketching.library = Path(remembered)
        self.library, self.hint = shrinking(label()), label(role="muted", wrap=True)
        self.folder = button(
            "Choose a folder…", self._choose, "Index your photos, and search them."
        )
        self.matches = CardList(self._card, "grid", QSize(88, 72))
        self.matches.picked.connect(self._pick)
        self.clear = button("Clear", sketching.clear, "Give up this sketch.")
        self.steps = {
            "pencil": button("Sketch", self._sketch_next, "Draw the next part."),
            "lasso": button("Outline", partial(toolbox.use, "lasso"), "Trace the object again."),
            "move": button("Place", self._place, "Move, scale and turn the part."),
            "include": button("Keep", partial(self._scribble, 0), "Scribble on what is missing."),
            "exclude": button("Drop", partial(self._scribble, 1), "Scribble on what is too much."),
        }
        self.blends: dict[str, QPushButton] = {
            name: button(name.title(), partial(self._blend, name))
            for name in ("copy", "feather", "poisson")
        }
        for made in (*self.steps.values(), *self.blends.values()):
            made.setCheckable(True)
        top = row(label("Library", "muted"), self.library, self.folder)
        top.setStretch(1, 1)
        hint = row(self.hint, self.clear)
        hint.setStretch(0, 1)
        self.hint.setMinimumHeight(34)
        blends = row(label("Blend", "muted"), *self.blends.values(), spacing=4)
        parts = top, row(*self.steps.values(), spacing=4), hint, self.matches, blends
        self.setLayout(column(*parts, margin=10, spacing=8))
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS | Change.SUMMARIES, self._refresh)
        self.session.subscribe(Change.SKETCH, self._library_changed)
        self.session.subscribe(Change.THUMBNAILS, self.matches.viewport().update)
        toolbox.chosen.connect(self._refresh)

    def showEvent(self, _event: object) -> None:
        self._refresh()

    def _refresh(self, *_: object) -> None:
        if not self.isVisible():
            return
        part, graph, library = (
            self.sketching.part,
            self.session.document.graph,
            self.sketching.library,
        )
        self.library.setText(library.name if library else "Sample photos")
        self.library.setToolTip(tip(str(library or "")))
        search = self.sketching.controller.previews.summaries.get(part.search, Summary())
        found = search.setting.found if isinstance(search.setting, Matches) else ()
        chosen = graph[part.pick].settings.get("chosen") if part.pick else None
        self.matches.placeholder = (
            search.error.reason if search.error else "Searching…" if part.search else ""
        )
        self.matches.show_keys(
            found, next((m for m in found if chosen and m.digest == chosen.digest), None)
        )
        self.clear.setVisible(bool(part.sketch and not part.pick))
        tool = self._toolbox.name
        step = self._toolbox.options.polarity.currentText() if tool == "click" else tool
        for name, made in self.steps.items():
            made.setEnabled(name == "pencil" or bool(part.blend))
            made.setChecked(name == step)
        for name, made in self.blends.items():
            made.setEnabled(bool(part.blend))
            made.setChecked(bool(part.blend) and graph[part.blend].setting("method") == name)
        if part.blend and "lasso" not in graph[part.blend].settings:
            self.hint.setText(
                "Trace the outline of the object that you want, or pick another photo."
            )
        elif part.blend:
            self.hint.setText("Place the part, mend it with Keep and Drop, then sketch the next.")
        elif part.sketch and not part.pick:
            self.hint.setText("Pick a photo, or go on drawing to narrow the search.")
        else:
            first = "Sketch a background on the canvas, or add a photo to be the background."
            self.hint.setText("Sketch a thing where you want it." if graph.output else first)

    def _card(self, match: Match) -> Card:
        thumbnail = self.sketching.controller.thumbnails[Path(match.path)]
        return Card(thumbnail.picture, hint=thumbnail.error or match.path)

    def _choose(self) -> None:
        mode = QFileDialog.FileMode.Directory
        choose(self, "Photos to search", mode, lambda paths: self.sketching.use_library(paths[0]))

    def _library_changed(self) -> None:
        self._settings.setValue("library", str(self.sketching.library))
        self._refresh()

    def _pick(self, match: Match) -> None:
        self.sketching.pick(match)
        self._toolbox.use("lasso" if self.sketching.part.blend else "pencil")

    def _sketch_next(self) -> None:
        self.session.select(None)
        self._toolbox.use("pencil")

    def _place(self) -> None:
        self.session.select(self.sketching.part.blend)
        self._toolbox.use("move")

    def _scribble(self, polarity: int) -> None:
        self.session.select(self.sketching.part.blend)
        self._toolbox.options.polarity.setCurrentIndex(polarity)
        self._toolbox.use("click")

    def _blend(self, method: str) -> None:
        target = Socket(self.sketching.part.blend, "method")
        self.session.apply("Choose the blend", lambda document: document.set(target, method))
        self._place()
