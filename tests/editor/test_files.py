import json
import shutil
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QMessageBox

from photograft.editor.launch import check_display
from photograft.editor.panels.help import HelpDialog
from photograft.editor.window import Window
from photograft.io.graphs.reader import load_document
from photograft.macro import Macro
from photograft.samples import sample_photos
from tests.editor.user import CTRL, LEFT, NO_KEYS, User
from tests.nodes.importers.lightroom.test_import_preset import xmp

KILLED_EDITOR = """
import psutil, sys
from pathlib import Path
from photograft.editor.model.state.recovery import Autosave, Manifest
from photograft.io.graphs.reader import load_document

saved = load_document("dark-sky")
autosave = Autosave(Path(sys.argv[1]))
autosave.write(saved.set("strength", 0.25), saved, Manifest(b"mine", None, []))
psutil.Process().kill()
"""
only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Qt has a display")


@pytest.fixture
def edited(user, photo):
    user.open("convert", photo)
    user.click_node("photo")
    user.add_node("adjust.invert")
    return user


def drop(user, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS))
    user.wait_for_preview()


@only_on_linux
def test_with_no_display_it_says_so(cli, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    call = cli("edit")
    assert (call.status, "needs a display" in call.err) == (2, True)


@only_on_linux
def test_a_qt_that_cannot_start_gives_an_error_and_no_abort(cli, monkeypatch):
    check_display()
    monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-platform")
    call = cli("edit")
    assert (call.status, "no-such-platform" in call.err) == (2, True)


def test_a_wrong_graph_or_photo_is_refused_before_any_window(cli, tmp_path):
    assert "dark-sky" in cli("edit", "dark-sk").err
    assert "gone.jpg" in cli("edit", "dark-sky", tmp_path / "gone.jpg").err


def test_a_graph_from_the_gallery_opens_on_the_samples(user):
    user.pick(user.window.start.gallery, "convert")
    assert user.space.isVisible()
    assert set(user.session.photos) == set(sample_photos().values())
    assert user.view.frame.picture.shape


def test_save_and_reopen_from_the_recent_files(edited, evaluator, tmp_path):
    edited.press(Qt.Key.Key_S, CTRL)
    edited.name_file(tmp_path / "négatif")
    assert load_document(tmp_path / "négatif.graft").graph == edited.graph
    assert "•" not in edited.window.windowTitle()
    edited.window.close()
    later = User(evaluator, tmp_path / "state")
    recent = later.window.start.recent
    later.click(recent.viewport(), recent.visualItemRect(recent.item(0)).center())
    later.wait_for_preview()
    assert set(later.graph.nodes) == {"photo", "invert"}
    later.leave()


def test_closing_asks_about_unsaved_changes(edited, tmp_path):
    edited.window.close()
    edited.answer("Cancel")
    assert edited.window.isVisible()
    edited.window.close()
    edited.answer("Save")
    edited.name_file(tmp_path / "kept.graft")
    edited.wait_until(lambda: not edited.window.isVisible())
    assert "invert" in load_document(tmp_path / "kept.graft").graph.nodes


def test_a_failed_save_keeps_the_window_and_the_changes(edited, photo):
    original = photo.read_bytes()
    edited.controller.save(photo, edited.window.close_now)
    edited.wait_for_preview()
    assert edited.session.message.is_error and edited.session.is_modified
    assert edited.window.isVisible() and photo.read_bytes() == original


def test_saving_keeps_a_lesson_that_was_taught_elsewhere(user, photo, tmp_path):
    file = tmp_path / "mine.graft"
    Macro.load("select-bayes").save(file)
    user.open(file)
    Macro.load(file).teach(photo, {"selection": np.tri(400, 600)}).save()
    user.session.apply("Set", lambda document: document.set("selection.bins", 9))
    user.press(Qt.Key.Key_S, CTRL)
    user.wait_for_preview()
    saved = load_document(file)
    assert saved.graph["selection"].settings["bins"] == 9
    assert len(saved.lessons) == len(user.session.document.lessons) == 1


def test_changes_are_autosaved_and_not_offered_while_their_window_lives(edited, tmp_path):
    folder = tmp_path / "state" / "recovery"
    edited.wait_until(lambda: list(folder.glob("*/note")))
    assert "invert" in load_document(next(folder.glob("*/unsaved.graft"))).graph.nodes
    assert not edited.controller.autosave.recoverable()
    edited.window.close()
    edited.answer("Discard")
    assert not list(folder.iterdir())


def test_work_is_recovered_after_a_kill(user, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_EDITOR, tmp_path / "state" / "recovery"])
    assert killed.returncode == (15 if sys.platform == "win32" else -9)
    user.window.files.offer_recovery()
    assert "mine" in user.shown(QMessageBox).text()
    user.answer("Recover")
    user.wait_for_preview()
    assert user.graph["strength"].settings == {"value": 0.25}
    assert user.session.is_modified and not user.controller.autosave.recoverable()


def test_dropped_folders_and_graphs_open(user, photo, tmp_path):
    Macro.load("convert").save(tmp_path / "dropped.graft")
    drop(user, tmp_path)
    assert user.session.photos == [photo] and user.view.frame.picture.shape == (400, 600)
    drop(user, tmp_path / "dropped.graft")
    assert user.session.name == "dropped"


