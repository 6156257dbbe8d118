"""The guided first macro, followed to its end, mostly by keys."""

import cv2
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from photograft.samples import sample_photos
from tests.editor.user import CTRL


def test_following_the_guide_darkens_the_sky_of_a_photo_that_was_not_taught(user, tmp_path):
    def step():
        user.wait_for_preview()
        return int(user.window.guide.count.text().split()[1])

    def type_keys(*keys):
        for key in keys:
            user.press(key, on=QApplication.activePopupWidget() or QApplication.focusWidget())

    user.window.resize(1366, 740)
    user.press(Qt.Key.Key_Space, on=user.window.start.buttons["Guided first macro"])
    assert step() == 1
    user.draw([(0.4, 0.05)])
    user.wait_until(lambda: user.session.document.corrections)
    assert step() == 2
    user.adjust("Exposure")
    user.space.inspector.rows["stops"].field.slider.setFocus()
    type_keys(*[Qt.Key.Key_Left] * 15)
    assert step() == 3
    user.press(Qt.Key.Key_Return, CTRL)
    user.wait_until(lambda: user.session.document.lessons)
    assert step() == 4
    user.press(Qt.Key.Key_PageDown)
    user.wait_for_preview()
    user.press(Qt.Key.Key_Return, CTRL)
    user.wait_until(lambda: len(user.session.document.lessons) == 2)
    assert step() == 5
    user.press(Qt.Key.Key_F8)
    user.wait()
    assert step() == 6
    user.export(tmp_path / "out")

    before, after = (
        cv2.imread(str(path)) for path in (sample_photos()["bridge"], tmp_path / "out/bridge.jpg")
    )
    assert after[:100].mean() < 0.9 * before[:100].mean()
    assert abs(after[-40:].mean() - before[-40:].mean()) < 2
