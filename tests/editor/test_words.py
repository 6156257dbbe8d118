"""Typing words where one would click, with the real networks."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from photograft.io.weights import Model
from photograft.samples import sample_photos

ASTRONAUT, HELMET, FLAG = sample_photos()["astronaut"], (0.8, 0.85), (0.05, 0.3)


def type_words(user, text, enter=True):
    field = user.space.toolbox.tool.words
    field.selectAll()
    QTest.keyClicks(field, text)
    if enter:
        user.press(Qt.Key.Key_Return, on=field)
        user.wait_for_preview()


def selects(user, position):
    coverage = user.view.frame.value.coverage
    return coverage[int(position[1] * len(coverage)), int(position[0] * coverage.shape[1])] > 0.5


def test_words_make_a_selection_and_other_words_change_it(user):
    user.open("convert", ASTRONAUT)
    user.take_tool("click")
    type_words(user, "the helmet")
    assert (selects(user, HELMET), selects(user, FLAG)) == (True, False)
    type_words(user, "flag")
    assert (selects(user, HELMET), selects(user, FLAG)) == (False, True)
    assert list(user.session.document.learners) == ["selection"]
    user.session.undo()
    assert user.space.toolbox.tool.words.text() == "the helmet"


def test_words_can_be_changed_on_an_approved_photo_which_keeps_its_selection(user):
    user.open("convert", ASTRONAUT)
    user.session.set_scope(False)
    user.take_tool("click")
    type_words(user, "the helmet")
    user.adjust("Invert")
    user.press(Qt.Key.Key_A)
    user.wait_for_preview()
    type_words(user, "flag")
    assert user.graph["selection"].setting("text") == "flag" and selects(user, HELMET)
    assert "keeps its selection" in user.session.message.text
    user.session.set_scope(True)
    type_words(user, "refused")
    assert user.space.toolbox.tool.words.text() == "flag"


def test_the_download_is_told_before_it_begins(user, monkeypatch):
    monkeypatch.setattr(Model, "is_installed", property(lambda m: m.name != "siglip-base"))
    user.open("convert", ASTRONAUT)
    user.take_tool("click")
    type_words(user, "dog", enter=False)
    assert "Return downloads 815 MB" in user.space.toolbox.tool.hint()
    assert not user.session.document.learners
