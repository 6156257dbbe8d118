"""One setting in the inspector: its name, where its value comes from, and its widget."""

from typing import Any

from PySide6.QtWidgets import QWidget

from photograft.editor import theme
from photograft.editor.icons import icon
from photograft.editor.inspector.fields import LabelsField, NumberField, field_for
from photograft.editor.model.display.results import Summary
from photograft.editor.model.display.wording import title_of
from photograft.editor.model.edits import wiring
from photograft.editor.model.edits.controls import Control
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.paths import innermost, split
from photograft.editor.model.state.ports import source_of_type
from photograft.editor.model.workflows import learning
from photograft.editor.widgets import action, column, label, row, shrinking, tip, tool_button
from photograft.engine.graph import Socket
from photograft.values import Labels

_EXPLAINED = {
    "default": "",
    "set": "Set by hand, for every photo.",
    "wired": "It comes by wire from {source}.",
    "guess": "The guess of {source}, which has had no lesson. A change corrects this photo only.",
    "learned": "Predicted by {source} from its lessons. A change corrects this photo only.",
    "corrected": "Corrected for this photo. Accept the photo to teach {source}.",
    "locked": "This result is approved, so later lessons do not change it.",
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
        name = shrinking(control.title)
        hint = "Offer this setting on the group, so that it can be set without entering it."
        self.promote = tool_button(action(self, "Promote", self._promote, "", "group", hint))
        self.promote.setStyleSheet("padding: 1px")
        self.promote.defaultAction().setCheckable(True)
        self.promote.defaultAction().setChecked(control.own != control.target)
        buttons = self._reset_button, self.promote, self.learn
        top = row(name, self.state, *buttons, self.field, spacing=4)
        top.setStretch(0, 1)
        self.setLayout(column(top, *filter(None, [self.field.below]), spacing=2))
        self.learn.setVisible(learning.can_learn_input(control))
        is_in_group = (
            control.own and session.inside and split(control.own.node)[0] == session.inside
        )
        self.promote.setVisible(
            bool(is_in_group and (control.own != control.target or not control.source))
        )
        self.field.edited.connect(self._edited)
        if isinstance(self.field, LabelsField):
            self.field.known = self._label_names

    def refresh(self) -> None:
        session, control = self.controller.session, self.control
        state = control.state(session.document, session.photo)
        if self.state.property("state") != state:
            self.state.setProperty("state", state)
            self.state.setText("" if state == "default" else state)
            self.state.setStyleSheet(
                f"QLabel {{ color: {theme.STATE_COLOURS[state]}; font-size: 10px; }}"
            )
            source = title_of(control.source.node) if control.source else ""
            self.state.setToolTip(tip(_EXPLAINED[state].format(source=f"'{source}'")))
            self._reset_button.setVisible(state in ("set", "corrected"))
            for part in filter(None, [self.field, self.field.below]):
                part.setEnabled(state != "wired")
        value = control.value(session, self.controller.previews.summaries)
        is_optional = isinstance(self.field, NumberField) and control.port.default is None
        if value is not None or is_optional:
            self.field.show_value(value)

    def _label_names(self) -> list[str]:
        """Those that the labels wired to this node have on this photo."""
        document, target = self.controller.session.document, self.control.target
        node = document.flat[innermost(document, target).node] if target else None
        source = node and source_of_type(node, Labels)
        summary = self.controller.previews.summaries.get(source.node if source else "", Summary())
        return sorted({marker.name for marker in summary.picture.markers})

    def _promote(self) -> None:
        if own := self.control.own:
            target, promotes = Socket(split(own.node)[1], own.port), own == self.control.target
            edit = wiring.promoted if promotes else wiring.demoted
            label = "Promote setting" if promotes else "Take setting off the group"
            self.controller.session.edit_graph(label, lambda graph: edit(graph, target))

    def _learn(self) -> None:
        if self.control.target:
            learning.learn(self.controller, self.control.target)

    def _edited(self, value: Any, gesture: object) -> None:
        self.control.change(self.controller.session, value, gesture)
