"""What things are called, and where the Adjust menu has them."""

import re

import pytest
from PySide6.QtWidgets import QMenu

from photograft.editor.model.display.wording import title_of
from photograft.editor.model.edits.adjustments import by_purpose
from photograft.sdk import node
from photograft.values import Image


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("heal_4", "Heal 4"),
        ("group/unsharp_mask_2", "Sharpen 2"),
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
