"""How wires are drawn: around nodes, and with the image's own path standing out."""

import zlib
from collections.abc import Sequence
from itertools import pairwise

from NodeGraphQt.constants import Z_VAL_PIPE
from NodeGraphQt.qgraphics.pipe import PipeItem
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from photograft.editor import theme
from photograft.editor.graph.items import PortDot
from photograft.editor.model.display.routes import Rectangle, route
from photograft.editor.painting import pen
from photograft.io.graphs.layout import WIDTH

_LANES, _LANE_WIDTH = 3, 3.5


def wire_path(
    start: QPointF, end: QPointF, nodes: Sequence[Rectangle], lane: int = 0
) -> QPainterPath:
    """A smooth line that leaves and arrives level."""
    near = end.x() - start.x() < WIDTH
    offset = lane % _LANES * _LANE_WIDTH
    points = route((start.x(), start.y()), (end.x(), end.y()), () if near else nodes, offset)
    path = QPainterPath(start)
    for (x0, y0), (x1, y1) in pairwise(points):
        pull = (x1 - x0) / 2 if x1 > x0 else WIDTH / 2
        path.cubicTo(x0 + pull, y0, x1 - pull, y1, x1, y1)
    return path


def _screen_pen(colour: QColor | str, width: float) -> QPen:
    """One whose width does not shrink with the zoom."""
    made = pen(colour, width)
    made.setCosmetic(True)
    return made


class Wire(PipeItem):  # type: ignore[misc]
    def __init__(self, source: PortDot, target: PortDot, nodes: Sequence[Rectangle]) -> None:
        """`nodes` are what it avoids. The canvas keeps that list up to date."""
        super().__init__()
        self.setCacheMode(QGraphicsItem.CacheMode.NoCache)
        self._nodes, self._is_hovered, self._is_main = nodes, False, False
        self.setPen(pen(source.tint, 10))  # What the mouse can hit.
        self.set_connections(source, target)

    def set_main(self, is_main: bool) -> None:
        """Whether it carries the image on its way to the result."""
        self._is_main = is_main
        self.setZValue(Z_VAL_PIPE + is_main / 2)

    def draw_path(self, *_: object) -> None:
        source, target = self.output_port, self.input_port
        lane = zlib.crc32(str(source.socket).encode(errors="replace"))
        self.setPath(wire_path(source.centre, target.centre, self._nodes, lane))

    def paint(self, painter: QPainter, *_: object) -> None:
        tint, ends = self.output_port.tint, (self.input_port, self.output_port)
        if self.isSelected():
            painter.setPen(_screen_pen(theme.TEXT, 3))
        elif self._is_main:
            painter.setPen(_screen_pen(tint, 3.5))
        elif self._is_hovered or any(dot.node.isSelected() for dot in ends):
            painter.setPen(_screen_pen(tint, 2))
        else:
            painter.setPen(_screen_pen(theme.faded(tint, 0.55), 1.1))
        painter.drawPath(self.path())

    def _draw_direction_pointer(self) -> None:
        self._dir_pointer.setVisible(False)

    def hoverEnterEvent(self, _event: object) -> None:
        self._is_hovered = True
        self.update()

    def hoverLeaveEvent(self, _event: object) -> None:
        self._is_hovered = False
        self.update()

    def set_pipe_styling(self, *_: object, **__: object) -> None:
        """`paint` chooses the pen."""


class Trace(QGraphicsPathItem):
    """A dashed wire that cannot be picked up: to a folded learner, or to a group's own port."""

    def __init__(self, path: QPainterPath, tint: QColor) -> None:
        super().__init__(path)
        line = _screen_pen(theme.faded(tint, 0.7), 1.2)
        line.setStyle(Qt.PenStyle.DashLine)
        self.setPen(line)
        self.setZValue(Z_VAL_PIPE)
