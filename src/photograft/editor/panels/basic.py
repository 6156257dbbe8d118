"""The Basic panel: the everyday sliders, always at hand."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from photograft.editor import theme
from photograft.editor.icons import icon
from photograft.editor.inspector.fields import NumberField
from photograft.editor.model.display.wording import STATES, step_title
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import basic
from photograft.editor.model.workflows.basic import BasicSlider
from photograft.editor.model.workflows.scope import Scope
from photograft.editor.widgets import (
    action,
    column,
    holding,
    label,
    row,
    shrinking,
    tip,
    tool_button,
)

_ROW_HEIGHT, _SECTION_GAP = 21, 6
_GRADIENTS = {
    "Temperature": ("#4f86d9", "#e0c04c"),
    "Tint": ("#58b868", "#cf62c6"),
}


class _Row:
    def __init__(self, slider: BasicSlider) -> None:
        self.name, self.field = label(slider.title), NumberField(slider.port)
        self._state = ""
        self.field.show_value(0.0)
        self.field.box.setDecimals(2)
        self.field.box.setFixedSize(48, _ROW_HEIGHT - 2)
        self.field.box.setStyleSheet("padding: 0 2px")
        self.field.slider.setAccessibleName(slider.title)
        if ends := _GRADIENTS.get(slider.title):
            colours = f"qlineargradient(x2: 1, stop: 0 {ends[0]}, stop: 1 {ends[1]})"
            self.field.slider.setStyleSheet(f"QSlider::groove {{ background: {colours}; }}")

    def show(self, value: float | None, state: str) -> None:
        """The name of a slider that learns has the colour of its state."""
        if value is not None:
            self.field.show_value(value)
        if state != self._state:
            self._state, learns = state, state in STATES
            colour = theme.STATE_COLOURS[state] if learns and state != "guess" else theme.TEXT
            self.name.setStyleSheet(f"QLabel {{ color: {colour}; }}")
            hint = f"{STATES[state]}. A change corrects this photo only." if learns else ""
            self.name.setToolTip(tip(hint))


class _Sliders(QScrollArea):
    """As tall as its sliders, unless the selected step's settings need the room."""

    def sizeHint(self) -> QSize:
        content = self.widget()
        return content.sizeHint() if content else QSize()


class BasicPanel(QWidget):
    def __init__(self, controller: Controller, aids: Sequence[QAction]) -> None:
        """`aids` get buttons beside the heading."""
        super().__init__()
        self._previews, self.session = controller.previews, controller.session
        self._rows = {slider: _Row(slider) for slider in basic.sliders()}
        self.fields = {slider.title: each.field for slider, each in self._rows.items()}
        grid = QGridLayout()
        grid.setContentsMargins(12, 0, 12, 6)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(1, 1)
        section = ""
        for slider, each in self._rows.items():
            if section not in ("", slider.section):
                grid.setRowMinimumHeight(grid.rowCount(), _SECTION_GAP)
            section, line = slider.section, grid.rowCount()
            for place, part in enumerate((each.name, each.field.slider, each.field)):
                grid.addWidget(part, line, place)
            each.field.edited.connect(partial(self._edited, slider))
        self.sliders = _Sliders(widgetResizable=True)
        self.sliders.setWidget(holding(grid))
        self.sliders.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.sliders.setMinimumHeight(4 * _ROW_HEIGHT)
        self.fold = action(self, "Basic", self._fold, picture="open", hint="Fold or open")
        heading = tool_button(self.fold, True)
        heading.setStyleSheet("font-weight: 600; padding: 3px 2px")
        self.scope = shrinking(role="muted")
        self.bar = row(heading, self.scope, *map(tool_button, aids), spacing=2)
        self.bar.setContentsMargins(6, 0, 8, 2)
        self.bar.setStretch(1, 1)
        self.setLayout(column(self.bar, self.sliders, QFrame(objectName="rule"), spacing=0))
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS | Change.SUMMARIES, self._refresh)

    def showEvent(self, _event: object) -> None:
        self._refresh()

    def _edited(self, slider: BasicSlider, value: float, gesture: object) -> None:
        basic.change(self.session, slider, value, gesture)

    def _fold(self) -> None:
        self.sliders.setVisible(self.sliders.isHidden())
        self.fold.setIcon(icon("next" if self.sliders.isHidden() else "open"))

    def _refresh(self) -> None:
        session, document = self.session, self.session.document
        if not self.isVisible():
            return
        is_loading = bool(session.photo_path and not session.photo)
        self.sliders.setEnabled(basic.can_adjust(document) and not is_loading)
        if is_loading:
            return
        scope = Scope.of(session)
        controls, selection = basic.controls(document, scope), basic.selection_of(document, scope)
        photos = "this photo" if scope.photo else "all photos"
        within = f"in {step_title(document, selection)}, " if selection else "for "
        self.scope.setText(within + photos)
        self.scope.setStyleSheet(f"QLabel {{ color: {theme.GOOD}; }}" if selection else "")
        self.scope.setToolTip(tip(self.scope.text()))
        for slider, each in self._rows.items():
            if control := controls.get(slider):
                value = control.value(session, self._previews.summaries)
                each.show(value, control.state(document, session.photo))
            else:
                each.show(0.0, "default")
