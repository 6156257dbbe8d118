"""The causes of stalls and slow renders. The times themselves are a benchmark."""

import gc
import sys
from collections import Counter
from types import ModuleType

import numpy as np
from PySide6.QtWidgets import QProgressBar

from photograft.editor.launch import keep_responsive
from photograft.editor.model.jobs.previews import PreviewCache
from photograft.editor.widgets import show_progress
from photograft.imaging.deferred import Deferred
from photograft.values import Image, Mask, Window

SHAPE = 3000, 3000


def test_the_steps_of_an_edit_do_not_push_out_the_photo():
    cache = PreviewCache(None, 2**28)
    photo, *steps = (Image(Deferred(SHAPE, lambda _: np.zeros(3))) for _ in range(4))
    cache.put("photo", photo, seconds=0.3)
    for number, step in enumerate(steps):
        cache.put(f"step {number}", step, seconds=0.001)
    assert cache.get("photo") is photo


def test_a_large_mask_that_outlasts_edits_is_drawn_only_once():
    cache, drawn = PreviewCache(None), Counter()

    def draw(window):
        drawn[window.rows.start] += 1
        return np.ones(window.shape)

    cache.put("mask", Mask.deferred(SHAPE, draw), seconds=0.001)
    for _ in range(3):
        mask = cache.get("mask")
        assert all(mask.region(band).all() for band in Window.whole(SHAPE).bands())
    assert set(drawn.values()) == {1}


def test_progress_is_painted_later_with_all_else_that_has_changed(qtbot):
    painted = []

    class Bar(QProgressBar):
        def paintEvent(self, _event):  # noqa: N802
            painted.append(self.value())

    qtbot.addWidget(bar := Bar())
    bar.show()
    qtbot.waitUntil(lambda: bool(painted))
    painted.clear()
    for done in (10, 50, 90):
        show_progress(bar, done, 100)
    qtbot.waitUntil(lambda: bool(painted))
    assert painted == [90]


def test_collections_skip_a_library_that_is_imported_late(monkeypatch):
    interval, callbacks = sys.getswitchinterval(), [*gc.callbacks]
    try:
        keep_responsive()
        gc.collect()
        monkeypatch.setitem(sys.modules, "late", library := ModuleType("late"))
        gc.collect()
        later = []
        gc.collect()
        seen = set(map(id, gc.get_objects()))
        assert id(library) not in seen and id(later) in seen
    finally:
        sys.setswitchinterval(interval)
        gc.callbacks[:] = callbacks
        gc.unfreeze()
