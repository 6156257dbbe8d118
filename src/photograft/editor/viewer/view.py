"""The picture: zoomed, panned, and wiped against the original."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QSinglePointEvent,
    QTabletEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from photograft.editor import theme
from photograft.editor.keys import take_keys
from photograft.editor.model.display.results import Frame
from photograft.editor.painting import (
    CENTRE,
    draw_badge,
    draw_box,
    draw_layer,
    draw_picture,
    fitted,
    pen,
    place,
    square,
)
from photograft.values import Box, Point

_MARGIN = 14
_ZOOM_LIMITS = 0.25, 200
_ARROWS: dict[int, Point] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class PointerEvent(NamedTuple):
    """The mouse or the pen on the picture."""

    position: Point
    pressure: float | None
    """None for a mouse."""
    keys: Qt.KeyboardModifier
    erases: bool
    """Whether it is the pen's other end."""


class Pointer:
    """What the pointer does on the picture. This one does nothing, so that dragging pans."""

    cursor = Qt.CursorShape.OpenHandCursor
    moves_landmarks = False

    @property
    def is_drawing(self) -> bool:
        """Whether a shape has been begun and not finished."""
        return False

    def press(self, event: PointerEvent) -> bool:
        """Whether the tool takes this drag."""
        return False

    def drag(self, event: PointerEvent) -> None: ...

    def release(self) -> None: ...

    def finish(self) -> None:
        """A double click, or Enter."""

    def cancel(self) -> None: ...

    def nudge(self, by: Point) -> None:
        """An arrow key, as a move on the picture."""

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None: ...


