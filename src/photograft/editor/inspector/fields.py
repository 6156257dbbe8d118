"""A widget for each type of setting. It shows a value, and tells when the user changes it."""

import json
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QColorDialog,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPushButton,
    QSlider,
    QStyle,
    QWidget,
)

from photograft.editor.inspector.curve import CurveEditor
from photograft.editor.model.display.pictures import caption_of
from photograft.editor.model.display.wording import choice_title
from photograft.editor.model.state.ports import LABEL_NAMES
from photograft.editor.widgets import action, button, label, menu_text, row
from photograft.engine.ports import Length, Port, to_json
from photograft.values import Colour, Curve, Labels, Mask, Match, Matches, Strokes
from photograft.values.prompts import Prompts

_SLIDER_STEPS = 1000


class Field(QWidget):
    """It sits beside the setting's name. A wide part, if it has one, goes `below`."""

    edited: Any = Signal(object, object)
    """The value, and the gesture that it is a part of, or None."""

    def __init__(self, port: Port) -> None:
        super().__init__()
        self.port = port
        self.below: QWidget | None = None
        self._gesture = object()

    def show_value(self, value: Any) -> None:
        raise NotImplementedError

    def _begin_gesture(self) -> None:
        self._gesture = object()

    def _dragged(self, value: Any) -> None:
        self.edited.emit(value, self._gesture)

    def _entered(self, value: Any) -> None:
        self.edited.emit(value, None)


