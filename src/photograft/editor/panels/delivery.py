"""The options of an export, and the presets that set them all at once."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from photograft.editor.files import choose
from photograft.editor.model.display.wording import choice_title
from photograft.editor.widgets import ask_text, button, row, tip
from photograft.errors import FileError
from photograft.io.photos.delivery import DEPTHS, LARGEST_SIZE, SHARPENINGS, Delivery
from photograft.io.photos.export_presets import BUILT_IN, save_preset, saved_presets
from photograft.io.photos.profiles import PROFILES

_FORMATS = "jpg", "png", "tif", "webp", "avif", "exr", "psd", "ora"
_LOSSY = None, "jpg", "webp", "avif"
_AS_ORIGINAL = "As each original"
_CUSTOM = "Custom"
_ICC_FILE = "An ICC file…"


class DeliveryFields(QWidget):
    """It adds its rows to a form, and is not shown itself."""

    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QWidget, form: QFormLayout) -> None:
        super().__init__(parent)
        self.hide()
        self._dialog, self._saved = parent, dict[str, Delivery]()
        self.preset = QComboBox()
        self.save = button("Save…", self._ask_name, "Keep these options under a name")
        self.delete = button("Delete", lambda: self._store(self.preset.currentText(), None))
        self.format = _menu({_AS_ORIGINAL: None} | {choice_title(n): n for n in _FORMATS})
        self.bits = _menu({_AS_ORIGINAL: None} | {f"{n} bits": n for n in DEPTHS})
        self.profile = _menu({_AS_ORIGINAL: None} | {choice_title(n): n for n in PROFILES})
        self.profile.addItem(_ICC_FILE)
        self.sharpen = _menu({f"For {e}" if e != "none" else "None": e for e in SHARPENINGS})
        self.longest = _number(LARGEST_SIZE, "Full size", " pixels", 100)
        self.quality = _number(100, "Default (high)", "", 5)
        self.name = QLineEdit()
        self.name.setToolTip(tip("Without the extension. Use {stem}, {folder}, {graph}, {number}."))
        self.location = QCheckBox("Keep the location (GPS and place names)")
        self.masks = QCheckBox("Write the masks beside each result")
        self.keep_date = QCheckBox("Keep the date of each photo's file")
        form.addRow("Preset", row(self.preset, self.save, self.delete))
        for title, field in {
            "Name": self.name,
            "Format": self.format,
            "Quality": self.quality,
            "Longest side": self.longest,
            "Bit depth": self.bits,
            "Colour profile": self.profile,
            "Sharpening": self.sharpen,
        }.items():
            form.addRow(title, field)
        form.addRow("", self.location)
        form.addRow("", self.masks)
        form.addRow("", self.keep_date)
        self.preset.setSizePolicy(self.name.sizePolicy())
        self.preset.textActivated.connect(self._apply_preset)
        self.profile.textActivated.connect(self._choose_profile)
        for signal in (
            *(m.currentIndexChanged for m in (self.format, self.bits, self.profile, self.sharpen)),
            *(number.valueChanged for number in (self.longest, self.quality)),
            *(box.toggled for box in (self.location, self.masks, self.keep_date)),
            self.name.textChanged,
        ):
            signal.connect(self._follow)

    def start_from(self, delivery: Delivery) -> None:
        self._show(delivery)
        self._list_presets()

    def delivery(self) -> Delivery:
        """What the fields say. It raises if they contradict each other."""
        return Delivery(
            format=self.format.currentData(),
            size=self.longest.value() or None,
            quality=self.quality.value() or None,
            depth=self.bits.currentData(),
            profile=self.profile.currentData(),
            sharpen=self.sharpen.currentData(),
            location=self.location.isChecked(),
            name=self.name.text(),
            masks=self.masks.isChecked(),
            keep_date=self.keep_date.isChecked(),
        )

    def _show(self, delivery: Delivery) -> None:
        _select(self.format, delivery.format)
        _select(self.bits, delivery.depth)
        _select(self.profile, delivery.profile)
        _select(self.sharpen, delivery.sharpen)
        self.longest.setValue(delivery.size or 0)
        self.quality.setValue(delivery.quality or 0)
        self.name.setText(delivery.name)
        self.location.setChecked(delivery.location)
        self.masks.setChecked(delivery.masks)
        self.keep_date.setChecked(delivery.keep_date)

    def _presets(self) -> dict[str, Delivery]:
        return {"Like the originals": Delivery()} | BUILT_IN | self._saved

    def _follow(self) -> None:
        """The menu of presets names one for just as long as the fields agree with it."""
        try:
            matching = [name for name, each in self._presets().items() if each == self.delivery()]
        except FileError:
            matching = []
        if self.preset.currentText() not in matching:
            self.preset.setCurrentIndex(self.preset.findText(matching[-1]) if matching else -1)
        self.delete.setEnabled(self.preset.currentText() in self._saved)
        self.quality.setEnabled(self.format.currentData() in _LOSSY)
        self.changed.emit()

    def _list_presets(self, current: str = "") -> None:
        problem = ""
        try:
            self._saved = saved_presets()
        except FileError as error:
            problem = str(error)
        self.preset.clear()
        self.preset.setPlaceholderText(_CUSTOM)
        self.preset.addItems([*self._presets()])
        self.preset.setCurrentText(current)
        self._follow()
        if problem:
            self.failed.emit(problem)

    def _apply_preset(self, name: str) -> None:
        self._show(self._presets()[name])
        self.preset.setCurrentText(name)
        self._follow()

    def _ask_name(self) -> None:
        def entered(name: str) -> None:
            if name.strip():
                self._store(name.strip(), self.delivery())

        ask_text(self._dialog, "Name of the export preset", "", entered)

    def _store(self, name: str, delivery: Delivery | None) -> None:
        try:
            save_preset(name, delivery)
        except FileError as error:
            self.failed.emit(str(error))
        else:
            self._list_presets(name)

    def _choose_profile(self, text: str) -> None:
        def chosen(paths: list[Path]) -> None:
            _select(self.profile, str(paths[0]))

        if text == _ICC_FILE:
            self.profile.setCurrentIndex(0)  # It stays so if the dialog is cancelled.
            mode = QFileDialog.FileMode.ExistingFile
            choose(self._dialog, "Output profile", mode, chosen, "ICC profiles (*.icc *.icm)")


def _menu(choices: dict[str, object]) -> QComboBox:
    menu = QComboBox()
    for text, value in choices.items():
        menu.addItem(text, value)
    return menu


def _select(menu: QComboBox, value: object) -> None:
    """A value that the menu lacks, such as a profile's file, is added to it."""
    values = [menu.itemData(index) for index in range(menu.count())]
    if value not in values:
        menu.addItem(Path(str(value)).name, value)
    menu.setCurrentIndex([*values, value].index(value))


def _number(most: int, unset: str, unit: str, step: int) -> QSpinBox:
    box = QSpinBox(maximum=most, specialValueText=unset, suffix=unit, singleStep=step)
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    return box
