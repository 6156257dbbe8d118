"""Selecting the colours or the tones that are like a picked one."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from photograft.editor.model.workflows import selecting
from photograft.editor.viewer.options import choice
from photograft.editor.viewer.pen import SHIFT, Pen
from photograft.editor.viewer.tool import Workbench
from photograft.values import Stroke


class Range(Pen):
    name, title, key, place = "range", "Range mask", "Shift+W", 22
    icon = "M2.5 15.5H5C8 15.5 7 4.5 10 4.5S12 15.5 15 15.5H17.5"
    help = "Click a colour or a tone. Shift-click narrows the present selection to it."

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.by = choice(["Colour", "Luminance"])

    def options(self) -> Sequence[QWidget]:
        return [self.by]

    def hint(self) -> str:
        return self.scope_hint + self.help

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        by_colour, narrows = self.by.currentText() == "Colour", bool(keys & SHIFT)
        selecting.select_range(self.controller, self.on_photo(stroke).points[0], by_colour, narrows)

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        pass
