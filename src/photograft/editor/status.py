"""The status bar: the latest message, and the progress of long work."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from photograft.editor import theme
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.session import Change
from photograft.editor.widgets import (
    action,
    holding,
    label,
    row,
    show_progress,
    shrinking,
    tip,
    tool_button,
)

_MESSAGE_MILLISECONDS = 15_000
_COLOURS = {"news": theme.TEXT, "hint": theme.ACCENT, "error": theme.BAD}


class StatusBar(QStatusBar):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.message, self._activity = shrinking(), label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(180)
        self.cancel = tool_button(action(self, "Cancel", controller.cancel_operation))
        self.cancel.setStyleSheet("padding: 0 6px")
        self._fade = QTimer(self, singleShot=True, interval=_MESSAGE_MILLISECONDS)
        self._fade.timeout.connect(self.message.clear)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 2)
        self.addPermanentWidget(self.message, 1)
        self.addPermanentWidget(holding(row(self._activity, self.progress, self.cancel)))
        controller.session.subscribe(Change.MESSAGE, self._show_message)
        controller.session.subscribe(Change.WORK, self._show_work)
        self._show_work()

    def _show_message(self) -> None:
        text, level = self._controller.session.message
        self.message.setText(" ".join(text.split()))
        self.message.setToolTip(tip(text))
        self.message.setStyleSheet(f"QLabel {{ color: {_COLOURS[level]}; }}")
        self._fade.start()

    def _show_work(self) -> None:
        operation, is_embedding = (
            self._controller.operation,
            self._controller.embeddings.is_computing,
        )
        self.progress.setVisible(bool(operation))
        self.cancel.setVisible(bool(operation))
        if operation:
            show_progress(self.progress, operation.done, operation.total)
            steps = f" {operation.done:,} of {operation.total:,}" if operation.total else ""
            self._activity.setText(operation.title + steps)
        else:
            self._activity.setText(
                "Preparing to select…"
                if is_embedding
                else "Working…"
                if self._controller.is_busy
                else ""
            )
