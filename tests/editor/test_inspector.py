import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QColorDialog

from photograft.editor.model.edits import wiring
from photograft.engine.declare import declared_type, node
from photograft.engine.registry import installed
from photograft.values import Colour, Image
from tests.editor.user import CTRL


@pytest.fixture
def user(user, photo):
    user.open("convert", photo)
    user.click_node("photo")
    return user


def test_a_drag_is_live_and_is_one_step(user):
    user.add_node("adjust.exposure")
    brightness, row = [], user.space.inspector.rows["stops"]

    def look():
        user.wait_for_preview()
        brightness.append(user.view.frame.value.pixels.mean())

    user.slide("stops", 0.5, 0.55, 0.6, 0.7, between=look)
    assert brightness == sorted(set(brightness)) and len(brightness) == 3
    assert row.state.text() == "set"
    user.press(Qt.Key.Key_Z, CTRL)
    assert user.graph["exposure"].settings == {} and row.field.box.value() == 0
    user.press(Qt.Key.Key_Y, CTRL)
    assert row.field.box.value() > 0
    row.reset.trigger()
    assert user.graph["exposure"].settings == {}


def test_a_curve_is_bent_with_the_mouse(user):
    user.add_node("adjust.curves")
    editor = user.space.inspector.rows["curve"].field.editor
    user.drag(editor, [editor.place((0.5, 0.5)), editor.place((0.5, 0.75))])
    points = user.graph["curves"].settings["curve"].points
    assert points[1] == pytest.approx((0.5, 0.75), abs=0.01) and len(points) == 3


def test_an_end_of_a_gradient_is_recoloured(user):
    user.add_node("generate.gradient")
    user.click(user.space.inspector.gradient)
    dialog = user.shown(QColorDialog)
    dialog.setCurrentColor(QColor("#ff8000"))
    dialog.accept()
    assert user.graph["gradient"].settings == {"start": Colour(1, 128 / 255, 0)}


def test_renaming_refuses_a_bad_name(user):
    for name in ("a/b", "my photo"):
        user.space.inspector.name.selectAll()
        QTest.keyClicks(user.space.inspector.name, name)
        QTest.keyClick(user.space.inspector.name, Qt.Key.Key_Return)
    assert list(user.canvas.boxes) == ["my photo"] and user.session.selected == "my photo"


def test_the_window_answers_while_a_node_computes(user):
    started, may_finish = threading.Event(), threading.Event()

    @node("test.slow")
    def slow(image: Image) -> Image:
        assert threading.current_thread() is not threading.main_thread()
        started.set()
        may_finish.wait(30)
        return image

    source = user.graph.output
    user.session.edit_graph(
        "Add", lambda g: wiring.insert_after(g, "slow", declared_type(slow), source)
    )
    user.session.select("slow")
    user.wait_until(started.is_set)
    user.wait_until(lambda: user.canvas.boxes["slow"].condition.status[0] == "running…")
    user.press(Qt.Key.Key_Z, CTRL)
    assert list(user.canvas.boxes) == ["photo"]
    may_finish.set()


def test_every_type_of_node_can_be_drawn_and_inspected(user):
    user.session.set_photos([])
    for kind in installed().types.values():
        assert user.session.edit_graph("Add", lambda g, k=kind: wiring.add(g, "new", k, (300, 0)))
        user.session.select("new")
        settings = {name for name, port in kind.inputs.items() if port.is_setting}
        assert settings <= set(user.space.inspector.rows)
        user.session.undo()


def test_a_number_that_is_not_set_says_so(user):
    user.add_node("save.image")
    row = user.space.inspector.rows["quality"]
    assert row.field.box.text() == "Auto"
    row.field.box.setValue(80)
    assert user.graph["save_image"].settings == {"quality": 80}
    row.reset.trigger()
    assert row.field.box.text() == "Auto"
