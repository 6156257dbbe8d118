"""The editor.

The real window is driven by mouse events, without a screen unless QT_QPA_PLATFORM names one, with
`dark-sky` open on 24-megapixel photos. The grid of results is scrolled, sorted and judged with
2,000 photos of 640 by 480 under `cross-process`. The longest gap while indexing comes once, as
onnxruntime holds Python's lock while it opens the network.
"""

import itertools
import os
import time
from contextlib import contextmanager
from statistics import median

import cv2
import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from photograft.editor.launch import editor_evaluator, keep_responsive
from photograft.editor.model.jobs.queues import Job
from photograft.editor.model.jobs.snapshot import Snapshot
from photograft.editor.theme import apply_theme
from photograft.engine.graph import Graph
from photograft.engine.registry import installed
from photograft.io.graphs.layout import laid_out
from photograft.samples import sample_photos
from photograft.teaching.document import Document
from tests.benchmarks import measure
from tests.editor.user import LEFT, NO_KEYS, User

LANDSCAPES = "meadow", "peaks", "sunset"


def run_until(condition):
    """In Qt's own loop, which sleeps and wakes as it does for a user."""
    loop = QEventLoop()
    while not condition():
        loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


@contextmanager
def stalls(clock=time.perf_counter):
    """The gaps between the beats of a 2 ms timer."""
    beats, gaps = [clock()], []
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(clock()))
    timer.start()
    yield gaps
    timer.stop()
    gaps += np.diff(beats).tolist()


def large_photos(folder):
    folder.mkdir()
    for name in LANDSCAPES:
        large = cv2.resize(cv2.imread(str(sample_photos()[name])), (6000, 4000))
        grain = np.random.default_rng(0).integers(0, 8, large.shape, np.uint8)
        cv2.imwrite(str(folder / f"{name}.jpg"), cv2.add(large, grain))
    return sorted(folder.iterdir())


def slider_latencies(user, places, pause):
    """From a movement of the mouse until its preview has been painted."""
    slider, seconds = user.space.inspector.rows["gamma"].field.slider, []
    QTest.mousePress(slider, LEFT, NO_KEYS, QPoint(next(places), 8))
    for _ in range(8 if pause else 40):
        resume = time.perf_counter() + pause
        QTimer.singleShot(round(1000 * pause) + 20, lambda: None)
        run_until(
            lambda resume=resume: time.perf_counter() >= resume and user.controller.is_up_to_date
        )
        shown, start = user.view.frame.key, time.perf_counter()
        QTest.mouseMove(slider, QPoint(next(places), 8))
        run_until(lambda shown=shown: user.view.frame.key != shown)
        user.view.repaint()
        seconds.append(time.perf_counter() - start)
    QTest.mouseRelease(slider, LEFT)
    return seconds


def full_renders(user, gammas, cold):
    """The same change at 24 megapixels: from the file, or with the photo and its mask at hand."""
    seconds = []
    for gamma in gammas:
        document = user.session.document.correct(user.session.photo, "gamma", gamma)
        evaluator = editor_evaluator() if cold else user.controller.evaluator
        snapshot = Snapshot(document, evaluator, user.session.photo_path)
        seconds.append(measure.seconds(lambda s=snapshot: s.frame(None, None, Job(print))))
    return seconds


def teaching(user, photos):
    with stalls() as gaps:
        for photo in photos:
            user.session.show_photo(photo)
            run_until(lambda: user.controller.is_up_to_date)
            user.space.steps.accept.click()
            run_until(lambda: not user.controller.is_busy)
    assert user.space.teaching.robustness
    return gaps


def indexing(user, folder):
    folder.mkdir()
    for name, path in sample_photos().items():
        photo = cv2.resize(cv2.imread(str(path)), (640, 480))
        for shift in range(5):
            cv2.imwrite(str(folder / f"{name}{shift}.jpg"), photo[:, 20 * shift :])
    with stalls() as gaps:
        user.space.sketching.library.use(folder)
        run_until(lambda: not user.controller.is_busy)
    assert user.space.sketching.library.folder
    return gaps


