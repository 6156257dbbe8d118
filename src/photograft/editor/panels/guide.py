"""The banner that leads through a first macro."""

from PySide6.QtWidgets import QFrame, QSizePolicy

from photograft.editor.model.state.session import Change, Session
from photograft.editor.model.workflows import guide
from photograft.editor.widgets import action, label, row, tool_button


class GuideBanner(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("guide")
        self.count, self.text = label(role="heading"), label(wrap=True)
        close = tool_button(action(self, "Close the guide", self.hide, picture="close"))
        line = row(self.count, self.text, close, margin=6, spacing=14)
        line.setStretch(1, 1)
        self.setLayout(line)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()
        session.subscribe(Change.OPENED, self.hide)
        session.subscribe(Change.DOCUMENT | Change.FOCUS, self._refresh)

    def showEvent(self, _event: object) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            step = guide.current_step(self._session)
            self.count.setText(f"  STEP {step + 1} OF {len(guide.STEPS)}")
            self.text.setText(guide.STEPS[step])
