"""What a retoucher relies on: edits stay where they were made, and what is drawn is kept."""

from importlib.metadata import EntryPoint

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import Qt

from photograft.editor.model.edits import step_edits
from photograft.editor.model.state.recording import recording_of
from photograft.editor.viewer import tool
from photograft.engine.graph import Socket
from photograft.values import Mask, Stroke, Strokes
from tests.desk import pixels
from tests.editor.user import CTRL, SHIFT, User
from tests.io.photos.cameras import xmp

SHAPE = 800, 1200
ROWS, COLUMNS = np.indices(SHAPE)
SPOTS = [(0.3, 0.3), (0.45, 0.25), (0.6, 0.35), (0.7, 0.2)]
SKY, SEA, TILT = (150, 180, 220), (30, 70, 90), 1.4


def horizon(x):
    return 0.55 + (x - 0.5) * SHAPE[1] / SHAPE[0] * np.tan(np.radians(TILT))


@pytest.fixture
def photo(tmp_path):
    """A tilted sea under a sky with dust, and a red buoy."""
    levels = np.where((ROWS / SHAPE[0] < horizon(COLUMNS / SHAPE[1]))[..., None], SKY, SEA)
    for x, y in SPOTS:
        levels[np.hypot(COLUMNS - x * SHAPE[1], ROWS - y * SHAPE[0]) < 5] = 60
    levels[np.hypot(COLUMNS - 600, ROWS - 600) < 60] = 220, 30, 30
    PIL.Image.fromarray(levels.astype(np.uint8)).save(tmp_path / "sea.png")
    return tmp_path / "sea.png"


@pytest.fixture
def user(user, photo):
    user.open("convert", photo)
    return user


def seen_at(user, position):
    """Where a position of the photo is in the viewer."""
    return user.view.frame.photo_map.points(position)[0]


def result(user):
    user.session.select(None)
    user.wait()
    return user.view.frame.value.srgb_bytes().astype(int)


def crop(user, start, end):
    user.take_tool("crop")
    user.draw([start, end])
    user.take_tool("move")


def test_a_photo_is_straightened_masked_healed_cropped_again_and_exported(user, tmp_path):
    user.take_tool("crop")
    user.draw([(0.1, horizon(0.1)), (0.9, horizon(0.9))], CTRL)
    assert user.space.toolbox.tool.angle.value() == pytest.approx(-TILT, abs=0.1)
    user.draw([(0, 0), (0.15, 0.1)])
    user.take_tool("click")
    user.draw([seen_at(user, (0.44, 0.66)), seen_at(user, (0.56, 0.84))])
    user.take_tool("rectangle")
    user.draw([seen_at(user, (0.8, 0.7)), seen_at(user, (0.85, 0.8))], SHIFT)
    user.adjust("Invert")
    user.take_tool("spot")
    user.space.toolbox.bench.tip.size_box.setValue(24)
    for spot in SPOTS:
        user.draw([seen_at(user, spot)])
    crop(user, (0.15, 0.1), (0.02, 0.04))
    assert user.space.steps.cards.keys == ["straighten", "crop", "selection", "invert", "spot_heal"]
    assert not recording_of(user.graph) and len(user.session.document.private_nodes) == 6

    user.export(tmp_path / "out")
    made = pixels(tmp_path / "out" / "sea.png").astype(int)
    assert made.shape[2] == 3 and np.array_equal(made, result(user))
    skyline = (made[..., 2] < 150).argmax(axis=0)
    assert np.ptp(skyline) <= 3 and np.abs(made[: skyline.min() - 3] - SKY).max() <= 2
    for position, colour in (((0.5, 0.75), (220, 30, 30)), ((0.825, 0.75), SEA)):
        x, y = np.rint(seen_at(user, position) * made.shape[1::-1]).astype(int)
        assert made[y, x] == pytest.approx(np.subtract(255, colour), abs=2)
    assert not ((made[..., 0] > 200) & (made[..., 1] < 60)).any()


def test_a_clicked_sky_is_whole_when_the_crop_is_widened(user):
    crop(user, (0, 0), (0.3, 0.1))
    user.take_tool("click")
    user.draw([seen_at(user, (0.85, 0.4))])
    crop(user, (0.3, 0.1), (0, 0))
    user.pick(user.space.steps.cards, "selection")
    assert user.view.frame.value.at(SHAPE)[20:380, 20:300].mean() > 0.95


