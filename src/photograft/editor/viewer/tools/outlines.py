"""Selecting what an outline encloses: freehand, from corner to corner, or across a box."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF
from PySide6.QtWidgets import QWidget

from photograft.editor import theme
from photograft.editor.model.state.ports import OUTLINE
from photograft.editor.model.workflows.sketching import LASSO_DIAMETER, PENCIL_DIAMETER
from photograft.editor.painting import draw_strokes, place
from photograft.editor.viewer.marking import MarkingTool
from photograft.editor.viewer.options import choice
from photograft.editor.viewer.pen import ALT, SHIFT, draw_guide
from photograft.editor.viewer.tool import Workbench
from photograft.editor.viewer.view import PointerEvent
from photograft.engine.graph import Socket
from photograft.values import Box, Point, Stroke, Strokes


class Lasso(MarkingTool):
    name, title, key, icon, place = "lasso", "Lasso", "L", "lasso", 12
    help, kind = "Shift adds, Alt subtracts.", "outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.mode = choice(["add", "subtract", "replace"])

    @property
    def _outlines_part(self) -> bool:
        """Whether it traces the thing to cut out for a part of a composite."""
        target, blend = self.target, self.bench.sketching.part.blend
        return bool(
            target and target.target and target.target.node == blend and target.port.role == OUTLINE
        )

    def options(self) -> Sequence[QWidget]:
        return [] if self._outlines_part else [self.mode]

    def hint(self) -> str:
        tracing = "Trace the object's outline, roughly: the thick line should cover its edge."
        return tracing if self._outlines_part else super().hint()

    def picture(self) -> Socket | None:
        return Socket(self.bench.sketching.part.pick) if self._outlines_part else super().picture()

    def diameter(self) -> float:
        return LASSO_DIAMETER if self._outlines_part else PENCIL_DIAMETER

    def ink(self) -> QColor:
        return theme.faded(theme.ACCENT, 0.45 * self._outlines_part)

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool:
        return bool(keys & ALT) or (self.mode.currentText() == "subtract" and not keys & SHIFT)

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        if len(stroke.points) < 3 or not np.ptp(stroke.points, axis=0).all():
            return
        stroke = replace(stroke, pressures=())
        if self._outlines_part:
            self.bench.sketching.outline(replace(stroke, erases=False))
            self.bench.use("move")
        else:
            self.mark(stroke, replaces=self.mode.currentText() == "replace" and not keys)

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        if isinstance(earlier := self.setting, Strokes):
            draw_strokes(painter, earlier.strokes, rect, self.ink())
        super().draw(painter, rect, pointer)
        if self.events:
            self.draw_outline(painter, [place(point, rect) for point in self.path()], pointer)

    def draw_outline(
        self, painter: QPainter, points: list[QPointF], pointer: QPointF | None
    ) -> None:
        draw_guide(painter, lambda: painter.drawPolygon(QPolygonF(points)))


class Polygon(Lasso):
    """Each click is a corner. Clicking the first again, a double click or Enter closes it."""

    name, title, key, icon, place = "polygon", "Polygon", "P", "polygon", 13
    help = "Click the corners; double-click to close."

    def press(self, event: PointerEvent) -> bool:
        if not self.events:
            return super().press(event)
        if self.pixels_between(event.position, self.events[0].position) < 8:
            self.finish()
        else:
            super().drag(event)
        return True

    def drag(self, event: PointerEvent) -> None:
        if self.events:
            self.events[-1] = self.events[-1]._replace(position=event.position)

    def release(self) -> None:
        pass

    def finish(self) -> None:
        super().release()

    def draw_outline(
        self, painter: QPainter, points: list[QPointF], pointer: QPointF | None
    ) -> None:
        line = QPolygonF([*points, *([pointer] if pointer else [])])
        draw_guide(painter, lambda: painter.drawPolyline(line))
        draw_guide(painter, lambda: painter.drawEllipse(points[0], 5, 5))


class Rectangle(Lasso):
    name, title, key, icon, place = "rectangle", "Rectangle", "M", "rectangle", 14

    def path(self) -> list[Point]:
        corners = Box(*self.events[0].position, *self.events[-1].position).corners
        return [(x, y) for x, y in corners.tolist()]


class Ellipse(Lasso):
    name, title, key, icon, place = "ellipse", "Ellipse", "O", "ellipse", 15

    def path(self) -> list[Point]:
        box = Box(*self.events[0].position, *self.events[-1].position)
        turns = np.linspace(0, 2 * np.pi, 256, endpoint=False)
        ring = box.corners.mean(axis=0) + np.c_[np.cos(turns), np.sin(turns)] * box.size / 2
        return [(x, y) for x, y in ring.tolist()]
