"""The options of the chosen tool, above the picture."""

import math

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QProgressBar, QSpinBox, QWidget

from photograft.editor.inspector.fields import ColourField, Slider
from photograft.editor.model.edits import node_types
from photograft.editor.model.workflows.drawing import SELECTION_BRUSH
from photograft.editor.viewer.crop_tool import RATIOS
from photograft.editor.widgets import action, holding, label, row, shrinking, tip, tool_button
from photograft.engine.ports import Port
from photograft.values import Colour

_DIAMETERS = 0.001, 0.25
"""Fractions of the picture's diagonal."""


class ToolOptions(QWidget):
    """The toolbox says which of them show."""

    def __init__(self) -> None:
        super().__init__()
        self._diagonal, self.diameter = 1280.0, math.sqrt(math.prod(_DIAMETERS))
        self.size_slider, self.size_box = Slider(100), _number(" px", 1, 100_000)
        self.size_slider.setFixedWidth(70)
        self.size_slider.valueChanged.connect(self._slid)
        self.size_box.valueChanged.connect(lambda pixels: self._set(pixels / self._diagonal))
        self.hardness = _number("%", 0, 100)
        self.hardness.setValue(50)
        self.brush, self.mode, self.polarity, self.ratio = (QComboBox() for _ in range(4))
        self.brush.addItems([*node_types.BRUSHES, SELECTION_BRUSH])
        self.mode.addItems(["add", "subtract", "replace"])
        self.polarity.addItems(["include", "exclude"])
        self.ratio.addItems(list(RATIOS))
        self.colour = ColourField(Port("colour", Colour))
        self.colour.swatch.setFixedWidth(30)
        self.colour.show_value(Colour(1, 1, 1))
        self.colour.edited.connect(lambda value, _gesture: self.colour.show_value(value))
        self.drag = QComboBox()
        for text, kind in ("Box", "box"), ("Loose lasso", "lasso"), ("Scribble", "scribble"):
            self.drag.addItem(text, kind)
        self.drag.setToolTip(tip("What a drag does. A click always selects the thing under it."))
        self.part = action(self, "Part", lambda: None, hint="Select a smaller part of it  ([)")
        self.whole = action(self, "Whole", lambda: None, hint="Select the larger whole  (])")
        self.progress = QProgressBar(textVisible=False, minimum=0, maximum=0)
        self.progress.setFixedWidth(60)
        self.hint = shrinking(label(role="muted"))
        self._parts: dict[str, QWidget] = {
            "brush": self.brush,
            "colour": self.colour,
            "mode": self.mode,
            "polarity": self.polarity,
            "ratio": self.ratio,
            "drag": self.drag,
            "extent": holding(row(tool_button(self.part), tool_button(self.whole), spacing=0)),
            "size": holding(row(label("Size", "muted"), self.size_slider, self.size_box)),
            "hardness": holding(row(label("Hardness", "muted"), self.hardness)),
            "progress": self.progress,
        }
        line = row(*self._parts.values(), self.hint, spacing=10)
        line.setContentsMargins(10, 0, 6, 0)
        line.setStretch(len(self._parts), 1)
        self.setLayout(line)
        self.setFixedHeight(32)
        self.setMinimumWidth(280)  # Its parts must not push the docks aside.
        self._set(self.diameter)

    def offer(self, hint: str, **shown: object) -> None:
        """Show the parts that are named with a true value, and hide the others."""
        for name, part in self._parts.items():
            part.setVisible(bool(shown.get(name)))
        self.hint.setText(hint)
        self.hint.setToolTip(tip(hint))

    def set_diagonal(self, pixels: float) -> None:
        """Sizes are shown in pixels of the photo, and kept as fractions of its diagonal."""
        if pixels != self._diagonal:
            self._diagonal = pixels
            self._set(self.diameter)

    def resize_brush(self, steps: int) -> None:
        self.size_slider.setValue(self.size_slider.value() + steps)

    def _slid(self, step: int) -> None:
        least, most = _DIAMETERS
        self._set(least * (most / least) ** (step / 100))

    def _set(self, diameter: float) -> None:
        least, most = _DIAMETERS
        self.diameter = round(min(max(diameter, 1e-4), most), 6)
        with QSignalBlocker(self.size_slider), QSignalBlocker(self.size_box):
            self.size_slider.setValue(round(100 * math.log(self.diameter / least, most / least)))
            self.size_box.setValue(round(self.diameter * self._diagonal))


def _number(suffix: str, low: int, high: int) -> QSpinBox:
    box = QSpinBox(minimum=low, maximum=high, suffix=suffix, keyboardTracking=False)
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    box.setFixedWidth(40 + 8 * len(suffix))
    return box
