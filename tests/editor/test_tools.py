from typing import Annotated

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtWidgets import QApplication

from photograft.editor.model.edits import wiring
from photograft.editor.model.state.recording import recording_of
from photograft.engine.declare import declared_type
from photograft.imaging.resample import centres
from photograft.sdk import Range, Role, node
from photograft.values import Image, Mask, Strokes
from tests.editor.user import ALT, CTRL, LEFT, NO_KEYS
from tests.support import iou

X, Y = np.moveaxis(centres((400, 600)), -1, 0)
BOX = (abs(X - 0.4) < 0.2) & (abs(Y - 0.5) < 0.3)
TRIANGLE = [(0.1, 0.1), (0.9, 0.1), (0.1, 0.9)]


@pytest.fixture
def user(user, photo):
    user.open("convert", photo)
    return user


def selected(user):
    assert isinstance(user.view.frame.value, Mask)
    return user.view.frame.value.coverage > 0.5


@pytest.mark.parametrize(
    ("tool", "path", "expected"),
    [
        ("rectangle", [(0.2, 0.2), (0.6, 0.8)], BOX),
        ("ellipse", [(0.2, 0.2), (0.6, 0.8)], np.hypot((X - 0.4) / 0.2, (Y - 0.5) / 0.3) < 1),
        ("lasso", TRIANGLE, (X > 0.1) & (Y > 0.1) & (X + Y < 1)),
    ],
)
def test_outlines_select_what_they_enclose(user, tool, path, expected):
    user.take_tool(tool)
    user.draw(path)
    assert iou(selected(user), expected) > 0.97


def test_a_polygon_closes_on_its_first_corner_and_alt_subtracts(user):
    user.take_tool("polygon")
    for corner in [*TRIANGLE, TRIANGLE[0]]:
        user.draw([corner])
    user.take_tool("rectangle")
    user.draw([(0.2, 0.2), (0.6, 0.8)], ALT)
    assert iou(selected(user), (X > 0.1) & (Y > 0.1) & (X + Y < 1) & ~BOX) > 0.95
    user.press(Qt.Key.Key_Z, CTRL)
    user.press(Qt.Key.Key_Z, CTRL)
    assert list(user.graph.nodes) == ["photo"] and not user.session.document.corrections


def test_the_eraser_takes_from_a_selection(user):
    user.take_tool("rectangle")
    user.draw([(0.2, 0.2), (0.6, 0.8)])
    user.take_tool("eraser")
    user.draw([(0.1, 0.5), (0.7, 0.5)])
    assert not selected(user)[200].any() and selected(user)[150].any()


def test_a_scribble_selects_the_thing_under_it(user):
    user.take_tool("scribble")
    user.draw([(0.42, 0.34), (0.48, 0.4), (0.55, 0.34)])
    coffee = np.hypot((X - 0.48) / 0.1, (Y - 0.36) / 0.08) < 1
    assert selected(user)[coffee].mean() > 0.9 and not selected(user)[:, :40].any()


def test_a_pen_paints_wider_as_it_presses_harder(user):
    user.take_tool("brush")
    user.space.toolbox.width_slider.setValue(70)
    kinds, features = QInputDevice.DeviceType, QInputDevice.Capability
    pen = QPointingDevice(
        "pen", 1, kinds.Stylus, QPointingDevice.PointerType.Pen, features.Pressure, 1, 1
    )
    before = user.view.frame.value.pixels
    steps = [QEvent.Type.TabletPress, *[QEvent.Type.TabletMove] * 8, QEvent.Type.TabletRelease]
    for index, kind in enumerate(steps, 1):
        at, held = user.on_picture((index / 11, 0.8)), Qt.MouseButton(index < len(steps))
        event = QTabletEvent(kind, pen, at, at, index / 10, 0, 0, 0, 0, 0, NO_KEYS, LEFT, held)
        QApplication.sendEvent(user.view, event)
    user.wait_for_preview()
    widths = (np.abs(user.view.frame.value.pixels - before).max(axis=2) > 0.05).sum(axis=0)
    assert 0 < 2 * widths[110] < widths[440]


def test_after_a_flip_the_paint_lands_under_the_cursor(user):
    user.take_tool("brush")
    user.draw([(0.1, 0.1)])
    user.adjust("Geometry", "Flip")
    user.draw([(0.2, 0.9)])
    pixels = user.view.frame.value.pixels
    assert pixels[360, 120].min() > 0.99 and pixels[40, 540].min() > 0.99


