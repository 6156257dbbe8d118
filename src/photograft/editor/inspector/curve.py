"""Editors that are drawn by hand: a tone curve, and a gradient between two colours."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QLinearGradient, QMouseEvent, QPainter, QPolygonF
from PySide6.QtWidgets import QWidget

from photograft.editor import theme
from photograft.editor.painting import draw_box, pen, place
from photograft.editor.widgets import tip
from photograft.values import Curve, Point

_REACH = 10
_LEAST_GAP = 0.01


class CurveEditor(QWidget):
    pressed = Signal()
    changed: Any = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._curve = Curve()
        self._held: int | None = None
        self.setFixedHeight(190)
        self.setToolTip(tip("Click to add a point, drag to move it, right-click to remove it."))

    def show_curve(self, curve: Curve) -> None:
        if self._held is None:
            self._curve = curve
            self.update()

    def place(self, point: Point) -> QPointF:
        return place((point[0], 1 - point[1]), self._plot)

    @property
    def _plot(self) -> QRectF:
        return QRectF(self.rect()).adjusted(7, 7, -7, -7)

    def paintEvent(self, _event: object) -> None:
        with QPainter(self) as painter:
            draw_box(painter, QRectF(self.rect()), theme.DEEP)
            painter.setPen(pen(theme.RAISED))
            painter.drawLine(self.place((0, 0)), self.place((1, 1)))
            for at in (0.25, 0.5, 0.75):
                painter.drawLine(self.place((at, 0)), self.place((at, 1)))
                painter.drawLine(self.place((0, at)), self.place((1, at)))
            inputs = np.linspace(0, 1, 65)
            painter.setPen(pen(theme.TEXT if self.isEnabled() else theme.FAINT, 1.6))
            line = zip(inputs.tolist(), self._curve(inputs).tolist(), strict=True)
            painter.drawPolyline(QPolygonF([self.place(point) for point in line]))
            for index, point in enumerate(self._curve.points):
                painter.setBrush(QColor(theme.ACCENT if index == self._held else theme.DEEP))
                painter.drawEllipse(self.place(point), 4, 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()
        points, at = list(self._curve.points), self._point(event)
        gaps = [(self.place(point) - event.position()).manhattanLength() for point in points]
        nearest = int(np.argmin(gaps)) if min(gaps) <= 1.5 * _REACH else None
        if event.button() == Qt.MouseButton.RightButton:
            if nearest is not None and len(points) > 2:
                self._change(points[:nearest] + points[nearest + 1 :])
        elif nearest is not None:
            self._held = nearest
        elif all(abs(at[0] - x) > _LEAST_GAP for x, _ in points):
            points = sorted([*points, at])
            self._held = points.index(at)
            self._change(points)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (index := self._held) is not None:
            points, (x, y) = list(self._curve.points), self._point(event)
            low = points[index - 1][0] + _LEAST_GAP if index else 0
            high = points[index + 1][0] - _LEAST_GAP if index + 1 < len(points) else 1
            points[index] = min(max(x, low), high) if low <= high else points[index][0], y
            self._change(points)

    def mouseReleaseEvent(self, _event: object) -> None:
        self._held = None
        self.update()

    def _point(self, event: QMouseEvent) -> Point:
        offset, plot = event.position() - self._plot.topLeft(), self._plot
        x, y = np.clip([offset.x() / plot.width(), 1 - offset.y() / plot.height()], 0, 1).round(4)
        return float(x), float(y)

    def _change(self, points: list[Point]) -> None:
        self._curve = Curve(tuple(points))
        self.update()
        self.changed.emit(self._curve)


class GradientBar(QWidget):
    stop_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._stops = [QColor(), QColor()]
        self.setFixedHeight(28)
        self.setToolTip(tip("Click an end to choose its colour."))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_colours(self, start: QColor, end: QColor) -> None:
        self._stops = [start, end]
        self.update()

    def paintEvent(self, _event: object) -> None:
        bar = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        ramp = QLinearGradient(bar.topLeft(), bar.topRight())
        ramp.setStops(list(enumerate(self._stops)))
        with QPainter(self) as painter:
            draw_box(painter, bar, None)
            painter.setBrush(ramp)
            painter.drawRoundedRect(bar, 5, 5)
            for x, colour in zip((4, bar.width() - 14), self._stops, strict=True):
                draw_box(painter, QRectF(x, 5, 12, 18), colour, pen(theme.MUTED, 2), 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.stop_clicked.emit(int(event.position().x() > self.width() / 2))
