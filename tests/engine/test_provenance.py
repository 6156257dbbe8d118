"""What is stored says what made it, and a key covers all that is behind a result."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

from tests.desk import pixels, put_graph, put_photo

HEADER = """
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
import numpy as np
from photograft import sdk
from photograft.sdk import DerivedBy, Prediction, learner, node
from photograft.values import Features, Image, Value
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Edits come faster than Python notices.
    Path("plugins").mkdir()
    put_photo("a.png", 1)
    put_photo("b.png", 2)


def call(*arguments, path=""):
    """In a process of its own, since plug-ins are loaded once."""
    command = [sys.executable, "-m", "photograft", "--plugins", "plugins", *arguments]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([path, os.getenv("PYTHONPATH", "")])}
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def plug_in(source):
    Path("plugins/mine.py").write_text(HEADER + dedent(source))


def graph_of(kind, **settings):
    mine = {"type": kind, "wires": {"image": "photo"}, "settings": settings}
    return str(put_graph("template.graft", {"photo": {"type": "load.photo"}, "mine": mine}))


def level(graph, **options):
    """The grey level of the result."""
    done = call("run", graph, "a.png", "-o", "out", "--workers", "0", **options)
    assert done.returncode == 0, done.stderr
    return int(np.median(pixels("out/a.png")))


def test_a_change_to_a_helper_or_a_data_file_outdates_results():
    plug_in("""
        from . import _sibling

        @node("test.flat")
        def flat(image: Image) -> Image:
            from elsewhere import inner
            head = int(Path(__file__).with_name("head.txt").read_text())
            return image.mapped(lambda p: 0 * p + (_sibling.LEVEL + inner.LEVEL + head) / 255)
    """)
    Path("lib/elsewhere").mkdir(parents=True)
    Path("lib/elsewhere/__init__.py").touch()
    files = {
        "plugins/_sibling.py": "LEVEL = {}",
        "lib/elsewhere/inner.py": "LEVEL = {}",
        "plugins/head.txt": "{}",
    }
    for file, text in files.items():
        Path(file).write_text(text.format(10))
    assert level(graph := graph_of("test.flat"), path="lib") == 30
    for changed, (file, text) in enumerate(files.items(), 1):
        Path(file).write_text(text.format(20))
        assert level(graph, path="lib") == 30 + 10 * changed
    Path("plugins/notes.txt").touch()
    assert "1 unchanged" in call("run", graph, "a.png", "-o", "out", path="lib").stdout


def test_after_an_upgrade_nothing_stale_is_served():
    import photograft_nodes

    installed = shutil.copytree(Path(photograft_nodes.__file__).parent, "lib/photograft_nodes")
    arguments = "run", graph_of("adjust.invert"), "a.png", "-o", "out", "--workers", "0"
    call(*arguments, path="lib")
    with next(Path(installed).rglob("scene_head.txt")).open("a") as head:
        head.write("\n")
    assert "Wrote 1 file" in call(*arguments, path="lib").stdout


FLAT = """
    @node({declaration})
    def flat(image: Image, {settings}) -> Image:
        return image.mapped(lambda p: 0 * p + ({level}) / 255)
"""


@pytest.fixture
def saved():
    settings = "base: float = 10, extra: float = 0, unused: float = 0"
    plug_in(FLAT.format(declaration='"test.flat"', settings=settings, level="base + extra"))
    assert call("new", graph_of("test.flat", extra=30, unused=1), "saved.graft").returncode == 0
    return "saved.graft"


def test_a_changed_default_and_a_retired_setting_leave_a_saved_edit_as_it_was(saved):
    settings = "base: float = 99, extra: float = 0"
    plug_in(FLAT.format(declaration='"test.flat"', settings=settings, level="base + extra"))
    assert level(saved) == 40
    assert "no longer has the setting 'unused'" in call("graphs", saved).stderr


def test_a_plug_in_migrates_its_nodes_and_newer_ones_are_refused(saved):
    migration = """
    def to_version_2(saved):
        saved.rename("extra", "tens")
        saved.settings["tens"] /= 10
        saved.retire("unused")
    """
    declaration = '"test.grey", version=2, migrations={1: to_version_2}, formerly="test.flat"'
    settings, original = "base: float = 10, tens: float = 0", Path("plugins/mine.py").read_text()
    plug_in(
        migration
        + FLAT.format(declaration=declaration, settings=settings, level="base + 10 * tens")
    )
    assert not call("new", saved, "newer.graft").stderr
    assert (level(saved), level("newer.graft")) == (40, 40)
    Path("plugins/mine.py").write_text(original.replace("test.flat", "test.grey"))
    assert "saved by version 2 of 'test.grey'" in call("graphs", "newer.graft").stderr


LEARNER = """
    @dataclass(frozen=True, eq=False)
    class {name}(Value{tag}):
        offset: float

    @node("test.seen")
    def seen(image: Image) -> Features:
        return Features({{"colour": {features}}})

    Seen = Annotated[Features, DerivedBy(seen)]

    @learner("test.offset")
    class Offset:
        @staticmethod
        def untaught(image: Image, guess: float = 0.0) -> Prediction[float]:
            return Prediction(guess, 0.5)

        @staticmethod
        def examples(answer: float, features: Seen) -> float:
            return answer - float(features.maps["colour"][..., 0].mean())

        @staticmethod
        def fit(examples: Sequence[float]) -> {name}:
            return {name}(sum(examples) / len(examples))

        @staticmethod
        def predict(model: {name}, features: Seen) -> Prediction[float]:
            return Prediction(model.offset + float(features.maps["colour"][..., 0].mean()), 1.0)
"""


def export_with(**parts):
    plug_in(LEARNER.format(**parts))
    assert call("teach", graph_of("test.offset"), "b.png", "--answer", "mine=7").returncode == 0
    assert call("export", "template.graft", "-o", "shared.graft").returncode == 0


def run_export_with(**parts):
    plug_in(LEARNER.format(**parts))
    return call("run", "shared.graft", "a.png", "-o", "out", "--workers", "0")


def test_an_export_outlives_a_new_name_for_its_class_and_new_code_for_the_same_features():
    export_with(name="Example", tag=', tag="mine.offset"', features="image.pixels")
    run_export_with(name="Fitted", tag=', tag="mine.offset"', features="image.srgb()")
    assert float(Path("out/a.json").read_text()) == pytest.approx(7, abs=0.05)


def test_an_export_refuses_other_features():
    export_with(name="Fitted", tag="", features="image.pixels")
    done = run_export_with(name="Fitted", tag="", features="image.pixels[..., ::-1]")
    assert done.returncode and "exported with other features" in done.stderr
    assert not Path("out/a.json").exists()