class PictureView(QWidget):
    hovered: Any = Signal(object)
    """A position on the picture, or None."""
    zoomed = Signal()
    escaped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.frame, self.tool = Frame(), Pointer()
        self.wipe: float | None = None
        """How much of the view, from its left edge, shows the original."""
        self.underlay: Callable[[QPainter, QRectF], None] = lambda *_: None
        """Draws between the picture and the tool."""
        self.full_width: int | None = None
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self._wants_real_pixels = self._space_is_down = False
        self._holding = ""
        self._held_back: Frame | None = None
        self._pointer: QPointF | None = None
        self.setMouseTracking(True)
        self.setTabletTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(280, 120)

    @property
    def picture_rect(self) -> QRectF:
        room = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        size = fitted(self.frame.picture.shape or (3, 4), room).size() * self._zoom
        offset = QPointF(self._centre.x() * size.width(), self._centre.y() * size.height())
        return QRectF(room.center() - offset, size)

    @property
    def magnification(self) -> float | None:
        """Screen pixels for each of the photo's, once the photo's full size is known."""
        width = self.picture_rect.width() * self.devicePixelRatioF()
        return width / self.full_width if self.full_width else None

    def position_of(self, point: QPointF) -> Point:
        rect = self.picture_rect
        return (point.x() - rect.x()) / rect.width(), (point.y() - rect.y()) / rect.height()

    def show_frame(self, frame: Frame) -> None:
        """One that is framed otherwise waits for the stroke under way, or it would bend that."""
        is_reframed = not frame.is_pending and frame.photo_map != self.frame.photo_map
        if is_reframed and self.tool.is_drawing:
            self._held_back = frame
            return
        self.frame, self._held_back = frame, None
        self.setCursor(Qt.CursorShape.BusyCursor if frame.is_pending else self.tool.cursor)
        if frame.is_full_size and frame.picture.shape:
            self.full_width = frame.picture.shape[1]
            if self._wants_real_pixels:
                self.zoom_to_real_pixels()
        self.zoomed.emit()
        self._report_pointer()

    def _catch_up(self) -> None:
        if self._held_back:
            self.show_frame(self._held_back)
        self.update()

    def _report_pointer(self) -> None:
        at = self._pointer
        self.hovered.emit(self.position_of(at) if at and self.picture_rect.contains(at) else None)
        self.update()

    def set_tool(self, tool: Pointer) -> None:
        self.tool.cancel()
        self.tool = tool
        self.setCursor(tool.cursor)
        self._catch_up()

    def zoom_to_fit(self) -> None:
        self._centre = QPointF(0.5, 0.5)
        self.zoom_by(1 / self._zoom)

    def zoom_to(self, box: Box) -> None:
        """Fill most of the view with a part of the picture."""
        rect, (width, height) = self.picture_rect, np.maximum(box.size, 0.01) * 1.4
        room = min(self.width() / (width * rect.width()), self.height() / (height * rect.height()))
        self.zoom_by(max(float(room), 1 / self._zoom))
        self._centre = QPointF(*box.corners.mean(axis=0).tolist())
        self.update()

    def zoom_to_real_pixels(self) -> None:
        if self.magnification:
            self.zoom_by(1 / self.magnification, limited=False)
        self._wants_real_pixels = not self.magnification

    def zoom_by(self, factor: float, around: QPointF | None = None, limited: bool = True) -> None:
        around = around or QRectF(self.rect()).center()
        fixed, zoom = QPointF(*self.position_of(around)), self._zoom * factor
        self._zoom = min(max(zoom, _ZOOM_LIMITS[0]), _ZOOM_LIMITS[1]) if limited else zoom
        self._pan(fixed - QPointF(*self.position_of(around)))
        self._wants_real_pixels = False
        self.zoomed.emit()

    def _pan(self, by: QPointF) -> None:
        centre = self._centre + by
        self._centre = QPointF(min(max(centre.x(), 0), 1), min(max(centre.y(), 0), 1))
        self.update()

    def paintEvent(self, _event: object) -> None:
        frame, rect = self.frame, self.picture_rect
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.DEEP))
            if frame.picture.shape:
                has_landmarks = any(marker.points is not None for marker in frame.picture.markers)
                if has_landmarks and self.tool.moves_landmarks:  # Tints would hide the face.
                    draw_picture(painter, replace(frame.picture, overlay=()), rect)
                else:
                    draw_picture(painter, frame.picture, rect)
                    self._draw_markers(painter, rect)
                self._draw_wipe(painter, rect)
                self.underlay(painter, rect)
                self.tool.draw(painter, rect, self._pointer)
            if frame.error:
                self._draw_message(painter, frame.error)
            elif frame.caption:
                draw_badge(painter, QPointF(12, 20), frame.caption, theme.TEXT)

    def _draw_markers(self, painter: QPainter, rect: QRectF) -> None:
        taken: list[QRectF] = []
        for marker in self.frame.picture.markers:
            colour = QColor(*marker.colour)
            at = place(marker.centre, rect)
            room = QRectF(at.x() - 40, at.y() - 9, 80, 18)
            # Names would hide a face. The readout tells them.
            if marker.points is None and not any(room.intersects(other) for other in taken):
                taken.append(draw_badge(painter, at, marker.name, colour, 0.5))

    def _draw_wipe(self, painter: QPainter, rect: QRectF) -> None:
        if self.wipe is None or not (before := self.frame.before):
            return
        x, visible = self.wipe * self.width(), rect & QRectF(self.rect())
        painter.setClipRect(QRectF(0, 0, x, self.height()))
        painter.fillRect(rect, QColor(theme.DEEP))
        draw_layer(painter, before, fitted(before[0].shape[:2], rect))
        painter.setClipping(False)
        painter.setPen(pen("white", 1.5))
        painter.drawLine(QPointF(x, visible.top()), QPointF(x, visible.bottom()))
        draw_box(painter, square(QPointF(x, visible.center().y()), 7), "white", radius=7)
        draw_badge(painter, QPointF(x - 8, visible.bottom() - 18), "Before", theme.TEXT, 1)
        draw_badge(painter, QPointF(x + 8, visible.bottom() - 18), "After", theme.TEXT)

    def _draw_message(self, painter: QPainter, text: str) -> None:
        flags = int(CENTRE) | int(Qt.TextFlag.TextWordWrap)
        room = QRectF(0, 0, min(self.width() - 80, 520), self.height())
        room.moveCenter(QRectF(self.rect()).center())
        painter.setFont(theme.font(13))
        box = painter.boundingRect(room, flags, text).adjusted(-18, -14, 18, 14)
        draw_box(painter, box, theme.faded(theme.PANEL, 0.94), pen(theme.LINE), 8)
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(room, flags, text)

    def mousePressEvent(self, event: QSinglePointEvent) -> None:
        self._pointer, left = event.position(), event.button() == Qt.MouseButton.LeftButton
        if self._holding or self.frame.is_pending or not self.frame.picture.shape:
            return
        if left and self.wipe is not None and abs(self.wipe * self.width() - self._pointer.x()) < 9:
            self._holding = "wipe"
        elif left and not self._space_is_down and self.tool.press(self._pointer_event(event)):
            self._holding = "tool"
        else:
            self._holding = "picture"
        self.update()

    def mouseMoveEvent(self, event: QSinglePointEvent) -> None:
        last, self._pointer = self._pointer or event.position(), event.position()
        position = self.position_of(self._pointer)
        take_keys(self)
        if self._holding == "wipe":
            self.wipe = min(max(self._pointer.x() / self.width(), 0.01), 0.99)
        elif self._holding == "tool":
            self.tool.drag(self._pointer_event(event))
        elif self._holding == "picture":
            self._pan(QPointF(*self.position_of(last)) - QPointF(*position))
        self._report_pointer()

    def mouseReleaseEvent(self, event: QSinglePointEvent) -> None:
        if event.buttons() == Qt.MouseButton.NoButton:
            held, self._holding = self._holding, ""
            if held == "tool":
                self.tool.release()
            self._catch_up()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        self.tool.finish()

    def tabletEvent(self, event: QTabletEvent) -> None:
        """Taken as it is, since the mouse event that Qt would make of it has no pressure."""
        if event.type() == QEvent.Type.TabletPress:
            self.setFocus()
            self.mousePressEvent(event)
        elif event.type() == QEvent.Type.TabletRelease:
            self.mouseReleaseEvent(event)
        else:
            self.mouseMoveEvent(event)
        event.accept()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(math.exp(event.angleDelta().y() / 600), event.position())

    def leaveEvent(self, _event: object) -> None:
        self._pointer = None
        self._report_pointer()

    def resizeEvent(self, _event: object) -> None:
        self.zoomed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._space_is_down = True
        elif event.key() == Qt.Key.Key_Escape:
            if not (self._holding or self.tool.is_drawing):
                self.escaped.emit()
            self.tool.cancel()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.tool.finish()
        elif direction := _ARROWS.get(event.key()):
            pixels = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            size = self.picture_rect.size()
            self.tool.nudge(
                (pixels * direction[0] / size.width(), pixels * direction[1] / size.height())
            )
        self._catch_up()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._space_is_down &= event.key() != Qt.Key.Key_Space

    def focusOutEvent(self, _event: object) -> None:
        self._space_is_down = False

    def _pointer_event(self, event: QSinglePointEvent) -> PointerEvent:
        pressure = event.pressure() if isinstance(event, QTabletEvent) else None
        erases = event.pointerType() == event.pointingDevice().PointerType.Eraser
        return PointerEvent(self.position_of(event.position()), pressure, event.modifiers(), erases)
