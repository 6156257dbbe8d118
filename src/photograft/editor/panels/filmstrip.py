"""The photos, with those that would teach the macro most in front."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QCheckBox

from photograft.editor import theme
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.teaching import Teaching
from photograft.editor.panels.cards import Card, CardList, Words
from photograft.editor.widgets import action, tip
from photograft.teaching.review import Review


class Filmstrip(CardList):
    def __init__(self, teaching: Teaching) -> None:
        super().__init__(self._card, "strip", QSize(116, 92), 14)
        self.teaching, self.session = teaching, teaching.session
        self.placeholder = "Drop photos or folders here."
        self.sorting = QCheckBox("Least confident first")
        self.sorting.setToolTip(tip("A correction teaches most where the macro is least sure."))
        self.sorting.setChecked(teaching.sorts)
        self.sorting.toggled.connect(teaching.set_sorting)
        self.steps = [
            action(self, "Previous photo", lambda: self._step(-1), "PgUp; ,"),
            action(self, "Next photo", lambda: self._step(1), "PgDown; ."),
        ]
        remove = action(self, "Take out of the filmstrip", self._remove, "Del")
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.addActions([remove, action(self, "Take all out", lambda: self.session.set_photos([]))])
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.picked.connect(self.session.show_photo)
        self.session.subscribe(Change.PHOTOS | Change.PHOTO, self._refresh)
        self.session.subscribe(Change.THUMBNAILS, self.viewport().update)
        self.session.subscribe(Change.DOCUMENT, self.update_soon)

    def _refresh(self) -> None:
        session = self.session
        self.show_keys(session.photos, None if session.lesson else session.photo_path)

    def _card(self, path: Path) -> Card:
        document, thumbnail = self.session.document, self.teaching.controller.thumbnails[path]
        seen = self.teaching.reviews.get(path, Review())
        badge: Words | None = None
        if thumbnail.error:
            badge = "unreadable", theme.BAD
        elif thumbnail.digest in document.corrections:
            badge = "corrected", theme.WARM
        elif thumbnail.digest in document.lessons:
            badge = "lesson", theme.LEARNED
        elif seen.flags:
            badge = "check", theme.BAD
        elif seen.confidence is not None:
            badge = f"{seen.confidence:.0%}", theme.confidence_colour(seen.confidence)
        hint = "\n".join([thumbnail.error] if thumbnail.error else [str(path), *seen.flags])
        return Card(thumbnail.picture, path.name, badge=badge, hint=hint)

    def _step(self, by: int) -> None:
        photos, current = self.session.photos, self.session.photo_path
        if current:
            self.session.show_photo(photos[(photos.index(current) + by) % len(photos)])

    def _remove(self) -> None:
        if (index := self.currentIndex()).isValid():
            gone = self.keys[index.row()]
            self.session.set_photos([path for path in self.session.photos if path != gone])
