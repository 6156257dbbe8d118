"""The rail of tools beside the picture, and the bar of their options above it."""

import math
from functools import partial

from PySide6.QtCore import QRectF, QSize, Signal
from PySide6.QtGui import QAction, QActionGroup, QPainter
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.sketching import Sketching
from photograft.editor.viewer.options import OptionsBar
from photograft.editor.viewer.tool import Workbench, all_tools
from photograft.editor.viewer.view import PictureView
from photograft.editor.widgets import action, column, tool_button

_BUTTON = QSize(30, 28)


class Toolbox(QWidget):
    """It is the rail. `options` goes above the picture."""

    chosen = Signal(str)

    def __init__(self, view: PictureView, sketching: Sketching) -> None:
        super().__init__()
        self.view, self.controller, self.session = view, sketching.controller, sketching.session
        self.options, self.bench = OptionsBar(), Workbench(view, sketching, self.use, self._refresh)
        self.tools = {kind.name: kind(self.bench) for kind in all_tools()}
        self.tool = self._resting = next(iter(self.tools.values()))
        self._other_scope: bool | None = True
        """What was chosen for the other kind of tool: those that retouch, or the rest."""
        self._was_computing = False
        group, self._rail = QActionGroup(self), QGridLayout()
        self.choices: dict[str, QAction] = {}
        self.buttons: dict[str, QToolButton] = {}
        self._rail.setSpacing(0)
        for name, tool in self.tools.items():
            choice = action(self, tool.title, partial(self.use, name), tool.key, tool.icon)
            choice.setCheckable(True)
            self.choices[name], self.buttons[name] = group.addAction(choice), tool_button(choice)
            self.buttons[name].setIconSize(QSize(18, 18))
            self.buttons[name].setFixedSize(_BUTTON)
        self._lay_out(columns=2)
        self.setMinimumHeight(3 * _BUTTON.height())
        self.setLayout(column(self._rail, None, margin=3, spacing=0))
        self.addActions(group.actions())
        self.addAction(action(self, "Smaller brush, or a part", partial(self._resize, -1), "["))
        self.addAction(action(self, "Larger brush, or the whole", partial(self._resize, 1), "]"))
        view.underlay = self._draw_pending
        view.escaped.connect(self._escape)
        view.zoomed.connect(self._measure_picture)
        changes = Change.DOCUMENT | Change.FOCUS | Change.FRAME | Change.SUMMARIES
        self.session.subscribe(changes, self._refresh)
        self.session.subscribe(Change.WORK, self._work_changed)
        self.session.subscribe(Change.PHOTO | Change.OPENED, self._photo_changed)
        self.session.subscribe(Change.OPENED, self._opened)
        self.use(self.name)

    @property
    def name(self) -> str:
        return self.tool.name

    def use(self, name: str) -> None:
        last, self.tool = self.tool, self.tools[name]
        self.view.set_tool(self.tool)
        last.end()
        if self.tool.retouches != last.retouches:
            wanted, self._other_scope = self._other_scope, self.session.chosen_scope
            self.session.set_scope(wanted)
        self.choices[name].setChecked(True)
        self._refresh()
        self.tool.begin()
        self.chosen.emit(name)

    def resizeEvent(self, _event: object) -> None:
        rows = max((self.height() - 6) // _BUTTON.height(), 1)
        self._lay_out(max(math.ceil(len(self.buttons) / rows), 2))

    def _lay_out(self, columns: int) -> None:
        for index, made in enumerate(self.buttons.values()):
            self._rail.addWidget(made, *divmod(index, columns))

    def _escape(self) -> None:
        self.use(self._resting.name)
        self.session.select(None)

    def _opened(self) -> None:
        self.tool = self._resting if self.tool.retouches else self.tool
        self._other_scope = True
        self.use(self.name)

    def _photo_changed(self) -> None:
        self.bench.pending.clear()
        for tool in self.tools.values():
            tool.photo_changed()

    def _measure_picture(self) -> None:
        if (shape := self.view.frame.picture.shape) and not self.view.frame.is_pending:
            scale = (self.view.full_width or shape[1]) / shape[1]
            self.bench.tip.set_diagonal(math.hypot(*shape) * scale)

    def _refresh(self) -> None:
        self.tool.refresh()
        self.options.offer(self.tool.options(), self.tool.hint())
        self.view.update()

    def _resize(self, by: int) -> None:
        self.tool.resize(by)
        self.view.update()

    def _draw_pending(self, painter: QPainter, rect: QRectF) -> None:
        for draw in self.bench.pending:
            draw(painter, rect)

    def _work_changed(self) -> None:
        if self._was_computing != (is_computing := self.controller.embeddings.is_computing):
            self._was_computing = is_computing
            self._refresh()
        if self.bench.pending and self.controller.is_up_to_date:
            self.bench.pending.clear()
            self.view.update()
