"""Selecting a thing by naming it, or by pointing: a click, a box, a loose lasso or a scribble."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from photograft.editor import theme
from photograft.editor.model.edits import node_types
from photograft.editor.model.edits.building import selected_in
from photograft.editor.model.workflows import downloads
from photograft.editor.model.workflows.drawing import Mark
from photograft.editor.model.workflows.words import select_by_words, words_input
from photograft.editor.painting import draw_box, draw_strokes, pen, place, square
from photograft.editor.viewer.marking import MarkingTool
from photograft.editor.viewer.options import choice
from photograft.editor.viewer.pen import ALT, SHIFT
from photograft.editor.viewer.tool import Workbench
from photograft.editor.viewer.view import PointerEvent
from photograft.editor.widgets import action, holding, row, tip, tool_button
from photograft.values import Point, Stroke, Strokes
from photograft.values.prompts import Prompt, PromptKind, Prompts

_DRAGS: dict[str, PromptKind] = {"Box": "box", "Loose lasso": "lasso", "Scribble": "scribble"}
_SLIP = 6
"""A click may move this many pixels."""
_CLICK_DIAMETER = 0.004


class Click(MarkingTool):
    name, title, key, icon, place = "click", "Select a thing", "W", "click", 10
    help, kind = "Click a thing. Alt-click takes one away.", "prompt"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._gesture: PromptKind = "click"
        self._absent = downloads.missing(node_types.CLICK_MODELS)
        self.words, self._told = QLineEdit(placeholderText="Or name it", maxLength=200), ""
        self.words.setAccessibleName("Words")
        self.words.setToolTip(tip("What to select, in English, such as 'the dog'. Press Return."))
        self.words.setFixedWidth(110)
        self.words.textEdited.connect(lambda _: bench.refresh())
        self.words.returnPressed.connect(self._select_by_words)
        self.polarity = choice(["include", "exclude"])
        self.drag_kind = choice(_DRAGS, "What a drag does. A click selects the thing under it.")
        self.drag_kind.currentIndexChanged.connect(lambda _: bench.refresh())
        self._extent = holding(line := row(spacing=0))
        for text, by, hint in (
            ("Part", -1, "a smaller part of it  ([)"),
            ("Whole", 1, "the larger whole  (])"),
        ):
            step = action(self._extent, text, partial(self.resize, by), hint=f"Select {hint}")
            line.addWidget(tool_button(step))
        self.progress = QProgressBar(textVisible=False, minimum=0, maximum=0)
        self.progress.setFixedWidth(60)

    @property
    def _takes_prompts(self) -> bool:
        """False for a node that takes only scribbles."""
        return not (self.target and self.target.port.type is Strokes)

    @property
    def _drag(self) -> PromptKind:
        return _DRAGS[self.drag_kind.currentText()] if self._takes_prompts else "scribble"

    def options(self) -> Sequence[QWidget]:
        shown: dict[QWidget, bool] = {
            self.words: not self.target or bool(words_input(self.session.document, self.target)),
            self.polarity: True,
            self.drag_kind: self._takes_prompts,
            self._extent: self._takes_prompts,
            self.bench.tip.size_option: self._drag == "scribble",
            self.progress: self.controller.embeddings.is_computing,
        }
        return [option for option, is_shown in shown.items() if is_shown]

    def hint(self) -> str:
        if self.words.isModified() and (absent := downloads.missing(node_types.WORD_MODELS)):
            return f"Return downloads {downloads.size_of(absent)} of pretrained models."
        if self.controller.embeddings.is_computing:
            return "Looking at the photo. You can click already."
        if self._takes_prompts and self._absent:
            size = downloads.size_of(self._absent)
            return f"Your first click downloads a pretrained model of {size}."
        return super().hint()

    def end(self) -> None:
        super().end()
        self.polarity.setCurrentIndex(0)

    def refresh(self) -> None:
        super().refresh()
        words = words_input(document := self.session.document, self.target)
        told = document.flat[words.node].setting(words.port) if words else ""
        if told != self._told:  # Only then, so that typing is not disturbed.
            self._told = told
            self.words.setText(told)
        self._absent = self._absent and downloads.missing(node_types.CLICK_MODELS)
        if self._takes_prompts and not self._absent:
            self._prepare()

    def show_picture(self) -> bool:
        was_shown = super().show_picture()
        if self.target and not self.target.learner:  # Only a node's own picture shows its marks.
            self.session.view(self.picture())
        return was_shown

    def resize(self, by: int) -> None:
        if self.target and self._takes_prompts:
            self.drawing.step_extent(self.target, by)

    def subtracts(self, keys: Qt.KeyboardModifier) -> bool:
        return bool(keys & ALT) or (self.polarity.currentText() == "exclude" and not keys & SHIFT)

    def press(self, event: PointerEvent) -> bool:
        self._gesture = "click"
        return super().press(event)

    def drag(self, event: PointerEvent) -> None:
        super().drag(event)
        if self.events and self.pixels_between(event.position, self.events[0].position) > _SLIP:
            self._gesture = self._drag

    def path(self) -> list[Point]:
        points = super().path()
        return {"click": points[:1], "box": [points[0], points[-1]]}.get(self._gesture, points)

    def diameter(self) -> float:
        return super().diameter() if self._gesture == "scribble" else _CLICK_DIAMETER

    def take(self, stroke: Stroke, keys: Qt.KeyboardModifier) -> None:
        self._prepare()
        stroke, gesture = self.on_photo(replace(stroke, pressures=())), self._gesture
        self.bench.pending.append(
            lambda *where: _draw_prompts([_prompt(gesture, self.in_view(stroke))], *where)
        )
        self.drawing.make(Mark("prompt", stroke, prompt=gesture))

    def draw(self, painter: QPainter, rect: QRectF, pointer: QPointF | None) -> None:
        if isinstance(earlier := self.setting, Strokes):
            draw_strokes(painter, earlier.strokes, rect, self.ink())
        prompts = earlier if isinstance(earlier, Prompts) else self.view.frame.prompts
        under_way = [_prompt(self._gesture, self.stroke())] if self.events else []
        _draw_prompts([*prompts.items, *under_way], painter, rect)

    def _select_by_words(self) -> None:
        self.words.setModified(False)
        select_by_words(self.session, self.target, self.words.text().strip())
        self.words.setText(self._told)  # Words that were refused must not seem to apply.
        self.view.setFocus()

    def _prepare(self) -> None:
        graph = self.session.document.graph
        if picture := self.picture():
            self.controller.embeddings.prepare(picture.node)
        elif graph.output:
            self.controller.embeddings.prepare(selected_in(graph).node)


def _prompt(gesture: PromptKind, stroke: Stroke) -> Prompt:
    return Prompt(gesture, stroke.points, stroke.diameter, stroke.erases)


def _draw_prompts(prompts: Iterable[Prompt], painter: QPainter, rect: QRectF) -> None:
    """Green for what was pointed at, and red for what was left out."""
    for prompt in prompts:
        colour = theme.BAD if prompt.erases else theme.GOOD
        points = [place(point, rect) for point in prompt.points]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(colour, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if prompt.kind == "click":
            draw_box(painter, square(points[0], 5), colour, pen("white", 1.5), 5)
        elif prompt.kind == "box":
            painter.drawRect(QRectF(points[0], points[-1]))
        elif prompt.kind == "lasso":
            painter.drawPolygon(QPolygonF(points))
        else:
            stroke = Stroke(prompt.points, prompt.diameter)
            draw_strokes(painter, [stroke], rect, theme.faded(colour, 0.6))
