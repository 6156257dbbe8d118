"""The Basic panel's sliders, which make and change ordinary steps."""

import numpy as np
import PIL.Image
import pytest
from PySide6.QtCore import QPoint, Qt

from photograft.samples import sample_photos
from photograft.sdk import read_photo
from photograft_nodes.adjust.light import exposure
from tests.editor.user import CTRL, SHIFT


def slide(user, title, *shares):
    slider = user.space.basic.fields[title].slider
    user.drag(slider, [QPoint(5 + round(share * (slider.width() - 11)), 8) for share in shares])
    user.wait_for_preview()


def shown(user, title):
    return user.space.basic.fields[title].box.value()


def steps(user):
    return [name for name in user.space.steps.steps if user.graph[name].type.name != "load.photo"]


def set_scope(user, this_photo_only):
    user.session.set_scope(this_photo_only)
    user.wait_for_preview()


def test_a_drag_makes_one_step_which_the_next_drag_changes(user, photo):
    user.open("convert", photo)
    slide(user, "Exposure", 0.6, 0.7, 0.3)
    user.wait()
    stops = user.graph["exposure"].setting("stops")
    assert stops == pytest.approx(-1.2, abs=0.03) == shown(user, "Exposure")
    assert np.allclose(user.view.frame.value.pixels, exposure(read_photo(photo), stops).pixels)
    slide(user, "Vibrance", 0.8)
    slide(user, "Exposure", 0.75)
    user.wait()
    assert steps(user) == ["exposure", "vibrance"]
    slider = user.space.basic.fields["Exposure"].slider
    user.double_click(slider, QPoint(20, 8))
    assert user.graph["exposure"].setting("stops") == 0 == shown(user, "Exposure")
    for _ in range(4):
        user.press(Qt.Key.Key_Z, CTRL)
    assert (list(user.graph.nodes), shown(user, "Vibrance")) == (["photo"], 0)


@pytest.mark.parametrize("this_photo_only", [False, True])
def test_the_steps_take_their_order_whichever_slider_comes_first(user, photo, this_photo_only):
    user.open("convert", photo)
    set_scope(user, this_photo_only)
    titles = list(user.space.basic.fields)
    for title in titles[1::2] + titles[::-2] + titles[::2]:
        slide(user, title, 0.6)
    user.wait()
    assert steps(user)[:3] == ["white_balance", "exposure", "brightness_contrast"]
    assert steps(user)[-2:] == ["vibrance", "saturation"]
    assert all(shown(user, title) > 0 for title in titles)


def test_each_photo_has_its_own_sliders_and_all_share_the_macros(user, photo):
    user.open("convert", photo, sample_photos()["cat"])
    set_scope(user, False)
    slide(user, "Exposure", 0.75)
    set_scope(user, True)
    assert shown(user, "Exposure") == 0
    slide(user, "Exposure", 0.25)
    user.press(Qt.Key.Key_PageDown)
    user.wait_for_preview()
    set_scope(user, True)
    assert shown(user, "Exposure") == 0
    set_scope(user, False)
    assert shown(user, "Exposure") == pytest.approx(1.5, abs=0.03)
    assert len(user.session.document.private_nodes) == 1


def test_other_photos_steps_change_neither_the_order_nor_the_names(user, photo):
    user.open("convert", photo, sample_photos()["cat"])
    for title in ("Vibrance", "Exposure", "Exposure"):
        slide(user, title, 0.75)
        user.press(Qt.Key.Key_PageDown)
        user.wait_for_preview()
    user.press(Qt.Key.Key_PageUp)
    user.wait()
    assert steps(user) == ["exposure_2", "vibrance"]
    user.pick(user.space.steps.cards, "exposure_2")
    assert user.space.inspector.name.text() == "Exposure"


def test_with_a_selection_the_sliders_work_inside_it(user, photo):
    user.open("convert", photo)
    slide(user, "Saturation", 0)
    user.take_tool("rectangle")
    user.draw([(0.1, 0.1), (0.3, 0.5), (0.5, 0.9)])
    user.wait()
    assert (shown(user, "Saturation"), "Selection" in user.space.basic.scope.text()) == (0, True)
    slide(user, "Exposure", 0.3, 0)
    pixels = user.view.frame.value.pixels
    assert pixels[100:300, 100:250].mean() < 0.5 * read_photo(photo).pixels[100:300, 100:250].mean()
    assert pixels[:, 400:].mean() > 0.8 * read_photo(photo).pixels[:, 400:].mean()


