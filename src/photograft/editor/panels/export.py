"""Asking where and how to write the results."""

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

_FORMATS = "jpg", "png", "tif", "webp", "avif", "exr", "psd", "ora"
_MOST_LISTED = 8


class ExportDialog(QDialog):
    def __init__(self, window: QWidget, controller: Controller) -> None:
        super().__init__(window)
        self._window, self._controller, session = window, controller, controller.session
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Export")
        self.setMinimumWidth(480)
        self.folder = QLineEdit(str(Path.cwd() / f"{session.name}-results"))
        self.which, self.format = QComboBox(), QComboBox()
        self.which.addItems([f"All of the filmstrip ({len(session.photos):,})", "Only this photo"])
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
        window = self._window
        export_photos(
            self._controller,
            Path(self.folder.text()).expanduser(),
            lambda outcomes: _report(window, outcomes),
            self.format.currentText() if self.format.currentIndex() else None,
            self.overwrite.isChecked(),
            only_current=self.which.currentIndex() == 1,
        )


def _report(window: QWidget, outcomes: list[Outcome]) -> None:
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        title = f"{count(len(errors), 'photo')} could not be exported."
        ask(window, title, "\n".join(errors[:_MOST_LISTED]), {"Close": None})
