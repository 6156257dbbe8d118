"""The window on a small screen and on a large one."""

import pytest
from PySide6.QtGui import QColorSpace

from photograft.editor.widgets import shrinking

SCREENS = [(1366, 712), (1920, 1024)]
"""What 1366 x 768 and 1920 x 1080 leave for a window."""


def is_whole(widget):
    return widget.isVisible() and widget.visibleRegion().boundingRect() == widget.rect()


@pytest.mark.parametrize("size", SCREENS)
def test_picture_graph_and_settings_are_usable_at_once(user, photo, size):
    user.window.resize(*size)
    user.open("cross-process", photo)
    user.click_node("red")
    assert user.view.picture_rect.width() > size[0] / 4
    assert user.canvas.width() > 0.75 * size[0] and user.canvas.height() > 0.3 * size[1]
    rows = user.space.inspector.rows
    assert [*rows] == ["curve", "channel"] and all(map(is_whole, rows.values()))


@pytest.mark.parametrize("size", SCREENS)
def test_no_workspace_outgrows_the_screen(user, photo, size):
    user.window.resize(*size)
    user.open("cross-process", photo)
    user.session.select("red")
    for name in ("Macro", "Sketch", "Review", "Graph", "Macro"):
        user.switch_to(name)
        assert user.window.size().toTuple() == size, name


@pytest.mark.parametrize("size", SCREENS)
def test_the_basic_sliders_are_whole_until_a_step_needs_their_room(user, photo, size):
    user.window.resize(*size)
    user.open("convert", photo)
    assert all(map(is_whole, user.space.basic.fields.values()))
    user.adjust("Curves")
    assert is_whole(user.space.inspector.rows["curve"])
    assert is_whole(user.space.basic.fields["Exposure"])
    assert user.window.size().toTuple() == size


def test_the_window_is_declared_to_be_srgb(user):
    surface = user.window.windowHandle().requestedFormat()
    assert surface.colorSpace() == QColorSpace(QColorSpace.NamedColorSpace.SRgb)


def test_the_start_page_leads_with_what_people_do_most(user):
    gallery = user.window.start.gallery
    titles = [gallery.card_for(name).title for name in gallery.keys]
    assert {"Remove background", "Portrait", "Replace sky"} <= {*titles[:4]}
    assert titles.index("Bag removal") < titles.index("Paper macro")


def test_a_narrow_window_keeps_room_for_the_steps(user, photo):
    user.window.resize(1100, 680)
    user.open("convert", photo)
    user.take_tool("rectangle")
    user.draw([(0.2, 0.2), (0.6, 0.6)])
    assert user.space.viewer.mask_style.isVisible()
    assert user.space.tabs.width() > 270 and user.window.width() == 1100


def test_a_label_that_is_too_short_ends_on_a_whole_word(qapp):
    def drawn(text):
        made = shrinking(text)
        made.resize(
            made.fontMetrics().horizontalAdvance("Click a thi"), made.fontMetrics().height()
        )
        return made.grab().toImage()

    assert drawn("Click a thing to select it.") == drawn("Click a…")


def test_a_graph_that_waits_for_a_selection_opens_ready_to_click(user, photo, monkeypatch):
    monkeypatch.setattr(user.controller.embeddings, "prepare", lambda _: None)
    user.open("cross-process", photo)
    assert user.space.toolbox.name == "move"
    user.open("remove-object", photo)
    assert (user.space.toolbox.name, user.session.selected) == ("click", "selection")