def test_auto_levels_the_horizon(user):
    user.take_tool("crop")
    user.space.toolbox.tool.auto.trigger()
    user.wait_for_preview()
    assert user.space.toolbox.tool.angle.value() == pytest.approx(-TILT, abs=0.15)


def test_heals_from_several_sources_are_one_step_and_follow_a_new_crop(user):
    crop(user, (0, 0), (0.2, 0.1))
    user.take_tool("heal")
    user.space.toolbox.bench.tip.size_box.setValue(40)
    for x, y in SPOTS:
        user.draw([seen_at(user, (x + 0.04, y))], CTRL)
        user.draw([seen_at(user, (x, y))])
    crop(user, (0.2, 0.1), (0.05, 0.15))
    assert user.space.steps.cards.keys == ["crop", "heal"]
    assert np.abs(result(user)[:250] - SKY).max() <= 4


def test_a_masked_step_keeps_its_place_when_the_crop_is_moved_before_it(user):
    user.take_tool("rectangle")
    user.draw([(0.5, 0.1), (0.6, 0.15)])
    user.adjust("Invert")
    crop(user, (0, 0), (0.25, 0.05))
    before = result(user)
    assert user.session.apply("Move", lambda document: step_edits.move(document, "crop", "invert"))
    assert user.space.steps.cards.keys[0] == "crop"
    assert np.abs(result(user) - before).mean() < 0.02


def test_before_and_after_line_up_after_a_crop(user):
    crop(user, (0, 0), (0.4, 0.5))
    user.press(Qt.Key.Key_Backslash)
    user.wait()
    frame = user.view.frame
    assert np.array_equal(frame.before[0], frame.picture.base[0])


def test_a_step_follows_its_selection_when_that_grows(user):
    user.take_tool("rectangle")
    user.draw([(0.1, 0.7), (0.2, 0.8)])
    user.adjust("Invert")
    assert user.space.steps.card_for("invert").lines[0][0] == "In Selection"
    area = (result(user)[500:, :400, 0] > 128).sum()
    user.adjust("Selection", "Grow")
    assert (result(user)[500:, :400, 0] > 128).sum() > 1.08 * area


@pytest.mark.parametrize("selector", ["rectangle", "gradient", "radial"])
def test_a_brush_on_a_mask_paints_that_mask(user, selector):
    user.take_tool(selector)
    user.draw([(0.1, 0.1), (0.2, 0.2)])
    user.adjust("Selection", "Feather")
    user.take_tool("brush")
    user.space.toolbox.bench.tip.size_box.setValue(60)
    user.draw([(0.8, 0.8), (0.9, 0.8)])
    mask = user.view.frame.value
    assert isinstance(mask, Mask) and mask.at(SHAPE)[640, 1020] > 0.95
    assert np.array_equal(result(user), pixels(user.session.photo_path))


def test_a_gradient_and_its_handles_stay_on_the_photo(user):
    crop(user, (0, 0), (0.2, 0.2))
    user.take_tool("gradient")
    user.draw([seen_at(user, (0.5, 0.3)), seen_at(user, (0.5, 0.5))])
    crop(user, (0.2, 0.2), (0, 0))
    user.pick(user.space.steps.cards, "gradient")
    assert user.view.frame.value.at(SHAPE)[[230, 320, 410], 100] == pytest.approx(
        [1, 0.5, 0], abs=0.03
    )
    handles = [handle.position for handle in user.space.toolbox.tool.handles.all]
    assert np.array(handles) == pytest.approx(np.array([(0.5, 0.3), (0.5, 0.5)]), abs=0.005)


def test_a_range_selects_a_colour_or_narrows_a_selection_to_it(user):
    user.take_tool("range")
    user.draw([(0.5, 0.75)])
    selected = user.view.frame.value.at(SHAPE) > 0.5
    assert selected.sum() == pytest.approx(np.pi * 60**2, rel=0.03)
    user.session.select(None)
    user.take_tool("rectangle")
    user.draw([(0.5, 0.6), (0.9, 0.9)])
    user.take_tool("range")
    user.draw([(0.5, 0.75)], SHIFT)
    assert (user.view.frame.value.at(SHAPE) > 0.5).sum() == pytest.approx(
        selected.sum() / 2, rel=0.05
    )