class Slider(QSlider):
    """It jumps to a click, and leaves the wheel to the panel that it is in."""

    double_clicked = Signal()

    def __init__(self, steps: int = _SLIDER_STEPS) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(0, steps)
        self.setSingleStep(max(steps // 100, 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            at, span = round(event.position().x()) - 5, self.width() - 11
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), at, span))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _NumberBox(QDoubleSpinBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _Choices(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberField(Field):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        limits = port.limits
        self._unit = 100 if isinstance(limits, Length) else 1
        self._low, self._high = map(float, limits.usual if limits else (0, 1))
        span = (self._high - self._low) * self._unit
        self.box = _NumberBox()
        self.box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.box.setKeyboardTracking(False)
        self.box.setDecimals(
            0 if port.type is int else max(3 - math.ceil(math.log10(span or 1)), 0)
        )
        self.box.setSingleStep(1 if port.type is int else span / 100)
        self.box.setSuffix("%" if self._unit == 100 else "")
        low, high = (limits.low, limits.high) if limits else (-1e9, 1e9)
        self.box.setRange(low * self._unit, high * self._unit)
        if port.default is None:  # One step below its limits stands for no number.
            self.box.setMinimum(self.box.minimum() - self.box.singleStep())
            self.box.setSpecialValueText("Auto")
            self.box.setValue(self.box.minimum())
        self.box.setFixedWidth(66)
        self.box.valueChanged.connect(self._typed)
        self.setLayout(row(self.box))
        self.slider = Slider(min(round(span), _SLIDER_STEPS) if port.type is int else _SLIDER_STEPS)
        self.slider.sliderPressed.connect(self._begin_gesture)
        self.slider.valueChanged.connect(self._slid)
        self.slider.double_clicked.connect(self._rest)
        self.below = self.slider if limits else None

    def show_value(self, value: Any) -> None:
        value = self.box.minimum() / self._unit if value is None else value
        share = (value - self._low) / ((self._high - self._low) or 1)
        with QSignalBlocker(self.box), QSignalBlocker(self.slider):
            if not (self.box.hasFocus() and self.box.lineEdit().isModified()):
                self.box.setValue(value * self._unit)
            if not self.slider.isSliderDown():
                self.slider.setValue(round(min(max(share, 0), 1) * self.slider.maximum()))

    def _typed(self, shown: float) -> None:
        is_none = self.port.default is None and shown == self.box.minimum()
        self._entered(None if is_none else self.port.clamp(shown / self._unit))

    def _rest(self) -> None:
        """In the gesture of the first click, so that one undo takes back both."""
        rest = 0 if self._low == -self._high else self.port.default
        if isinstance(rest, int | float):
            self._dragged(self.port.clamp(rest))

    def _slid(self, step: int) -> None:
        value = self._low + (self._high - self._low) * step / self.slider.maximum()
        self._dragged(self.port.clamp(round(value, 6)))


class SwitchField(Field):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self.box = QCheckBox()
        self.box.clicked.connect(lambda: self._entered(self.box.isChecked()))
        self.setLayout(row(self.box))

    def show_value(self, value: Any) -> None:
        self.box.setChecked(value)


class ChoiceField(Field):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self.box = _Choices()
        self.box.addItems([choice_title(choice) for choice in port.choices])
        self.box.activated.connect(lambda index: self._entered(port.choices[index]))
        self.setLayout(row(self.box))

    def show_value(self, value: Any) -> None:
        self.box.setCurrentText(choice_title(value))


class TextField(Field):
    """Text, and any type without a widget of its own, as it is serialised in a graph file."""

    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self.below = self.line = QLineEdit(maxLength=2**24)
        self.line.editingFinished.connect(self._finished)

    def show_value(self, value: Any) -> None:
        if not self.line.isModified():
            serialised = to_json(value)
            self.line.setText(serialised if isinstance(serialised, str) else json.dumps(serialised))

    def _finished(self) -> None:
        if self.line.isModified():
            self.line.setModified(False)
            self._entered(self.line.text())


class LabelsField(TextField):
    """Names of labels, ticked in a list of those that the photo has. Others can be typed."""

    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self.known: Callable[[], list[str]] = list
        self.choose, self.menu = QPushButton("Choose…"), QMenu(self)
        self.choose.setMenu(self.menu)
        self.menu.aboutToShow.connect(self._list_names)
        self.setLayout(row(self.choose))

    def _list_names(self) -> None:
        chosen = [name.strip() for name in self.line.text().split(",") if name.strip()]
        self.menu.clear()
        for name in sorted({*self.known(), *chosen}):
            toggled = (
                [each for each in chosen if each != name] if name in chosen else [*chosen, name]
            )
            entry = action(self.menu, menu_text(name), partial(self._entered, ", ".join(toggled)))
            entry.setCheckable(True)
            entry.setChecked(name in chosen)
            self.menu.addAction(entry)


class FileField(TextField):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        choose, menu = QPushButton("Choose…"), QMenu(self)
        file, folder = QFileDialog.getOpenFileName, QFileDialog.getExistingDirectory
        menu.addAction(action(menu, "File…", lambda: self._chosen(file(self)[0])))
        menu.addAction(action(menu, "Folder…", lambda: self._chosen(folder(self))))
        choose.setMenu(menu)
        self.setLayout(row(choose))

    def _chosen(self, name: str) -> None:
        if name:
            self._entered(Path(name))


class ColourField(Field):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self.colour = QColor()
        self.swatch = button("", self.pick)
        self.swatch.setFixedSize(66, 22)
        self.setLayout(row(self.swatch))

    def show_value(self, value: Any) -> None:
        self.colour = QColor.fromRgbF(*value.rgb)
        self.swatch.setStyleSheet(f"QPushButton {{ background: {self.colour.name()}; }}")

    def pick(self) -> None:
        """The picture follows the dialog. Cancelling brings the old colour back."""
        dialog, before = QColorDialog(self.colour, self.window()), self.colour
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._begin_gesture()
        dialog.currentColorChanged.connect(self._picked)
        dialog.rejected.connect(lambda: None if before == self.colour else self._picked(before))
        dialog.open()

    def _picked(self, colour: QColor) -> None:
        self._dragged(Colour.from_json(colour.name()))


class CurveField(Field):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self.below = self.editor = CurveEditor()
        self.editor.pressed.connect(self._begin_gesture)
        self.editor.changed.connect(self._dragged)

    def show_value(self, value: Any) -> None:
        self.editor.show_curve(value)


class DrawnField(Field):
    """For what is made with the tools on the picture, or only ever comes by wire."""

    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self.below = self._caption = label(role="muted", wrap=True)
        if port.type in (Mask, Labels):
            self._caption.setText("Correct it with the tools on the picture.")

    def show_value(self, value: Any) -> None:
        self._caption.setText(caption_of(value))


_BY_TYPE: dict[Any, type[Field]] = {
    float: NumberField,
    int: NumberField,
    bool: SwitchField,
    Path: FileField,
    Colour: ColourField,
    Curve: CurveField,
    Strokes: DrawnField,
    Prompts: DrawnField,
    Match: DrawnField,
    Matches: DrawnField,
}


def field_for(port: Port) -> Field:
    if not port.is_setting:
        return DrawnField(port)
    if port.role == LABEL_NAMES:
        return LabelsField(port)
    return ChoiceField(port) if port.choices else _BY_TYPE.get(port.type, TextField)(port)
