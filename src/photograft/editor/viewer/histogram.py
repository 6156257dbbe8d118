"""The tones of what the viewer shows."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF
from PySide6.QtWidgets import QWidget

from photograft.editor import theme
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.session import Change
from photograft.editor.painting import draw_box, place


class Histogram(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._previews = controller.previews
        self.setFixedHeight(84)
        controller.session.subscribe(Change.FRAME, self.update)

    def paintEvent(self, _event: object) -> None:
        heights, box = self._previews.frame.histogram, QRectF(self.rect()).adjusted(12, 2, -12, -6)
        with QPainter(self) as painter:
            draw_box(painter, box, theme.DEEP)
            if heights is None:
                return
            plot = box.adjusted(4, 6, -4, -3)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Plus)
            painter.setPen(Qt.PenStyle.NoPen)
            for bins, colour in zip(
                heights.tolist(), ("#6a1c1c", "#1c5c2c", "#1c2c70"), strict=True
            ):
                tops = [place((i / (len(bins) - 1), 1 - h), plot) for i, h in enumerate(bins)]
                painter.setBrush(QColor(colour))
                painter.drawPolygon(QPolygonF([plot.bottomLeft(), *tops, plot.bottomRight()]))
