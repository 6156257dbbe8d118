"""A result at 100%, drawn from the whole photo as an export draws it."""

from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from photograft.editor import theme
from photograft.editor.model.display.pictures import USUAL_STYLE, Picture
from photograft.editor.model.display.results import Frame
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.session import Change
from photograft.editor.painting import CENTRE, draw_badge, draw_picture, draw_text, fitted
from photograft.errors import PhotograftError
from photograft.values import Box

_PAUSE = 0.1
"""Seconds before a photo is drawn, so that one that is only passed over costs nothing."""


class Loupe(QWidget):
    """It keeps its place from photo to photo, to compare the same spot in a series."""

    moved = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._queue = controller, controller.new_queue()
        self.path: Path | None = None
        self._frame, self._shows_before = Frame(), False
        self._centre, self._held = QPointF(0.5, 0.5), QPointF()
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        controller.session.subscribe(Change.DOCUMENT, self._render)

    def show_photo(self, path: Path | None, before: bool) -> None:
        if (path, before) != (self.path, self._shows_before):
            self._frame = self._frame if path == self.path else Frame()
            self.path, self._shows_before = path, before
            self._render()
            self._show(self._frame)

    @property
    def part(self) -> Box | None:
        """What it shows of the picture."""
        if not self._picture.shape:
            return None
        whole = self._picture_rect
        seen = (whole & QRectF(self.rect())).translated(-whole.topLeft())
        across, down = whole.width(), whole.height()
        return Box(
            seen.left() / across, seen.top() / down, seen.right() / across, seen.bottom() / down
        )

    def point_at(self, pointer: QPointF, room: QRectF) -> None:
        """Go to the place under the pointer, if that is on a thumbnail that fits in `room`."""
        if (shape := self._picture.shape) and (small := fitted(shape, room)).contains(pointer):
            at = pointer - small.topLeft()
            self._look_at(at.x() / small.width(), at.y() / small.height())

    @property
    def _picture(self) -> Picture:
        return Picture(self._frame.before) if self._shows_before else self._frame.picture

    @property
    def _picture_rect(self) -> QRectF:
        """On whole pixels of the screen, so that nothing is resampled."""
        ratio, (height, width) = self.devicePixelRatioF(), self._picture.shape or (1, 1)

        def start(length: int, room: float, centre: float) -> float:
            spare = room * ratio - length
            wanted = room * ratio / 2 - centre * length
            return round(spare / 2 if spare > 0 else min(max(wanted, spare), 0)) / ratio

        left = start(width, self.width(), self._centre.x())
        top = start(height, self.height(), self._centre.y())
        return QRectF(QPointF(left, top), QSizeF(width, height) / ratio)

    def _look_at(self, x: float, y: float) -> None:
        self._centre = QPointF(x, y)
        self.update()
        self.moved.emit()

    def _render(self) -> None:
        self._queue.cancel()
        if not (self.path and self.isVisible()):
            return
        controller, last = self._controller, self._frame
        snapshot = Snapshot(controller.session.document, controller.evaluator, self.path)
        compare = self._shows_before or bool(last.before)

        def draw(job: Job) -> Frame:
            job.pause(_PAUSE)
            try:
                if last.key == snapshot.frame_key(None, USUAL_STYLE, compare):
                    return last
                return snapshot.frame(None, None, job, compare=compare)
            except PhotograftError as error:
                return Frame(error=str(error))

        self._queue.submit(draw, self._show)

    def _show(self, frame: Frame) -> None:
        self._frame = frame
        self.update()
        self.moved.emit()

    def showEvent(self, _event: object) -> None:
        self._render()

    def hideEvent(self, _event: object) -> None:
        """A full-size picture is too large to keep unseen, and may be outdated when seen again."""
        self._queue.cancel()
        self._frame = Frame()

    def paintEvent(self, _event: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.DEEP))
            if self.path and self._picture.shape and not self._frame.error:
                draw_picture(painter, self._picture, self._picture_rect)
                state = "before, 100%" if self._shows_before else "100%"
                draw_badge(painter, QPointF(12, 20), f"{self.path.stem}  ·  {state}", theme.TEXT)
            else:
                waiting = "Drawing it at full size…" if self.path else "Click a result."
                text, room = self._frame.error or waiting, QRectF(self.rect())
                draw_text(painter, room, text, theme.MUTED, align=CENTRE)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        whole, by = self._picture_rect, event.position() - self._held
        self._held, middle = event.position(), QRectF(self.rect()).center() - whole.topLeft() - by
        self._look_at(middle.x() / whole.width(), middle.y() / whole.height())
