"""Tools that draw a path: freehand, from corner to corner, or across a box."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from photograft.editor import theme
from photograft.editor.painting import draw_box, draw_strokes, pen, place, square
from photograft.editor.viewer.view import PointerEvent, Tool
from photograft.values import Box, Point, Stroke
from photograft.values.prompts import Prompt, PromptKind

_DECIMALS = 5
_LIGHTEST_PRESSURE = 0.02
_SLIP = 6
"""A click may move this many pixels."""
_CLICK_DIAMETER = 0.004


class PenHost(Protocol):
    """What a pen needs from the toolbox that owns it."""

    def may_draw(self) -> bool: ...

    def diameter(self) -> float: ...

    def ink(self) -> QColor: ...

    def show_hint(self, text: str) -> None: ...

    def pixels_between(self, a: Point, b: Point) -> float: ...

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool: ...

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None: ...


class Freehand(Tool):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, host: PenHost, erases: bool = False, closed: bool = False) -> None:
        self.host, self._erases, self._closed = host, erases, closed
        self._events: list[PointerEvent] = []

    @property
    def is_drawing(self) -> bool:
        return bool(self._events)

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


class Copier(Freehand):
    """A brush with a source, set by Alt-click. From the first stroke on, the two move together."""

    def __init__(self, host: PenHost) -> None:
        super().__init__(host)
        self._source: Point | None = None
        self.offset: Point | None = None

    def forget_source(self) -> None:
        self._source = self.offset = None

    def press(self, event: PointerEvent) -> bool:
        # Some window managers keep Alt-click for themselves, so Ctrl does the same.
        if event.keys & (Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier):
            self._source, self.offset = event.position, None
        elif self._source is None:
            self.host.show_hint("Alt-click or Ctrl-click where to copy from first.")
        elif super().press(event) and self.offset is None:
            self.offset = self._source[0] - event.position[0], self._source[1] - event.position[1]
        return True

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        super().draw(painter, rect, pointer)
        if self.offset and pointer:
            at = pointer + place(self.offset, rect) - rect.topLeft()
        elif self._source:
            at = place(self._source, rect)
        else:
            return
        arms = [QLineF(at - arm, at + arm) for arm in (QPointF(8, 0), QPointF(0, 8))]
        draw_guide(painter, lambda: painter.drawLines(arms))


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


class Prompter(Freehand):
    """Points at a thing: a click, or by a drag a box, a loose lasso or a scribble."""

    def __init__(self, host: PenHost, drag_kind: Callable[[], PromptKind]) -> None:
        super().__init__(host)
        self._drag_kind = drag_kind
        self.kind: PromptKind = "click"
        """Of the gesture under way, or else of the last."""

    def press(self, event: PointerEvent) -> bool:
        self.kind = "click"
        return super().press(event)

    def drag(self, event: PointerEvent) -> None:
        super().drag(event)
        if (
            self._events
            and self.host.pixels_between(event.position, self._events[0].position) > _SLIP
        ):
            self.kind = self._drag_kind()

    def path(self) -> list[Point]:
        points = super().path()
        return {"click": points[:1], "box": [points[0], points[-1]]}.get(self.kind, points)

    def stroke(self) -> Stroke:
        stroke = replace(super().stroke(), pressures=())
        return stroke if self.kind == "scribble" else replace(stroke, diameter=_CLICK_DIAMETER)

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        if self._events:
            stroke = self.stroke()
            draw_prompts(
                painter, [Prompt(self.kind, stroke.points, stroke.diameter, stroke.erases)], rect
            )


def draw_prompts(painter: QPainter, prompts: Iterable[Prompt], rect: QRectF) -> None:
    """Green for what was pointed at, and red for what was left out."""
    for prompt in prompts:
        colour, points = (
            theme.BAD if prompt.erases else theme.GOOD,
            [place(p, rect) for p in prompt.points],
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(colour, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if prompt.kind == "click":
            draw_box(painter, square(points[0], 5), colour, pen("white", 1.5), 5)
        elif prompt.kind == "box":
            painter.drawRect(QRectF(points[0], points[-1]))
        elif prompt.kind == "lasso":
            painter.drawPolygon(QPolygonF(points))
        else:
            draw_strokes(
                painter, [Stroke(prompt.points, prompt.diameter)], rect, theme.faded(colour, 0.6)
            )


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
