import threading
from typing import Annotated

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from photograft.editor.graph.search import NodeSearch
from photograft.editor.model.edits import wiring
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.model.state.recording import recording_of
from photograft.editor.panels.export import ExportDialog
from photograft.engine.declare import declared_type
from photograft.engine.task import Task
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


COFFEE = np.hypot((X - 0.48) / 0.1, (Y - 0.36) / 0.08) < 1


@pytest.mark.parametrize(
    ("drag", "path"),
    [
        ("Box", [(0.48, 0.36)]),
        ("Box", [(0.27, 0.02), (0.7, 0.72)]),
        ("Loose lasso", [(0.25, 0.0), (0.72, 0.0), (0.72, 0.5), (0.5, 0.8), (0.25, 0.6)]),
        ("Scribble", [(0.42, 0.34), (0.48, 0.4), (0.55, 0.34)]),
    ],
)
def test_a_click_a_box_a_lasso_or_a_scribble_selects_the_thing(user, drag, path):
    user.take_tool("click")
    user.space.toolbox.tool.drag_kind.setCurrentText(drag)
    user.draw(path)
    assert selected(user)[COFFEE].mean() > 0.8 and not selected(user)[:, :40].any()


def test_a_click_steps_between_part_and_whole_also_after_reopening(user, tmp_path):
    user.take_tool("click")
    user.draw([(0.48, 0.36)])
    user.save_as(tmp_path / "clicked.graft")
    user.open(tmp_path / "clicked.graft")
    user.pick(user.space.steps.cards, "selection")
    user.take_tool("click")
    assert [prompt.kind for prompt in user.view.frame.prompts.items] == ["click"]
    areas = []
    for key in (Qt.Key.Key_BracketLeft, Qt.Key.Key_BracketRight):
        for _ in range(3):
            user.press(key)
        user.wait_for_preview()
        areas.append(selected(user).mean())
    assert areas[1] > 1.3 * areas[0] > 0


def test_other_tools_work_while_the_photo_is_being_embedded(user, monkeypatch):
    may_finish, tasks = threading.Event(), Snapshot.embedding_tasks

    def held_up(snapshot, node):
        image, embedding = tasks(snapshot, node)
        key = f"held up {may_finish.is_set()}"
        return image, Task(
            key, node, lambda real: may_finish.wait(60) and real, {"real": embedding}
        )

    monkeypatch.setattr(Snapshot, "embedding_tasks", held_up)
    user.take_tool("click")
    user.wait_until(user.space.toolbox.tool.progress.isVisible)
    user.drag(user.view, [user.on_picture((0.48, 0.36))])
    user.click(user.space.toolbox.buttons["rectangle"])
    user.drag(user.view, [user.on_picture(p) for p in [(0.8, 0.8), (0.95, 0.95)]])
    user.wait_until(lambda: isinstance(user.view.frame.value, Mask))
    assert selected(user)[350, 520] and not selected(user)[COFFEE].any()
    may_finish.set()
    user.wait_for_preview()
    assert selected(user)[350, 520] and selected(user)[COFFEE].mean() > 0.8


def test_a_pen_paints_wider_as_it_presses_harder(user):
    user.take_tool("brush")
    user.space.toolbox.bench.tip.size_slider.setValue(70)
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
    user.pin()
    user.draw([(0.55, 0.55), (0.5, 0.55), (0.45, 0.55)])
    user.draw([(0.65, 0.75), (0.6, 0.8)])
    assert iou(selected(user), np.hypot((X - 0.4) / 0.2, (Y - 0.5) / 0.3) < 1) > 0.96
    user.draw([user.space.toolbox.tool.handles.all[-1].position, (0.9, 0.5)])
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
    user.record()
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
    assert [handle.position for handle in user.space.toolbox.tool.handles.all] == [(0.5, 0.5)]
    user.draw([(0.5, 0.5), (0.7, 0.5)])
    user.take_tool("lasso")
    user.draw(TRIANGLE)
    settings = user.graph["spot"].settings
    assert settings.keys() == {"across", "down", "border"}
    assert settings["across"] == pytest.approx(0.7, abs=0.01)


def test_a_crop_is_framed_held_to_a_ratio_and_changed_again(user):
    user.take_tool("crop")
    user.draw([(0, 0), (0.25, 0.25)])
    user.draw([(1, 0.625), (0.75, 0.6)])
    user.press(Qt.Key.Key_Return)
    user.wait_for_preview()
    assert user.view.frame.value.shape == pytest.approx((300, 300), abs=2)
    user.take_tool("crop")
    user.space.toolbox.tool.ratio.textActivated.emit("16:9")
    user.wait_for_preview()
    box = user.space.toolbox.tool.box
    user.draw([(box.right, box.bottom), (1.2, 1.2)])
    user.take_tool("move")
    height, width = user.view.frame.value.shape
    assert width / height == pytest.approx(16 / 9, abs=0.02) and width > 450
    assert list(user.graph.nodes) == ["photo", "crop"]


