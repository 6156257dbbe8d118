"""A list of pictures with a few words each: graphs, photos, steps, lessons and matches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    QSize,
    QSizeF,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from photograft.editor import theme
from photograft.editor.model.display.pictures import Picture
from photograft.editor.painting import (
    CENTRE,
    draw_badge,
    draw_box,
    draw_text,
    draw_thumbnail,
    pen,
)
from photograft.editor.widgets import tip

Index = QModelIndex | QPersistentModelIndex
Words = tuple[str, QColor | str]
"""Text and its colour."""

_LINE = 16


@dataclass(frozen=True)
class Card:
    picture: Picture | None = None
    title: str = ""
    lines: Sequence[Words] = ()
    badge: Words | None = None
    hint: str = ""
    stand_in: str = ""
    """Shown in the place of a picture."""
    paragraph: str = ""


class CardList(QListView):
    """It asks for a key's card only while that is in view, so the list may be long."""

    picked: Any = Signal(object)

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
        self.placeholder = ""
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
        self.clicked.connect(lambda index: self.picked.emit(self.keys[index.row()]))

    def show_keys(self, keys: Sequence[Any], current: Any = None) -> None:
        if list(keys) != self.keys:
            self._model.beginResetModel()
            self.keys = list(keys)
            self._model.endResetModel()
        index = self.index_of(current)
        if index != self.currentIndex():
            self.setCurrentIndex(index)
        self.update_soon()

    def update_soon(self) -> None:
        """Repaint once changes pause, so that a drag has the time for its preview."""
        self._pause.start()

    def index_of(self, key: Any) -> QModelIndex:
        return self._model.index(self.keys.index(key)) if key in self.keys else QModelIndex()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.shape == "grid":  # Cards grow to fill their row.
            least, room = self._least_size, self.width() - 14
            width = room // max(room // least.width(), 1)
            picture = (least.height() - self.text_height) * width // least.width()
            self.card_size = QSize(width, picture + self.text_height)
            self.setGridSize(self.card_size)
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before, enters = self.currentIndex(), event.key() == Qt.Key.Key_Return
        super().keyPressEvent(event)
        browses = self.shape != "grid" and self.currentIndex() != before
        if self.currentIndex().isValid() and (enters or browses):
            self.picked.emit(self.keys[self.currentIndex().row()])

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.horizontalScrollBar() if self.shape == "strip" else self.verticalScrollBar()
        bar.setValue(bar.value() - event.angleDelta().y() - event.angleDelta().x())

    def paintEvent(self, event: Any) -> None:
        super().paintEvent(event)
        if not self.keys:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.MUTED))
                room = self.viewport().rect().adjusted(20, 0, -20, 0)
                painter.drawText(
                    room, int(CENTRE) | int(Qt.TextFlag.TextWordWrap), self.placeholder
                )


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
        if index == view.currentIndex():
            draw_box(painter, box, theme.HOVER, pen(theme.ACCENT, 1.5))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            draw_box(painter, box, theme.RAISED)
        frame = box.adjusted(5, 5, -5, -5 - view.text_height)
        line = QRectF(frame.x(), frame.bottom() + 4, frame.width(), _LINE)
        if view.shape == "rows":
            frame.setWidth(frame.height() * 1.4)
            top = frame.center().y() - _LINE * (1 + len(card.lines)) / 2
            line = QRectF(frame.right() + 10, top, box.right() - frame.right() - 14, _LINE)
        draw_thumbnail(painter, card.picture, frame)
        if card.stand_in and not (card.picture and card.picture.shape):
            draw_text(painter, frame, card.stand_in, theme.MUTED, 12, True, CENTRE)
        if card.badge:
            draw_badge(painter, frame.topLeft() + QPointF(3, 12), *card.badge)
        if view.shape == "strip":
            draw_text(painter, line, card.title, theme.MUTED, 10)
        elif card.title:
            draw_text(painter, line, card.title, bold=True)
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
