"""Three whole jobs, done with the mouse. `photograft run` must then give the same pixels."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from photograft.imaging.colour_space import quantise
from photograft.io.photos.read import read_photo
from photograft.samples import sample_photos
from photograft.teaching.check import WHOLE_MACRO
from photograft.values import Box
from photograft_nodes.label.face import label_faces
from tests.editor.user import ALT, CTRL, SHIFT
from tests.support import iou


def written(folder):
    return {path.name: read_photo(path).pixels for path in sorted(folder.glob("*.png"))}


def assert_headless_run_agrees(user, cli, tmp_path, *photos):
    """The viewer, the editor's export and the command line."""
    user.session.select(None)
    user.wait_until(lambda: user.controller.is_up_to_date and user.view.frame.is_full_size)
    user.save_as(tmp_path / "saved.graft")
    user.export(tmp_path / "exported")
    with pytest.MonkeyPatch.context() as patch:  # Or it would only read the editor's results back.
        patch.setenv("PHOTOGRAFT_CACHE", str(tmp_path / "empty cache"))
        assert cli("run", tmp_path / "saved.graft", *photos, "-o", tmp_path / "run").status == 0
    exported, run = written(tmp_path / "exported"), written(tmp_path / "run")
    assert exported.keys() == run.keys() and run
    assert all(np.array_equal(exported[name], run[name]) for name in run)
    current = user.session.photo_path
    on_screen = quantise(user.view.frame.value.pixels)
    assert np.array_equal(on_screen, quantise(run[current.name if current else "saved.png"]))
    return run


def portraits(folder):
    """The one face that we may publish, turned, scaled and mirrored."""
    folder.mkdir()
    original = cv2.imread(str(sample_photos()["astronaut"]))
    for index, (angle, scale) in enumerate([(0, 2.4), (12, 2.0), (-9, 2.7), (5, 1.8)]):
        turn = cv2.getRotationMatrix2D((225, 120), angle, scale) + np.array([[0, 0, 0], [0, 0, 70]])
        turned = cv2.warpAffine(original, turn, (480, 420), borderMode=cv2.BORDER_REPLICATE)
        cv2.imwrite(str(folder / f"{index}.png"), turned[:, :: -1 if index % 2 else 1])
    return sorted(folder.iterdir())


def lips(path):
    """Where a person would see them: their outline, and a line along the lower one."""
    labels = label_faces(read_photo(path))
    upper, lower = (labels.named(name)[0].points for name in ("upper_lip", "lower_lip"))
    outline = cv2.convexHull(np.vstack([upper, lower]).astype(np.float32))[:, 0]
    return outline, lower[2:-2] - (0, 0.012)


def test_record_lip_gloss_correct_it_on_two_faces_and_export_the_folder(user, cli, tmp_path):
    first, *corrected, unseen = portraits(tmp_path / "faces")
    space, session = user.space, user.session
    user.click(user.window.start.buttons["Add a folder"])
    user.name_file(tmp_path / "faces")
    user.click(user.window.recorder.record_button)
    user.take_tool("lasso")
    user.draw(lips(first)[0])
    user.adjust("Hue and saturation")
    user.slide("saturation", 0.6, 0.9)
    user.adjust("Hue and saturation")
    user.slide("saturation", 0.8)
    user.take_tool("brush")
    for _ in range(4):
        user.press(Qt.Key.Key_BracketLeft)
    user.draw(lips(first)[1])
    user.slide("opacity", 0.4)
    user.click(user.window.recorder.record_button)
    user.wait_for_preview()
    kinds = sorted(kind.name for kind in session.document.learners.values() if kind.learns)
    assert kinds == [*["parameter.auto"] * 3, "select.deep", "strokes.transfer"]
    assert len(session.document.lessons) == 1

    for photo in corrected:
        user.pick(space.filmstrip, photo)
        user.pick(space.steps.cards, "selection")
        user.take_tool("lasso")
        user.draw(lips(photo)[0], SHIFT)
        user.pick(space.steps.cards, "hue_saturation")
        row = space.inspector.rows["saturation"]
        assert row.state.text() == "learned"
        user.slide("saturation", 0.85)
        assert row.state.text() == "corrected"
        user.click(space.steps.accept)
        user.wait_for_preview()
        assert row.state.text() == "taught"
    assert len(session.document.lessons) == 3
    user.wait()
    assert session.photos[0] == unseen
    assert space.steps.card_for("selection").lines[1][0] in ("Reliable", "Mostly right")

    user.pick(space.filmstrip, unseen)
    results = assert_headless_run_agrees(user, cli, tmp_path, tmp_path / "faces")
    photo = read_photo(unseen)
    changed = np.abs(results[unseen.name] - photo.pixels).max(axis=2) > 0.02
    mouth = (
        label_faces(photo).mask(photo.shape, "upper_lip", "lower_lip", "inner_mouth").coverage > 0.5
    )
    assert iou(changed, mouth) > 0.5


