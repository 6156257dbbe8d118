"""A list of pictures with a few words each: graphs, photos, steps, lessons and matches."""

import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRect,
    QRectF,
    QSize,
    QSizeF,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QListView,
    QScrollBar,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from photograft.editor import theme
from photograft.editor.icons import icon
from photograft.editor.model.display.packed import PackedPicture
from photograft.editor.model.display.pictures import Picture
from photograft.editor.painting import (
    CENTRE,
    RIGHT,
    draw_badge,
    draw_box,
    draw_frame,
    draw_text,
    draw_thumbnail,
    fitted,
    pen,
    text_width,
)
from photograft.editor.widgets import tip
from photograft.values import Box

Index = QModelIndex | QPersistentModelIndex
Words = tuple[str, QColor | str]
"""Text and its colour."""

_Select = QItemSelectionModel.SelectionFlag
_LINE = 16
_SWITCH = 24
_DECODING_SECONDS = 0.015
"""The time that one repaint may spend on decoding. What is left over follows in the next."""


@dataclass(frozen=True)
class Card:
    picture: Picture | PackedPicture | None = None
    title: str = ""
    lines: Sequence[Words] = ()
    badge: Words | None = None
    """It stands beside the title, or on the picture's corner if the title needs the room."""
    hint: str = ""
    stand_in: str = ""
    """Shown in the place of a picture."""
    paragraph: str = ""
    is_dimmed: bool = False
    marked: Box | None = None
    """A part of the picture to draw a frame around."""
    tick: bool | None = None
    is_shown: bool | None = None
    """Like `tick`, it is a switch at the end of a row, unless it is None."""


