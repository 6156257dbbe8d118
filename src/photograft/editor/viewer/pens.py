"""Tools that draw a path: freehand, from corner to corner, or across a box."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from photograft.editor import theme
from photograft.editor.painting import draw_strokes, pen, place
from photograft.editor.viewer.view import Tool, Touch
from photograft.values import Box, Point, Stroke

_DECIMALS = 5
_LIGHTEST_PRESSURE = 0.02


class Desk(Protocol):
    """What a pen draws on."""

    def may_draw(self) -> bool: ...

    def diameter(self) -> float: ...

    def ink(self) -> QColor: ...

    def pixels_between(self, a: Point, b: Point) -> float: ...

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool: ...

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None: ...


class Freehand(Tool):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, desk: Desk, erases: bool = False, closed: bool = False) -> None:
        self.desk, self._erases, self._closed = desk, erases, closed
        self._touches: list[Touch] = []

    def press(self, touch: Touch) -> bool:
        self._touches = [touch] if self.desk.may_draw() else []
        return bool(self._touches)

    def drag(self, touch: Touch) -> None:
        if (
            self._touches
            and self.desk.pixels_between(touch.position, self._touches[-1].position) > 2
        ):
            self._touches.append(touch)

    def release(self) -> None:
        if self._touches:
            stroke, keys = self.stroke(), self._touches[0].keys
            self.cancel()
            if not self._closed or (len(stroke.points) > 2 and np.ptp(stroke.points, axis=0).all()):
                self.desk.take(stroke, keys)

    def cancel(self) -> None:
        self._touches = []

    def stroke(self) -> Stroke:
        first = self._touches[0]
        erases = self._erases or first.erases or self.desk.subtracts(first.keys)
        pressures = [
            round(max(touch.pressure, _LIGHTEST_PRESSURE), 3)
            for touch in self._touches
            if touch.pressure is not None and not self._closed
        ]
        points = tuple((round(x, _DECIMALS), round(y, _DECIMALS)) for x, y in self.path())
        felt = len(pressures) == len(points)
        return Stroke(points, self.desk.diameter(), tuple(pressures) if felt else (), erases)

    def path(self) -> list[Point]:
        return [touch.position for touch in self._touches]

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        ink = self.desk.ink()
        if self._touches and ink.alpha():
            draw_strokes(painter, [self.stroke()], rect, ink)
        if self._touches and self._closed:
            line = QPolygonF([place(point, rect) for point in self.path()])
            draw_guide(painter, lambda: painter.drawPolygon(line))
        if pointer and ink.alpha():
            radius = self.desk.diameter() * math.hypot(rect.width(), rect.height()) / 2
            draw_guide(painter, lambda: painter.drawEllipse(pointer, radius, radius))


class Boxed(Freehand):
    """A rectangle, or the ellipse inside it."""

    def __init__(self, desk: Desk, is_round: bool) -> None:
        super().__init__(desk, closed=True)
        self._is_round = is_round

    def path(self) -> list[Point]:
        box = Box(*self._touches[0].position, *self._touches[-1].position)
        turns = np.linspace(0, 2 * np.pi, 96, endpoint=False)
        ring = box.corners.mean(axis=0) + np.c_[np.cos(turns), np.sin(turns)] * box.size / 2
        return [(x, y) for x, y in (ring if self._is_round else box.corners).tolist()]


class Polygon(Freehand):
    """Each click is a corner. Clicking the first again, a double click or Enter closes it."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, closed=True)

    def press(self, touch: Touch) -> bool:
        if not self._touches:
            return super().press(touch)
        if self.desk.pixels_between(touch.position, self._touches[0].position) < 8:
            self.finish()
        else:
            super().drag(touch)
        return True

    def drag(self, touch: Touch) -> None:
        if self._touches:
            self._touches[-1] = self._touches[-1]._replace(position=touch.position)

    def release(self) -> None:
        pass

    def finish(self) -> None:
        super().release()

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        corners = [place(point, rect) for point in self.path()]
        line = QPolygonF([*corners, *([pointer] if pointer else [])])
        draw_guide(painter, lambda: painter.drawPolyline(line))
        if corners:
            draw_guide(painter, lambda: painter.drawEllipse(corners[0], 5, 5))


def draw_guide(painter: QPainter, draw: Callable[[], object]) -> None:
    """A thin line that shows on any picture."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for line in (pen(theme.faded("black", 0.55), 3), pen("white", 1.2)):
        painter.setPen(line)
        draw()
