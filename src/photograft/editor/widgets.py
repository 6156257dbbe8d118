"""Shorthands for building views. Whatever text they are given stays plain text."""

import html
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QInputDialog,
    QLabel,
    QLayout,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from photograft.editor.icons import icon

L = TypeVar("L", bound=QBoxLayout)

Slot = Callable[[], object]
Part = QWidget | QLayout | None
"""None is stretchy space."""
_MOST_LETTERS = 600
"""No screen shows more on a line, and trying to fit a longer text would take time."""


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def show_progress(bar: QProgressBar, done: int, total: int) -> None:
    """Left to itself, the bar would at once repaint all of the window that has changed."""
    bar.setUpdatesEnabled(False)
    bar.setRange(0, total)
    bar.setValue(done)
    bar.setUpdatesEnabled(True)


def shrinking(text: str = "", role: str = "") -> QLabel:
    """A label whose text, however long, never widens the window."""
    made = _ShortenedLabel(text, textFormat=Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


class _ShortenedLabel(QLabel):
    """It wraps if it has the height. What still does not fit is left out, by whole words."""

    def paintEvent(self, _event: object) -> None:
        room, metrics = self.contentsRect(), self.fontMetrics()
        flags = int(self.alignment()) | int(Qt.TextFlag.TextWordWrap)

        def fits(text: str) -> bool:
            needed = metrics.boundingRect(room, flags, text)
            return needed.width() <= room.width() and needed.height() <= room.height()

        whole = self.text()[:_MOST_LETTERS]
        ends = [gap.start() for gap in re.finditer(r"[.,;:]? +", whole) if gap.start()]
        texts = whole, *(f"{whole[:end]}…" for end in reversed(ends))
        cut = metrics.elidedText(whole, Qt.TextElideMode.ElideRight, room.width())
        with QPainter(self) as painter:
            painter.drawText(room, flags, next(filter(fits, texts), cut))


def tip(text: str) -> str:
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>" if text else ""


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def action(
    parent: QWidget, text: str, slot: Slot, keys: str = "", picture: str = "", hint: str = ""
) -> QAction:
    """`keys` are shortcuts, separated by "; "."""
    made = QAction(text, parent)
    made.triggered.connect(lambda: slot())
    made.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
    shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(tip(f"{hint or made.iconText()}{f'  ({shortcut})' if keys else ''}"))
    if picture:
        made.setIcon(icon(picture))
        made.setIconVisibleInMenu(False)
    return made


def button(text: str, slot: Slot, hint: str = "", primary: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Or Space after a click would press it again.
    made.clicked.connect(lambda: slot())
    made.setToolTip(tip(hint))
    made.setProperty("primary", primary)
    return made


def tool_button(does: QAction, with_text: bool = False) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(does)
    if with_text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def row(*parts: Part, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def ask(parent: QWidget, question: str, detail: str, choices: dict[str, Slot | None]) -> None:
    """Offer choices, of which the first is the default and the last what Escape does."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("photograft")
    box.setTextFormat(Qt.TextFormat.RichText)
    box.setText(f"<b>{html.escape(question)}</b>{tip(detail)}")
    buttons = [box.addButton(text, QMessageBox.ButtonRole.ActionRole) for text in choices]
    for made, slot in zip(buttons, choices.values(), strict=True):
        if slot:
            made.clicked.connect(lambda _checked=False, chosen=slot: chosen())
    buttons[0].setProperty("primary", True)
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])
    box.open()


def ask_text(
    parent: QWidget, title: str, text: str, entered: Callable[[str], object], lines: bool = False
) -> None:
    dialog = QInputDialog(parent)
    dialog.setOption(QInputDialog.InputDialogOption.UsePlainTextEditForTextInput, lines)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("photograft")
    dialog.setLabelText(title)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(entered)
    dialog.open()


def add_menu(widget: QWidget, actions: Sequence[QAction]) -> None:
    """Commands for a widget's context menu, whose keys work while it has the keyboard."""
    for each in actions:
        each.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        each.setShortcutVisibleInContextMenu(True)
    widget.addActions(actions)
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)


def _filled(layout: L, parts: tuple[Part, ...], margin: int, spacing: int) -> L:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