class CardList(QListView):
    """It asks for a key's card only while that is in view, so the list may be long."""

    picked: Any = Signal(object)
    """A key that was clicked, or reached with the keyboard."""
    switched: Any = Signal(object, str)
    """A key, and "tick" or "is_shown"."""
    dropped: Any = Signal(object, object)
    """In a list that `can_reorder`: a key, and the one whose place it should take."""
    in_view: Any = Signal(object)
    """The keys that can be seen."""

    def __init__(
        self,
        card_for: Callable[[Any], Card],
        shape: Literal["rows", "strip", "grid"],
        size: QSize,
        text_height: int = 0,
    ) -> None:
        super().__init__()
        self.card_for, self.shape, self.text_height = card_for, shape, text_height
        self.card_size, self._least_size = size, size
        self.keys: list[Any] = []
        self.placeholder, self.can_reorder = "", False
        self.decoding_time = 0.0
        """The seconds that this repaint may still spend on decoding."""
        self._rows: dict[Any, int] = {}
        self._held: int | None = None
        self._drop_row: int | None = None
        self._pause = QTimer(self, singleShot=True, interval=80)
        self._pause.timeout.connect(self.viewport().update)
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setFlow(QListView.Flow.TopToBottom if shape == "rows" else QListView.Flow.LeftToRight)
        self.setWrapping(shape == "grid")
        if shape == "strip":
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setFixedHeight(size.height() + 10)
        else:
            self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)

    def show_keys(self, keys: Sequence[Any], current: Any = None) -> None:
        self.set_keys(keys)
        index = self.index_of(current)
        if index != self.currentIndex():
            self.setCurrentIndex(index)
        self.update_soon()

    def set_keys(self, keys: Sequence[Any]) -> None:
        """What is selected stays so, and the list stays scrolled as it is."""
        if list(keys) == self.keys:
            return
        selected, current, bar = self.selected_keys, self.current_key, self._bar
        scrolled = bar.value()
        self._model.beginResetModel()
        self.keys, self._rows = list(keys), {key: row for row, key in enumerate(keys)}
        self._model.endResetModel()
        self.selectionModel().setCurrentIndex(self.index_of(current), _Select.NoUpdate)
        selection = QItemSelection()
        rows = sorted(self._rows[key] for key in selected if key in self._rows)
        for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            first, *rest = (row for _, row in run)
            selection.select(self._model.index(first), self._model.index([first, *rest][-1]))
        self.selectionModel().select(selection, _Select.Select)
        self.executeDelayedItemsLayout()
        bar.setValue(scrolled)

    @property
    def current_key(self) -> Any:
        row = self.currentIndex().row()
        return self.keys[row] if 0 <= row < len(self.keys) else None

    @property
    def selected_keys(self) -> list[Any]:
        selection = self.selectionModel().selection()
        spans = sorted((s.top(), s.bottom()) for s in map(selection.at, range(selection.count())))
        return [key for top, bottom in spans for key in self.keys[top : bottom + 1]]

    @property
    def visible_keys(self) -> list[Any]:
        def far_edge(row: int) -> int:
            rect = self.visualRect(self._model.index(row))
            return rect.right() if self.shape == "strip" else rect.bottom()

        rows, view = range(len(self.keys)), self.viewport()
        length, card = (
            (view.width(), self.card_size.width())
            if self.shape == "strip"
            else (view.height(), self.card_size.height())
        )
        first, last = (bisect_left(rows, edge, key=far_edge) for edge in (0, length + card))
        return self.keys[first:last]

    @property
    def _bar(self) -> QScrollBar:
        return self.horizontalScrollBar() if self.shape == "strip" else self.verticalScrollBar()

    def set_card_size(self, least: QSize) -> None:
        """Cards of a grid grow from this size to fill their row."""
        self._least_size, room = least, self.width() - 14
        width = room // max(room // least.width(), 1)
        picture = (least.height() - self.text_height) * width // least.width()
        self.card_size = QSize(width, picture + self.text_height)
        self.setGridSize(self.card_size)

    def update_soon(self) -> None:
        """Repaint once changes pause, so that a drag has the time for its preview."""
        self._pause.start()

    def index_of(self, key: Any) -> QModelIndex:
        return self._model.index(self._rows[key]) if key in self._rows else QModelIndex()

    def picture_box(self, rect: QRect) -> QRectF:
        """The room for the picture of the card in a rectangle."""
        box = QRectF(rect).adjusted(8, 8, -8, -8 - self.text_height)
        if self.shape == "rows":
            box.setWidth(box.height() * 1.3)
        return box

    def switch_box(self, index: Index, name: str) -> QRectF:
        """Where a row's switch lies."""
        box = QRectF(self.visualRect(index))
        top = box.center().y() - (_SWITCH if name == "tick" else 0)
        return QRectF(box.right() - _SWITCH - 5, top, _SWITCH, _SWITCH)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self._held is None:
            self.scrollTo(current)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.shape == "grid":
            self.set_card_size(self._least_size)
        super().resizeEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if not index.isValid():
            return None if self._is_single else super().mousePressEvent(event)
        key, is_left = self.keys[index.row()], event.button() == Qt.MouseButton.LeftButton
        for name in ("tick", "is_shown") if is_left and self.shape == "rows" else ():
            is_there = getattr(self.card_for(key), name) is not None
            if is_there and self.switch_box(index, name).contains(event.position()):
                self.switched.emit(key, name)
                return None
        self._held = index.row()
        super().mousePressEvent(event)
        if not is_left:  # Its menu acts on what is highlighted, so that must be what is selected.
            self._held = None
            if self.shape != "grid":
                self.picked.emit(key)
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is not None and self.can_reorder:
            row = self.indexAt(event.position().toPoint()).row()
            self._drop_row = row if row not in (-1, self._held) else None
            self.viewport().update()
        elif not (self._is_single and event.buttons()):
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        held, drop, self._held, self._drop_row = self._held, self._drop_row, None, None
        super().mouseReleaseEvent(event)
        self.viewport().update()
        if held is None or max(held, drop or 0) >= len(self.keys):
            return
        if drop is not None:
            self.dropped.emit(self.keys[held], self.keys[drop])
        elif self._is_single and self.indexAt(event.position().toPoint()).row() == held:
            self.picked.emit(self.keys[held])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and not self._is_single:
            self.picked.emit(self.keys[index.row()])
        elif self.shape == "rows":
            self.mousePressEvent(event)

    @property
    def _is_single(self) -> bool:
        """Whether only one card can be selected. Otherwise picking takes a double click."""
        return self.selectionMode() == QListView.SelectionMode.SingleSelection

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before, enters = self.currentIndex(), event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        super().keyPressEvent(event)
        browses = self.shape != "grid" and self.currentIndex() != before
        if self.currentIndex().isValid() and (enters or browses):
            self.picked.emit(self.current_key)

    def keyboardSearch(self, _text: str) -> None:
        """Letters are commands here."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._bar.setValue(self._bar.value() - event.angleDelta().y() - event.angleDelta().x())

    def paintEvent(self, event: Any) -> None:
        self.decoding_time = _DECODING_SECONDS
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            if not self.keys:
                painter.setPen(QColor(theme.MUTED))
                room = self.viewport().rect().adjusted(20, 0, -20, 0)
                flags = int(CENTRE) | int(Qt.TextFlag.TextWordWrap)
                painter.drawText(room, flags, self.placeholder)
            if self._held is not None and self._drop_row is not None:
                box = self.visualRect(self._model.index(self._drop_row))
                y = box.top() + 1 if self._drop_row < self._held else box.bottom()
                painter.setPen(pen(theme.ACCENT, 2))
                painter.drawLine(box.left() + 4, y, box.right() - 4, y)
        self.in_view.emit(self.visible_keys)


class _Model(QAbstractListModel):
    def __init__(self, view: CardList) -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, _parent: Index | None = None) -> int:
        return len(self._view.keys)

    def data(self, index: Index, role: int = 0) -> str | None:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        card = self._view.card_for(self._view.keys[index.row()])
        return tip(card.hint) if role == Qt.ItemDataRole.ToolTipRole else card.title


class _Painter(QStyledItemDelegate):
    def __init__(self, view: CardList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, *_: object) -> QSize:
        return self._view.card_size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, box = self._view, QRectF(option.rect).adjusted(3, 3, -3, -3)
        card = view.card_for(view.keys[index.row()])
        is_current = index == view.currentIndex()
        if option.state & QStyle.StateFlag.State_Selected:
            draw_box(painter, box, theme.HOVER, pen(theme.ACCENT, 1 + is_current))
        elif is_current and view.hasFocus():
            draw_box(painter, box, theme.RAISED, pen(theme.MUTED))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            draw_box(painter, box, theme.RAISED)
        frame = view.picture_box(option.rect)
        line = QRectF(frame.x(), frame.bottom() + 4, frame.width(), _LINE)
        if view.shape == "rows":
            top = frame.center().y() - _LINE * (1 + len(card.lines)) / 2
            end = box.right() - 4 - self._draw_switches(painter, card, index)
            line = QRectF(frame.right() + 8, top, end - frame.right() - 8, _LINE)
        picture = self._decoded(card.picture)
        draw_thumbnail(painter, picture, frame)
        if card.stand_in and not (picture and picture.shape):
            draw_text(painter, frame, card.stand_in, theme.MUTED, 12, True, CENTRE)
        if card.is_dimmed:
            painter.fillRect(frame, theme.faded(theme.DEEP, 0.55))
        if card.marked and picture and picture.shape:
            draw_frame(painter, card.marked, fitted(picture.shape, frame))
        self._draw_title(painter, card, line, frame)
        if card.paragraph:
            painter.setFont(theme.font(11))
            painter.setPen(QColor(theme.MUTED))
            room = QRectF(
                line.bottomLeft(), QSizeF(line.width(), 2 * painter.fontMetrics().height())
            )
            short = painter.fontMetrics().elidedText(
                card.paragraph, Qt.TextElideMode.ElideRight, int(1.8 * line.width())
            )
            painter.drawText(room, Qt.TextFlag.TextWordWrap, short)
        for text, colour in card.lines:
            line.translate(0, _LINE)
            draw_text(painter, line, text, colour, 11)

    def _draw_title(self, painter: QPainter, card: Card, line: QRectF, frame: QRectF) -> None:
        shape = self._view.shape
        size, is_bold = (10, False) if shape == "strip" else (12, True)
        if card.badge:
            badge_size = 10 if shape == "strip" else 11
            needed = text_width(card.title, size, is_bold) + text_width(card.badge[0], badge_size)
            if needed + 8 <= line.width():
                draw_text(painter, line, *card.badge, badge_size, True, RIGHT)
            else:
                draw_badge(painter, frame.bottomRight() - QPointF(2, 11), *card.badge, anchor=1)
        # The names of photos often differ only at their ends.
        elide = Qt.TextElideMode.ElideRight if shape == "rows" else Qt.TextElideMode.ElideMiddle
        ink = theme.MUTED if card.is_dimmed or shape == "strip" else theme.TEXT
        draw_text(painter, line, card.title, ink, size, is_bold, elide=elide)

    def _decoded(self, picture: Picture | PackedPicture | None) -> Picture | None:
        if not isinstance(picture, PackedPicture):
            return picture
        if picture.is_decoded:
            return picture.unpack()
        if self._view.decoding_time > 0:
            start, decoded = time.monotonic(), picture.unpack()
            self._view.decoding_time -= time.monotonic() - start
            return decoded
        QTimer.singleShot(0, self._view.viewport(), self._view.viewport().update)
        return None

    def _draw_switches(self, painter: QPainter, card: Card, index: Index) -> int:
        """Returns the width that they take."""
        if card.tick is not None:
            box = self._view.switch_box(index, "tick").adjusted(5, 5, -5, -5)
            fill = theme.LEARNED if card.tick else theme.DEEP
            draw_box(painter, box, fill, pen(theme.LEARNED if card.tick else theme.FAINT), 3)
            if card.tick:
                icon("tick", theme.DEEP).paint(painter, box.toRect())
        if card.is_shown is not None:
            box = self._view.switch_box(index, "is_shown").adjusted(4, 4, -4, -4)
            shape = icon("eye", theme.MUTED) if card.is_shown else icon("hidden", theme.WARM)
            shape.paint(painter, box.toRect())
        return 0 if card.tick is None and card.is_shown is None else _SWITCH
