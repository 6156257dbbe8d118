import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMessageBox

import photograft
from photograft.editor.panels.export import ExportDialog
from photograft.engine.graph import Socket
from photograft.samples import sample_photos
from tests.editor.user import CTRL


@pytest.fixture
def portrait(user):
    """With the face labeler in the graph, and its panel open."""
    user.open("convert", sample_photos()["astronaut"])
    user.space.tabs.setCurrentWidget(user.space.labels)
    user.click(user.space.labels.add)
    user.wait()
    return user


def labels(user):
    user.click(user.space.labels.landmarks)
    user.wait()
    return user.view.frame.value


def test_learn_this_makes_a_slider_follow_its_lessons(user, photo):
    user.open("convert", photo, sample_photos()["cat"])
    user.click_node("photo")
    user.add_node("adjust.exposure")
    user.slide("stops", 0.6)
    guess = user.graph["exposure"].setting("stops")
    user.switch_to("Macro")
    user.click(user.space.inspector.rows["stops"].learn)
    user.wait()
    row = user.space.inspector.rows["stops"]
    assert (row.state.text(), user.graph["stops"].setting("guess")) == ("guess", guess)
    user.slide("stops", 0.3)
    taught = row.field.box.value()
    user.click(user.space.steps.accept)
    user.pick(user.space.filmstrip, sample_photos()["cat"])
    user.wait()
    assert (row.state.text(), row.field.box.value()) == ("learned", taught)
    user.slide("stops", 0.9)
    row.reset.trigger()
    user.wait()
    assert (row.state.text(), row.field.box.value()) == ("learned", taught)

    lessons = user.space.lessons
    user.space.tabs.setCurrentWidget(lessons)
    user.pick(lessons.cards, lessons.cards.keys[0])
    assert user.view.frame.picture.shape == (400, 600)
    user.click(lessons.remove)
    user.wait()
    assert row.state.text() == "guess" and row.field.box.value() != taught


def test_learn_this_on_a_mask_and_on_strokes_keeps_the_picture(user):
    user.open("convert", sample_photos()["astronaut"])
    user.click_node("photo")
    user.add_node("mask.ellipse")
    user.add_node("mask.feather")
    user.click_node("ellipse")
    user.click(user.space.inspector.learn)
    user.wait_for_preview()
    assert user.graph["selection"].wires["guess"] == Socket("ellipse")
    assert user.graph["feather"].wires["mask"] == Socket("selection")

    user.session.select("photo")
    user.add_node("paint.colour")
    user.take_tool("brush")
    user.draw([(0.4, 0.2), (0.5, 0.2)])
    user.draw([(0.4, 0.3), (0.5, 0.3)])
    painted = user.view.frame.value.pixels
    user.click(user.space.inspector.rows["strokes"].learn)
    user.wait_for_preview()
    assert user.graph["strokes"].type.name == "strokes.transfer"
    assert np.array_equal(user.view.frame.value.pixels, painted)
    user.take_tool("eraser")
    user.draw([(0.45, 0.2)])
    [kept] = user.session.document.given(user.session.photo, "strokes").unpack().strokes
    assert kept.points[0] == pytest.approx((0.4, 0.3), abs=0.01)


def test_ticking_a_label_makes_it_the_selection(portrait):
    user, panel = portrait, portrait.space.labels
    user.take_tool("rectangle")
    user.draw([(0.1, 0.6), (0.3, 0.8)])
    user.wait()
    [nose] = panel.list.findItems("nose", Qt.MatchFlag.MatchExactly)
    box = panel.list.visualItemRect(nose)
    user.click(panel.list.viewport(), QPoint(box.left() + 10, box.center().y()))
    [region] = labels(user).named("nose")
    assert region.box == pytest.approx((0.1, 0.6, 0.3, 0.8), abs=0.01) and region.subject == 0
    assert nose.checkState() == Qt.CheckState.Checked
    user.click(panel.list.viewport(), QPoint(box.left() + 10, box.center().y()))
    assert labels(user).named("nose")[0].box.bottom < 0.4


def test_a_landmark_is_dragged_and_the_rest_stay(portrait):
    before = labels(portrait).named("face")[0].points
    portrait.draw([before[0], (0.1, 0.1)])
    after = labels(portrait).named("face")[0].points
    assert after[0] == pytest.approx((0.1, 0.1), abs=0.01)
    assert np.array_equal(after[1:], before[1:])
    portrait.press(Qt.Key.Key_Z, CTRL)
    assert np.array_equal(labels(portrait).named("face")[0].points, before)


def test_a_photo_without_a_face_comes_first_in_the_filmstrip(user, tmp_path):
    photos = [
        shutil.copy(sample_photos()[name], tmp_path / f"{name}.png")
        for name in ("astronaut", "cat")
    ]
    user.open("strokes", *photos)
    user.take_tool("brush")
    user.draw([(0.41, 0.28), (0.47, 0.28)])
    user.click(user.space.steps.accept)
    user.wait()
    assert user.session.photos == photos[::-1]
    assert user.space.filmstrip.card_for(photos[1]).badge[0] == "check"


def test_export_keeps_sub_folders_names_bad_photos_and_spares_originals(user, photo, tmp_path):
    (folder := tmp_path / "in" / "trip").mkdir(parents=True)
    shutil.copy(photo, folder)
    (folder / "empty.jpg").touch()
    user.open("convert", folder.parent)
    user.export(folder.parent)
    assert "originals" in user.session.message.text
    user.export(tmp_path / "out")
    assert (tmp_path / "out" / "trip" / "coffee.png").exists()
    assert "empty.jpg" in user.shown(QMessageBox).text()
    user.answer("Close")


def test_an_export_shows_progress_and_can_be_cancelled(user, photo, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number in range(200):
        (folder / f"{number}.png").hardlink_to(photo)
    user.open("convert", folder)
    user.press(Qt.Key.Key_E, CTRL)
    dialog = user.shown(ExportDialog)
    dialog.folder.setText(str(tmp_path / "out"))
    user.click(dialog.start)
    user.wait_until(lambda: user.window.status.progress.value() > 0)
    user.click(user.window.status.cancel)
    user.wait_until(lambda: not user.controller.operation)
    assert 0 < len(list((tmp_path / "out").glob("*.png"))) < 200


def test_a_label_is_chosen_from_a_list(portrait):
    user = portrait
    user.click_node("labels")
    user.add_node("mask.label")
    user.wait()
    field = user.space.inspector.rows["names"].field
    field.menu.popup(user.window.pos())
    user.choose(field.menu, "nose")
    assert user.graph["label"].setting("names") == "sky, nose"


def test_the_photo_after_an_accepted_one_is_no_lesson_yet(user, tmp_path):
    photos = [
        shutil.copy(sample_photos()[name], tmp_path / f"{name}.png")
        for name in ("astronaut", "cat", "coffee")
    ]
    macro = photograft.new()
    photo = macro.add("photo", "load.photo")
    stops = macro.add("stops", "parameter.mean", image=photo, guess=0.0)
    macro.add("bright", "adjust.exposure", image=photo, stops=stops)
    macro.teach(photos[2], {"stops": 0.5}).save(tmp_path / "mine.graft")
    user.open(tmp_path / "mine.graft", *photos)
    user.switch_to("Macro")
    user.wait()
    user.click(user.space.steps.accept)
    user.wait()
    user.press(Qt.Key.Key_PageDown)
    assert len(user.session.document.lessons) == 2 and user.session.photo_path == photos[1]
