"""The crop frame, with handles on its edges and corners."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from photograft.editor import theme
from photograft.editor.model.display import crop_frame
from photograft.editor.model.edits.building import same_frame
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.workflows import cropping
from photograft.editor.painting import draw_box, pen, place, square
from photograft.editor.viewer.pens import draw_guide
from photograft.editor.viewer.view import PictureView, PointerEvent, Tool
from photograft.values import Box, Point

RATIOS = {
    "Free": None,
    "As the photo": 0.0,
    **{
        f"{a}:{b}": a / b
        for a, b in ((1, 1), (3, 2), (2, 3), (4, 3), (5, 4), (4, 5), (16, 9), (9, 16))
    },
}
_REACH = 16


class CropTool(Tool):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(
        self, view: PictureView, controller: Controller, done: Callable[[], object]
    ) -> None:
        self._view, self._controller, self._done = view, controller, done
        self._ratio: float | None = None
        self._moved: Callable[[Point], Box] | None = None
        self._dragged: Box | None = None

    @property
    def box(self) -> Box:
        return self._dragged or cropping.frame(self._controller)

    def set_ratio(self, name: str) -> None:
        self._ratio = RATIOS[name]
        if self._is_ready and (ratio := self._relative_ratio):
            cropping.crop(self._controller.session, crop_frame.with_ratio(self.box, ratio))

    def press(self, event: PointerEvent) -> bool:
        if not self._is_ready:
            return False
        box, rect, (x, y) = self.box, self._view.picture_rect, event.position

        def gap(grip: crop_frame.Grip) -> float:
            return (
                place(crop_frame.grip_position(box, grip), rect) - place((x, y), rect)
            ).manhattanLength()

        grip = min(crop_frame.GRIPS, key=gap)
        if gap(grip) < _REACH:
            self._moved = partial(crop_frame.resized, box, grip, ratio=self._relative_ratio)
        elif box != Box() and box.left < x < box.right and box.top < y < box.bottom:
            self._moved = lambda to: crop_frame.shifted(box, (to[0] - x, to[1] - y))
        else:
            corner = np.clip((x, y), 0, 1).tolist()
            self._moved = partial(
                crop_frame.resized, Box(*corner, *corner), (1, 1), ratio=self._relative_ratio
            )
        return True

    def drag(self, event: PointerEvent) -> None:
        if self._moved:
            self._dragged = self._moved(event.position)

    def release(self) -> None:
        if self._dragged:
            cropping.crop(self._controller.session, self._dragged)
        self.cancel()

    def nudge(self, by: Point) -> None:
        if self._is_ready and self.box != Box():
            cropping.crop(self._controller.session, crop_frame.shifted(self.box, by))

    def finish(self) -> None:
        self._done()

    def cancel(self) -> None:
        self._moved = self._dragged = None

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        if not self._is_ready:
            return
        box = self.box
        kept = QRectF(place((box.left, box.top), rect), place((box.right, box.bottom), rect))
        outside = QPainterPath()
        outside.addRect(rect)
        outside.addRect(kept)
        painter.fillPath(outside, theme.faded("black", 0.6))
        painter.setPen(pen(theme.faded("white", 0.35)))
        for third in (1 / 3, 2 / 3):
            painter.drawLine(place((third, 0), kept), place((third, 1), kept))
            painter.drawLine(place((0, third), kept), place((1, third), kept))
        draw_guide(painter, lambda: painter.drawRect(kept))
        for grip in crop_frame.GRIPS:
            handle = square(place(crop_frame.grip_position(box, grip), rect), 4.5)
            draw_box(painter, handle, "white", pen(theme.faded("black", 0.7)), 1)

    @property
    def _is_ready(self) -> bool:
        """Whether the viewer shows the picture that the frame lies on."""
        session, shown = self._controller.session, self._view.frame.source
        wanted = cropping.uncropped(session) or session.document.graph.output
        if not (shown and wanted and shown.node in session.document.flat.nodes):
            return False
        return same_frame(session.document, shown, wanted)

    @property
    def _relative_ratio(self) -> float | None:
        height, width = self._view.frame.picture.shape or (1, 1)
        return None if self._ratio is None else self._ratio * height / width or 1
