"""Results at 100% in Review."""

import numpy as np
import PIL.Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest


def seen(loupe):
    """Its pixels, below the caption."""
    image = loupe.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[40:, :, :3]


def test_the_loupe_shows_the_exported_pixels_where_the_user_points(user, tmp_path):
    photos = [tmp_path / f"{name}.png" for name in "ab"]
    for seed, path in enumerate(photos):  # Noise, which no preview could show.
        noise = np.random.default_rng(seed).integers(0, 256, (900, 1800, 3), np.uint8)
        PIL.Image.fromarray(noise).save(path, compress_level=0)
    user.window.resize(1366, 712)
    user.open("cross-process", *photos)
    user.switch_to("Review")
    user.export(tmp_path / "out")
    grid, loupe = user.space.review.grid, user.space.review.loupe

    def shows(path):
        user.wait()
        left, top = round(loupe.part.left * 1800), round(loupe.part.top * 900)
        part = np.asarray(PIL.Image.open(path))[top + 40 :, left:]
        return np.array_equal(seen(loupe), part[: loupe.height() - 40, : loupe.width()])

    user.press(Qt.Key.Key_Z, on=grid)
    assert shows(tmp_path / "out" / "a.png") and loupe.part.left > 0.2
    card = grid.picture_box(grid.visualRect(grid.currentIndex())).toRect()
    QTest.mouseMove(grid.viewport(), QPoint(card.left() + 4, card.center().y()))
    assert shows(tmp_path / "out" / "a.png") and loupe.part.left == 0
    user.drag(loupe, [QPoint(300, 200), QPoint(250, 200), QPoint(120, 200)])
    assert round(loupe.part.left * 1800) == 180
    user.press(Qt.Key.Key_A, on=grid)
    assert shows(tmp_path / "out" / "b.png") and round(loupe.part.left * 1800) == 180
    user.press(Qt.Key.Key_Backslash, on=grid)
    assert shows(photos[1])
    user.press(Qt.Key.Key_Z, on=grid)
    assert not loupe.isVisible() and user.window.size().toTuple() == (1366, 712)