def test_swap_the_selector_and_compare_robustness(user, cli, tmp_path):
    horizons = {"meadow": 0.1, "peaks": 0.12, "sunset": 0.4}
    (folder := tmp_path / "landscapes").mkdir()
    for name in horizons:
        small = quantise(read_photo(sample_photos()[name], 400).pixels)
        cv2.imwrite(str(folder / f"{name}.png"), small[..., ::-1])
    user.open("dark-sky", folder)
    space, teaching = user.space, user.space.teaching
    user.window.commands["details"].trigger()
    for name, horizon in horizons.items():
        user.pick(space.filmstrip, folder / f"{name}.png")
        user.take_tool("rectangle")
        user.draw([(-0.01, -0.01), (1.01, horizon)])
        user.press(Qt.Key.Key_Return, CTRL)
        user.wait_for_preview()
    user.wait_until(
        lambda: teaching.robustness and len(teaching.robustness[WHOLE_MACRO].trials) == 3
    )
    lessons, wires = user.session.document.lessons, user.graph["selection"].wires

    user.pick(space.steps.cards, "selection")
    user.click(space.inspector.swap)
    user.choose(user.shown(QMenu), "select.bayes")
    user.wait_until(lambda: len(teaching.scores["selection"]) == 2)
    assert user.graph["selection"].type.name == "select.bayes"
    assert (user.session.document.lessons, user.graph["selection"].wires) == (lessons, wires)
    deep, bayes = (teaching.scores["selection"][f"select.{name}"] for name in ("deep", "bayes"))
    shown = " ".join(text for text, _ in space.steps.card_for("selection").lines)
    assert deep != bayes and f"IoU {bayes:.2f}" in shown and f"select.deep {deep:.2f}" in shown

    (folder / "new.png").write_bytes(sample_photos()["coffee"].read_bytes())
    user.window.files.open_paths([folder])
    user.wait_for_preview()
    assert_headless_run_agrees(user, cli, tmp_path, folder)


def ring(x, y, across, down):
    turns = np.linspace(0, 2 * np.pi, 24)
    return np.c_[x + across * np.cos(turns), y + down * np.sin(turns)]


def test_build_a_composite_of_two_parts_from_sketches(user, cli, tmp_path):
    (library := tmp_path / "library").mkdir()
    for name in ("meadow", "coffee", "cat", "rocket", "peaks"):
        small = quantise(read_photo(sample_photos()[name], 400).pixels)
        cv2.imwrite(str(library / f"{name}.png"), small[..., ::-1])
    panel, parts, sketching = user.space.sketch, user.space.parts, user.space.sketching
    user.click(user.window.start.buttons["Sketch a picture"])
    user.click(panel.folder)
    user.name_file(library)
    user.wait_until(lambda: sketching.library.folder == library and not sketching.library.progress)

    def found():
        user.wait()
        return [Path(match.path).stem for match in panel.matches.keys]

    def pick(name):
        index = found().index(name)
        user.pick(panel.matches, panel.matches.keys[index])
        user.wait()
        return user.view.frame.value.pixels

    def covered(before, after):
        changed = np.abs(after - before).max(axis=2) > 0.02
        return Box.around(changed).corners.mean(axis=0), Box.around(changed).size

    QTest.keyClicks(panel.words, "a green field with cows\r")
    assert found()[0] == "meadow"
    background = pick("meadow")
    user.draw(ring(0.25, 0.7, 0.12, 0.15))
    with_cup = pick("coffee")
    centre, size = covered(background, with_cup)
    assert centre == pytest.approx((0.25, 0.7), abs=0.03) and size == pytest.approx(
        (0.24, 0.3), abs=0.1
    )

    user.draw(ring(0.7, 0.6, 0.12, 0.2))
    user.wait()
    panel.matches.setCurrentIndex(panel.matches.index_of(panel.matches.keys[found().index("cat")]))
    panel.like.trigger()
    assert found()[0] == "cat"
    pick("cat")
    assert parts.cards.keys == ["part_2", "part", "background"]

    user.draw([(0.25, 0.81)])
    assert user.session.selected == "part"
    user.draw([(0.25, 0.81), (0.5, 0.7), (0.7, 0.63)])
    assert user.graph["part"].setting("x") == pytest.approx(0.7, abs=0.03)
    cat_in_front = user.view.frame.value.pixels
    user.press(Qt.Key.Key_Up, ALT, on=parts.cards)
    user.wait()
    assert parts.cards.keys[:2] == ["part", "part_2"]
    assert not np.array_equal(user.view.frame.value.pixels, cat_in_front)

    for tool, (x, y), coverage in ("include", (48, 36), 1), ("exclude", (20, 60), 0):
        user.click(parts.tools[tool])
        user.wait_for_preview()
        user.draw([(x / 100, y / 100)])
        assert user.view.frame.value.at((100, 100))[y, x] == pytest.approx(coverage, abs=0.1)
    user.click(parts.tools["move"])
    user.wait_for_preview()
    shaded = user.view.frame.value.pixels  # It was sketched on the grass.
    parts.rows["shadow"].field.box.setValue(0)
    user.wait_for_preview()
    assert user.view.frame.value.pixels.sum() > shaded.sum()
    assert_headless_run_agrees(user, cli, tmp_path)

    user.pick(parts.cards, "part")
    user.press(Qt.Key.Key_H, on=parts.cards)
    user.pick(parts.cards, "part_2")
    user.press(Qt.Key.Key_Delete, on=parts.cards)
    user.wait_for_preview()
    assert (
        np.array_equal(user.view.frame.value.pixels, background)
        and "sketch_3" not in user.graph.nodes
    )


def test_the_size_of_a_download_is_told_before_it_starts(user, monkeypatch, tmp_path):
    monkeypatch.setenv("PHOTOGRAFT_MODELS", str(tmp_path / "no models"))
    user.click(user.window.start.buttons["Sketch a picture"])
    user.wait_for_preview()
    user.draw(ring(0.5, 0.5, 0.2, 0.2))
    user.wait()
    assert user.space.sketch.download.text() == "Download 971 MB"
    assert not user.graph.nodes and not (tmp_path / "no models").exists()
