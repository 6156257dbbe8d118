import PIL.Image
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from photograft.editor.model.workflows.export import export_photos
from photograft.editor.panels.export import ExportDialog
from photograft.io.photos.export_presets import saved_presets
from photograft.samples import sample_photos
from photograft.sdk import Document, Graph, installed
from tests.editor.user import CTRL


@pytest.fixture
def export(user, photo, tmp_path, monkeypatch):
    """Opens the dialog."""
    monkeypatch.setenv("PHOTOGRAFT_SETTINGS", str(tmp_path / "settings"))
    user.open("convert", photo)

    def opened():
        user.press(Qt.Key.Key_E, CTRL)
        dialog = user.shown(ExportDialog)
        dialog.folder.setText(str(tmp_path / "out"))
        return dialog

    return opened


def test_a_preset_is_changed_saved_exported_with_and_offered_again(user, export, photo, tmp_path):
    options = (dialog := export()).options
    options.preset.textActivated.emit("web")
    assert (options.preset.currentText(), options.longest.value()) == ("web", 2048)
    options.longest.setValue(120)
    options.name.setText("{stem}-small")
    assert options.preset.currentText() == ""
    user.click(options.save)
    asking = user.shown(QInputDialog)
    asking.setTextValue("thumbs")
    asking.accept()
    user.click(dialog.start)
    user.wait_until(lambda: not user.controller.operation)
    assert PIL.Image.open(tmp_path / "out" / f"{photo.stem}-small.jpg").size == (120, 80)
    assert saved_presets()["thumbs"].location is False

    user.window.activateWindow()
    options = export().options
    assert options.preset.currentText() == "thumbs"
    user.click(options.delete)
    assert saved_presets() == {}


def test_options_that_contradict_each_other_are_explained_and_cannot_be_exported(export):
    dialog = export()
    dialog.options.format.setCurrentText("JPEG")
    dialog.options.bits.setCurrentText("16 bits")
    assert "cannot hold 16 bits" in dialog.problem.text() and not dialog.start.isEnabled()
    dialog.options.format.setCurrentText("TIFF")
    assert dialog.start.isEnabled() and not dialog.options.quality.isEnabled()


def test_another_unsaved_project_does_not_replace_a_result(user, photo, tmp_path):
    def export(path):
        part = Graph().add("part", installed()["load.image"], path=path).with_output("part")
        user.session.open(Document(part), "Untitled", None)
        outcomes = []
        export_photos(user.controller, tmp_path / "out", [], outcomes.extend)
        user.wait_until(lambda: outcomes)
        return outcomes[0].state

    assert [export(photo), export(sample_photos()["cat"])] == ["written", "failed"]
    assert PIL.Image.open(tmp_path / "out" / "Untitled.png").size == PIL.Image.open(photo).size


def test_export_says_how_many_results_are_flagged(user, export, photo):
    user.wait()
    dialog = export()
    assert (dialog.flagged.text(), dialog.review.isVisible()) == ("No result is flagged.", False)
    dialog.reject()

    user.space.reviewing.judge([photo], "approved")
    user.wait()
    invert = installed()["adjust.invert"]
    user.session.edit_graph(
        "Spoil", lambda g: g.add("bad", invert).connect(g.output, "bad.image").with_output("bad")
    )
    dialog = export()
    user.wait_until(lambda: dialog.flagged.text() == "1 result flagged for a closer look.")
    user.click(dialog.start)
    user.wait()
    assert user.session.message.text.endswith(", 1 flagged.")
    user.click(export().review)
    assert (user.space.name, user.space.review.filter.currentText()) == ("Review", "Flagged")
    assert user.space.review.grid.keys == [photo]


def test_a_refused_export_stays_open_with_the_reason(user, export, photo, tmp_path):
    dialog = export()
    dialog.folder.setText(str(photo.parent))
    user.click(dialog.start)
    user.wait_until(lambda: not user.controller.operation)
    assert "one of the originals" in user.shown(ExportDialog).problem.text()
    dialog.folder.setText(str(tmp_path / "out"))
    user.click(dialog.start)
    user.wait_until(lambda: not user.controller.operation)
    assert (tmp_path / "out" / photo.name).exists()
    assert not any(each.isVisible() for each in user.window.findChildren(ExportDialog))
