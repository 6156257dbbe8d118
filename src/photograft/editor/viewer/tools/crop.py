"""The crop frame, with handles on its edges and corners, and the angle of the picture under it."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPainterPath
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from photograft.editor import theme
from photograft.editor.inspector.fields import Slider
from photograft.editor.model.display import crop_frame
from photograft.editor.model.edits.building import same_frame
from photograft.editor.model.workflows import cropping
from photograft.editor.painting import draw_box, pen, place, square
from photograft.editor.viewer.options import choice
from photograft.editor.viewer.pen import draw_guide
from photograft.editor.viewer.tool import Tool, Workbench
from photograft.editor.viewer.view import PointerEvent
from photograft.editor.widgets import action, holding, label, row, tool_button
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
_SLIDER_DEGREES, _STEPS_A_DEGREE = 10, 20


class Crop(Tool):
    name, title, key, icon, place = "crop", "Crop and straighten", "C", "crop", 1
    help = "Drag the frame. Ctrl-drag along the horizon levels it. Return finishes."
    cursor, retouches = Qt.CursorShape.CrossCursor, True

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.ratio = choice(RATIOS)
        self.ratio.textActivated.connect(self.set_ratio)
        self.angle = QDoubleSpinBox(minimum=-45, maximum=45, singleStep=0.1, suffix="°")
        self.angle.setKeyboardTracking(False)
        self.angle.valueChanged.connect(partial(cropping.straighten, self.session))
        self.slider = Slider(2 * _SLIDER_DEGREES * _STEPS_A_DEGREE)
        self.slider.setFixedWidth(90)
        self.slider.valueChanged.connect(self._slid)
        self.level = action(self.angle, "Line", bench.refresh, hint="Lay a line on the horizon")
        self.level.setCheckable(True)
        automatic = partial(cropping.level, self.controller)
        self.auto = action(self.angle, "Auto", automatic, hint="Level by the photo's own lines")
        buttons = map(tool_button, (self.level, self.auto))
        self._turning = holding(row(label("Angle", "muted"), self.slider, self.angle, *buttons))
        self._line: list[Point] = []
        """The ends of a line that is being laid on the horizon."""
        self._ratio: float | None = None
        self._moved: Callable[[Point], Box] | None = None
        self._dragged: Box | None = None

    @property
    def box(self) -> Box:
        return self._dragged or cropping.frame(self.controller)

    def options(self) -> Sequence[QWidget]:
        return [self.ratio, self._turning]

    def hint(self) -> str:
        if self.level.isChecked():
            return "Drag along something that should be level or upright."
        return self.scope_hint + self.help

    def begin(self) -> None:
        self.session.view(cropping.uncropped(self.session))

    def end(self) -> None:
        self.level.setChecked(False)
        self.session.view(self.session.pinned)

    def photo_changed(self) -> None:
        if self.view.tool is self:
            self.finish()

    def refresh(self) -> None:
        degrees = cropping.angle(self.controller)
        with QSignalBlocker(self.angle), QSignalBlocker(self.slider):
            if self.angle.value() != round(degrees, 2):  # Or what is being typed would be lost.
                self.angle.setValue(degrees)
            self.slider.setValue(round((degrees + _SLIDER_DEGREES) * _STEPS_A_DEGREE))

    def set_ratio(self, name: str) -> None:
        self._ratio = RATIOS[name]
        if self._is_ready and (ratio := self._relative_ratio):
            cropping.crop(self.session, crop_frame.with_ratio(self.box, ratio))

    def press(self, event: PointerEvent) -> bool:
        if not self._is_ready:
            return False
        if self.level.isChecked() or event.keys & Qt.KeyboardModifier.ControlModifier:
            self._line = [event.position] * 2
            return True
        box, rect, (x, y) = self.box, self.view.picture_rect, event.position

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
        if self._line:
            self._line[1] = event.position
        elif self._moved:
            self._dragged = self._moved(event.position)

    def release(self) -> None:
        if self._dragged:
            cropping.crop(self.session, self._dragged)
        elif self._line:
            self._level_by(QLineF(*(place(end, self.view.picture_rect) for end in self._line)))
        self.cancel()

    def nudge(self, by: Point) -> None:
        if self._is_ready and self.box != Box():
            cropping.crop(self.session, crop_frame.shifted(self.box, by))

    def finish(self) -> None:
        self.bench.use("move")

    def cancel(self) -> None:
        self._moved, self._dragged, self._line = None, None, []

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
        if self._line:
            line = QLineF(*(place(end, rect) for end in self._line))
            draw_guide(painter, lambda: painter.drawLine(line))

    def _slid(self, step: int) -> None:
        gesture = self.slider if self.slider.isSliderDown() else None
        cropping.straighten(
            self.session, round(step / _STEPS_A_DEGREE - _SLIDER_DEGREES, 2), gesture
        )

    def _level_by(self, line: QLineF) -> None:
        """Turn the picture so that a line is level or upright, whichever is nearer."""
        if line.length() > _REACH:
            tilt = (math.degrees(math.atan2(line.dy(), line.dx())) + 45) % 90 - 45
            self.level.setChecked(False)
            cropping.straighten(self.session, round(cropping.angle(self.controller) - tilt, 2))

    @property
    def _is_ready(self) -> bool:
        """Whether the viewer shows the picture that the frame lies on."""
        session, shown = self.session, self.view.frame.source
        wanted = cropping.uncropped(session) or session.document.graph.output
        if not (shown and wanted and shown.node in session.document.flat.nodes):
            return False
        return same_frame(session.document, shown, wanted)

    @property
    def _relative_ratio(self) -> float | None:
        height, width = self.view.frame.picture.shape or (1, 1)
        return None if self._ratio is None else self._ratio * height / width or 1
