"""Healing spots with a click each, and the brushes that heal or clone from a source."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from photograft.editor.model.display.handles import in_diagonals
from photograft.editor.model.edits import node_types
from photograft.editor.model.state.ports import SOURCE_OFFSET
from photograft.editor.model.workflows.drawing import Drawing
from photograft.editor.painting import place
from photograft.editor.viewer.pen import ALT, Pen, draw_guide
from photograft.editor.viewer.tool import Workbench
from photograft.editor.viewer.view import PointerEvent
from photograft.values import Point, Stroke


class _Retouching(Pen):
    """All strokes go into one step, for as long as that is the last."""

    node: ClassVar[str]
    retouches = True

    def hint(self) -> str:
        return self.scope_hint + self.help

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool:
        return False

    def show_picture(self) -> bool:
        """A retoucher has to see the picture itself, and not a mask on it."""
        was_shown = super().show_picture()
        self.session.view(self.session.pinned if was_shown else None)
        return was_shown

    def add(self, stroke: Stroke, settings: dict[str, Any], at_first: dict[str, Any]) -> None:
        self.show_until_done(stroke)
        kind, stroke = node_types.kind(self.node), self.on_photo(stroke)
        Drawing(self.controller).retouch(kind, self.title, stroke, settings, at_first)


class SpotHeal(_Retouching):
    name, title, key, place = "spot", "Heal spots", "S", 40
    icon = "M4.5 10a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0M10 7.5V12.5M7.5 10H12.5"
    help, node = "Click each spot with a brush a little larger than it.", node_types.SPOT_HEAL

    def options(self) -> Sequence[QWidget]:
        return [self.bench.tip.size_option]

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        self.add(replace(stroke, pressures=()), {}, {})


class _Copier(_Retouching):
    """A brush with a source, set by Alt-click. From the first stroke on, the two move together."""

    help = "Alt-click where to copy from, then paint."

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._source: Point | None = None
        self._offset: Point | None = None

    def options(self) -> Sequence[QWidget]:
        return [self.bench.tip.size_option, self.bench.tip.hardness_option]

    def photo_changed(self) -> None:
        self._source = self._offset = None

    def press(self, event: PointerEvent) -> bool:
        # Some window managers keep Alt-click for themselves, so Ctrl does the same.
        if event.keys & (ALT | Qt.KeyboardModifier.ControlModifier):
            self._source, self._offset = event.position, None
        elif self._source is None:
            self.session.show_hint("Alt-click or Ctrl-click where to copy from first.")
        elif super().press(event) and self.is_drawing and self._offset is None:
            self._offset = self._source[0] - event.position[0], self._source[1] - event.position[1]
        return True

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        (x, y), (right, down) = stroke.points[0], self._offset or (0, 0)
        # Strokes that a learner predicts have no source, and go by the node's own offset.
        offset = in_diagonals((right, down), self.view.frame.picture.shape or (1, 1))
        ports = (str(node_types.kind(self.node).input_for(role)) for role in SOURCE_OFFSET)
        at_first = dict(zip(ports, (round(offset.real, 5), round(offset.imag, 5)), strict=True))
        sourced = replace(stroke, source=(x + right, y + down))
        self.add(sourced, {"hardness": self.bench.tip.hardness}, at_first)

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        super().draw(painter, rect, pointer)
        if self._offset and pointer:
            at = pointer + place(self._offset, rect) - rect.topLeft()
        elif self._source:
            at = place(self._source, rect)
        else:
            return
        arms = [QLineF(at - arm, at + arm) for arm in (QPointF(8, 0), QPointF(0, 8))]
        draw_guide(painter, lambda: painter.drawLines(arms))


class Heal(_Copier):
    name, title, key, icon, place = "heal", "Heal", "J", "heal", 41
    node = node_types.HEAL


class Clone(_Copier):
    name, title, key, icon, place = "clone", "Clone", "Shift+J", "clone", 42
    node = node_types.CLONE
