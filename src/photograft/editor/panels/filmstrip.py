"""The photos' results, with those that would teach the macro most in front."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QCheckBox

from photograft.console import count
from photograft.editor import theme
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.teaching import Teaching
from photograft.editor.panels.cards import CardList
from photograft.editor.panels.photo_cards import photo_card
from photograft.editor.widgets import Slot, action, add_menu, holding, row, tip, tool_button


class Filmstrip(CardList):
    def __init__(self, teaching: Teaching, show_changed: Slot) -> None:
        super().__init__(partial(photo_card, teaching.controller), "strip", QSize(132, 104), 14)
        self.session, self._results = teaching.session, teaching.controller.results
        self.placeholder = "Drop photos or folders here."
        self.sorting = QCheckBox("Least confident first")
        self.sorting.setToolTip(tip("A correction teaches most where the macro is least sure."))
        self.sorting.setChecked(teaching.sorts)
        self.sorting.toggled.connect(teaching.set_sorting)
        self.changed = tool_button(
            action(self, "Changed", show_changed, hint="Show them in Review")
        )
        self.changed.setStyleSheet(f"QToolButton {{ color: {theme.ACCENT}; padding: 0 6px; }}")
        self.bar = holding(row(self.changed, None, self.sorting))
        self.changed.hide()
        remove = action(self, "Take out of the filmstrip", self._remove, "Del")
        add_menu(self, [remove, action(self, "Take all out", lambda: self.session.set_photos([]))])
        self.picked.connect(self.session.show_photo)
        self.in_view.connect(self._results.prioritise)
        self.session.subscribe(Change.PHOTOS | Change.PHOTO, self._refresh)
        self.session.subscribe(Change.THUMBNAILS | Change.RESULTS, self.viewport().update)
        self.session.subscribe(Change.RESULTS | Change.DOCUMENT, self._count_changed)
        self.session.subscribe(Change.DOCUMENT, self.update_soon)

    def _refresh(self) -> None:
        session = self.session
        self.show_keys(session.photos, None if session.lesson else session.photo_path)

    def _count_changed(self) -> None:
        changed = len(self._results.changed)
        self.changed.setText(f"The last lesson changed {count(changed, 'other photo')}")
        self.changed.setVisible(bool(changed))

    def _remove(self) -> None:
        gone = self.current_key
        self.session.set_photos([path for path in self.session.photos if path != gone])
