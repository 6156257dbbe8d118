"""Asking where and how to write the results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec
from PySide6.QtCore import QSettings, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from photograft.batch.run import Outcome
from photograft.console import count
from photograft.editor import theme
from photograft.editor.files import choose
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.state.recording import recording_of
from photograft.editor.model.workflows.export import export_photos
from photograft.editor.panels.delivery import DeliveryFields
from photograft.editor.widgets import ask, button, column, label, row
from photograft.errors import FileError
from photograft.io.photos.delivery import Delivery
from photograft.paths import expand_home
from photograft.teaching.lessons import Verdict

_LAST_USED = "export/options"
_MOST_LISTED = 8


class ExportDialog(QDialog):
    review_wanted = Signal()
    """The user would look at the flagged results first."""

    def __init__(
        self, window: QWidget, controller: Controller, selected: Sequence[Path], settings: QSettings
    ) -> None:
        super().__init__(window)
        self._window, self._controller, self._settings = window, controller, settings
        self._is_checking = False
        session = controller.session
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Export")
        self.setMinimumWidth(520)
        self.folder = QLineEdit(str(Path.cwd() / f"{session.name}-results"))
        self.which, self._choices = QComboBox(), _choices(controller, selected)
        self.which.addItems(list(self._choices))
        self.flagged = label(wrap=True)
        self.review = button("Review them", self._review, "Look at the flagged results first")
        self.overwrite = QCheckBox("Replace files that photograft did not write")
        self.problem = label("", "error", wrap=True)
        self.start = button("Export", self._export, primary=True)
        self.start.setDefault(True)
        form = QFormLayout()
        form.setSpacing(10)
        form.addRow("Folder", row(self.folder, button("Choose…", self._choose)))
        form.addRow("Photos", self.which)
        form.addRow("", flags := row(self.flagged, self.review))
        flags.setStretch(0, 1)
        self.options = DeliveryFields(self, form)
        form.addRow("", self.overwrite)
        form.setRowVisible(self.which, bool(session.photos))
        form.setRowVisible(flags, bool(session.photos) and not recording_of(session.document.graph))
        note = label("Originals are never replaced. Finished photos are skipped.", "muted")
        buttons = row(None, button("Cancel", self.reject), self.start)
        self.setLayout(column(form, note, self.problem, buttons, margin=16, spacing=14))
        self.folder.textChanged.connect(self._check)
        self.options.changed.connect(self._check)
        self.options.failed.connect(self.problem.setText)
        self.options.start_from(_last_used(settings))
        self.which.currentIndexChanged.connect(self._count_flags)
        recount = QTimer(self, interval=500)  # Results go on arriving while this is open.
        recount.timeout.connect(self._count_flags)
        recount.start()
        self._count_flags()

    def _count_flags(self, *_: object) -> None:
        results, document = self._controller.results, self._controller.session.document
        photos, verdicts = self._choices[self.which.currentText()]
        chosen = [p for p in photos if not verdicts or results[p].verdict_in(document) in verdicts]
        made = [results[path] for path in chosen if results.is_current(path)]
        flagged, waiting = sum(result.is_flagged for result in made), len(chosen) - len(made)
        said = [f"{count(flagged, 'result')} flagged for a closer look."] if flagged else []
        said += [f"{waiting:,} not checked yet."] if waiting else []
        self.flagged.setText(" ".join(said) or "No result is flagged.")
        self.flagged.setStyleSheet(f"QLabel {{ color: {theme.WARM if flagged else theme.MUTED}; }}")
        self.review.setVisible(bool(flagged) and not self.flagged.isHidden())

    def _review(self) -> None:
        self.review_wanted.emit()
        self.reject()

    def _choose(self) -> None:
        mode = QFileDialog.FileMode.Directory
        choose(self, "Export to", mode, lambda paths: self.folder.setText(str(paths[0])))

    def _check(self) -> None:
        try:
            self.options.delivery()
            self.problem.clear()
        except FileError as error:
            self.problem.setText(str(error))
        self.options.save.setEnabled(not self.problem.text())
        self.start.setEnabled(bool(self.folder.text().strip()) and not self.problem.text())

    def reject(self) -> None:
        if self._is_checking:
            self._controller.cancel_operation()
        super().reject()

    def _export(self) -> None:
        if operation := self._controller.operation:
            self.problem.setText(f"{operation.title} is still under way.")
            return
        self._is_checking = True
        window, (photos, verdicts) = self._window, self._choices[self.which.currentText()]
        delivery = self.options.delivery()
        self._settings.setValue(_LAST_USED, msgspec.json.encode(delivery).decode())
        export_photos(
            self._controller,
            expand_home(self.folder.text()),
            photos,
            lambda outcomes: _report(window, outcomes),
            delivery,
            self.overwrite.isChecked(),
            verdicts,
            self._checked,
        )

    def _checked(self, refusal: str) -> None:
        self._is_checking = False
        self.problem.setText(refusal)
        if not refusal:
            self.accept()


def _last_used(settings: QSettings) -> Delivery:
    try:
        return msgspec.json.decode(str(settings.value(_LAST_USED, "{}")), type=Delivery)
    except (msgspec.DecodeError, FileError):
        return Delivery()


def _choices(
    controller: Controller, selected: Sequence[Path]
) -> dict[str, tuple[Sequence[Path], list[Verdict] | None]]:
    """Which photos can be exported, with the verdicts that they must have. The first is offered."""
    session, choices = controller.session, {}
    photos = session.photos
    given = Counter(record.verdict for record in session.document.records.values())
    known = Counter(controller.results[path].verdict_in(session.document) for path in photos)

    def counted(text: str, number: int) -> str:
        """Verdicts are matched to files as their results are made."""
        return text if controller.results.remaining and given else f"{text} ({number:,})"

    options: list[tuple[object, str, Sequence[Path], list[Verdict] | None]] = [
        (len(selected) > 1, f"The selected ({len(selected):,})", selected, None),
        (given["approved"], counted("The approved", known["approved"]), photos, ["approved"]),
        (
            given["rejected"],
            counted("All but the rejected", len(photos) - known["rejected"]),
            photos,
            ["", "approved"],
        ),
        (True, f"All ({len(photos):,})", photos, None),
        (True, "Only this photo", [*selected[:1]] or [*filter(None, [session.photo_path])], None),
    ]
    for is_offered, text, which, verdicts in options:
        if is_offered:
            choices[text] = which, verdicts
    return choices


def _report(window: QWidget, outcomes: list[Outcome]) -> None:
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        title = f"{count(len(errors), 'photo')} could not be exported."
        ask(window, title, "\n".join(errors[:_MOST_LISTED]), {"Close": None})
