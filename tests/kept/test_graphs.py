"""Graphs, lessons, corrections and exports of every release open, and give the same results."""

import shutil

import numpy as np
import pytest

import photograft
from tests.kept.write_format_1 import KEPT, PHOTOS, numbers

RESULTS = np.load(KEPT / "results.npz")
FILES = sorted({case.partition(":")[0] for case in RESULTS})


def assert_same_results(macro, file):
    for case in (case for case in RESULTS if case.startswith(f"{file}:")):
        _, node, photo = case.split(":")
        value, kept = macro.run(PHOTOS / f"{photo}.jpg", node).value, RESULTS[case]
        if file.startswith("faces") and node == "markov":
            # The last bit of a network's output, in which processors differ, moves this walk by a
            # step and decides whether a second follows. So the first is held to a pixel of 176.
            walk = value.strokes[0].points
            assert len(walk) == 51 and np.abs(walk - kept[:51]).mean() < 1 / 176, case
            continue
        found = numbers(value)
        assert found.shape == kept.shape, case
        # Another processor rounds differently, which can tip a pixel on an outline.
        tolerance = 0.3 if kept.dtype == np.uint8 else 1e-3
        assert np.abs(found.astype(float) - kept).mean() < tolerance, case


@pytest.mark.parametrize("file", FILES)
def test_a_released_file_gives_the_results_that_it_gave(file):
    assert_same_results(photograft.load(KEPT / file), file)


@pytest.mark.parametrize("file", FILES)
def test_it_still_does_once_saved_in_the_present_format(file, tmp_path):
    copy = shutil.copytree(KEPT, tmp_path / "copy") / file
    photograft.load(copy).save()
    assert_same_results(photograft.load(copy), file)
