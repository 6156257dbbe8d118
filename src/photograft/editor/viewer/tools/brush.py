"""The brush, the eraser, and the brush that refines a selection's edge."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from photograft.editor import theme
from photograft.editor.inspector.fields import ColourField
from photograft.editor.model.edits import node_types
from photograft.editor.model.workflows.drawing import SELECTION_BRUSH
from photograft.editor.model.workflows.targets import Aim
from photograft.editor.viewer.marking import MarkingTool
from photograft.editor.viewer.options import choice
from photograft.editor.viewer.tool import Workbench
from photograft.engine.ports import Port
from photograft.values import Colour, Mask, Stroke


class Brush(MarkingTool):
    name, title, key, icon, place = "brush", "Brush", "B", "brush", 30
    help, kind = "Alt erases; [ and ] resize.", "brush"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.brush = choice([*node_types.BRUSHES, SELECTION_BRUSH])
        self.brush.activated.connect(lambda _: bench.refresh())
        self.colour = ColourField(Port("colour", Colour))
        self.colour.swatch.setFixedWidth(30)
        self.colour.show_value(Colour(1, 1, 1))
        self.colour.edited.connect(lambda value, _gesture: self.colour.show_value(value))

    @property
    def _adds_a_step(self) -> bool:
        return self.target is None and not (self.erases or Aim.of(self.session).mask)

    def options(self) -> Sequence[QWidget]:
        tip = self.bench.tip
        shown: dict[QWidget, object] = {
            self.brush: self._adds_a_step,
            self.colour: self._adds_a_step and self.brush.currentIndex() == 0,
            tip.size_option: True,
            tip.hardness_option: self.target is None or self.target.port.type is Mask,
        }
        return [option for option, is_shown in shown.items() if is_shown]

    def hint(self) -> str:
        paints_mask = self.target is None and Aim.of(self.session).mask
        return f"Paints this mask. {self.help}" if paints_mask else super().hint()

    def ink(self) -> QColor:
        return theme.faded(self.colour.colour if self.colour.isVisible() else theme.GOOD, 0.6)

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        colour = Colour.from_json(self.colour.colour.name())
        brush, hardness = self.brush.currentText(), self.bench.tip.hardness
        self.mark(stroke, hardness=hardness, brush=brush, colour=colour)


class Eraser(Brush):
    name, title, key, icon, place = "eraser", "Eraser", "E", "eraser", 31
    help, erases = "[ and ] resize.", True

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool:
        return True


class RefineEdge(MarkingTool):
    name, title, key, place = "refine", "Refine edge", "Shift+B", 24
    icon = "M3 17C5 9 8 7 17 7M6 10L3.5 7M9 8.2L7.5 4M12.5 7.3L12.5 3M16 7L17.5 3.5"
    help, kind = "Brush along hair, fur or leaves at a selection's edge.", "refine"

    def options(self) -> Sequence[QWidget]:
        return [self.bench.tip.size_option]

    def hint(self) -> str:
        return super().hint() if self.target else "Select a thing first, or click its step."

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        self.mark(stroke, hardness=0.8)
