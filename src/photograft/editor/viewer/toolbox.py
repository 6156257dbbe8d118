"""The rail of tools beside the picture, their options above it, and where their marks go."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QColor, QPainter
from PySide6.QtWidgets import QComboBox, QWidget

from photograft.editor import theme
from photograft.editor.inspector.fields import ColourField, Slider
from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import same_frame
from photograft.editor.model.edits.controls import Control, controls_of
from photograft.editor.model.state.ports import OUTLINE, SCRIBBLES
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import drawing
from photograft.editor.model.workflows.drawing import SELECTION_BRUSH, Drawing, Mark, Pen
from photograft.editor.model.workflows.sketching import LASSO_DIAMETER, PENCIL_DIAMETER, Sketching
from photograft.editor.painting import draw_strokes, place
from photograft.editor.viewer.move_tool import MoveTool
from photograft.editor.viewer.pens import Boxed, Freehand, Polygon
from photograft.editor.viewer.view import PictureView, Tool
from photograft.editor.widgets import action, column, holding, label, row, shrinking, tool_button
from photograft.engine.graph import Socket
from photograft.engine.ports import Port
from photograft.values import Colour, Mask, Point, Stroke

_DIAMETERS = 0.001, 0.25
_SHIFT = Qt.KeyboardModifier.ShiftModifier


class _Entry(NamedTuple):
    title: str
    key: str
    pen: Pen | None
    help: str


_TOOLS = {
    "move": _Entry("Move", "V", None, "Drag handles and landmarks, or pan. The wheel zooms."),
    "brush": _Entry("Brush", "B", "brush", "Alt erases; [ and ] resize."),
    "eraser": _Entry("Eraser", "E", "brush", "[ and ] resize."),
    "lasso": _Entry("Lasso", "L", "outline", "Shift adds, Alt subtracts."),
    "polygon": _Entry("Polygon", "P", "outline", "Click the corners; double-click to close."),
    "rectangle": _Entry("Rectangle", "M", "outline", "Shift adds, Alt subtracts."),
    "ellipse": _Entry("Ellipse", "O", "outline", "Shift adds, Alt subtracts."),
    "scribble": _Entry("Scribble to select", "W", "scribble", "Scribble on a thing; Alt excludes."),
    "pencil": _Entry("Sketch", "K", None, "Draw the outline of a thing to find it in your photos."),
}


class Toolbox(QWidget):
    """It is the rail. `options` goes above the picture."""

    chosen = Signal(str)

    def __init__(self, view: PictureView, sketching: Sketching) -> None:
        super().__init__()
        self.view, self.sketching, self.session = view, sketching, sketching.session
        self.name, self._drawing = "move", Drawing(sketching.controller)
        self._target: Control | None = None
        self._unfinished: list[tuple[Stroke, QColor]] = []
        self.move_tool = MoveTool(view, sketching)
        self._tools: dict[str, Tool] = {
            "move": self.move_tool,
            "eraser": Freehand(self, erases=True),
            "lasso": Freehand(self, closed=True),
            "polygon": Polygon(self),
            "rectangle": Boxed(self, is_round=False),
            "ellipse": Boxed(self, is_round=True),
        }
        group = QActionGroup(self)
        self.choices: dict[str, QAction] = {}
        for name, entry in _TOOLS.items():
            choice = action(self, entry.title, partial(self.use, name), entry.key, name)
            choice.setCheckable(True)
            self.choices[name] = group.addAction(choice)
        self.buttons = {name: tool_button(choice) for name, choice in self.choices.items()}
        for made in self.buttons.values():
            made.setIconSize(QSize(20, 20))
        self.setLayout(column(*self.buttons.values(), None, margin=4, spacing=2))
        self.addActions(group.actions())
        self.options = self._build_options()
        view.underlay = self._draw_marks
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS, self._refresh)
        self.session.subscribe(Change.FRAME | Change.SUMMARIES, self._refresh_handles)
        self.session.subscribe(Change.WORK, self._clear_finished)
        self.use("move")

    def _build_options(self) -> QWidget:
        self.width_slider, self.hardness = Slider(100), Slider(100)
        for slider in (self.width_slider, self.hardness):
            slider.setValue(50)
            slider.setFixedWidth(76)
        for text, key, by in ("Smaller brush", "[", -4), ("Larger brush", "]", 4):
            self.addAction(action(self, text, partial(self._resize, by), key))
        self.brush, self.mode, self.polarity = QComboBox(), QComboBox(), QComboBox()
        self.brush.addItems([*node_types.BRUSHES, SELECTION_BRUSH])
        self.mode.addItems(["add", "subtract", "replace"])
        self.polarity.addItems(["include", "exclude"])
        self.colour = ColourField(Port("colour", Colour))
        self.colour.swatch.setFixedWidth(30)
        self.colour.show_value(Colour(1, 1, 1))
        self.colour.edited.connect(lambda value, _gesture: self.colour.show_value(value))
        self._sized = holding(row(label("Size", "muted"), self.width_slider))
        self._softened = holding(row(label("Hardness", "muted"), self.hardness))
        self.brush.activated.connect(self._refresh)
        self.hint = shrinking(label(role="muted"))
        parts = self.brush, self.colour, self.mode, self.polarity, self._sized, self._softened
        line = row(*parts, self.hint, spacing=10)
        line.setContentsMargins(10, 0, 6, 0)
        line.setStretch(len(parts), 1)
        options = holding(line)
        options.setFixedHeight(32)
        return options

    def use(self, name: str) -> None:
        self.name = name
        self.choices[name].setChecked(True)
        self.view.set_tool(self._tools.get(name) or Freehand(self))
        self._refresh()
        self._show_target()
        self.chosen.emit(name)

    def _refresh(self, *_: object) -> None:
        session, entry, erases = self.session, _TOOLS[self.name], self.name == "eraser"
        target = entry.pen and drawing.target_of(
            session.document, session.selected, entry.pen, erases
        )
        self._target = target
        records = self.name == "brush" and target is None
        for widget, shown in {
            self.brush: records,
            self.colour: records and self.brush.currentIndex() == 0,
            self.mode: entry.pen == "outline" and not self._outlines_part,
            self.polarity: entry.pen == "scribble",
            self._sized: entry.pen in ("brush", "scribble"),
            self._softened: entry.pen == "brush" and (target is None or target.port.type is Mask),
        }.items():
            widget.setVisible(shown)
        effect = "" if entry.pen is None or erases else "Records a step. "
        if target:
            name = target.learner or (target.target.node if target.target else "")
            effect = (
                f"Corrects '{name}' on this photo. " if target.learner else f"Draws in '{name}'. "
            )
        outlining = "Trace the object's outline, roughly: the thick line should cover its edge."
        self.hint.setText(outlining if self._outlines_part else effect + entry.help)
        self._refresh_handles()

    def _refresh_handles(self) -> None:
        self.move_tool.refresh()
        self.view.update()

    def _show_target(self) -> bool:
        """Show the step that a mark would change. False if that takes another picture."""
        session, document = self.session, self.session.document
        viewed = session.viewed or document.graph.output
        wanted = drawing.drawn_on(document, self._target) if self._target else document.graph.output
        if self.name == "move" or wanted is None:
            return True
        if self._outlines_part:
            wanted = Socket(self.sketching.part.pick)
        lands_right = viewed is not None and same_frame(document, viewed, wanted)
        own = controls_of(document, session.selected) if session.selected else []
        if self._target and self._target not in own:
            session.select(wanted.node)
        elif not lands_right or (self._target and self._target.port.role == SCRIBBLES):
            session.view(wanted if self._target else None)
        return lands_right

    @property
    def _outlines_part(self) -> bool:
        target, blend = self._target, self.sketching.part.blend
        return bool(
            target and target.target and target.target.node == blend and target.port.role == OUTLINE
        )

    def _resize(self, by: int) -> None:
        self.width_slider.setValue(self.width_slider.value() + by)
        self.view.update()

    def _draw_marks(self, painter: QPainter, rect: QRectF) -> None:
        """Marks on their way to the document, and those that the picture does not show."""
        session, part = self.session, self.sketching.part
        if self.name == "pencil" and part.sketch and not part.pick and session.viewed is None:
            sketch = session.document.graph[part.sketch].setting("strokes")
            painter.fillRect(rect, theme.faded("white", 0.55))
            draw_strokes(painter, sketch.strokes, rect, QColor("black"))
        if self._target and not self._target.source and _TOOLS[self.name].pen != "brush":
            draw_strokes(painter, self._target.value(session, {}).strokes, rect, self.ink())
        for stroke, ink in self._unfinished:
            draw_strokes(painter, [stroke], rect, ink)

    def _clear_finished(self) -> None:
        if self._unfinished and self.sketching.controller.is_up_to_date:
            self._unfinished.clear()
            self.view.update()

    # What the pens ask of their host.

    def may_draw(self) -> bool:
        return self._show_target()

    def diameter(self) -> float:
        if self.name == "pencil" or _TOOLS[self.name].pen == "outline":
            return LASSO_DIAMETER if self._outlines_part else PENCIL_DIAMETER
        least, most = _DIAMETERS
        return round(float(least * (most / least) ** (self.width_slider.value() / 100)), 5)

    def ink(self) -> QColor:
        if self.name == "pencil":
            return QColor("black")
        if _TOOLS[self.name].pen == "outline":
            return theme.faded(theme.ACCENT, 0.45 * self._outlines_part)
        return theme.faded(self.colour.colour if self.colour.isVisible() else theme.GOOD, 0.6)

    def pixels_between(self, a: Point, b: Point) -> float:
        rect = self.view.picture_rect
        return (place(a, rect) - place(b, rect)).manhattanLength()

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool:
        box = {"outline": self.mode, "scribble": self.polarity}.get(_TOOLS[self.name].pen or "")
        chosen = box is not None and box.currentIndex() == 1 and not keys & _SHIFT
        return chosen or bool(keys & Qt.KeyboardModifier.AltModifier)

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        pen, ink = _TOOLS[self.name].pen, self.ink()
        if pen is None:
            return self.sketching.draw(stroke)
        if self._outlines_part:
            self.sketching.outline(replace(stroke, erases=False))
            return self.use("move")
        replaces = pen == "outline" and self.mode.currentText() == "replace" and not keys
        colour, hardness = Colour.from_json(self.colour.colour.name()), self.hardness.value() / 100
        self._drawing.make(Mark(pen, stroke, replaces, hardness, self.brush.currentText(), colour))
        return self._unfinished.append((stroke, ink if ink.alpha() else QColor("white")))
