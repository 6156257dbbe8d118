"""Asking where and how to write the results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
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
from photograft.editor.files import choose
from photograft.editor.model.jobs.controller import Controller
from photograft.editor.model.workflows.export import export_photos
from photograft.editor.widgets import ask, button, column, label, row
from photograft.paths import expand_home
from photograft.teaching.lessons import Verdict

_FORMATS = "jpg", "png", "tif", "webp", "avif", "exr", "psd", "ora"
_MOST_LISTED = 8


class ExportDialog(QDialog):
    def __init__(self, window: QWidget, controller: Controller, selected: Sequence[Path]) -> None:
        super().__init__(window)
        self._window, self._controller, session = window, controller, controller.session
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Export")
        self.setMinimumWidth(480)
        self.folder = QLineEdit(str(Path.cwd() / f"{session.name}-results"))
        self.which, self.format = QComboBox(), QComboBox()
        self._choices = _choices(controller, selected)
        self.which.addItems(list(self._choices))
        self.format.addItems(["As each original", *_FORMATS])
        self.overwrite = QCheckBox("Replace files that photograft did not write")
        self.start = button("Export", self.accept, primary=True)
        self.start.setDefault(True)
        form = QFormLayout()
        form.setSpacing(10)
        form.addRow("Folder", row(self.folder, button("Choose…", self._choose)))
        form.addRow("Photos", self.which)
        form.addRow("Format", self.format)
        form.addRow("", self.overwrite)
        form.setRowVisible(self.which, bool(session.photos))
        note = label("Originals are never replaced. Finished photos are skipped.", "muted")
        buttons = row(None, button("Cancel", self.reject), self.start)
        self.setLayout(column(form, note, buttons, margin=16, spacing=14))
        self.folder.textChanged.connect(lambda text: self.start.setEnabled(bool(text.strip())))
        self.accepted.connect(self._export)

    def _choose(self) -> None:
        mode = QFileDialog.FileMode.Directory
        choose(self, "Export to", mode, lambda paths: self.folder.setText(str(paths[0])))

    def _export(self) -> None:
        window, (photos, verdicts) = self._window, self._choices[self.which.currentText()]
        export_photos(
            self._controller,
            expand_home(self.folder.text()),
            photos,
            lambda outcomes: _report(window, outcomes),
            self.format.currentText() if self.format.currentIndex() else None,
            self.overwrite.isChecked(),
            verdicts,
        )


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
