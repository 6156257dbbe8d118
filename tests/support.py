"""Helpers for all tests."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from photograft.values import Image

DATA = Path(__file__).parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the photos in ../shared/data are absent")


def photos(folder):
    """The files of a folder in the test data, such as "landscapes/images"."""
    return sorted((DATA / folder).iterdir())


def link(path, target):
    """Make a symbolic link, or skip the test where that cannot be done."""
    with suppress(OSError):
        path.symlink_to(target, (path.parent / target).is_dir())
    if not path.is_symlink():
        pytest.skip("symbolic links need privileges on Windows, and Wine has none")


def noise(shape=(24, 32), seed=0, alpha=False):
    """An image of random 8-bit pixels."""
    levels = np.random.default_rng(seed).integers(0, 256, (*shape, 4 if alpha else 3), np.uint8)
    return Image.from_array(levels)


def iou(a, b):
    return (a & b).sum() / max((a | b).sum(), 1)
