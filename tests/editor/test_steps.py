"""The list of steps, and what Finish and Accept teach."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog, QLabel

from photograft.editor.model.state.recording import recording_of
from photograft.samples import sample_photos
from photograft_nodes.adjust.light import exposure
from photograft_nodes.adjust.tone import invert
from tests.editor.user import ALT, CTRL, LEFT, NO_KEYS


@pytest.fixture
def user(user, photo):
    """With Exposure and Invert recorded on one photo, and another in the filmstrip."""
    user.open("convert", photo, sample_photos()["cat"])
    user.record()
    user.adjust("Exposure")
    user.slide("stops", 0.4)
    user.adjust("Invert")
    user.press(Qt.Key.Key_Return, CTRL)
    user.wait_for_preview()
    return user


def pixels(user):
    user.wait_for_preview()
    return user.view.frame.value.pixels


def switch(user, step, name):
    cards = user.space.steps.cards
    user.click(cards.viewport(), cards.switch_box(cards.index_of(step), name).center().toPoint())


def taught(user):
    return set(user.session.document.lessons[user.session.photo.digest].answers)


def test_finishing_teaches_the_new_step_and_no_prediction(user):
    user.pick(user.space.filmstrip, sample_photos()["cat"])
    user.record()
    user.adjust("Vibrance")
    user.slide("amount", 0.8)
    user.click(user.space.steps.accept)
    user.wait_for_preview()
    assert taught(user) == {"amount"}


def test_accept_teaches_the_ticked_steps_and_keeps_the_other_corrections_to_the_photo(user):
    steps = user.space.steps
    user.record()
    user.adjust("Vibrance")
    user.slide("amount", 0.8)
    user.click(steps.accept)
    user.pick(user.space.filmstrip, sample_photos()["cat"])
    user.pick(steps.cards, "exposure")
    user.slide("stops", 0.7)
    user.wait()
    corrected = pixels(user)
    assert steps.plan.text() == "Accept teaches: Exposure, Vibrance."
    switch(user, "exposure", "tick")
    assert steps.plan.text() == "Accept teaches: Vibrance."
    for _ in range(2):  # The second time, it must not have been ticked again.
        user.click(steps.accept)
        assert np.array_equal(pixels(user), corrected) and taught(user) == {"amount"}
    assert steps.card_for("exposure").lines[0][0] == "This photo only"


def test_a_photo_is_neither_drawn_on_nor_accepted_before_it_shows(user):
    user.take_tool("brush")
    document = user.session.document
    user.session.show_photo(sample_photos()["cat"])
    at = user.view.rect().center()
    QTest.mousePress(user.view, LEFT, NO_KEYS, at)  # No events are processed, so it cannot arrive.
    QTest.mouseRelease(user.view, LEFT, NO_KEYS, at)
    user.space.teaching.accept()
    user.wait_for_preview()
    assert user.session.document is document


def test_steps_are_hidden_reordered_renamed_and_deleted(user):
    cards, original = user.space.steps.cards, user.session.photo.load()
    stops = user.session.document.given(user.session.photo, "stops").unpack()
    switch(user, "exposure", "is_shown")
    assert np.allclose(pixels(user), 1 - original.pixels, atol=1e-5)
    switch(user, "exposure", "is_shown")

    user.drag(cards.viewport(), [cards.visualRect(cards.index_of(k)).center() for k in cards.keys])
    assert cards.keys == ["invert", "exposure"]
    assert np.allclose(pixels(user), exposure(invert(original), stops).pixels, atol=1e-5)

    user.pick(cards, "exposure")
    user.press(Qt.Key.Key_Up, ALT, on=cards)
    user.press(Qt.Key.Key_F2, on=cards)
    dialog = user.shown(QInputDialog)
    dialog.setTextValue("darker")
    dialog.accept()
    assert cards.keys == ["darker", "invert"]
    user.press(Qt.Key.Key_Delete, on=cards)
    assert set(user.graph.nodes) == {"photo", "invert"}


def test_a_right_click_selects_the_step(user):
    cards = user.space.steps.cards
    at = cards.visualRect(cards.index_of("exposure")).center()
    QTest.mouseClick(cards.viewport(), Qt.MouseButton.RightButton, NO_KEYS, at)
    assert user.session.selected == "exposure"


def test_steps_speak_plainly_until_details_are_asked_for(user):
    user.pick(user.space.steps.cards, "exposure")

    def words():
        labels = [each.text() for each in user.window.findChildren(QLabel) if each.isVisible()]
        return " ".join([*labels, *(t for t, _ in user.space.steps.card_for("exposure").lines)])

    assert "adjust.exposure" not in words()
    user.window.commands["details"].trigger()
    assert "adjust.exposure" in words()


def test_healing_and_other_steps_of_one_photo_leave_the_others_and_the_macro_alone(user, photo):
    cat, steps = sample_photos()["cat"], user.space.steps
    user.pick(user.space.filmstrip, cat)
    untouched = pixels(user)
    user.pick(user.space.filmstrip, photo)
    before = pixels(user)
    user.take_tool("heal")
    user.draw([(0.1, 0.2)], CTRL)
    user.draw([(0.45, 0.36), (0.5, 0.36)])
    user.take_tool("rectangle")
    assert not user.session.this_photo_only
    user.click(user.window.recorder.scope.own_button)
    user.draw([(0.7, 0.7), (0.9, 0.9)])
    user.adjust("Invert")
    changed = np.abs(pixels(user) - before).max(axis=2) > 0.02
    assert changed[144, 270:300].any() and changed[300:340, 440:520].any() and changed.mean() < 0.06
    assert not recording_of(user.graph) and steps.cards.keys[2:] == [
        "heal",
        "selection",
        "invert_2",
    ]
    assert steps.plan.text() == "Accept teaches: Exposure."

    user.pick(user.space.filmstrip, cat)
    assert np.array_equal(pixels(user), untouched) and steps.cards.keys == ["exposure", "invert"]
    user.pick(steps.cards, "invert")
    steps.commands["scope"].trigger()
    user.pick(user.space.filmstrip, photo)
    assert np.allclose(pixels(user)[:100], 1 - before[:100], atol=1e-5)


def test_this_photo_only_refuses_to_change_what_all_photos_share(user):
    user.click(user.window.recorder.scope.own_button)
    user.pick(user.space.steps.cards, "exposure")
    user.slide("stops", 0.7)
    user.wait()
    assert user.space.steps.card_for("exposure").tick is False
    user.session.apply("Forget", lambda document: document.set("exposure.stops", 1))
    user.slide("stops", 0.2)
    assert user.graph["exposure"].setting("stops") == 1 and user.session.message.level == "hint"


def test_undo_says_what_it_took_back_since_that_may_be_on_another_photo(user):
    user.session.step_photo(1)
    user.press(Qt.Key.Key_Z, CTRL)
    assert user.session.message.text == "Undone: Finish recording."
    user.press(Qt.Key.Key_Y, CTRL)
    assert user.session.message.text == "Redone: Finish recording."