def reviewing(user, folder):
    """Stalls by the clock, and by the UI thread's own CPU time, which other load does not swell."""
    folder.mkdir()
    scenes = [cv2.resize(cv2.imread(str(path)), (840, 480)) for path in sample_photos().values()]
    for number in range(2000):
        shift, scene = divmod(number, len(scenes))
        cv2.imwrite(str(folder / f"{number:04}.jpg"), scenes[scene][:, shift : shift + 640])
    user.session.set_photos([])
    user.session.saved = user.session.document
    user.open("cross-process", folder)
    review, results = user.space.review, user.controller.results
    bar, scrolling = review.grid.verticalScrollBar(), QTimer(interval=30)
    scrolling.timeout.connect(lambda: bar.setValue((bar.value() + 240) % (bar.maximum() + 1)))

    def pause(seconds):
        end = time.perf_counter() + seconds
        run_until(lambda: time.perf_counter() > end)

    with stalls() as gaps, stalls(time.thread_time) as work:
        user.window.commands["Review"].trigger()
        for _ in range(10):  # Two seconds of scrolling, then a look, while results come in.
            scrolling.start()
            pause(2)
            scrolling.stop()
            pause(1)
        run_until(lambda: not results.remaining)
        scrolling.start()
        for order in user.space.reviewing.orders:
            review.order.setCurrentText(order)
            pause(1)
        scrolling.stop()
        review.grid.selectAll()
        pause(0.5)
        review.verdicts[1].trigger()
        run_until(lambda: not user.controller.operation)
        pause(2)
    assert len(user.session.document.records) == 2000
    user.session.saved = user.session.document
    return gaps, work


def large_graph(user):
    """Seconds for each frame of panning, of dragging a node, and for an edit, with 300 nodes."""
    graph, last = Graph().add("photo", installed()["load.photo"]), "photo"
    for number in range(299):
        name = f"step {number}"
        graph = graph.add(name, installed()["adjust.levels"], gamma=1 + number / 1e4)
        graph, last = graph.connect(last if number % 23 else "photo", f"{name}.image"), name
    user.session.set_photos([sample_photos()["cat"]])
    user.switch_to("Graph")
    user.session.open(Document(laid_out(graph.with_output(last))), "large", None)
    run_until(lambda: not user.controller.is_busy)
    canvas = user.canvas.viewport()

    def frames(button, start):
        QTest.mousePress(canvas, button, NO_KEYS, start)
        places = [start + QPoint(3 * step, step) for step in range(30)]
        seconds = [
            measure.seconds(lambda p=p: (QTest.mouseMove(canvas, p), QApplication.processEvents()))
            for p in places
        ]
        QTest.mouseRelease(canvas, button, NO_KEYS, places[-1])
        return seconds

    panning = frames(Qt.MouseButton.MiddleButton, QPoint(3, 3))
    dragging = frames(LEFT, user.on_node("step 150"))
    user.session.select(last)
    row = user.space.inspector.rows["gamma"]
    editing = [measure.seconds(lambda v=v: row.field.slider.setValue(v)) for v in range(300, 320)]
    return panning, dragging, editing


def main(folder):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    apply_theme(application)
    user, photos = User(editor_evaluator(), folder / "state"), large_photos(folder / "photos")
    keep_responsive()
    user.open("dark-sky", *photos)
    user.session.select(user.session.document.driven_by("gamma")[0].node)
    run_until(lambda: not user.controller.is_busy)
    assert user.view.full_width == 6000
    places = itertools.count(20, 3)
    rows = {"Slider to painted preview, in a drag": slider_latencies(user, places, 0)}
    rows["The same after a pause, with the full size under way"] = slider_latencies(
        user, places, 0.5
    )
    run_until(lambda: not user.controller.is_busy)
    rows["Full render, with the photo and mask in memory"] = full_renders(
        user, (0.51, 0.52, 0.53), False
    )
    rows["Full render from the file, with the analysis cached"] = full_renders(
        user, (0.54, 0.55, 0.56), True
    )
    preview = median(next(iter(rows.values())))
    ratios = {name: f"{median(seconds) / preview:.1f}" for name, seconds in rows.items()}
    rows["Event loop's gaps while teaching 3 photos"] = teaching(user, photos)
    rows["Event loop's gaps while indexing 60 photos"] = indexing(user, folder / "library")
    rows["Event loop's gaps in Review, with 2,000 photos"], work = reviewing(user, folder / "shoot")
    rows["The same in CPU time of the UI thread"] = work
    names = (
        f"300 nodes: {what}"
        for what in ("a frame of panning", "a frame of dragging one", "an edit")
    )
    rows |= dict(zip(names, large_graph(user), strict=True))
    user.leave()
    print("| What | Median, ms | Longest, ms | Times the preview |\n|---|--:|--:|--:|")
    for name, seconds in rows.items():
        figures = f"{1000 * median(seconds):,.0f} | {1000 * max(seconds):,.0f}"
        print(f"| {name} | {figures} | {ratios.get(name, '')} |")


if __name__ == "__main__":
    with measure.scratch() as folder:
        main(folder)
