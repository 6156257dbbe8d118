import shutil

import pytest

from photograft.editor.model.jobs.previews import PreviewCache
from photograft.editor.theme import apply_theme
from photograft.engine.evaluator import Evaluator
from photograft.io.folders import shared_disk_cache
from photograft.samples import sample_photos
from tests.editor.user import User


@pytest.fixture(scope="session")
def evaluator(qapp, private_cache):
    apply_theme(qapp)
    yield Evaluator(PreviewCache(shared_disk_cache(), 2**28), 2)
    # Qt's clipboard without a screen outlives Python, and would crash on freeing what was copied.
    qapp.clipboard().clear()


@pytest.fixture
def user(qtbot, evaluator, tmp_path):
    """Someone at a freshly started editor."""
    started = User(evaluator, tmp_path / "state")
    yield started
    started.leave()


@pytest.fixture
def photo(tmp_path):
    return shutil.copy(sample_photos()["coffee"], tmp_path / "coffee.png")
