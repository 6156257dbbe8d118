"""Tools that draw a path: freehand, from corner to corner, or across a box."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from photograft.editor import theme
from photograft.editor.painting import draw_strokes, pen, place
from photograft.editor.viewer.view import PointerEvent, Tool
from photograft.values import Box, Point, Stroke

_DECIMALS = 5
_LIGHTEST_PRESSURE = 0.02


class PenHost(Protocol):
    """What a pen needs from the toolbox that owns it."""

    def may_draw(self) -> bool: ...

    def diameter(self) -> float: ...

    def ink(self) -> QColor: ...

    def pixels_between(self, a: Point, b: Point) -> float: ...

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool: ...

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None: ...


class Freehand(Tool):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, host: PenHost, erases: bool = False, closed: bool = False) -> None:
        self.host, self._erases, self._closed = host, erases, closed
        self._events: list[PointerEvent] = []

    def press(self, event: PointerEvent) -> bool:
        self._events = [event] if self.host.may_draw() else []
        return bool(self._events)

    def drag(self, event: PointerEvent) -> None:
        if self._events and self.host.pixels_between(event.position, self._events[-1].position) > 2:
            self._events.append(event)

    def release(self) -> None:
        if self._events:
            stroke, keys = self.stroke(), self._events[0].keys
            self.cancel()
            if not self._closed or (len(stroke.points) > 2 and np.ptp(stroke.points, axis=0).all()):
                self.host.take(stroke, keys)

    def cancel(self) -> None:
        self._events = []

    def stroke(self) -> Stroke:
        first = self._events[0]
        erases = self._erases or first.erases or self.host.subtracts(first.keys)
        pressures = [
            round(max(event.pressure, _LIGHTEST_PRESSURE), 3)
            for event in self._events
            if event.pressure is not None and not self._closed
        ]
        points = tuple((round(x, _DECIMALS), round(y, _DECIMALS)) for x, y in self.path())
        felt = len(pressures) == len(points)
        return Stroke(points, self.host.diameter(), tuple(pressures) if felt else (), erases)

    def path(self) -> list[Point]:
        return [event.position for event in self._events]

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        ink = self.host.ink()
        if self._events and ink.alpha():
            draw_strokes(painter, [self.stroke()], rect, ink)
        if self._events and self._closed:
            line = QPolygonF([place(point, rect) for point in self.path()])
            draw_guide(painter, lambda: painter.drawPolygon(line))
        if pointer and ink.alpha():
            radius = self.host.diameter() * math.hypot(rect.width(), rect.height()) / 2
            draw_guide(painter, lambda: painter.drawEllipse(pointer, radius, radius))


class Boxed(Freehand):
    """A rectangle, or the ellipse inside it."""

    def __init__(self, host: PenHost, is_round: bool) -> None:
        super().__init__(host, closed=True)
        self._is_round = is_round

    def path(self) -> list[Point]:
        box = Box(*self._events[0].position, *self._events[-1].position)
        turns = np.linspace(0, 2 * np.pi, 96, endpoint=False)
        ring = box.corners.mean(axis=0) + np.c_[np.cos(turns), np.sin(turns)] * box.size / 2
        return [(x, y) for x, y in (ring if self._is_round else box.corners).tolist()]


class Polygon(Freehand):
    """Each click is a corner. Clicking the first again, a double click or Enter closes it."""

    def __init__(self, host: PenHost) -> None:
        super().__init__(host, closed=True)

    def press(self, event: PointerEvent) -> bool:
        if not self._events:
            return super().press(event)
        if self.host.pixels_between(event.position, self._events[0].position) < 8:
            self.finish()
        else:
            super().drag(event)
        return True

    def drag(self, event: PointerEvent) -> None:
        if self._events:
            self._events[-1] = self._events[-1]._replace(position=event.position)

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
