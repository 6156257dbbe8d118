"""The commands for recording a macro."""

from PySide6.QtWidgets import QToolButton, QWidget

from photograft.editor import theme
from photograft.editor.icons import icon
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows import recording
from photograft.editor.panels.adjust_menu import AdjustMenu
from photograft.editor.panels.scope import ScopeChooser
from photograft.editor.widgets import action, row, tip, tool_button


class Recorder(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self.session = controller, controller.session
        self.record = action(self, "Record", self._toggle, "Ctrl+Shift+R", "record")
        self.deselect = action(self, "Deselect", self._deselect, "Ctrl+Shift+A", "close")
        self.deselect.setToolTip(tip("Let the next steps change the whole photo again."))
        self.private = action(self, "This photo only", self._toggle_scope, "Shift+O")
        self.private.setCheckable(True)
        self.scope = ScopeChooser(self.session)
        self.menu = AdjustMenu(self, self.session)
        self.adjust = tool_button(action(self, "Adjust", lambda: None, picture="adjust"), True)
        self.adjust.setMenu(self.menu)
        self.adjust.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.record_button = tool_button(self.record, True)
        self.deselect_button = tool_button(self.deselect, True)
        self.setLayout(row(self.record_button, self.adjust, self.scope, self.deselect_button))
        self.session.subscribe(Change.DOCUMENT | Change.FOCUS, self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        now = recording_of(self.session.document.graph)
        if self.record.data() != bool(now):
            self.record.setData(bool(now))
            self.record.setText("Finish recording" if now else "Record")
            self.record.setIcon(icon("record", theme.TEXT if now else theme.BAD))
            finish = "Give the steps their learners, and make this photo the first lesson."
            start = "Select, paint and adjust the photo. The graph builds itself."
            self.record.setToolTip(tip(finish if now else start))
            self.record_button.setStyleSheet("QToolButton { background: #b5403f; }" if now else "")
        self.private.setChecked(self.session.this_photo_only)
        self.deselect.setEnabled(bool(self.session.selection))
        self.deselect_button.setVisible(self.deselect.isEnabled())

    def _toggle(self) -> None:
        if recording_of(self.session.document.graph):
            recording.finish(self._controller)
        elif self.session.apply("Start recording", lambda d: d.edit(recording.started)):
            self.session.set_scope(False)
            self.session.select(None)

    def _toggle_scope(self) -> None:
        self.session.set_scope(not self.session.this_photo_only)

    def _deselect(self) -> None:
        if self.session.own_selection:
            self.session.set_scope(self.session.chosen_scope)  # That drops the selection.
            return self.session.select(None)
        self.session.apply("Deselect", lambda d: d.edit(lambda g: recording.with_selection(g, "")))
        return self.session.select(None)