def test_a_step_is_for_all_photos_only_when_that_is_chosen_and_starts_no_recording(user):
    scope = user.window.recorder.scope
    assert scope.own_button.isChecked()
    user.adjust("Geometry", "Turn")
    user.click(scope.shared_button)
    user.adjust("Invert")
    assert user.session.document.private_nodes == {"turn"} and not recording_of(user.graph)


PLUGIN = """
from photograft.editor.viewer.pen import Pen

class Ruler(Pen):
    name, title, key, icon = "ruler", "Ruler", "U", "M3 17L17 3"

    def take(self, stroke, keys):
        self.session.show_message(f"{len(stroke.points)} points")
"""


def test_a_plug_in_adds_a_tool_in_one_file(evaluator, photo, tmp_path, monkeypatch):
    (tmp_path / "ruler_tool.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    point = EntryPoint("ruler", "ruler_tool", tool.ENTRY_POINT)
    monkeypatch.setattr(tool, "entry_points", lambda group: [point])
    monkeypatch.setattr(tool, "_REGISTERED", {kind.name: kind for kind in tool.all_tools()})
    tool._load_modules.cache_clear()
    user = User(evaluator, tmp_path / "other state")
    user.open("convert", photo)
    user.take_tool("ruler")
    user.draw([(0.1, 0.1), (0.5, 0.5)])
    assert user.session.message.text == "2 points"
    user.leave()


def test_spots_that_are_healed_before_and_after_a_sidecars_turn_all_stay_healed(user, photo):
    def healed():
        levels = np.rot90(result(user), 2)
        rows, columns = levels.shape[:2]
        return [bool(levels[int(y * rows), int(x * columns), 2] > 180) for x, y in SPOTS]

    user.session.set_scope(True)
    user.take_tool("spot")
    user.draw([SPOTS[0]])
    user.draw([SPOTS[1]])
    user.session.show_photo(None)
    photo.with_suffix(".xmp").write_bytes(xmp('tiff:Orientation="3"'))
    user.session.show_photo(photo)
    assert healed() == [True, True, False, False]
    user.session.undo()
    user.wait()
    user.take_tool("spot")
    user.draw([(1 - SPOTS[2][0], 1 - SPOTS[2][1])])
    assert healed() == [True, False, True, False]


def test_a_stroke_on_the_cropped_result_reaches_the_selection_before_the_crop(user):
    user.record()
    user.take_tool("rectangle")
    user.draw([(0.1, 0.1), (0.2, 0.2)])
    user.adjust("Invert")
    user.record()
    user.wait_for_preview()
    user.session.set_scope(True)
    crop(user, (0, 0), (0.5, 0.5))
    user.session.set_scope(False)
    user.take_tool("brush")
    user.session.select(None)  # As a Basic slider does.
    user.wait_for_preview()
    points = [user.on_picture((x, 0.5)) for x in (0.2, 0.5, 0.8)]
    user.drag(user.view, points, between=user.wait_for_preview)
    user.wait_for_preview()
    mask = user.view.frame.value.at(SHAPE)
    assert [mask[600, x] > 0.5 for x in (600, 730, 900, 1070, 1180)] == [0, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("name", "step"), [("range", "colour range"), ("white balance", "white_balance")]
)
def test_a_picker_takes_its_first_click_on_the_picture_before_the_crop(user, name, step):
    crop(user, (0, 0), (0.5, 0.4))
    user.take_tool(name)
    user.session.view(Socket("photo"))
    user.wait_for_preview()
    user.draw([(0.8, 0.45)])
    user.wait()
    node = user.graph[step]
    if name == "range":
        assert np.allclose(node.setting("colour").rgb, np.divide(SKY, 255), atol=0.01)
    else:
        assert 0.4 < node.setting("temperature") < 0.8


def test_the_offset_is_offered_only_for_strokes_that_go_by_it(user):
    user.take_tool("clone")
    user.draw([(0.3, 0.3)], CTRL)
    user.draw([(0.5, 0.5)])
    assert "offset_x" not in user.space.inspector.rows and "opacity" in user.space.inspector.rows
    plain = Strokes((Stroke(((0.5, 0.5),), 0.05),))
    user.session.apply("Set", lambda document: document.set("clone.strokes", plain))
    assert "offset_x" in user.space.inspector.rows
