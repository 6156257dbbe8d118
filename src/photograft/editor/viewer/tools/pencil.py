"""Sketching a thing, to find it in one's photos."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from photograft.editor import theme
from photograft.editor.model.workflows.sketching import PENCIL_DIAMETER
from photograft.editor.painting import draw_strokes
from photograft.editor.viewer.pen import Pen
from photograft.values import Stroke


class Pencil(Pen):
    name, title, key, icon, place = "pencil", "Sketch", "K", "pencil", 50
    help = "Draw the outline of a thing to find it in your photos."

    def diameter(self) -> float:
        return PENCIL_DIAMETER

    def ink(self) -> QColor:
        return QColor("black")

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        """A mere click on a part selects that, unless it is a dot in a sketch under way."""
        sketching, shape = self.bench.sketching, self.view.frame.picture.shape
        waiting = sketching.part
        is_click = len(stroke.points) == 1 and not (waiting.sketch and not waiting.pick)
        if is_click and shape and (part := sketching.part_at(stroke.points[0], shape)):
            self.session.select(part)
            self.bench.use("move")
        else:
            sketching.draw(stroke)

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        part = self.bench.sketching.part
        if part.sketch and not part.pick and self.session.viewed is None:
            sketch = self.session.document.graph[part.sketch].setting("strokes")
            if not sketch.is_empty:
                painter.fillRect(rect, theme.faded("white", 0.45))
            draw_strokes(painter, sketch.strokes, rect, self.ink())
        super().draw(painter, rect, pointer)
