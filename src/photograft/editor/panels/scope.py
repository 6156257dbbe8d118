"""The choice of whom the next step is for."""

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QWidget

from photograft.editor.model.state.session import Change, Session
from photograft.editor.widgets import action, label, row, tool_button


class ScopeChooser(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, group = session, QActionGroup(self)
        own = "New steps and corrections belong to this photo, and leave the others as they are"
        shared = "New steps belong to the macro, and edit every photo"
        self._own = action(self, "This photo", lambda: session.set_scope(True), hint=own)
        self._shared = action(self, "All photos", lambda: session.set_scope(False), hint=shared)
        for each in (self._own, self._shared):
            group.addAction(each).setCheckable(True)
        self.own_button, self.shared_button = tool_button(self._own), tool_button(self._shared)
        self.setLayout(
            row(label("Steps for ", "muted"), self.own_button, self.shared_button, spacing=1)
        )
        session.subscribe(Change.DOCUMENT | Change.FOCUS, self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        (self._own if self._session.this_photo_only else self._shared).setChecked(True)
