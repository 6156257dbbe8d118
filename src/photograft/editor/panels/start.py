"""The start page: ways to begin, recent files, and the gallery of shipped graphs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QWidget

from photograft.editor import theme
from photograft.editor.icons import icon
from photograft.editor.model.display.gallery import descriptions, preview_file
from photograft.editor.model.display.wording import choice_title
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.session import Change
from photograft.editor.panels.cards import Card, CardList
from photograft.editor.widgets import button, column, holding, label, row, tip
from photograft.samples import sample_photos


class StartPage(QWidget):
    graph_wanted: Any = Signal(object)
    photo_wanted: Any = Signal(object)

    def __init__(self, controller: Controller, beginnings: Sequence[QAction]) -> None:
        super().__init__()
        self._thumbnails, self._descriptions = controller.thumbnails, descriptions()
        self.gallery = CardList(self._graph_card, "grid", QSize(200, 184), 50)
        self.gallery.show_keys(list(self._descriptions))
        self.gallery.picked.connect(self.graph_wanted)
        self.samples = CardList(self._photo_card, "strip", QSize(100, 88), 14)
        self.samples.show_keys(list(sample_photos().values()))
        self.samples.picked.connect(self.photo_wanted)
        self.recent, self._recent_heading = QListWidget(), label("RECENT", "heading")
        self.recent.itemActivated.connect(self.recent.itemClicked)  # By the keyboard.
        self.recent.itemClicked.connect(
            lambda item: self.graph_wanted.emit(item.data(Qt.ItemDataRole.UserRole))
        )
        self._sample_names = {path: name for name, path in sample_photos().items()}
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        logo = QLabel()
        logo.setPixmap(icon("logo", theme.GOOD).pixmap(40, 40))
        # Qt drops the ellipsis by itself only from 6.11.
        named = {each.iconText().removesuffix("…"): each for each in beginnings}
        self.buttons = {name: button(f"  {name}", each.trigger) for name, each in named.items()}
        for made, each in zip(self.buttons.values(), beginnings, strict=True):
            made.setIcon(each.icon())
            made.setToolTip(each.toolTip())
            made.setStyleSheet("QPushButton { text-align: left; padding: 9px 12px; }")
        next(iter(self.buttons.values())).setProperty("primary", True)
        pitch = "Edit one photo, correct the next few, then run it on a thousand."
        side = holding(
            column(
                column(
                    row(logo, label("photograft", "display"), None), label(pitch, "muted", True)
                ),
                column(*self.buttons.values()),
                column(self._recent_heading, self.recent),
                label("Or drop photos, folders and graphs on this window.", "muted", True),
                spacing=22,
            )
        )
        side.setFixedWidth(270)
        shelves = column(
            label("  READY-MADE EDITS", "heading"),
            self.gallery,
            label("  SAMPLE PHOTOS", "heading"),
            self.samples,
            spacing=10,
        )
        self.setLayout(row(side, shelves, margin=28, spacing=32))
        for cards in (self.gallery, self.samples):
            controller.session.subscribe(Change.THUMBNAILS, cards.viewport().update)

    def show_recent(self, paths: Sequence[str]) -> None:
        self.recent.clear()
        self._recent_heading.setVisible(bool(paths))
        for path in paths:
            item = QListWidgetItem(Path(path).stem, self.recent)
            item.setData(Qt.ItemDataRole.UserRole, path)
            item.setToolTip(tip(path))

    def _graph_card(self, name: str) -> Card:
        words, command = self._descriptions[name], f"In a terminal: photograft run {name} PHOTOS"
        picture = self._thumbnails[preview_file(name)].picture
        return Card(picture, choice_title(name), paragraph=words, hint=f"{words}\n\n{command}")

    def _photo_card(self, path: Path) -> Card:
        return Card(self._thumbnails[path].picture, choice_title(self._sample_names[path]))
