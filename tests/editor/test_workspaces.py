"""The window on a small screen and on a large one."""

import pytest
from PySide6.QtGui import QColorSpace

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
