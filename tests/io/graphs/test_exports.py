"""An export holds nothing of any one photo, no path, and reads only what is in it or beside it."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import photograft
from photograft.errors import PhotograftError
from tests.desk import GAMMA_GRAPH, pixels, put_graph, put_photo

pytestmark = pytest.mark.usefixtures("scratch_folder")


def reading(*paths):
    nodes = {
        f"n{n}": {"type": "load.image", "settings": {"path": str(p)}} for n, p in enumerate(paths)
    }
    return put_graph("mine.graft", nodes)


def text_of(export):
    with zipfile.ZipFile(export) as archive:
        return archive.read("graph.json").decode()


def put_export(nodes):
    with zipfile.ZipFile(Path("theirs") / "shared.graft", "w") as archive:
        archive.write(put_graph("graph.json", nodes))
    return "theirs/shared.graft"


@pytest.mark.parametrize("command", [["correct", "--answer", "gamma=2"], ["approve"], ["reject"]])
def test_nothing_of_a_photo_is_added_to_an_export(cli, command):
    cli("export", put_graph("mine.graft"), "-o", "shared.graft")
    before = Path("shared.graft").read_bytes()
    call = cli(command[0], "shared.graft", put_photo("a.png"), *command[1:])
    assert call.status == 2 and "exported macro" in call.err
    assert Path("shared.graft").read_bytes() == before


def test_a_pattern_keeps_no_folder_of_this_machine(cli, tmp_path):
    call = cli("export", reading(tmp_path / "ana" / "{stem}.png"), "-o", "sent/shared.graft")
    assert "ana" not in text_of("sent/shared.graft") and "{stem}.png beside" in call.out
    beside = put_photo("sent/a.png", 1)
    result = photograft.load("sent/shared.graft").run(put_photo("a.jpg"))
    assert np.array_equal(result.value.srgb_bytes(), pixels(beside))


def test_two_patterns_are_never_merged_into_one(cli):
    graph = reading("masks/{stem}.png", "logos/{stem}.png")
    assert "both" in cli("export", graph, "-o", "sent/shared.graft").err
    assert cli("export", graph, "-o", "shared.graft").status == 0
    assert "logos/{stem}.png" in text_of("shared.graft")


@pytest.mark.parametrize(("settings", "status"), [({"file": "/home/ana/a.bin"}, 2), ({"n": 1}, 0)])
def test_what_a_missing_plug_in_was_given_leaves_only_if_it_cannot_be_a_path(cli, settings, status):
    graph = put_graph(
        "mine.graft", {"odd": {"type": "gone.node", "settings": settings}, **GAMMA_GRAPH}
    )
    assert cli("export", graph, "-o", "shared.graft").status == status
    assert Path("shared.graft").exists() == (status == 0)


@pytest.mark.parametrize("path", ["{root}/secret.png", "../secret.png", "~/secret.png"])
def test_a_strangers_export_reads_nothing_outside_its_folder(path, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    put_photo("secret.png", 1)
    beside = put_photo("theirs/secret.png", 2)
    export = put_export(
        {"n": {"type": "load.image", "settings": {"path": path.format(root=tmp_path)}}}
    )
    assert np.array_equal(photograft.load(export).run().value.srgb_bytes(), pixels(beside))


def test_a_strangers_export_includes_no_other_file():
    Path("theirs").mkdir()
    export = put_export({"n": {"type": "group", "include": str(put_graph("mine.graft").resolve())}})
    with pytest.raises(PhotograftError, match="names another file"):
        photograft.load(export)


@pytest.mark.skipif("os.name == 'nt'", reason="Windows has no such names")
@pytest.mark.parametrize("name", ["Screenshot 10:30.png", "a\\b?.png"])
def test_an_export_runs_whatever_its_pictures_were_called(cli, name):
    picture = pixels(put_photo(name))
    cli("export", reading(name), "-o", "sent/shared.graft")
    assert np.array_equal(photograft.load("sent/shared.graft").run().value.srgb_bytes(), picture)
    stored = json.loads(text_of("sent/shared.graft"))["nodes"]["n0"]["settings"]["path"]
    assert not set(stored.partition("/")[2]) & set(":\\?")
