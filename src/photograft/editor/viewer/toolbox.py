"""The rail of tools beside the picture, their options above it, and where their marks go."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QColor, QPainter
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from photograft.editor import theme
from photograft.editor.model.display.handles import in_diagonals
from photograft.editor.model.display.wording import title_of
from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import frame_of, same_frame
from photograft.editor.model.edits.controls import Control, controls_of
from photograft.editor.model.state.ports import OUTLINE
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import cropping, downloads, drawing
from photograft.editor.model.workflows.drawing import Drawing, Mark, Pen
from photograft.editor.model.workflows.sketching import LASSO_DIAMETER, PENCIL_DIAMETER, Sketching
from photograft.editor.painting import draw_strokes, place
from photograft.editor.viewer.crop_tool import CropTool
from photograft.editor.viewer.move_tool import MoveTool
from photograft.editor.viewer.options import ToolOptions
from photograft.editor.viewer.pens import Boxed, Copier, Freehand, Polygon, Prompter, draw_prompts
from photograft.editor.viewer.view import PictureView, Tool
from photograft.editor.widgets import action, column, tool_button
from photograft.engine.graph import Socket
from photograft.values import Colour, Mask, Point, Stroke, Strokes
from photograft.values.prompts import Prompt, PromptKind, Prompts

_BUTTON = QSize(30, 28)
_SHIFT, _ALT = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier


class _Entry(NamedTuple):
    title: str
    key: str
    pen: Pen | None
    help: str


_RETOUCHING = "crop", *node_types.COPYING_BRUSHES
"""What these do rarely suits another photo, so they begin with "This photo only"."""
_COPYING = "Alt-click where to copy from, then paint."
_TOOLS = {
    "move": _Entry(
        "Move", "V", None, "Drag handles, strokes and landmarks, or pan. The wheel zooms."
    ),
    "crop": _Entry("Crop", "C", None, "Drag the frame. Return finishes."),
    "click": _Entry("Select a thing", "W", "prompt", "Click a thing. Alt-click takes one away."),
    "lasso": _Entry("Lasso", "L", "outline", "Shift adds, Alt subtracts."),
    "polygon": _Entry("Polygon", "P", "outline", "Click the corners; double-click to close."),
    "rectangle": _Entry("Rectangle", "M", "outline", "Shift adds, Alt subtracts."),
    "ellipse": _Entry("Ellipse", "O", "outline", "Shift adds, Alt subtracts."),
    "pencil": _Entry("Sketch", "K", None, "Draw the outline of a thing to find it in your photos."),
    "brush": _Entry("Brush", "B", "brush", "Alt erases; [ and ] resize."),
    "eraser": _Entry("Eraser", "E", "brush", "[ and ] resize."),
    "heal": _Entry("Heal", "J", "brush", _COPYING),
    "clone": _Entry("Clone", "Shift+J", "brush", _COPYING),
}


class Toolbox(QWidget):
    """It is the rail. `options` goes above the picture."""

    chosen = Signal(str)

    def __init__(self, view: PictureView, sketching: Sketching) -> None:
        super().__init__()
        self.view, self.sketching, self.session = view, sketching, sketching.session
        self.name, self._drawing = "move", Drawing(sketching.controller)
        self._target: Control | None = None
        self._other_scope = True
        """The state of "This photo only" for the other kind of tool: retouching, or the rest."""
        self._unfinished: list[tuple[Stroke, QColor]] = []
        self.move_tool, self._copier = MoveTool(view, sketching), Copier(self)
        self._prompter = Prompter(self, self._drag_kind)
        self._embeddings, self._was_computing = sketching.controller.embeddings, False
        self._unfinished_prompts: list[Prompt] = []
        self.crop_tool = CropTool(view, sketching.controller, partial(self.use, "move"))
        self._tools: dict[str, Tool] = {
            "move": self.move_tool,
            "crop": self.crop_tool,
            "click": self._prompter,
            "eraser": Freehand(self, erases=True),
            "lasso": Freehand(self, closed=True),
            "polygon": Polygon(self),
            "rectangle": Boxed(self, is_round=False),
            "ellipse": Boxed(self, is_round=True),
            **dict.fromkeys(node_types.COPYING_BRUSHES, self._copier),
        }
        group, rail = QActionGroup(self), QGridLayout()
        self._rail = rail
        self.choices: dict[str, QAction] = {}
        self.buttons: dict[str, QToolButton] = {}
        rail.setSpacing(0)
        for name, entry in _TOOLS.items():
            choice = action(self, entry.title, partial(self.use, name), entry.key, name)
            choice.setCheckable(True)
            self.choices[name], self.buttons[name] = group.addAction(choice), tool_button(choice)
            self.buttons[name].setIconSize(QSize(18, 18))
            self.buttons[name].setFixedSize(_BUTTON)
        self._lay_out(columns=2)
        self.setMinimumHeight(3 * _BUTTON.height())
        self.setLayout(column(rail, None, margin=3, spacing=0))
        self.addActions(group.actions())
        for text, key, by in (
            ("Smaller brush, or a part", "[", -1),
            ("Larger brush, or the whole", "]", 1),
        ):
            self.addAction(action(self, text, partial(self._resize, by), key))
        self.options = ToolOptions()
        self.options.brush.activated.connect(self._refresh)
        self.options.ratio.textActivated.connect(self.crop_tool.set_ratio)
        self.options.drag.currentIndexChanged.connect(self._refresh)
        self.options.part.triggered.connect(lambda: self._resize(-1))
        self.options.whole.triggered.connect(lambda: self._resize(1))
        view.underlay = self._draw_marks
        view.escaped.connect(self._escape)
        view.zoomed.connect(self._measure_picture)
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS, self._refresh)
        self.session.subscribe(Change.FRAME | Change.SUMMARIES, self._refresh_handles)
        self.session.subscribe(Change.WORK, self._clear_finished)
        self.session.subscribe(Change.PHOTO | Change.OPENED, self._photo_changed)
        self.session.subscribe(Change.OPENED, self._opened)
        self.use("move")

    def use(self, name: str) -> None:
        if (name in _RETOUCHING) != (self.name in _RETOUCHING):
            wanted, self._other_scope = self._other_scope, self.session.this_photo_only
            self.session.set_scope(wanted)
        was_cropping, self.name = self.name == "crop", name
        self.choices[name].setChecked(True)
        self.view.set_tool(self._tools.get(name) or Freehand(self))
        if was_cropping or name == "crop":
            self.session.view(
                cropping.uncropped(self.session) if name == "crop" else self.session.pinned
            )
        self._refresh()
        self._show_target()
        self.chosen.emit(name)

    def resizeEvent(self, _event: object) -> None:
        rows = max((self.height() - 6) // _BUTTON.height(), 1)
        self._lay_out(max(math.ceil(len(self.buttons) / rows), 2))

    def _lay_out(self, columns: int) -> None:
        for index, made in enumerate(self.buttons.values()):
            self._rail.addWidget(made, *divmod(index, columns))

    def _escape(self) -> None:
        self.use("move")
        self.session.select(None)

    def _opened(self) -> None:
        self.name, self._other_scope = "move" if self.name in _RETOUCHING else self.name, True
        self.use(self.name)

    def _photo_changed(self) -> None:
        self._unfinished.clear()
        self._unfinished_prompts.clear()
        self._copier.forget_source()
        if self.name == "crop":
            self.use("move")

    def _measure_picture(self) -> None:
        if (shape := self.view.frame.picture.shape) and not self.view.frame.is_pending:
            self.options.set_diagonal(
                math.hypot(*shape) * (self.view.full_width or shape[1]) / shape[1]
            )

    def _refresh(self, *_: object) -> None:
        session, entry, erases = self.session, _TOOLS[self.name], self.name == "eraser"
        pen, target = entry.pen, None
        if pen and self.name not in node_types.COPYING_BRUSHES:
            target = drawing.target_of(
                session.document, session.selected, pen, erases, session.this_photo_only
            )
        self._target = target
        records = self.name == "brush" and target is None
        effect = ""
        if (pen and not erases) or self.name == "crop":
            effect = "On this photo only. " if session.this_photo_only else "For every photo. "
        if target:
            name = title_of(target.learner or (target.target.node if target.target else ""))
            effect = (
                f"Corrects '{name}' on this photo. " if target.learner else f"Draws in '{name}'. "
            )
        outlining = "Trace the object's outline, roughly: the thick line should cover its edge."
        hint = outlining if self._outlines_part else effect + entry.help
        takes_prompts = pen == "prompt" and not (target and target.port.type is Strokes)
        if takes_prompts and (absent := downloads.missing(node_types.CLICK_MODELS)):
            hint = f"Your first click downloads a pretrained model of {downloads.size_of(absent)}."
        elif takes_prompts:
            self._prepare_prompts()
        if is_preparing := pen == "prompt" and self._embeddings.is_computing:
            hint = "Looking at the photo. You can click already."
        self.options.offer(
            hint,
            drag=takes_prompts,
            extent=takes_prompts,
            progress=is_preparing,
            brush=records,
            colour=records and self.options.brush.currentIndex() == 0,
            mode=pen == "outline" and not self._outlines_part,
            polarity=pen == "prompt",
            ratio=self.name == "crop",
            size=pen == "brush" or (pen == "prompt" and self._drag_kind() == "scribble"),
            hardness=pen == "brush" and (target is None or target.port.type is Mask),
        )
        self._refresh_handles()

    def _drag_kind(self) -> PromptKind:
        """A node that takes only scribbles gets those."""
        only_scribbles = self._target and self._target.port.type is Strokes
        kind: PromptKind = "scribble" if only_scribbles else self.options.drag.currentData()
        return kind

    def _prepare_prompts(self) -> None:
        document, output = self.session.document, self.session.document.graph.output
        if self._target:
            self._embeddings.prepare(drawing.drawn_on(document, self._target).node)
        elif output:
            self._embeddings.prepare(frame_of(document.graph, output.node))

    def _refresh_handles(self) -> None:
        self.move_tool.refresh()
        self.view.update()

    def _show_target(self) -> bool:
        """Show the step that a mark would change. False if that takes another picture."""
        session, document = self.session, self.session.document
        viewed = session.viewed or document.graph.output
        wanted = drawing.drawn_on(document, self._target) if self._target else document.graph.output
        if self.name in ("move", "crop") or wanted is None:
            return True
        if self._outlines_part:
            wanted = Socket(self.sketching.part.pick)
        lands_right = viewed is not None and same_frame(document, viewed, wanted)
        own = controls_of(document, session.selected) if session.selected else []
        if self._target and self._target not in own:
            session.select(wanted.node, view=True)
        elif not lands_right or self._is_prompt_setting:
            session.view(wanted if self._target else None)
        return lands_right

    @property
    def _is_prompt_setting(self) -> bool:
        """Whether marks go to a node's prompts or scribbles, which only its own picture shows."""
        return bool(self._target and not self._target.learner and self.name == "click")

    @property
    def _outlines_part(self) -> bool:
        target, blend = self._target, self.sketching.part.blend
        return bool(
            target and target.target and target.target.node == blend and target.port.role == OUTLINE
        )

    def _resize(self, by: int) -> None:
        if self.name != "click":
            self.options.resize_brush(4 * by)
        elif self._target and self._target.port.type is not Strokes:
            self._drawing.step_extent(self._target, by)
        self.view.update()

    def _draw_marks(self, painter: QPainter, rect: QRectF) -> None:
        """Marks on their way to the document, and those that the picture does not show."""
        session, part = self.session, self.sketching.part
        if self.name == "pencil" and part.sketch and not part.pick and session.viewed is None:
            sketch = session.document.graph[part.sketch].setting("strokes")
            if not sketch.is_empty:
                painter.fillRect(rect, theme.faded("white", 0.45))
            draw_strokes(painter, sketch.strokes, rect, QColor("black"))
        is_setting = self._target and not self._target.source and _TOOLS[self.name].pen != "brush"
        setting = self._target.value(session, {}) if self._target and is_setting else None
        if isinstance(setting, Strokes):
            draw_strokes(painter, setting.strokes, rect, self.ink())
        if self.name == "click":
            prompts = setting if isinstance(setting, Prompts) else self.view.frame.prompts
            draw_prompts(painter, [*prompts.items, *self._unfinished_prompts], rect)
        for stroke, ink in self._unfinished:
            draw_strokes(painter, [stroke], rect, ink)

    def _clear_finished(self) -> None:
        if self._was_computing != self._embeddings.is_computing:
            self._was_computing = self._embeddings.is_computing
            self._refresh()
        if (
            self._unfinished or self._unfinished_prompts
        ) and self.sketching.controller.is_up_to_date:
            self._unfinished.clear()
            self._unfinished_prompts.clear()
            self.view.update()

    # What the pens ask of their host.

    def may_draw(self) -> bool:
        """Only on the picture that the mark will go to, and only once that is on the screen."""
        frame, document = self.view.frame, self.session.document
        if frame.is_pending or not self._show_target():
            return False
        viewed = self.session.viewed or document.graph.output
        if not (viewed and frame.source and frame.source.node in document.flat.nodes):
            return True
        return same_frame(document, frame.source, viewed)

    def diameter(self) -> float:
        if self.name == "pencil" or _TOOLS[self.name].pen == "outline":
            return LASSO_DIAMETER if self._outlines_part else PENCIL_DIAMETER
        return self.options.diameter

    def ink(self) -> QColor:
        colour = self.options.colour
        if self.name == "pencil":
            return QColor("black")
        if _TOOLS[self.name].pen == "outline":
            return theme.faded(theme.ACCENT, 0.45 * self._outlines_part)
        return theme.faded(colour.colour if colour.isVisible() else theme.GOOD, 0.6)

    def show_hint(self, text: str) -> None:
        self.session.show_hint(text)

    def pixels_between(self, a: Point, b: Point) -> float:
        rect = self.view.picture_rect
        return (place(a, rect) - place(b, rect)).manhattanLength()

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool:
        options = self.options
        box = {"outline": options.mode, "prompt": options.polarity}.get(_TOOLS[self.name].pen or "")
        chosen = box is not None and box.currentIndex() == 1 and not keys & _SHIFT
        return chosen or bool(keys & _ALT)

    def _sketch(self, stroke: Stroke) -> None:
        """A mere click on a part selects that, unless it is a dot in a sketch under way."""
        waiting, shape = self.sketching.part, self.view.frame.picture.shape
        is_click = len(stroke.points) == 1 and not (waiting.sketch and not waiting.pick)
        if is_click and shape and (part := self.sketching.part_at(stroke.points[0], shape)):
            self.session.select(part)
            self.use("move")
        else:
            self.sketching.draw(stroke)

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        pen, ink = _TOOLS[self.name].pen, self.ink()
        if pen is None:
            return self._sketch(stroke)
        if self._outlines_part:
            self.sketching.outline(replace(stroke, erases=False))
            return self.use("move")
        options = self.options
        mark = Mark(
            pen,
            stroke,
            replaces=pen == "outline" and options.mode.currentText() == "replace" and not keys,
            hardness=options.hardness.value() / 100,
            brush=options.brush.currentText(),
            colour=Colour.from_json(options.colour.colour.name()),
        )
        if self.name in node_types.COPYING_BRUSHES:
            shape, offset = self.view.frame.picture.shape or (1, 1), self._copier.offset or (0, 0)
            mark = replace(mark, brush=self.name, source=in_diagonals(offset, shape))
        if pen == "prompt":
            self._prepare_prompts()
        self._drawing.make(replace(mark, prompt=self._prompter.kind))
        if pen == "prompt":
            prompt = Prompt(self._prompter.kind, stroke.points, stroke.diameter, stroke.erases)
            return self._unfinished_prompts.append(prompt)
        return self._unfinished.append((stroke, ink if ink.alpha() else QColor("white")))