def test_a_step_that_darkens_only_the_corners_is_not_the_pictures_exposure(user, photo):
    user.open("lomo", photo)
    user.wait()
    assert (shown(user, "Exposure"), shown(user, "Vibrance")) == (0, 0.3)


def test_a_slider_that_has_learned_shows_its_prediction_and_takes_a_correction(user, photo):
    user.click(user.window.start.buttons["Record a macro"])
    user.wait_for_preview()
    slide(user, "Exposure", 0.25)
    user.click(user.space.steps.accept)
    user.wait_until(lambda: user.session.document.lessons)
    user.controller.add_photos([photo])
    user.wait()
    assert shown(user, "Exposure") == pytest.approx(-1.5, abs=0.03)
    graph = user.graph
    slide(user, "Exposure", 0.75)
    assert user.graph is graph and user.session.document.corrections


@pytest.fixture
def grey_card(user, tmp_path):
    """A grey card under a warm lamp, between a burnt-out window and a deep shadow."""
    pixels = np.zeros((60, 120, 3), np.uint8)
    pixels[:, :40], pixels[:, 40:80] = (255, 240, 200), (170, 140, 100)
    PIL.Image.fromarray(pixels).save(tmp_path / "card.png")
    user.open("convert", tmp_path / "card.png")


def pick(user, position):
    user.press(Qt.Key.Key_I)
    user.wait_for_preview()
    user.draw([position])
    user.wait()


def test_the_picked_colour_becomes_grey_whatever_came_before_and_after(user, grey_card):
    slide(user, "Temperature", 0.9)
    slide(user, "Contrast", 0.9)
    user.adjust("Crop")
    user.session.apply("Crop", lambda document: document.set("crop.left", 0.35))
    pick(user, (0.1, 0.5))
    assert np.ptp(user.view.frame.value.pixels[30, 8]) < 1 / 255
    assert shown(user, "Temperature") < -0.5


@pytest.mark.parametrize(("across", "why"), [(0.1, "burnt out"), (0.9, "too dark")])
def test_a_colour_that_tells_nothing_is_refused(user, grey_card, across, why):
    pick(user, (across, 0.5))
    assert why in user.session.message.text and list(user.graph.nodes) == ["photo"]


def test_clipping_is_marked_on_screen_and_follows_the_sliders(user, grey_card):
    def colours():
        user.wait()
        screen = user.view.grab().toImage()
        places = (user.on_picture((across, 0.5)).toPoint() for across in (0.2, 0.5, 0.8))
        return [screen.pixelColor(place).getRgb()[:3] for place in places]

    plain, red, blue = colours(), (255, 40, 40), (30, 110, 255)
    user.press(Qt.Key.Key_I, SHIFT)
    assert colours() == [red, plain[1], blue]
    slide(user, "Exposure", 0.4)
    slide(user, "Blacks", 0.8)
    assert not {red, blue} & {*colours()}


def test_a_raw_is_developed_before_all_other_steps(user, photo):
    user.open("convert", photo)
    slide(user, "Exposure", 0.6)
    user.adjust("RAW", "Develop")
    user.adjust("RAW", "Develop")
    assert steps(user) == ["develop", "exposure"] and user.session.selected == "develop"
    user.session.undo()
    assert steps(user) == ["exposure"]


def test_develop_shows_the_temperature_as_shot_and_is_nudged_from_there(user, photo):
    user.open("convert", photo)
    user.adjust("RAW", "Develop")
    user.wait()
    field = user.space.inspector.rows["temperature"].field
    assert field.box.value() == pytest.approx(6500, abs=50)
    assert not user.graph["develop"].settings  # Or every other photo would get this one's.
    user.press(Qt.Key.Key_Right, on=field.slider)
    assert user.graph["develop"].setting("temperature") == pytest.approx(6600, abs=50)
