"""'Learn from my edits': two folders, the progress, and what was learned."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QProgressBar, QWidget

from photograft.console import count
from photograft.editor.files import choose
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.session import Change
from photograft.editor.model.workflows.learning_edits import learn_from_edits
from photograft.editor.widgets import button, column, holding, label, row, show_progress
from photograft.paths import expand_home

if TYPE_CHECKING:
    from photograft.learning import LearnedEdit

_STEPS = 1000
_MOST_LISTED = 5


class LearnDialog(QDialog):
    learned = Signal()

    def __init__(self, window: QWidget, controller: Controller) -> None:
        super().__init__(window)
        self._controller, self._is_learning = controller, False
        self.setWindowTitle("Learn from my edits")
        self.setMinimumWidth(560)
        self.originals, self.edited = QLineEdit(), QLineEdit()
        form = QFormLayout()
        form.setSpacing(10)
        form.setContentsMargins(0, 0, 0, 0)
        for title, line in ("Originals", self.originals), ("Edited photos", self.edited):
            form.addRow(title, row(line, button("Choose…", partial(self._choose, title, line))))
            line.textChanged.connect(self._enable)
        self._form = holding(form)
        self.report = label(
            "Photos are paired by name. The edited ones may be smaller, cropped or in another "
            "format. Originals that you have not edited yet then get the same edit.",
            wrap=True,
        )
        self.problem, self.progress = (
            label(role="error", wrap=True),
            QProgressBar(textVisible=False),
        )
        self.progress.setRange(0, _STEPS)
        self.start, self._cancel = (
            button("Learn", self._learn, primary=True),
            button("Cancel", self.reject),
        )
        self.start.setDefault(True)
        buttons = row(None, self._cancel, self.start)
        parts = self._form, self.report, self.problem, self.progress, buttons
        self.setLayout(column(*parts, margin=16, spacing=14))
        controller.session.subscribe(Change.WORK, self._work_changed)
        self._introduction = self.report.text()

    def showEvent(self, _event: object) -> None:
        self.report.setText(self._introduction)
        self.start.setText("Learn")
        self.problem.hide()
        for part in (self._form, self._cancel):
            part.show()
        self._enable()

    def reject(self) -> None:
        if self._is_learning:
            self._is_learning = False
            self._controller.cancel_operation()
        super().reject()

    def _choose(self, title: str, line: QLineEdit) -> None:
        choose(
            self, title, QFileDialog.FileMode.Directory, lambda paths: line.setText(str(paths[0]))
        )

    def _enable(self, *_: object) -> None:
        is_filled = all(line.text().strip() for line in (self.originals, self.edited))
        self.start.setEnabled(is_filled and not self._is_learning)
        self._form.setEnabled(not self._is_learning)
        self.progress.setVisible(self._is_learning)

    def _learn(self) -> None:
        if self._form.isHidden():
            return self.accept()
        if operation := self._controller.operation:
            return self._fail(f"{operation.title} is still under way.")
        originals, edited = (
            expand_home(line.text().strip()) for line in (self.originals, self.edited)
        )
        self.problem.hide()
        self._advanced("Pairing the photos", 0)
        learn_from_edits(
            self._controller, originals.absolute(), edited.absolute(), self._advanced, self._done
        )
        self._is_learning = True
        return self._enable()

    def _advanced(self, words: str, share: float) -> None:
        self.report.setText(f"{words}…")
        show_progress(self.progress, round(share * _STEPS), _STEPS)

    def _work_changed(self) -> None:
        if self._is_learning and not self._controller.operation:
            self._fail(self._controller.session.message.text)

    def _fail(self, reason: str) -> None:
        self._is_learning = False
        self.report.setText(self._introduction)
        self.problem.setText(reason)
        self.problem.show()
        self._enable()

    def _done(self, learned: "LearnedEdit") -> None:
        self._is_learning = False
        self.report.setText(_findings(learned))
        self.start.setText("See the results")
        for part in (self._form, self._cancel):
            part.hide()
        self._enable()
        self.start.setFocus()
        self.adjustSize()
        self.learned.emit()


def _findings(learned: "LearnedEdit") -> str:
    pairs = count(len(learned.macro.document.lessons), "pair")
    lines = [f"From {pairs} it learned:", *(f"   •  {step}" for step in learned.steps), ""]
    if learned.reproduced is None:
        lines.append("With more pairs, it can also say how well it does on other photos.")
    else:
        lines.append(
            f"On pairs that it had not seen, it made {learned.reproduced:.0%} of your edit."
        )
    lines += ["It is no better than leaving the photos as they are."] * learned.is_useless
    lines += learned.notes
    if learned.unedited:
        lines.append(f"It is now applied to {count(len(learned.unedited), 'unedited photo')}.")
    else:
        lines.append("You have edited all these photos. Add others to see it at work.")
    if learned.skipped:
        lines += ["", f"{count(len(learned.skipped), 'photo')} could not be used:"]
        lines += [f"   {path.name}: {why}" for path, why in learned.skipped.items()][:_MOST_LISTED]
    return "\n".join(lines)
