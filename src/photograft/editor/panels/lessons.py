"""The photos that the macro has learned from (macros paper, section 5.3)."""

from dataclasses import replace

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from photograft.console import count
from photograft.editor import theme
from photograft.editor.model.display import wording
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.teaching import Teaching
from photograft.editor.panels.cards import Card, CardList, Words
from photograft.editor.widgets import action, add_menu, button, column
from photograft.teaching.check import WHOLE_MACRO


class LessonsPanel(QWidget):
    def __init__(self, teaching: Teaching) -> None:
        super().__init__()
        self.teaching, self.session = teaching, teaching.session
        self.cards = CardList(self._card, "rows", QSize(200, 74))
        self.cards.placeholder = (
            "No lessons yet. Correct a photo until it looks right, and accept it."
        )
        self.cards.picked.connect(self.session.show_lesson)
        self.remove = button(
            "Remove lesson", lambda: teaching.remove_lesson(self.session.lesson or "")
        )
        add_menu(self.cards, [action(self, "Remove lesson", self.remove.click, "Del")])
        self.setLayout(column(self.cards, column(self.remove, margin=8), margin=2))
        self.session.subscribe(Change.DOCUMENT | Change.PHOTO, self._refresh)
        self.session.subscribe(Change.THUMBNAILS | Change.TEACHING, self.cards.viewport().update)

    def _refresh(self) -> None:
        self.cards.show_keys(list(self.session.document.lessons), self.session.lesson)
        self.remove.setEnabled(bool(self.session.lesson))

    def _card(self, digest: str) -> Card:
        lesson = self.session.document.lessons[digest]
        lines: list[Words] = [(f"Teaches {count(len(lesson.answers), 'thing')}", theme.MUTED)]
        if lesson.is_damaged:
            lines = [("Damaged: teach it again", theme.BAD)]
        whole = self.teaching.robustness.get(WHOLE_MACRO)
        if whole and (own := [t for t in whole.trials if t.lesson.photo is lesson.photo]):
            step, details = replace(whole, trials=own), self.session.shows_details
            text, grade = wording.reliability(step, details, "Unlike the others")
            lines.append((text, theme.GRADE_COLOURS[grade]))
        hint = f"It teaches {', '.join(lesson.answers)}."
        return Card(self.teaching.lesson_pictures.get(digest), lesson.photo.name, lines, hint=hint)
