"""Selections that fade: along a line, or away from a centre."""

from typing import ClassVar

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from photograft.editor.model.edits import node_types
from photograft.editor.model.workflows import selecting
from photograft.editor.painting import place
from photograft.editor.viewer.pen import Pen, draw_guide
from photograft.values import Point, Stroke

_SHORTEST_DRAG = 6
"""In pixels of the screen."""


class Gradient(Pen):
    name, title, key, place = "gradient", "Gradient mask", "G", 20
    icon = "M3 4H17M3 6.5H17M3 10H17M3 16H17"
    help = "Drag from where the next steps act fully to where they end."
    spread: ClassVar[str] = "linear"

    def hint(self) -> str:
        return self.scope_hint + self.help

    def path(self) -> list[Point]:
        return [self.events[0].position, self.events[-1].position]

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        if self.pixels_between(*stroke.points) < _SHORTEST_DRAG:
            return
        (start_x, start_y), (end_x, end_y) = self.on_photo(stroke).points
        ends = {"start_x": start_x, "start_y": start_y, "end_x": end_x, "end_y": end_y}
        settings = {**ends, "spread": self.spread, "on_photo": True}
        selecting.select_by(self.session, node_types.GRADIENT, self.name, settings)
        self.bench.use("move")  # It has handles for both ends.

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        if self.events:
            line = QLineF(*(place(point, rect) for point in self.path()))
            draw_guide(painter, lambda: self.draw_extent(painter, line))

    def draw_extent(self, painter: QPainter, line: QLineF) -> None:
        normal = line.normalVector().unitVector()
        across = QPointF(normal.dx(), normal.dy()) * (self.view.width() + self.view.height())
        ends = [QLineF(end - across, end + across) for end in (line.p1(), line.p2())]
        painter.drawLines([line, *ends] if line.length() else [line])


class Radial(Gradient):
    name, title, key, place, spread = "radial", "Radial mask", "Shift+G", 21, "radial"
    icon = "M3 10a7 7 0 1 0 14 0a7 7 0 1 0-14 0M7 10a3 3 0 1 0 6 0a3 3 0 1 0-6 0"
    help = "Drag from the centre to where the next steps end."

    def draw_extent(self, painter: QPainter, line: QLineF) -> None:
        painter.drawLine(line)
        painter.drawEllipse(line.p1(), line.length(), line.length())