def test_bad_files_and_unknown_nodes_leave_the_window_working(user, photo, tmp_path):
    nodes = {
        "photo": {"type": "load.photo"},
        "odd": {"type": "plugin.gone", "wires": {"in": "photo"}, "settings": {"a": 1}},
        "after": {"type": "adjust.invert", "wires": {"image": "odd.second"}},
    }
    graph = {"photograft": 2, "output": "after", "nodes": nodes, "layout": {"backdrops": 7}}
    (tmp_path / "odd.graft").write_text(json.dumps(graph))
    (tmp_path / "broken.graft").write_text("{")
    drop(user, tmp_path / "broken.graft")
    assert "broken.graft" in user.session.message.text
    drop(user, tmp_path / "odd.graft", photo)
    user.click_node("odd")
    user.wait()
    assert "plugin.gone" in user.space.inspector.problem.text()
    photo.unlink()
    user.controller.reload()
    user.wait_for_preview()
    assert "coffee.png" in user.view.frame.error


def test_a_replaced_photo_is_followed(user, photo):
    user.open("convert", photo)
    shutil.copy(sample_photos()["cat"], photo)
    user.controller.reload()
    user.wait_for_preview()
    assert user.view.frame.picture.shape == (300, 451)


def test_the_editor_and_two_runs_at_once_give_the_same_pixels(user, photo, tmp_path):
    user.open("cross-process", photo)
    command = [sys.executable, "-m", "photograft", "run", "cross-process", photo, "-o"]
    runs = [subprocess.Popen([*command, tmp_path / name]) for name in ("first", "second")]
    user.export(tmp_path / "editor")
    assert [run.wait() for run in runs] == [0, 0]
    results = {(tmp_path / n / "coffee.png").read_bytes() for n in ("first", "second", "editor")}
    assert len(results) == 1


def test_the_samples_give_way_to_the_users_photos(user, photo):
    user.press(Qt.Key.Key_N, CTRL)
    user.wait_for_preview()
    assert len(user.session.photos) > 1
    assert (user.session.name, user.graph.description) == ("Untitled", "")
    drop(user, photo)
    assert user.session.photos == [photo]


def test_a_graph_without_photos_asks_for_some_and_shows_no_error(user, tmp_path):
    Macro.load("dark-sky").save(tmp_path / "mine.graft")
    user.open(tmp_path / "mine.graft")
    user.wait()
    assert "Add photos" in user.view.frame.error
    assert user.previews.summaries and not any(s.error for s in user.previews.summaries.values())


def test_the_window_first_opens_within_the_screen(evaluator, tmp_path):
    window = Window(evaluator, tmp_path)
    assert window.height() + 40 < window.screen().availableSize().height()
    window.close_now()


def test_f1_lists_the_keys(user):
    user.press(Qt.Key.Key_F1)
    text = user.shown(HelpDialog).page.toPlainText()
    assert "Ctrl+Return" in text and "Bypass" in text


def test_a_preset_opens_as_an_unsaved_graph_but_a_photos_sidecar_does_not(user, photo, tmp_path):
    sidecar, preset = tmp_path / "coffee.xmp", tmp_path / "grey.xmp"
    for file in (sidecar, preset):
        file.write_text(xmp(Saturation=-100, LensProfileEnable=1), "utf-8")
    user.window.files.open_paths([photo, sidecar])
    user.wait_for_preview()
    assert list(user.graph.nodes) == ["photo"]
    user.window.files.open_paths([preset])
    user.wait_until(lambda: user.session.name == "grey")
    user.wait_for_preview()
    said = user.shown(QMessageBox).text()
    assert "approximate" in said and "Lens corrections" in said
    assert np.ptp(user.view.frame.value.pixels, axis=2).max() < 1e-3
    assert user.session.is_modified and user.session.path is None
    user.answer("OK")


def test_saving_again_adds_no_step_to_undo(user, photo, tmp_path):
    user.open("black-and-white", photo)
    user.click_node("levelled")
    user.press(Qt.Key.Key_G, CTRL, on=user.canvas)
    user.save_as(tmp_path / "mine.graft")
    user.session.apply("Weaken", lambda document: document.set("strength", 0.5))
    user.session.undo()
    user.press(Qt.Key.Key_S, CTRL)
    user.wait_for_preview()
    assert user.session.history.redo_label == "Weaken"


def test_recovered_photos_are_still_exported_with_their_sub_folders(
    user, photo, tmp_path, monkeypatch
):
    monkeypatch.setattr("photograft.editor.model.jobs.controller._PAUSE_BEFORE_AUTOSAVE", 0)
    (day := tmp_path / "shoot" / "monday").mkdir(parents=True)
    photo.rename(day / photo.name)
    written = []
    user.controller.autosave.write = lambda *given: written.append(given)
    user.open("convert", day.parent)
    user.adjust("Invert")
    user.wait_until(lambda: written)
    *documents, manifest = written[0]
    user.session.sources = []
    user.controller.recover(Mock(manifest=manifest, read=lambda: documents))
    user.wait_for_preview()
    user.export(tmp_path / "out")
    assert (tmp_path / "out" / "monday" / photo.name).exists()