def test_the_clone_brush_copies_from_an_alt_click_at_a_typed_size(user):
    before = user.view.frame.value.pixels
    user.take_tool("clone")
    user.draw([(0.1, 0.8)])
    assert user.session.message.level == "hint" and list(user.graph.nodes) == ["photo"]
    user.space.toolbox.bench.tip.size_box.setValue(40)
    user.space.toolbox.bench.tip.hardness_box.setValue(100)
    user.draw([(0.48, 0.36)], ALT)
    user.draw([(0.1, 0.8)])
    after = user.view.frame.value.pixels
    assert after[315:325, 55:65] == pytest.approx(before[139:149, 283:293], abs=0.08)
    assert (np.abs(after - before).max(axis=2) > 0.01)[320].sum() == pytest.approx(40, abs=3)


def test_what_is_selected_is_removed_and_then_nothing_is_selected(user):
    before = user.view.frame.value.pixels
    user.adjust("Remove what is selected")
    assert user.session.message.level == "hint" and list(user.graph.nodes) == ["photo"]
    user.take_tool("rectangle")
    user.draw([(0.05, 0.8), (0.1, 0.9)])
    user.adjust("Remove what is selected")
    rows, columns = np.nonzero((user.view.frame.value.pixels != before).any(axis=2))
    assert (np.ptp(rows), np.ptp(columns)) == pytest.approx((50, 40), abs=4)
    assert not user.window.recorder.deselect.isEnabled()


def test_an_eraser_that_hits_nothing_corrects_nothing(user):
    user.take_tool("rectangle")
    user.draw([(0.2, 0.2), (0.6, 0.8)])
    document = user.session.document
    user.take_tool("eraser")
    user.draw([(0.8, 0.2), (0.8, 0.8)])
    assert user.session.document is document and user.session.message.level == "hint"


def test_a_selection_shows_as_tint_outline_or_black_and_white(user):
    user.take_tool("rectangle")
    user.draw([(0.2, 0.2), (0.6, 0.8)])
    seen = []
    for _ in range(3):
        overlay = user.view.frame.picture.overlay[0]
        seen.append([overlay[200, x].tolist() for x in (20, 120, 240)])
        user.press(Qt.Key.Key_Q)
        user.wait_for_preview()
    tint, outline, plain = seen
    assert 0 < tint[0][3] < 255 and 0 < tint[2][3] < 255
    assert outline[0][3] == outline[2][3] == 0 < outline[1][3]
    assert (plain[0], plain[2]) == ([0, 0, 0, 255], [255] * 4)


def test_a_learners_stroke_is_dragged_whole_or_by_an_end(user, photo):
    user.session.saved = user.session.document
    user.open("strokes", photo)
    user.take_tool("brush")
    user.draw([(0.2, 0.2), (0.4, 0.2), (0.6, 0.2)])
    user.take_tool("move")
    user.draw([(0.3, 0.2), (0.3, 0.5)])
    user.draw([(0.6, 0.5), (0.8, 0.5)])
    [stroke] = user.view.frame.value.strokes
    assert np.array(stroke.points) == pytest.approx(np.c_[[0.2, 0.5, 0.8], [0.5] * 3], abs=0.01)


def test_keys_go_where_the_pointer_is(user):
    user.adjust("Exposure")
    user.take_tool("brush")
    user.pick(user.space.steps.cards, "exposure")
    document, at = user.session.document, user.view.rect().center()
    user.hover(user.view)
    QTest.keyPress(QApplication.focusWidget(), Qt.Key.Key_Space)
    user.drag(user.view, [at, at + QPoint(40, 0)])
    user.wait_for_preview()
    assert user.session.document is document

    user.switch_to("Graph")
    user.hover(user.canvas.viewport())
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    user.shown(NodeSearch).close()

    box = user.space.inspector.rows["stops"].field.box
    user.press(Qt.Key.Key_A, CTRL, on=box)
    QTest.keyClicks(box, "1.5")
    user.hover(user.view)
    assert box.hasFocus()
    QTest.keyClick(box, Qt.Key.Key_E, CTRL)
    assert user.shown(ExportDialog) and user.graph["exposure"].setting("stops") == 1.5
