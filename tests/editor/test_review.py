"""The grid of results, and a shoot of forty photos from a new macro to its export."""

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt

from photograft.engine.cancel import Cancelled
from photograft.engine.graph import Socket
from photograft.macro import Macro
from photograft.samples import sample_photos
from photograft.teaching.review import Review
from photograft.values import Stroke, Strokes
from tests.editor.user import CTRL, SHIFT, User


def shoot(folder, photos=40, size=96):
    """Crops of the landscapes, each exposed differently."""
    folder.mkdir()
    random = np.random.default_rng(0)
    scenes = [cv2.imread(str(sample_photos()[name])) for name in ("meadow", "peaks", "bridge")]
    for number in range(photos):
        left = random.integers(0, 200)
        crop = cv2.resize(scenes[number % 3][:, left : left + 800], (size, size * 2 // 3))
        cv2.imwrite(
            str(folder / f"{number:02}.png"), (crop * random.uniform(0.5, 1)).astype(np.uint8)
        )
    return sorted(folder.iterdir())


def brightness(user, path):
    return user.controller.results[path].picture.unpack().base[0][..., :3].mean()


def test_forty_photos_go_from_a_new_macro_through_review_to_export(user, evaluator, cli, tmp_path):
    photos, space = shoot(tmp_path / "shoot"), user.space
    review, grid, results = space.review, space.review.grid, user.controller.results
    user.window.resize(*(size := (1366, 740)))
    user.click(user.window.start.buttons["Record a macro"])
    user.press(Qt.Key.Key_I, CTRL | SHIFT)
    user.name_file(tmp_path / "shoot")
    user.adjust("Exposure")
    user.slide("stops", 0.42)
    user.click(space.steps.accept)
    user.wait()

    user.press(Qt.Key.Key_F8)
    assert grid.keys == photos and user.window.size().toTuple() == size
    darker = [brightness(user, path) / cv2.imread(str(path)).mean() for path in photos]
    assert max(darker) < 0.9
    user.press(Qt.Key.Key_Backslash, on=grid)
    assert grid.card_for(photos[3]).picture is results[photos[3]].original
    user.press(Qt.Key.Key_Backslash, on=grid)
    user.pick(grid, photos[1])
    for key in (Qt.Key.Key_A, Qt.Key.Key_A, Qt.Key.Key_X):
        user.press(key, on=grid)
    user.wait()
    assert [space.reviewing.verdict(path) for path in photos[1:5]] == [
        "approved",
        "approved",
        "rejected",
        "",
    ]
    approved = brightness(user, photos[1])

    user.press(Qt.Key.Key_Return, on=grid)
    user.wait_for_preview()
    assert (space.name, user.session.photo_path) == ("Macro", photos[4])
    user.pick(space.steps.cards, "exposure")
    user.slide("stops", 0.7)
    user.click(space.steps.accept)
    user.wait()
    assert brightness(user, photos[1]) == approved
    user.click(space.filmstrip.changed)
    assert grid.keys == [photos[3], *photos[5:]]

    review.filter.setCurrentText("Undecided")
    user.pick(grid, photos[5])
    grid.scrollTo(grid.index_of(photos[34]))
    user.click(grid.viewport(), grid.visualRect(grid.index_of(photos[34])).center(), SHIFT)
    user.press(Qt.Key.Key_A, on=grid)
    user.wait_until(lambda: len(grid.keys) == 7)
    user.export(tmp_path / "out")
    chosen = [path.name for path in (*photos[1:3], *photos[5:35])]
    assert sorted(path.name for path in (tmp_path / "out").glob("*.png")) == chosen
    user.save_as(tmp_path / "mine.graft")
    assert cli("run", tmp_path / "mine.graft", *photos[1:6], "-o", tmp_path / "run").status == 0
    for name in chosen[:3]:
        assert np.array_equal(*(cv2.imread(str(tmp_path / each / name)) for each in ("out", "run")))

    (moved := tmp_path / "moved").mkdir()
    for name in ("shoot", "mine.graft", "mine.lessons"):
        (tmp_path / name).rename(moved / name)
    later = User(evaluator, tmp_path / "another user")
    later.open(moved / "mine.graft")
    later.wait()
    assert later.space.name == "Review" and len(later.space.review.grid.keys) == 40
    assert len(later.space.reviewing.photos("Approved", "By name")) == 32
    later.leave()


def test_the_results_in_view_are_made_first_and_no_unseen_one_is_approved(user, tmp_path):
    photos, results = shoot(tmp_path / "shoot", 300, 12), user.controller.results
    user.switch_to("Review")
    user.open("convert", tmp_path / "shoot")
    grid = user.space.review.grid
    user.space.reviewing.judge(photos[-1:], "approved")
    assert "not approved" in user.session.message.text
    grid.scrollToBottom()
    user.wait_until(lambda: results[photos[-1]].picture)
    assert not results[photos[200]].picture


def test_the_place_comes_back_without_saving_again(user, evaluator, tmp_path):
    photos = shoot(tmp_path / "shoot", 3)
    user.open("convert", tmp_path / "shoot")
    user.save_as(tmp_path / "mine.graft")
    user.press(Qt.Key.Key_Delete, on=user.space.filmstrip)
    user.pick(user.space.filmstrip, photos[2])
    user.switch_to("Graph")
    user.window.close()
    later = User(evaluator, tmp_path / "state")
    later.open(tmp_path / "mine.graft")
    assert (later.session.photos, later.session.photo_path) == (photos[1:], photos[2])
    assert later.space.name == "Graph"
    later.leave()


def test_an_edit_is_learned_from_two_folders_and_shown_on_the_other_photos(user, tmp_path):
    photos, dialog = shoot(tmp_path / "shoot", 4, 150), user.window.learn_dialog
    (edited := tmp_path / "edited").mkdir()
    user.click(user.window.start.buttons["Learn from my edits"])
    dialog.originals.setText(str(tmp_path / "shoot"))
    dialog.edited.setText(str(edited))
    user.click(dialog.start)
    user.wait_until(dialog.problem.isVisible)

    def edit(path):
        return (255 * (cv2.imread(str(path)) / 255) ** 0.6).astype(np.uint8)

    for path in photos[:2]:
        cv2.imwrite(str(edited / path.name), edit(path))
    user.click(dialog.start)
    user.wait_until(lambda: dialog.progress.value() > 0)
    user.wait()
    assert "From 2 pairs" in dialog.report.text()
    user.click(dialog.start)
    assert user.space.review.grid.keys == photos[2:] and user.session.is_modified
    assert brightness(user, photos[3]) == pytest.approx(edit(photos[3]).mean(), abs=4)


def test_the_flag_threshold_is_moved_for_the_grid_and_for_a_run(user, tmp_path):
    first, second = shoot(tmp_path / "shoot", 4, 150)[::3]
    line = Strokes((Stroke(((0.2, 0.3), (0.8, 0.3)), 0.03),))
    Macro.load("strokes").teach(first, {"strokes": line}).save(tmp_path / "mine.graft")
    user.open(tmp_path / "mine.graft", second)
    user.switch_to("Review")
    user.space.review.filter.setCurrentText("Flagged")
    for percent, flagged in (0, []), (100, [second]):
        user.space.review.threshold.setValue(percent)
        user.wait()
        assert user.space.reviewing.photos("Flagged", "By name") == flagged
        assert bool(Macro(user.session.document).run(second).flags) == bool(flagged)


def test_a_card_shows_no_finding_that_is_out_of_date(user, photo):
    def badge():
        return user.space.filmstrip.card_for(photo).badge[0]

    user.open("convert", photo)
    user.adjust("Invert")
    user.session.edit_graph("Spoil", lambda graph: graph.disconnect(Socket("invert", "image")))
    user.wait()
    assert badge() == "failed"
    user.session.undo()
    assert badge() == "updating"
    user.space.reviewing.judge([photo], "approved", are_shown=True)
    user.wait()
    user.session.apply("Bypass", lambda document: document.bypass("invert"))
    user.wait()
    assert badge() == "approve again"


def test_there_is_always_a_card_for_the_next_verdict(user, tmp_path):
    photos, review = shoot(tmp_path / "shoot", 3), user.space.review
    user.switch_to("Review")
    user.open("convert", tmp_path / "shoot")
    assert review.grid.selected_keys == photos[:1]
    review.filter.setCurrentText("Undecided")
    user.pick(review.grid, photos[2])
    user.press(Qt.Key.Key_X, on=review.grid)
    user.wait_until(lambda: review.grid.keys == photos[:2])
    assert review.grid.selected_keys == [photos[1]]


def test_taking_a_lesson_back_is_not_told_as_its_effect(user, tmp_path):
    photos, changed = shoot(tmp_path / "shoot", photos=3), user.space.filmstrip.changed
    user.open("develop", *photos)
    user.wait()
    photo = user.session.photo
    user.session.apply("Correct", lambda document: document.correct(photo, "exposure", 1.5))
    user.space.teaching.accept()
    user.wait()
    assert changed.isVisible()
    user.session.undo()
    assert not changed.isVisible()
    user.wait()
    assert not changed.isVisible()


def test_a_long_check_holds_up_no_result_and_outlasts_a_correction(user, tmp_path, monkeypatch):
    begun = []

    def endless(_document, _evaluator, cancel):
        begun.append(cancel)
        cancel.wait()
        raise Cancelled

    monkeypatch.setattr("photograft.editor.model.workflows.teaching.check", endless)
    photos, results = shoot(tmp_path / "shoot", photos=2), user.controller.results
    user.open("develop", *photos)
    user.wait_until(lambda: begun and not results.remaining, seconds=10)
    cancel, photo = begun[-1], user.session.photo
    user.session.apply("Correct", lambda document: document.correct(photo, "exposure", 1.5))
    assert not cancel.is_set()
    user.session.apply("Set", lambda document: document.set("result.curve", "linear"))
    assert cancel.is_set()


def test_the_filmstrip_is_sorted_by_the_latest_confidences(user, tmp_path, monkeypatch):
    def review(planner, _output, photo, *_):
        """Photo 2 is the least sure once the step is shared, and photo 1 after a lesson."""
        worst = "01.png" if planner.document.lessons else "02.png"
        return Review(0.7 if photo.name == worst and not planner.document.owners else 0.9)

    monkeypatch.setattr("photograft.editor.model.jobs.results.review", review)
    session, photos = user.session, shoot(tmp_path / "shoot", photos=3)
    user.open("develop", *photos)
    own = session.document.keep_to(session.photo, ["result"])
    session.open(own, "Untitled", None)
    user.wait()
    session.apply("Share", lambda document: document.keep_to(None, ["result"]))
    user.wait()
    assert session.photos[0] == photos[2]
    user.space.teaching.accept()
    user.wait()
    assert session.photos == [photos[1], photos[2], photos[0]]


def test_reliability_goes_with_the_lessons_that_it_was_found_on(user, tmp_path):
    user.open("develop", *shoot(tmp_path / "shoot", photos=2))
    for _ in range(2):
        user.space.teaching.accept()
        user.wait_for_preview()
        user.session.step_photo(1)
        user.wait_for_preview()
    user.wait_until(lambda: user.space.teaching.robustness)
    user.session.undo()
    assert user.space.steps.verdict.text() == "1 lesson."
