"""The bar above the picture that shows a tool's options, and the options that brushes share."""

import math
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from photograft.editor.inspector.fields import Slider
from photograft.editor.widgets import holding, label, row, shrinking, tip

_DIAMETERS = 0.001, 0.25
"""Fractions of the picture's diagonal."""


class OptionsBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.hint, self._shown = shrinking(role="muted"), list[QWidget]()
        self._line = row(self.hint, spacing=10)
        self._line.setContentsMargins(10, 0, 6, 0)
        self._line.setStretchFactor(self.hint, 1)
        self.setLayout(self._line)
        self.setFixedHeight(max(32, 2 * self.fontMetrics().lineSpacing() + 2))  # A hint may wrap.
        self.setMinimumWidth(280)  # Its parts must not push the docks aside.

    def offer(self, options: Sequence[QWidget], hint: str) -> None:
        if [*options] != self._shown:
            for option in self._shown:
                self._line.removeWidget(option)
                option.setVisible(option in options)
            for index, option in enumerate(options):
                self._line.insertWidget(index, option)
                option.show()
            self._shown = [*options]
        if hint != self.hint.text():
            self.hint.setText(hint)
            self.hint.setToolTip(tip(hint))


class BrushTip:
    """The size and the hardness, which stay the same from one brush to the next."""

    def __init__(self) -> None:
        self._diagonal, self.diameter = 1280.0, math.sqrt(math.prod(_DIAMETERS))
        self.size_slider, self.size_box = Slider(100), _number(" px", 1, 100_000)
        self.size_slider.setFixedWidth(70)
        self.size_slider.valueChanged.connect(self._slid)
        self.size_box.valueChanged.connect(lambda pixels: self._set(pixels / self._diagonal))
        self.hardness_box = _number("%", 0, 100)
        self.hardness_box.setValue(50)
        self.size_option = holding(row(label("Size", "muted"), self.size_slider, self.size_box))
        self.hardness_option = holding(row(label("Hardness", "muted"), self.hardness_box))
        self._set(self.diameter)

    @property
    def hardness(self) -> float:
        return self.hardness_box.value() / 100

    def set_diagonal(self, pixels: float) -> None:
        """Sizes are shown in pixels of the photo, and kept as fractions of its diagonal."""
        if pixels != self._diagonal:
            self._diagonal = pixels
            self._set(self.diameter)

    def resize(self, by: int) -> None:
        self.size_slider.setValue(self.size_slider.value() + 4 * by)

    def _slid(self, step: int) -> None:
        least, most = _DIAMETERS
        self._set(least * (most / least) ** (step / 100))

    def _set(self, diameter: float) -> None:
        least, most = _DIAMETERS
        self.diameter = round(min(max(diameter, 1e-4), most), 6)
        with QSignalBlocker(self.size_slider), QSignalBlocker(self.size_box):
            self.size_slider.setValue(round(100 * math.log(self.diameter / least, most / least)))
            self.size_box.setValue(round(self.diameter * self._diagonal))


def choice(texts: Iterable[str], hint: str = "") -> QComboBox:
    box = QComboBox()
    box.addItems([*texts])
    box.setToolTip(tip(hint))
    return box


def _number(suffix: str, low: int, high: int) -> QSpinBox:
    box = QSpinBox(minimum=low, maximum=high, suffix=suffix, keyboardTracking=False)
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    box.setFixedWidth(40 + 8 * len(suffix))
    return box
