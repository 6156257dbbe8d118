"""One setting in the inspector: its name, where its value comes from, and its widget."""

from typing import Any

from PySide6.QtWidgets import QWidget

from photograft.editor import theme
from photograft.editor.icons import icon
from photograft.editor.inspector.fields import field_for
from photograft.editor.model.edits.controls import Control
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.workflows import learning
from photograft.editor.widgets import action, column, label, row, shrinking, tip, tool_button

_EXPLAINED = {
    "default": "",
    "set": "Set by hand, for every photo.",
    "wired": "It comes by wire from {source}.",
    "guess": "The guess of {source}, which has had no lesson. A change corrects this photo only.",
    "learned": "Predicted by {source} from its lessons. A change corrects this photo only.",
    "corrected": "Corrected for this photo. Accept the photo to teach {source}.",
    "taught": "This photo is a lesson, and this is the answer that it teaches.",
}


class ControlRow(QWidget):
    def __init__(self, controller: Controller, control: Control) -> None:
        super().__init__()
        self.controller, self.control, self.field = controller, control, field_for(control.port)
        session = controller.session
        self.state = label()
        self.reset = action(self, "Reset", lambda: control.reset(session), picture="reset")
        self._reset_button = tool_button(self.reset)
        self._reset_button.setStyleSheet("padding: 1px")
        hint = "Learn this: predict it for each photo from those that you accept."
        self.learn = tool_button(action(self, "Learn this", self._learn, hint=hint))
        self.learn.defaultAction().setIcon(icon("learn", theme.MUTED))
        self.learn.setStyleSheet("padding: 1px")
        name = shrinking(label(control.title))
        top = row(name, self.state, self._reset_button, self.learn, self.field, spacing=4)
        top.setStretch(0, 1)
        self.setLayout(column(top, *filter(None, [self.field.below]), spacing=2))
        self.learn.setVisible(learning.can_learn_input(control))
        self.field.edited.connect(self._edited)

    def refresh(self) -> None:
        session, control = self.controller.session, self.control
        state = control.state(session.document, session.photo)
        if self.state.property("state") != state:
            self.state.setProperty("state", state)
            self.state.setText("" if state == "default" else state)
            self.state.setStyleSheet(
                f"QLabel {{ color: {theme.STATE_COLOURS[state]}; font-size: 10px; }}"
            )
            self.state.setToolTip(tip(_EXPLAINED[state].format(source=f"'{control.source}'")))
            self._reset_button.setVisible(state in ("set", "corrected"))
            for part in filter(None, [self.field, self.field.below]):
                part.setEnabled(state != "wired")
        if (value := control.value(session, self.controller.previews.summaries)) is not None:
            self.field.show_value(value)

    def _learn(self) -> None:
        if self.control.target:
            learning.learn(self.controller, self.control.target)

    def _edited(self, value: Any, gesture: object) -> None:
        self.control.change(self.controller.session, value, gesture)
