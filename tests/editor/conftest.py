import shutil

import pytest

from photograft.editor.launch import editor_evaluator
from photograft.editor.theme import apply_theme
from photograft.samples import sample_photos
from tests.editor.user import User


@pytest.fixture(scope="session")
def evaluator(qapp, private_cache):
    apply_theme(qapp)
    return editor_evaluator()


@pytest.fixture
def user(qtbot, evaluator, tmp_path):
    """Someone at a freshly started editor."""
    started = User(evaluator, tmp_path / "state")
    yield started
    started.leave()


@pytest.fixture
def photo(tmp_path):
    return shutil.copy(sample_photos()["coffee"], tmp_path / "coffee.png")