def test_erasing_in_an_earlier_frame_first_shows_that_frame(user):
    user.take_tool("brush")
    user.draw([(0.1, 0.1)])
    user.adjust("Geometry", "Flip")
    user.pick(user.space.steps.cards, "paint")
    user.take_tool("eraser")
    assert user.view.frame.value.pixels[40, 60].min() > 0.99
    user.draw([(0.1, 0.1)])
    assert user.view.frame.value.pixels[40, 60].min() < 0.5


def test_handles_move_resize_and_turn_a_shape_in_one_step_each(user):
    user.click_node("photo")
    user.add_node("mask.ellipse")
    user.draw([(0.55, 0.55), (0.5, 0.55), (0.45, 0.55)])
    user.draw([(0.65, 0.75), (0.6, 0.8)])
    assert iou(selected(user), np.hypot((X - 0.4) / 0.2, (Y - 0.5) / 0.3) < 1) > 0.96
    user.draw([user.space.toolbox.move_tool.handles.all[-1].position, (0.9, 0.5)])
    assert user.graph["ellipse"].setting("angle") == pytest.approx(90, abs=1)
    for _ in range(3):
        user.press(Qt.Key.Key_Z, CTRL)
    assert user.graph["ellipse"].settings == {}


def test_a_corner_handle_scales_the_picture(user):
    user.click_node("photo")
    user.add_node("geometry.affine")
    user.draw([(1, 1), (0.75, 0.75)])
    assert user.graph["affine"].setting("scale") == pytest.approx(0.5, abs=0.01)


def test_finishing_drops_idle_steps_and_keeps_the_picture(user):
    user.adjust("Exposure")
    user.take_tool("rectangle")
    user.draw([(0.2, 0.2), (0.6, 0.8)])
    user.adjust("Selection", "Feather")
    user.adjust("Invert")
    user.take_tool("ellipse")
    user.draw([(0.7, 0.2), (0.9, 0.8)])
    user.session.select(None)
    user.wait_for_preview()
    before = user.view.frame.value.pixels
    assert np.abs(before - user.session.photo.load().pixels)[BOX].mean() > 0.2
    user.click(user.window.recorder.record_button)
    user.wait_for_preview()
    assert list(user.space.steps.steps) == ["selection", "feather", "invert"]
    assert "selection_2" not in user.graph.nodes
    assert np.array_equal(user.view.frame.value.pixels, before)
    user.press(Qt.Key.Key_Z, CTRL)
    assert recording_of(user.graph) and not user.session.document.lessons


def test_the_viewer_reads_pixels_wipes_and_zooms(user):
    viewer, original = user.space.viewer, user.view.frame.value.pixels
    user.adjust("Invert")
    user.press(Qt.Key.Key_Backslash)
    user.wait()
    user.press(Qt.Key.Key_1, CTRL)
    assert user.view.picture_rect.width() == pytest.approx(600)

    def on_screen(x, y):
        at = user.view.picture_rect.topLeft() + QPointF(x, y)
        return np.array(user.view.grab().toImage().pixelColor(at.toPoint()).getRgbF()[:3])

    assert on_screen(250, 150) == pytest.approx(original[150, 250], abs=0.05)
    assert on_screen(330, 150) == pytest.approx(1 - original[150, 330], abs=0.05)
    middle = user.view.rect().center()
    user.drag(user.view, [middle, middle + QPoint(60, 0)])
    assert on_screen(330, 150) == pytest.approx(original[150, 330], abs=0.05)
    x, y, _, red = viewer.readout.text().replace(",", "").split()[:4]
    assert int(red) == round(255 * (1 - original[int(y), int(x), 0]))


def test_handles_and_tools_go_by_roles_and_not_by_names(user):
    @node("test.spot")
    def spot(
        picture: Image,
        across: Annotated[float, Role("x")] = 0.5,
        down: Annotated[float, Role("y")] = 0.5,
        start_x: Annotated[float, Range(0, 1)] = 0.1,
        start_y: Annotated[float, Range(0, 1)] = 0.1,
        lasso: Strokes = Strokes(),
        border: Annotated[Strokes, Role("outline")] = Strokes(),
    ) -> Image:
        return picture

    kind = declared_type(spot)
    user.session.edit_graph("Add", lambda g: wiring.insert_after(g, "spot", kind, g.output))
    user.session.select("spot")
    user.wait_for_preview()
    assert [handle.position for handle in user.space.toolbox.move_tool.handles.all] == [(0.5, 0.5)]
    user.draw([(0.5, 0.5), (0.7, 0.5)])
    user.take_tool("lasso")
    user.draw(TRIANGLE)
    settings = user.graph["spot"].settings
    assert settings.keys() == {"across", "down", "border"}
    assert settings["across"] == pytest.approx(0.7, abs=0.01)
