"""What things are called, and where the Adjust menu has them."""

import re

import pytest
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QMenu

from photograft.editor.model.display.wording import prediction_in_words, title_of
from photograft.editor.model.edits.adjustments import by_purpose
from photograft.editor.panels.cards import Card, CardList
from photograft.editor.panels.help import HelpDialog
from photograft.engine.graph import Socket
from photograft.sdk import installed, node
from photograft.teaching.learner import Prediction
from photograft.values import Image, Mask


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("heal_4", "Heal 4"),
        ("group/monochrome_2", "Black and white 2"),
        ("srgb", "sRGB"),
        ("sklearn", "Custom learner"),
        ("top_left_x", "Top left X"),
        ("Anna's hair", "Anna's hair"),
    ],
)
def test_names_are_titled_for_artists(name, title):
    assert title_of(name) == title


def test_the_adjust_menu_is_a_few_short_lists_by_purpose(user):
    menus = {
        menu.menuAction().iconText(): [entry.iconText() for entry in menu.actions()]
        for menu in user.window.recorder.menu.findChildren(QMenu)
    }
    assert [*menus][:5] == ["Light", "Colour", "Detail", "Blur", "Effects"]
    assert (menus["Light"][0], menus["Colour"][0]) == ("Exposure", "White balance")
    assert "Sharpen" in menus["Detail"]
    assert all(len({*entries}) == len(entries) for entries in menus.values())
    assert "Feather" in menus["Selection"]
    assert not [text for entries in menus.values() for text in entries if re.search("[_.]", text)]


def test_a_plug_in_falls_into_place():
    def declared(name, summary):
        def function(image: Image) -> Image:
            return image

        function.__doc__ = summary
        return node(name)(function).__node_type__

    kinds = [
        declared("adjust.teal_orange", "Tint the shadows teal."),
        declared("adjust.fill_flash", "Lighten the faces' colour."),
        declared("filter.swirl", "Stir the picture."),
        declared("film_stock.portra", "A colour negative."),
    ]
    assert by_purpose(kinds) == {
        "Colour": kinds[:1],
        "Light": kinds[1:2],
        "Effects": kinds[2:3],
        "Film stock": kinds[3:],
    }


def test_the_inspector_titles_a_step_without_renaming_it(user, photo):
    user.open("convert", photo)
    user.adjust("LUT")
    inspector = user.space.inspector
    assert inspector.name.text() == "LUT"
    assert inspector.rows["made_for"].field.box.itemText(0) == "sRGB"
    QTest.keyClick(inspector.name, Qt.Key.Key_Return)
    assert "lut" in user.graph.nodes


def test_an_approved_answer_is_not_said_to_be_the_users(user, photo):
    user.open("cross-process", photo)
    user.session.select("contrast")
    user.wait()
    user.space.reviewing.judge([photo], "approved")
    user.wait()
    assert user.space.inspector.verdict.text() == "Approved, and locked"


def test_a_badge_leaves_a_photos_name_whole(qapp):
    def name_strip(badge):
        card = Card(title="wedding_0047", badge=badge)
        cards = CardList(lambda _: card, "strip", QSize(132, 104), 14)
        cards.show_keys(["photo"])
        return cards.grab(QRect(0, 92, 132, 16)).toImage()

    assert name_strip(("changed · 82%", "red")) == name_strip(None)
    assert name_strip(("8%", "red")) != name_strip(None)


def test_a_title_follows_a_swap_unless_it_was_chosen(user, photo):
    def swap(title):
        user.switch_to("Graph")
        user.press(Qt.Key.Key_S, on=user.canvas)
        user.search(title)

    user.open("convert", photo)
    user.adjust("Whites and blacks")
    before = user.session.document
    user.session.pin(Socket("whites_blacks"))
    swap("black and")
    assert user.space.inspector.name.text() == "Black and white"
    assert user.session.document.owners.keys() == {"monochrome"}
    assert user.session.pinned == Socket("monochrome")
    user.session.undo()
    assert user.session.document is before
    user.session.rename("whites_blacks", "Mood")
    user.session.select("Mood")
    swap("black and")
    assert user.graph["Mood"].type.name == "adjust.monochrome"


def test_an_empty_result_has_no_reason():
    nothing = Prediction(Mask.empty((1, 1)), 0.0, "nothing found", "found by its words")
    assert prediction_in_words(nothing, "guess") == "0% confident  ·  nothing found"


def test_help_has_no_markup_and_f1_names_commands_plainly(user, photo):
    user.open("convert", photo)
    user.session.edit_graph("Add", lambda graph: graph.add("thing", installed()["select.deep"]))
    user.session.select("thing")
    user.press(Qt.Key.Key_F1)
    page = user.shown(HelpDialog).page.toPlainText()
    said = " ".join(each.text() for each in user.space.inspector.findChildren(QLabel))
    assert "Select what 'Text' names" in said and "Select what 'Text' names" in page
    assert "Ctrl+Z\nUndo\n" in page
